"""Chooses the endpoints that a kinematic search runs between, for one query."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from astar_planner.costmap.component_cache import ComponentCache
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import GoalOccupiedError, PlanningError, SearchLimitError
from astar_planner.geometry import Pose, describe
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic._obstacle_heuristic import ObstacleHeuristicSearch
from astar_planner.planners.kinematic.final_check import CheckedPath, checked_path
from astar_planner.planners.kinematic.goal_candidates import (
    clear_headings,
    goal_candidates,
)
from astar_planner.planners.kinematic.motion_model import (
    CellPoseDict,
    CurveTargetDict,
    Moves,
    to_cells,
)
from astar_planner.planners.kinematic.obstacle_heuristic import ObstacleHeuristic, reaches
from astar_planner.planners.kinematic.problem import (
    Failure,
    KinematicOptions,
    KinematicProblem,
    KinematicSolution,
    motion_checker,
)
from astar_planner.planners.kinematic.start_escape import (
    KinematicEscape,
    start_escapes,
    why_blocked,
)
from astar_planner.planners.planner import Query
from astar_planner.settings import HEADING_MODES

_MOST_SEARCHES = 24  # over all start escapes and goal candidates
_SLICES_BEFORE_LABELLING = 8  # by then, labelling the components costs less than the heuristic has


class _GoalCandidate(NamedTuple):
    pose: Pose
    cell: Cell
    target: CurveTargetDict
    clear_poses: list[CellPoseDict]  # at each allowed heading at which the robot fits


class EndpointSearch:
    """Tries the goal and then other goal candidates, from the start or from each start escape.

    Attributes:
        expanded: Poses, by all its searches.
        smoothing_seconds: Time spent after the search that found the path.
    """

    def __init__(
        self,
        costmap: Costmap,
        options: KinematicOptions,
        heuristic: ObstacleHeuristic,
        components: ComponentCache,
        search: Callable[[KinematicProblem, ObstacleHeuristicSearch], KinematicSolution],
        query: Query,
    ) -> None:
        self._costmap, self._options, self._query = costmap, options, query
        self._heuristic, self._components, self._search = heuristic, components, search
        self._has_met_a_cut = False
        self._failures: list[Failure] = []  # of searches, not of the 2D grid
        self.expanded, self.smoothing_seconds = 0, 0.0
        start = to_cells(costmap.grid, query.start)
        self._pose_checker = motion_checker(costmap, options, start, start)
        self._escapes = start_escapes(costmap, options.model, self._pose_checker, query)

    @property
    def may_have_missed_a_way(self) -> bool:
        """Whether a search or a choice of escapes has failed, and not just the 2D grid."""
        return bool(self._failures) or len(next(self._all_escapes()).moves) > 0

    def run(self) -> CheckedPath:
        """The first path found, or the `PlanningError` that gives the true reason."""
        next(self._all_escapes())  # so that a blocked start is reported first
        tried: list[Cell] = []
        outcome: CheckedPath | Failure | None = None
        goals = self._goals(tried)
        for goal in goals:
            outcome = self._path_to(goal)
            if outcome is Failure.LIMIT:
                # Its neighbours would take as long to fail. The start's side has the best chance.
                start = self._query.start_cell
                last = min(goals, key=lambda other: math.dist(other.cell, start), default=None)
                outcome = self._path_to(last) if last else outcome
            if isinstance(outcome, CheckedPath):
                return outcome
            if Failure.LIMIT in self._failures or len(self._failures) >= _MOST_SEARCHES:
                break
            if outcome is not Failure.CUT_OFF:
                tried.append(goal.cell)
        raise self._error(fits_somewhere=outcome is not None)

    def _error(self, fits_somewhere: bool) -> PlanningError:
        query = self._query
        if not fits_somewhere:
            reason = why_blocked(self._costmap, query.goal_cell)
            return GoalOccupiedError(
                f"the goal {describe(query.goal)} is {reason}, "
                f"and the robot fits nowhere within the tolerance of {query.tolerance:g} m"
            )
        if Failure.LIMIT in self._failures:
            return SearchLimitError(
                f"no path was found within the memory_limit of {self._options.memory_limit:g} MB, "
                f"after {self.expanded:,} poses; there may be none that the robot can drive"
            )
        if not self._failures:
            return query.no_path()
        hint = "" if self._options.model.allow_reverse else ", and allow_reverse is off"
        return query.no_path(self._failures[0].value + hint)

    def _all_escapes(self) -> Iterator[KinematicEscape]:
        """They are worked out once, and only as far as they are needed."""
        self._escapes, copy = itertools.tee(self._escapes)
        return copy

    def _goals(self, tried: list[Cell]) -> Iterator[_GoalCandidate]:
        """Those at which the robot fits, and for which a search is still worth making."""
        headings = HEADING_MODES.index(self._options.goal_heading_mode)
        for pose, cell in goal_candidates(self._costmap, self._query):
            self._query.termination.check()
            # Candidates spread out as they fail, so that a few searches cover the tolerance.
            is_crowded = any(math.dist(cell, other) <= len(tried) / 2 for other in tried)
            if is_crowded or self._is_cut_off(cell):
                continue
            target = CurveTargetDict(pose=to_cells(self._costmap.grid, pose), headings=headings)
            if clear_poses := clear_headings(self._pose_checker, target):
                yield _GoalCandidate(pose, cell, target, clear_poses)

    def _is_cut_off(self, cell: Cell) -> bool:
        """As far as is known yet."""
        return self._has_met_a_cut and not any(
            self._share_a_component(escape.cell, cell) for escape in self._all_escapes()
        )

    def _share_a_component(self, a: Cell, b: Cell) -> bool:
        return self._components.get(self._costmap.centre_terrain).joins(a, b)

    def _path_to(self, goal: _GoalCandidate) -> CheckedPath | Failure:
        failure = Failure.CUT_OFF
        for escape in self._all_escapes():
            outcome = self._path_between(escape, goal)
            if isinstance(outcome, CheckedPath):
                return outcome
            if outcome is not Failure.CUT_OFF:
                self._failures.append(failure := outcome)
            is_final = outcome in (Failure.GOAL_SIDE, Failure.LIMIT)
            if is_final or self._is_cut_off(goal.cell) or len(self._failures) >= _MOST_SEARCHES:
                break
        return failure

    def _path_between(self, escape: KinematicEscape, goal: _GoalCandidate) -> CheckedPath | Failure:
        costmap, options, termination = self._costmap, self._options, self._query.termination
        checker = motion_checker(costmap, options, escape.end, goal.target["pose"])
        problem = KinematicProblem(escape.end, goal.target, goal.clear_poses, checker, termination)
        # An analytic expansion that meets no cost at all cannot be beaten, so it needs no search.
        moves: Moves | Failure | None = _paths.free_curve(checker, escape.end, goal.target)
        if moves is None:
            heuristic = self._heuristic.toward(goal.cell, escape.cell)
            if not self._is_connected(heuristic, escape.cell, goal.cell):
                return Failure.CUT_OFF
            moves, expanded = self._search(problem, heuristic)
            self.expanded += expanded
        if isinstance(moves, Failure):
            return moves
        began = termination.seconds
        path = checked_path(costmap, options, self._query, problem, escape.moves, moves, goal.pose)
        self.smoothing_seconds = termination.seconds - began
        return path or Failure.TOO_CLOSE

    def _is_connected(self, heuristic: ObstacleHeuristicSearch, start: Cell, goal: Cell) -> bool:
        """Whether the 2D grid joins them. If so, the heuristic has reached the start."""
        termination = self._query.termination
        if not self._components.is_current and reaches(
            heuristic, start, _SLICES_BEFORE_LABELLING, termination
        ):
            return True
        if not self._share_a_component(start, goal):
            self._has_met_a_cut = True
            return False
        return bool(reaches(heuristic, start, math.inf, termination))
