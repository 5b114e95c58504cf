"""D* Lite: repairs its last search as the robot moves and the costs change.

Koenig and Likhachev, "D* Lite", 2002. With a start that stays put, it is their LPA*.
"""

import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.change_tracker import ChangeTracker
from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.grid._dstar_lite import DStarLiteSearch
from astar_planner.planners.grid._informed import InformedSearch
from astar_planner.planners.grid.grid_planner import GridRoute
from astar_planner.planners.grid.kernel_planner import KernelPlanner
from astar_planner.planners.planner import Plan, Query
from astar_planner.search.termination import TerminationCondition
from astar_planner.settings import Settings

_LEAST_WORK = 2048  # in A* expansions, like all work here
_HEAD_START = 0.75  # of a fresh search: how long a repair runs alone


class DStarLite(KernelPlanner[InformedSearch]):
    """Finds the same least cost as `AStar`, and finds it again quickly while the goal stays.

    It searches from the goal, and keeps that tree. Repairing it can take longer than searching
    from the robot, so a long repair runs by turns with a fresh A*, and the first to finish
    answers. An unfinished repair goes on at the next call.

    >>> from astar_planner import Costmap, GridMap, Pose, Robot
    >>> costmap = Costmap(GridMap([[0, 0, 0], [0, 0, 0]], resolution=1.0), Robot(radius=0))
    >>> planner = DStarLite(costmap, cost_weight=0)
    >>> planner.plan(Pose(0.5, 0.5), Pose(2.5, 0.5)).cost
    2.0
    >>> costmap.update(1, 0, [[100]])
    >>> planner.plan(Pose(0.5, 0.5), Pose(2.5, 0.5)).cost
    4.0
    """

    def __init__(
        self,
        costmap: Costmap,
        cost_weight: float = Settings.cost_weight,
        smooth: bool = Settings.smooth,
    ) -> None:
        super().__init__(costmap, cost_weight, smooth)
        self._tree_tracker: ChangeTracker[DStarLiteSearch] = ChangeTracker(costmap)
        self._root: Cell | None = None
        self._goal: Cell | None = None  # as it was asked for; the root may be a cell near it
        self._is_new_goal = True
        self._fresh_work = 0  # the last fresh A* took this much, or more; at first, the tree did
        self._fresh_answer: tuple[object, GridRoute] | None = None  # and its question

    def _new_kernel(self) -> InformedSearch:
        return self._new_informed_search()

    def _forget(self) -> None:
        super()._forget()
        self._tree_tracker.reset()
        self._goal = self._fresh_answer = None

    def _expanded_so_far(self) -> int:
        tree = self._tree_tracker.current
        return tree.expanded if tree else 0

    def _reached(self) -> NDArray[np.bool_] | None:
        tree = self._tree_tracker.current
        return tree.reached() if tree else None

    def _plan(self, query: Query) -> Plan:
        self._is_new_goal, self._goal = query.goal_cell != self._goal, query.goal_cell
        return super()._plan(query)

    def _search_to_candidate(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> GridRoute | None:
        return super()._search(start, goal, termination)  # the tree stays, for when the way opens

    def _search(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> GridRoute | None:
        tree = self._updated_tree(start, goal)
        # Routes of equal cost abound, and the same question should get the same one.
        question = start, goal, self._costmap.version
        if self._fresh_answer and self._fresh_answer[0] == question:
            return self._fresh_answer[1]

        # The tree for a new goal is grown in full, so that the next call is a repair.
        head_start = math.inf if self._is_new_goal else _LEAST_WORK + _HEAD_START * self._fresh_work
        repaired = _grow(tree, head_start, termination)
        repaired = repaired or self._outrun_fresh_search(tree, start, goal, termination)
        self._expanded += tree.expanded
        if self._is_new_goal:
            self._fresh_work = tree.expanded
        found = tree.route() if repaired else self._kernel().route()
        route = GridRoute(*found) if found else None
        if route and not repaired:
            self._fresh_answer = question, route
        return route

    def _new_tree(self) -> DStarLiteSearch:
        self._root = None
        return DStarLiteSearch(self.terrain, self._cost_weight)

    def _updated_tree(self, start: Cell, goal: Cell) -> DStarLiteSearch:
        tree = self._tree_tracker.get(self._new_tree)
        if goal != self._root:
            tree.set_goal(goal)
            self._root, self._fresh_work = goal, 0
        tree.move_start(start)
        for box in self._tree_tracker.changes():
            tree.take_changes(box)
        return tree

    def _outrun_fresh_search(
        self,
        tree: DStarLiteSearch,
        start: Cell,
        goal: Cell,
        termination: TerminationCondition,
    ) -> bool:
        """Gives the tree and a fresh A* equal turns. False if the A* has the answer."""
        fresh = self._kernel()
        self._begin(fresh, start, goal)
        repaired = searched = False
        while not (repaired or searched):
            termination.check()
            turn = min(
                _LEAST_WORK + fresh.expanded // 8, termination.expansions_between_checks // 2 + 1
            )
            searched = fresh.advance(turn)
            repaired = not searched and tree.advance(turn)
        self._expanded += fresh.expanded
        self._fresh_work = fresh.expanded if searched else max(self._fresh_work, fresh.expanded)
        return repaired


def _grow(tree: DStarLiteSearch, work: float, termination: TerminationCondition) -> bool:
    """Whether the tree reaches the start within that much work."""
    while work > termination.expansions_between_checks:
        if tree.advance(termination.expansions_between_checks):
            return True
        termination.check()
        work -= termination.expansions_between_checks
    return tree.advance(int(work))
