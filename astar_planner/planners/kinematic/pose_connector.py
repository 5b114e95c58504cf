"""Connects two collision-free poses, by the cheapest means that works."""

import math
from collections.abc import Callable

from astar_planner.costmap.component_cache import ComponentCache
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic._obstacle_heuristic import ObstacleHeuristicSearch
from astar_planner.planners.kinematic.motion_model import Moves, cell_of
from astar_planner.planners.kinematic.obstacle_heuristic import reaches
from astar_planner.planners.kinematic.problem import (
    Failure,
    Heuristics,
    KinematicProblem,
    KinematicSolution,
)
from astar_planner.planners.kinematic.se2_guide import EXACT, OPTIMISTIC, ROOMY, SE2Guide

_SLICES_BEFORE_LABELLING = 8  # by then, labelling the components costs less than the heuristic has
# Expansions without progress: before a polygon asks the SE(2) grid, and on a route from there.
PATIENCE, _PATIENCE_ON_A_ROUTE = 300, 2000


class PoseConnector:
    """Serves one query. It tries one curve, then a search, then searches along checked routes.

    Attributes:
        expanded: Poses, by all its searches.
        has_met_a_cut: Whether the 2D grid has cut off any goal.
    """

    def __init__(
        self,
        search: Callable[[KinematicProblem, Heuristics], KinematicSolution],
        heuristics: Heuristics,
        components: ComponentCache,
    ) -> None:
        self._search, self._heuristics, self._components = search, heuristics, components
        self._guides: dict[object, SE2Guide] = {}
        self.expanded, self.has_met_a_cut = 0, False

    def connect(self, problem: KinematicProblem) -> Moves | Failure:
        """The moves, or why there are none. A problem with a `patience` gets one search only."""
        if (verdict := self._known_failure(problem)) is not None:
            return verdict
        # An analytic expansion that meets no cost at all cannot be beaten, so it needs no search.
        moves = _paths.free_curve(problem.checker(), problem.start, problem.target)
        if moves is not None:
            return moves
        if not self._is_connected(problem):
            return Failure.CUT_OFF
        if problem.costmap.robot.footprint is None or problem.patience < math.inf:
            return self._run(problem, self._heuristics)
        outcome = self._run(problem._replace(patience=PATIENCE), self._heuristics)
        return self._among_gaps(problem) if outcome is Failure.STALLED else outcome

    def _run(self, problem: KinematicProblem, heuristics: Heuristics) -> Moves | Failure:
        outcome, expanded = self._search(problem, heuristics)
        self.expanded += expanded
        return outcome

    def _is_connected(self, problem: KinematicProblem) -> bool:
        """Whether the 2D grid joins them. If so, the heuristic has reached the start."""
        start, goal = cell_of(problem.start), cell_of(problem.target["pose"])
        heuristic, termination = self._heuristics.to_goal(goal, start), problem.termination
        if not self._components.is_current and reaches(
            heuristic, start, _SLICES_BEFORE_LABELLING, termination
        ):
            return True
        if not self._components.get(problem.terrain).joins(start, goal):
            self.has_met_a_cut = True
            return False
        return bool(reaches(heuristic, start, math.inf, termination))

    def _known_failure(self, problem: KinematicProblem) -> Failure | None:
        guide = self._guides.get(_key_of(problem))
        return _verdict(guide, problem) if guide else None

    def _among_gaps(self, problem: KinematicProblem) -> Moves | Failure:
        """The obstacle heuristic may have led it to a gap that only the inscribed disc passes."""
        guide = self._guides.setdefault(_key_of(problem), SE2Guide(problem.costmap, problem))
        is_roomy = False
        for room in (ROOMY, EXACT, OPTIMISTIC):
            if room == EXACT and (verdict := _verdict(guide, problem)) is not None:
                return verdict
            if guide.reaches(problem, room):
                is_roomy |= room == ROOMY
                outcome = self._along_a_route(
                    problem._replace(terrain=guide.corridor(problem, room))
                )
                if not isinstance(outcome, Failure):
                    return outcome
        # The grid knows all that a robot which turns on the spot can do, but not a car.
        if is_roomy or not problem.options.model.turns_in_place:
            return self._run(problem, self._heuristics)
        return _failure_of(guide, ROOMY)

    def _along_a_route(self, problem: KinematicProblem) -> Moves | Failure:
        kept: dict[Cell, ObstacleHeuristicSearch] = {}

        def heuristic(goal: Cell, start: Cell) -> ObstacleHeuristicSearch:
            if goal not in kept:
                kept[goal] = ObstacleHeuristicSearch(problem.terrain, problem.options.cost_weight)
                kept[goal].begin(goal, start)
            return kept[goal]

        start, goal = cell_of(problem.start), cell_of(problem.target["pose"])
        if not reaches(heuristic(goal, start), start, math.inf, problem.termination):
            return Failure.TOO_NARROW
        problem = problem._replace(patience=_PATIENCE_ON_A_ROUTE)
        return self._run(problem, Heuristics(heuristic, heuristic))


def _key_of(problem: KinematicProblem) -> object:
    return *problem.start.values(), problem.options.model.allow_reverse


def _verdict(guide: SE2Guide, problem: KinematicProblem) -> Failure | None:
    """Why no path can exist, if the SE(2) grid proves that."""
    return None if guide.reaches(problem, OPTIMISTIC) else _failure_of(guide, OPTIMISTIC)


def _failure_of(guide: SE2Guide, room: float) -> Failure:
    return Failure.START_SIDE if guide.is_boxed_in(room) else Failure.TOO_NARROW
