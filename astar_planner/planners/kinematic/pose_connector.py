"""Connects two collision-free poses, by the cheapest means that works."""

import math

import numpy as np

from astar_planner.costmap.component_cache import ComponentCache
from astar_planner.planners.bottleneck import DeadEnd
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic.motion_model import Moves, cell_of
from astar_planner.planners.kinematic.obstacle_heuristic import ObstacleHeuristic, reaches
from astar_planner.planners.kinematic.problem import (
    Failure,
    Heuristics,
    KinematicProblem,
    Proof,
    Search,
)
from astar_planner.planners.kinematic.se2_guide import EXACT, OPTIMISTIC, ROOMY, SE2Guide

_SLICES_BEFORE_LABELLING = 8  # by then, labelling the components costs less than the heuristic has
# Expansions without progress. After the last, only a search of every pose is left.
_GUIDED_PATIENCE, _UNGUIDED_PATIENCE, _LAST_PATIENCE = 400, 5000, 20_000
_DETOUR = 12.0  # cells of cost by which a guided search may stray


def with_little_patience(problem: KinematicProblem) -> KinematicProblem:
    """For a search that stalls once asking the SE(2) grid would be quicker than going on."""
    return problem._replace(patience=48 + math.sqrt(problem.costmap.costs.size) / 8)


class PoseConnector:
    """Serves one query. It tries one curve, then a search, then searches that know the gaps.

    Attributes:
        expanded: Poses, by all its searches.
        has_met_a_cut: Whether the 2D grid has cut off any goal.
        proof: For the last moves that `connect` gave, if its search proves a bound.
    """

    def __init__(
        self,
        search: Search,
        heuristics: tuple[ObstacleHeuristic, ObstacleHeuristic],
        components: ComponentCache,
    ) -> None:
        self._search, self._components, self._to_goal = search, components, heuristics[0]
        self._heuristics = Heuristics(*(each.toward for each in heuristics))
        self._guides: dict[float, SE2Guide] = {}
        self.expanded, self.has_met_a_cut = 0, False
        self.proof: Proof | None = None
        self._first_dead_ends: dict[bool, DeadEnd] = {}  # by whether the search only stalled

    def dead_end(self) -> DeadEnd | None:
        """How far the first failed search got. One that only stalled may not have got as far."""
        return (
            self._first_dead_ends.get(False)
            or (self._guides[ROOMY].dead_end() if ROOMY in self._guides else None)
            or self._first_dead_ends.get(True)
        )

    def connect(self, problem: KinematicProblem) -> Moves | Failure:
        """The moves, or why there are none. A problem with a `patience` gets one search only.

        If it has stalled, `search_to_the_end` may still find them.
        """
        if OPTIMISTIC in self._guides and self._guides[OPTIMISTIC].rules_out(problem):
            return Failure.TOO_NARROW
        # An analytic expansion that meets no cost at all cannot be beaten, so it needs no search.
        moves = _paths.free_curve(problem.checker(), problem.start, problem.target)
        if moves is not None:
            return moves
        if failure := self._failure_on_the_grid(problem):
            return failure
        if problem.costmap.robot.footprint is None or problem.patience < math.inf:
            return self._run(problem, self._heuristics)
        outcome = self._run(with_little_patience(problem), self._heuristics)
        return self._among_gaps(problem) if outcome is Failure.STALLED else outcome

    def search_to_the_end(self, problem: KinematicProblem) -> Moves | Failure:
        """Tries every pose, which can take seconds."""
        return self._run(problem, self._heuristics)

    def is_boxed_in(self, problem: KinematicProblem) -> bool:
        """Whether a polygon has no roomy way from its start to a place where it can turn."""
        is_polygon = problem.costmap.robot.footprint is not None
        return is_polygon and self._guide(problem, ROOMY).is_boxed_in(problem)

    def _run(self, problem: KinematicProblem, heuristics: Heuristics) -> Moves | Failure:
        outcome, expanded, stuck_at = self._search(problem, heuristics)
        self.expanded += expanded
        if stuck_at and isinstance(outcome, Failure) and heuristics is self._heuristics:
            column, row = cell_of(stuck_at)
            cells = np.array([(row + 1) * problem.costmap.terrain.shape[1] + column + 1])
            dead_end = DeadEnd(cells, is_from_start=outcome is not Failure.GOAL_SIDE)
            self._first_dead_ends.setdefault(outcome is Failure.STALLED, dead_end)
        return outcome

    def _failure_on_the_grid(self, problem: KinematicProblem) -> Failure | None:
        """None if the 2D grid joins them. The heuristic has then reached the start."""
        start, goal = cell_of(problem.start), cell_of(problem.target["pose"])
        heuristic, termination = self._to_goal.toward(goal, start), problem.termination
        if not self._components.is_current and reaches(
            heuristic, start, _SLICES_BEFORE_LABELLING, termination
        ):
            return None
        if not self._components.get(problem.costmap.centre_terrain).joins(start, goal):
            self.has_met_a_cut = True
            return Failure.CUT_OFF
        if reaches(heuristic, start, math.inf, termination):
            return None
        return Failure.CUT_OFF if problem.cell_rules is None else Failure.AGAINST_TRAFFIC

    def _among_gaps(self, problem: KinematicProblem) -> Moves | Failure:
        """The obstacle heuristic may have led the search to a gap that only a disc passes."""
        if (failure := self._guide(problem, ROOMY).failure(problem)) is None:
            return self._with_room_to_spare(problem)
        if verdict := self._guide(problem, OPTIMISTIC).failure(problem):
            return verdict
        for room in (EXACT, OPTIMISTIC):
            if not isinstance(outcome := self._guided(problem, room), Failure):
                return outcome
        # The grid knows what a robot that turns on the spot can do, but not what a car can.
        if not problem.options.model.turns_in_place:
            return self.search_to_the_end(problem)
        return Failure.TOO_TIGHT if failure is Failure.TOO_NARROW else failure

    def _with_room_to_spare(self, problem: KinematicProblem) -> Moves | Failure:
        if not isinstance(outcome := self._guided(problem, ROOMY), Failure):
            return outcome
        # Mostly an end is tight, and needs a manoeuvre that strays from the grid's route.
        outcome = self._run(problem._replace(patience=_UNGUIDED_PATIENCE), self._heuristics)
        if outcome is not Failure.STALLED:
            return outcome
        # The way between the ends may need the grid as well. A search that is guided everywhere
        # and runs out of poses has tried all those with room to spare.
        failure = Failure.STALLED
        for room in (ROOMY, EXACT):
            outcome = self._guided(problem, room, _LAST_PATIENCE, detour=math.inf)
            if not isinstance(outcome, Failure):
                return outcome
            failure = outcome if failure is Failure.STALLED else failure
        return failure

    def _guided(
        self,
        problem: KinematicProblem,
        room: float,
        patience: int = _GUIDED_PATIENCE,
        detour: float = _DETOUR,
    ) -> Moves | Failure:
        guide = self._guide(problem, room)
        if failure := guide.failure(problem):
            return failure
        return self._run(problem._replace(patience=patience), guide.heuristics(problem, detour))

    def _guide(self, problem: KinematicProblem, room: float) -> SE2Guide:
        if room not in self._guides:
            self._guides[room] = SE2Guide(problem, room)
        return self._guides[room]
