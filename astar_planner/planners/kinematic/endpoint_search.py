"""Chooses the endpoints that a kinematic search runs between, for one query."""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.component_cache import ComponentCache
from astar_planner.costmap.connected_components import ConnectedComponents
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import GoalOccupiedError, PlanningError, SearchLimitError
from astar_planner.geometry import Pose, describe
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.bottleneck import bottleneck_finder
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic.final_check import CheckedPath, checked_path
from astar_planner.planners.kinematic.goal_candidates import (
    clear_headings,
    goal_candidates,
)
from astar_planner.planners.kinematic.motion_model import (
    CellPoseDict,
    CurveTargetDict,
    to_cells,
)
from astar_planner.planners.kinematic.near_goal import short_approach
from astar_planner.planners.kinematic.pose_connector import PoseConnector
from astar_planner.planners.kinematic.problem import (
    Failure,
    KinematicOptions,
    KinematicProblem,
)
from astar_planner.planners.kinematic.start_escape import (
    KinematicEscape,
    start_escapes,
    why_blocked,
)
from astar_planner.planners.kinematic.ways_out import is_near_start, ways_out
from astar_planner.planners.planner import Query
from astar_planner.planners.traffic.rules import CellRules
from astar_planner.settings import HEADING_MODES

_MOST_SEARCHES = 24  # over all start escapes and goal candidates
_RULED_OUT = (Failure.CUT_OFF, Failure.TOO_NARROW)  # without a search, which could miss a way
_MOST_WAYS_OUT = 2  # times that it tries to ease or back out of a start


class _GoalCandidate(NamedTuple):
    pose: Pose
    cell: Cell
    target: CurveTargetDict
    clear_poses: list[CellPoseDict]  # at each allowed heading at which the robot fits


