"""Finds which gaps a polygon can pass, where the obstacle heuristic's inscribed disc is fooled."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from astar_planner.planners.bottleneck import DeadEnd
from astar_planner.planners.kinematic._clear_headings import ClearHeadings, overlap_table
from astar_planner.planners.kinematic._se2_grid import SE2GridSearch
from astar_planner.planners.kinematic.problem import Failure, Heuristics, KinematicProblem
from astar_planner.robot import Robot

# Room to spare, in cells. The grid's poses lie up to about a cell from a real path's. So the first
# finds only ways that are there, and the last finds all those that leave a cell to spare.
ROOMY, EXACT, OPTIMISTIC = 0.5, 0.0, -0.45
_SLICE = 512  # cells that each search expands in its turn


class SE2Guide:
    """The SE(2) grid with one amount of room to spare. Its searches are kept for a whole query."""

    def __init__(self, problem: KinematicProblem, room: float) -> None:
        costmap = problem.costmap
        table = _table(costmap.robot, costmap.grid.resolution, room)
        self._clear = ClearHeadings(costmap.terrain, table)
        self._searches: dict[tuple[object, ...], SE2GridSearch] = {}
        self._route_costs: dict[SE2GridSearch, float] = {}

    def failure(self, problem: KinematicProblem) -> Failure | None:
        """Why the grid has no route, or None if it has one."""
        forward = self._search(problem, backward=False)
        if forward.is_exhausted:  # from an earlier goal
            return None if self._has_route(problem, False) else _reason(forward, Failure.START_SIDE)
        backward = self._search(problem, backward=True)
        # By turns, as an end that is shut in shows itself soon from its own side.
        while not (self._has_route(problem, False) or self._has_route(problem, True)):
            if forward.is_exhausted:
                return _reason(forward, Failure.START_SIDE)
            if backward.is_exhausted:
                return _reason(backward, Failure.GOAL_SIDE)
            problem.termination.check()
            forward.advance(_SLICE)
            backward.advance(_SLICE)
        return None

    def dead_end(self) -> DeadEnd | None:
        """The cells of the first search that ran out of poses, if any has."""
        for (backward, *_), search in self._searches.items():
            if search.is_exhausted and len(cells := np.flatnonzero(search.reached())):
                return DeadEnd(cells, is_from_start=not backward)
        return None

    def is_boxed_in(self, problem: KinematicProblem) -> bool:
        """Whether the robot gets from the start to no cell on which it can turn."""
        search = self._search(problem, backward=False)
        while not (search.is_exhausted or search.has_reached_open_floor):
            problem.termination.check()
            search.advance(_SLICE)
        return not search.has_reached_open_floor

    def rules_out(self, problem: KinematicProblem) -> bool:
        """Whether its searches so far show that the ends are apart, and not boxed in."""
        model, ends = problem.options.model, ([problem.start], problem.goals)
        for (backward, allows_reverse, *_), search in self._searches.items():
            is_whole = search.is_exhausted and search.has_reached_open_floor
            if is_whole and allows_reverse == model.allow_reverse:
                own, other = ends[::-1] if backward else ends
                if all(map(search.has_reached, own)) and not any(map(search.has_reached, other)):
                    return True
        return False

    def heuristics(self, problem: KinematicProblem, detour: float) -> Heuristics:
        """For a problem that has a route: costs that depend on the heading too.

        They are infinite where a route would cost `detour` cells more than the best.
        """

        def completed(backward: bool) -> SE2GridSearch:
            search = self._search(problem, backward)
            while not (search.is_exhausted or self._has_route(problem, backward)):
                problem.termination.check()
                search.advance(_SLICE)
            enough = self._route_costs.setdefault(search, search.least_f) + detour
            while search.least_f < enough:
                problem.termination.check()
                search.advance(_SLICE)
            return search

        return Heuristics(lambda *_: completed(True), lambda *_: completed(False))

    def _has_route(self, problem: KinematicProblem, backward: bool) -> bool:
        search = self._search(problem, backward)
        return any(map(search.has_reached, [problem.start] if backward else problem.goals))

    def _search(self, problem: KinematicProblem, backward: bool) -> SE2GridSearch:
        options = problem.options
        roots = problem.goals if backward else [problem.start]
        key = backward, options.model.allow_reverse, *roots[0].values()
        if key not in self._searches:
            self._searches[key] = SE2GridSearch(
                self._clear,
                problem.costmap.centre_terrain,
                options.model.allow_reverse,
                options.model.allow_sideways,
                options.cost_weight,
                roots,
                problem.start if backward else problem.target["pose"],
                backward,
            )
        return self._searches[key]


def _reason(exhausted: SE2GridSearch, if_boxed_in: Failure) -> Failure:
    return Failure.TOO_NARROW if exhausted.has_reached_open_floor else if_boxed_in


@lru_cache(12)
def _table(robot: Robot, resolution: float, room: float) -> NDArray[np.uint64]:
    assert robot.footprint is not None
    corners, padding = robot.footprint / resolution, robot.padding / resolution
    if room >= 0:
        return overlap_table(corners, padding + room, False)
    # A large robot's corners move far between two of the grid's headings.
    between_headings = robot.circumscribed_radius / resolution * math.pi / 64
    return overlap_table(corners, padding + 0.5 + room - max(between_headings - 0.9, 0), True)