class EndpointSearch:
    """Tries the goal and then other goal candidates, from the start or from each start escape.

    Attributes:
        smoothing_seconds: Time spent after the search that found the path.
    """

    def __init__(
        self,
        costmap: Costmap,
        options: KinematicOptions,
        connector: PoseConnector,
        components: ComponentCache,
        query: Query,
        cell_rules: CellRules | None,
    ) -> None:
        self._costmap, self._options, self._query = costmap, options, query
        self._connector, self._components = connector, components
        self._failures: list[Failure] = []  # of searches
        self._ways_out_tried, self.smoothing_seconds = 0, 0.0
        start, goal = (to_cells(costmap.grid, pose) for pose in (query.start, query.goal))
        target = CurveTargetDict(pose=goal, headings=HEADING_MODES.index(options.goal_heading_mode))
        self._as_asked = KinematicProblem(
            costmap, options, start, target, [], query.termination, cell_rules=cell_rules
        )
        self._escapes = start_escapes(self._as_asked.without_rules(), query)

    @property
    def may_have_missed_a_way(self) -> bool:
        """Whether a search or a choice of escapes has failed, and not just the 2D grid."""
        return bool(self._failures) or len(next(self._all_escapes()).moves) > 0

    def run(self) -> CheckedPath:
        """The first path found, or the `PlanningError` that gives the true reason."""
        first = next(self._all_escapes())  # so that a blocked start is reported first
        if self._query.tolerance and (path := self._short_approach(first)):
            return path
        tried: list[Cell] = []
        outcome: CheckedPath | Failure | None = None
        goals = self._goals(tried)
        for goal in goals:
            outcome = self._path_to(goal)
            if outcome is Failure.AGAINST_TRAFFIC:
                break  # its neighbours are too, and each would take a search of all the map
            if outcome is Failure.LIMIT:
                # Its neighbours would take as long to fail. The start's side has the best chance.
                start = self._query.start_cell
                last = min(goals, key=lambda other: math.dist(other.cell, start), default=None)
                outcome = self._path_to(last) if last else outcome
            if isinstance(outcome, CheckedPath):
                return outcome
            if self._failures and self._as_asked.fits_where_a_star_goes:
                break  # the grid planner finds the nearest goal candidate far sooner
            if Failure.LIMIT in self._failures or len(self._failures) >= _MOST_SEARCHES:
                break
            if outcome not in _RULED_OUT:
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
                f"after {self._connector.expanded:,} poses; the search gave up, so one may exist"
            )
        if len(self._failures) >= _MOST_SEARCHES and self._failures[-1] is not Failure.START_SIDE:
            return SearchLimitError(
                f"no path was found to the {_MOST_SEARCHES} "
                "poses that were tried within the tolerance; the search gave up, so one may exist"
            )
        if Failure.AGAINST_TRAFFIC in self._failures:
            return query.no_path(Failure.AGAINST_TRAFFIC.value)
        model = self._options.model
        radius = 0.0 if model.turns_in_place else model.turning_radius
        finder = bottleneck_finder(self._costmap, query, radius, self._connector.dead_end())
        if not self._failures:
            return query.no_path(find_bottleneck=finder)
        is_about_turning = self._failures[0] in (Failure.START_SIDE, Failure.GOAL_SIDE)
        may_help = is_about_turning and not model.allow_reverse
        hint = ", and allow_reverse is off" if may_help else ""
        return query.no_path(self._failures[0].value + hint, finder)

    def _all_escapes(self) -> Iterator[KinematicEscape]:
        """They are worked out once, and only as far as they are needed."""
        self._escapes, copy = itertools.tee(self._escapes)
        return copy

    def _goals(self, tried: list[Cell]) -> Iterator[_GoalCandidate]:
        """Those at which the robot fits, and for which a search is still worth making."""
        headings, checker = self._as_asked.target["headings"], self._as_asked.checker()
        for pose, cell in goal_candidates(self._costmap, self._query, self._known_to_be_reachable):
            self._query.termination.check()
            # Candidates spread out as they fail, so that a few searches cover the tolerance.
            is_crowded = any(math.dist(cell, other) <= len(tried) / 2 for other in tried)
            if is_crowded or self._is_cut_off(cell):
                continue
            target = CurveTargetDict(pose=to_cells(self._costmap.grid, pose), headings=headings)
            if clear_poses := clear_headings(checker, target):
                yield _GoalCandidate(pose, cell, target, clear_poses)

    def _is_cut_off(self, cell: Cell) -> bool:
        """As far as is known yet, since labelling the map takes time."""
        return self._connector.has_met_a_cut and self._labels.of(cell) not in self._start_labels

    def _known_to_be_reachable(self) -> NDArray[np.bool_] | None:
        return self._reachable if self._connector.has_met_a_cut else None

    @property
    def _labels(self) -> ConnectedComponents:
        return self._components.get(self._costmap.centre_terrain)

    @cached_property
    def _start_labels(self) -> set[int]:
        return {self._labels.of(escape.cell) for escape in self._all_escapes()}

    @cached_property
    def _reachable(self) -> NDArray[np.bool_]:
        return reduce(np.logical_or, map(self._labels.cells, self._start_labels))

    def _short_approach(self, escape: KinematicEscape) -> CheckedPath | None:
        query, grid = self._query, self._costmap.grid
        if len(escape.moves) or (moves := short_approach(self._as_asked, query.tolerance)) is None:
            return None
        end = _paths.end_of(escape.end, moves)
        x, y = grid.to_world(end["x"], end["y"]) if moves[:, 0].any() else query.start[:2]
        problem = self._as_asked._replace(options=self._options._replace(smooth=False))
        return checked_path(query, problem, escape, moves, Pose(x, y, query.goal.yaw))

    def _path_to(self, goal: _GoalCandidate) -> CheckedPath | Failure:
        failure = Failure.CUT_OFF
        for escape in self._all_escapes():
            outcome = self._path_between(escape, goal)
            if isinstance(outcome, Failure):
                outcome = self._by_a_way_out(escape, goal, outcome) or outcome
            if outcome is Failure.STALLED:
                outcome = self._path_between(escape, goal, to_the_end=True)
            if isinstance(outcome, CheckedPath):
                return outcome
            if outcome not in _RULED_OUT:
                self._failures.append(failure := outcome)
            # Another escape can lead to the other side of a door, but seldom a third.
            is_final = outcome in (Failure.GOAL_SIDE, Failure.AGAINST_TRAFFIC, Failure.LIMIT) or (
                outcome is Failure.TOO_TIGHT and self._failures.count(outcome) > 1
            )
            if is_final or self._is_cut_off(goal.cell) or len(self._failures) >= _MOST_SEARCHES:
                break
        return failure

    def _by_a_way_out(
        self, escape: KinematicEscape, goal: _GoalCandidate, failure: Failure
    ) -> CheckedPath | None:
        problem = self._problem(escape, goal)
        is_hopeless = failure in (Failure.CUT_OFF, Failure.AGAINST_TRAFFIC, Failure.LIMIT)
        if is_hopeless or self._ways_out_tried == _MOST_WAYS_OUT:
            return None
        if (
            failure is Failure.START_SIDE
            or is_near_start(problem, goal.target["pose"])
            or self._connector.is_boxed_in(problem)
        ):
            self._ways_out_tried += 1
            for moves in ways_out(problem.without_rules(), self._connector):
                if isinstance(found := self._path_between(escape.then(moves), goal), CheckedPath):
                    return found
        return None

    def _problem(self, escape: KinematicEscape, goal: _GoalCandidate) -> KinematicProblem:
        return self._as_asked._replace(start=escape.end, target=goal.target, goals=goal.clear_poses)

    def _path_between(
        self, escape: KinematicEscape, goal: _GoalCandidate, to_the_end: bool = False
    ) -> CheckedPath | Failure:
        problem, termination = self._problem(escape, goal), self._query.termination
        connect = self._connector.search_to_the_end if to_the_end else self._connector.connect
        if isinstance(moves := connect(problem), Failure):
            return moves
        began = termination.seconds
        path = checked_path(self._query, problem, escape, moves, goal.pose, self._connector.proof)
        self.smoothing_seconds = termination.seconds - began
        return path or Failure.TOO_CLOSE
