"""One query to Hybrid A*, from its start and goal to checked poses."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.connected_components import ConnectedComponents
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import GoalOccupiedError, NoPathError, PlanningError, SearchLimitError
from astar_planner.geometry import Floats, Pose, describe
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic import start_escape as ends
from astar_planner.planners.kinematic._motion_checker import MotionChecker
from astar_planner.planners.kinematic._obstacle_heuristic import ObstacleHeuristicSearch
from astar_planner.planners.kinematic.hybrid._search import HybridSearch
from astar_planner.planners.kinematic.hybrid.bidirectional import (
    Failure,
    ObstacleHeuristic,
    facing_about,
    join,
    reaches,
)
from astar_planner.planners.kinematic.motion_model import (
    HEADING_MODES,
    CellPoseDict,
    CurveTargetDict,
    MotionModel,
    Moves,
    cusps_of,
    to_cells,
    to_map_frame,
)
from astar_planner.planners.kinematic.start_escape import KinematicEscape
from astar_planner.planners.planner import Query

_MOST_SEARCHES = 24  # over all escapes and stand-ins for the goal
_SLICES_BEFORE_ASKING = 8  # by then, the regions cost less than the 2D search has


class Options(NamedTuple):
    """The rest of a planner's arguments."""

    cost_weight: float
    smooth: bool
    goal_heading_mode: str
    memory_limit: float
    most_expansions: float


class Drive(NamedTuple):
    """A path that has passed the collision check."""

    poses: Floats
    cost: float
    reached_goal: bool
    escaped_start: bool
    cusps: tuple[int, ...]


class _Arrival(NamedTuple):
    pose: Pose
    cell: Cell
    fitting: list[CellPoseDict]  # the same, at each allowed heading at which the robot fits


class Errand:
    """Tries the goal and then its stand-ins, from the start or from each escape.

    Attributes:
        expanded: Poses, by all its searches.
        smoothing_seconds: Time spent after the searches.
    """

    def __init__(
        self,
        costmap: Costmap,
        model: MotionModel,
        options: Options,
        heuristics: tuple[ObstacleHeuristic, ObstacleHeuristic],
        reach: ConnectedComponents,
        query: Query,
    ) -> None:
        self._costmap, self._model, self._options = costmap, model, options
        self._to_goal, self._to_start = heuristics
        self._query, self._termination = query, query.termination
        self._start = to_cells(costmap.grid, query.start)
        self._reach, self._met_a_cut = reach, False
        self._failures: list[Failure] = []  # of searches, not of the 2D map
        self.expanded, self.smoothing_seconds = 0, 0.0
        self._probe = self._checker(self._start, self._start)
        self._departures = ends.departures(costmap, model, self._probe, query)

    @property
    def may_have_missed_a_way(self) -> bool:
        """Whether a search or a choice of escapes has failed, and not just the 2D map."""
        return bool(self._failures) or len(next(self._all_departures()).moves) > 0

    def run(self) -> Drive:
        """Raises the `PlanningError` that gives the true reason."""
        next(self._all_departures())  # so that a blocked start is reported first
        tried: list[Cell] = []
        outcome: Drive | Failure | None = None
        arrivals = self._arrivals(tried)
        for arrival in arrivals:
            outcome = self._drive_to(arrival)
            if outcome is Failure.LIMIT:
                # Its neighbours would take as long to fail. The start's side has the best chance.
                start = self._query.start_cell
                last = min(arrivals, key=lambda other: math.dist(other.cell, start), default=None)
                outcome = self._drive_to(last) if last else outcome
            if isinstance(outcome, Drive):
                return outcome
            if Failure.LIMIT in self._failures or len(self._failures) >= _MOST_SEARCHES:
                break
            if outcome is not Failure.CUT_OFF:
                tried.append(arrival.cell)
        raise self._error(fits_somewhere=outcome is not None)

    def _error(self, fits_somewhere: bool) -> PlanningError:
        query = self._query
        if not fits_somewhere:
            reason = ends.why_blocked(self._costmap, query.goal_cell)
            return GoalOccupiedError(
                f"the goal {describe(query.goal)} is {reason}, "
                f"and the robot fits nowhere within the tolerance of {query.tolerance:g} m"
            )
        if Failure.LIMIT in self._failures:
            return SearchLimitError(
                f"no path was found within the memory_limit of {self._options.memory_limit:g} MB, "
                f"after {self.expanded:,} poses; there may be none that the robot can drive"
            )
        near = f"within {query.tolerance:g} m of " if query.tolerance else ""
        trip = f"leads from {describe(query.start)} to {near}{describe(query.goal)}"
        if not self._failures:
            return NoPathError(f"no way that the robot fits through {trip}")
        hint = "" if self._model.allow_reverse else ", and allow_reverse is off"
        reason = self._failures[0].value
        return NoPathError(f"no way that the robot can drive {trip}: {reason}{hint}")

    def _all_departures(self) -> Iterator[KinematicEscape]:
        """They are worked out once, and only as far as they are needed."""
        self._departures, copy = itertools.tee(self._departures)
        return copy

    def _arrivals(self, tried: list[Cell]) -> Iterator[_Arrival]:
        """The goal and its stand-ins, where the robot fits and a search is still worth making."""
        mode = self._options.goal_heading_mode
        for pose, cell in ends.destinations(self._costmap, self._query):
            self._termination.check()
            # Stand-ins spread out as they fail, so that a few searches cover the tolerance.
            is_crowded = any(math.dist(cell, other) <= len(tried) / 2 for other in tried)
            if is_crowded or self._is_cut_off(cell):
                continue
            if fitting := ends.fitting(self._costmap, self._probe, pose, mode):
                yield _Arrival(pose, cell, fitting)

    def _is_cut_off(self, cell: Cell) -> bool:
        """As far as is known yet."""
        return self._met_a_cut and not any(
            self._reach.joins(departure.cell, cell) for departure in self._all_departures()
        )

    def _drive_to(self, arrival: _Arrival) -> Drive | Failure:
        headings = HEADING_MODES.index(self._options.goal_heading_mode)
        target = CurveTargetDict(pose=to_cells(self._costmap.grid, arrival.pose), headings=headings)
        failure = Failure.CUT_OFF
        for departure in self._all_departures():
            outcome = self._drive_between(departure, target, arrival)
            if isinstance(outcome, Drive):
                return outcome
            if outcome is not Failure.CUT_OFF:
                self._failures.append(failure := outcome)
            is_final = outcome in (Failure.GOAL_SIDE, Failure.LIMIT)
            if is_final or self._is_cut_off(arrival.cell) or len(self._failures) >= _MOST_SEARCHES:
                break
        return failure

    def _drive_between(
        self, departure: KinematicEscape, target: CurveTargetDict, arrival: _Arrival
    ) -> Drive | Failure:
        checker = self._checker(departure.end, target["pose"])
        moves: Moves | Failure | None = _paths.free_curve(checker, departure.end, target)
        if moves is None:
            field = self._to_goal.toward(arrival.cell, departure.cell)
            if not self._is_joined(field, departure.cell, arrival.cell):
                return Failure.CUT_OFF
            moves = self._search(checker, field, departure, target, arrival.fitting)
        if isinstance(moves, Failure):
            return moves
        return self._lay_path(checker, departure, moves, target, arrival.pose) or Failure.TOO_CLOSE

    def _is_joined(self, field: ObstacleHeuristicSearch, start: Cell, goal: Cell) -> bool:
        reach = self._reach
        if not reach.is_known and reaches(field, start, _SLICES_BEFORE_ASKING, self._termination):
            return True
        if not reach.joins(start, goal):
            self._met_a_cut = True
            return False
        return bool(reaches(field, start, math.inf, self._termination))

    def _search(
        self,
        checker: MotionChecker,
        field: ObstacleHeuristicSearch,
        departure: KinematicEscape,
        target: CurveTargetDict,
        arrivals: list[CellPoseDict],
    ) -> Moves | Failure:
        allowance = int(self._options.memory_limit * 1e6) // 2

        def start_backward() -> HybridSearch:
            return HybridSearch(
                self._checker(departure.end, target["pose"], is_facing_about=True),
                self._to_start.toward(departure.cell, field.goal),
                [facing_about(arrival) for arrival in arrivals],
                CurveTargetDict(pose=facing_about(departure.end), headings=0),
                allowance,
            )

        forward = HybridSearch(checker, field, [departure.end], target, allowance)
        outcome, expanded = join(
            forward, start_backward, self._options.most_expansions, self._termination
        )
        self.expanded += expanded
        return outcome

    def _lay_path(
        self,
        checker: MotionChecker,
        departure: KinematicEscape,
        moves: Moves,
        target: CurveTargetDict,
        goal: Pose,
    ) -> Drive | None:
        costmap, start, began = self._costmap, self._query.start, self._termination.seconds
        escape = float(np.abs(departure.moves[:, 0]).sum())
        # The kernels ask the same check, but in cells. Only the poses in metres settle it.
        for shortcuts in (True, False) if self._options.smooth else (False,):
            smoothed, cost = _paths.smooth(
                checker, departure.end, target, moves, shortcuts, self._termination.check
            )
            whole = np.concatenate([departure.moves, smoothed])
            in_cells = _paths.poses_along(self._start, whole)
            poses = _between(start, goal, to_map_frame(costmap.grid, in_cells))
            if cost < math.inf and costmap.is_path_valid(poses):
                self.smoothing_seconds = self._termination.seconds - began
                cost += escape * (1 + self._options.cost_weight)
                reached_goal = goal[:2] == self._query.goal[:2]
                cusps = cusps_of(poses) if whole[:, 0].min(initial=0) < 0 else ()
                cost *= costmap.grid.resolution
                return Drive(poses, cost, reached_goal, bool(len(departure.moves)), cusps)
        return None

    def _checker(
        self, start: CellPoseDict, goal: CellPoseDict, is_facing_about: bool = False
    ) -> MotionChecker:
        costmap, resolution = self._costmap, self._costmap.grid.resolution
        footprint = costmap.robot.footprint
        return MotionChecker(
            self._model.in_cells(resolution),
            costmap.terrain,
            costmap.centre_terrain,
            None
            if footprint is None
            else footprint / (-resolution if is_facing_about else resolution),
            costmap.robot.padding / resolution,
            self._options.cost_weight,
            [(pose["x"], pose["y"]) for pose in (start, goal)],
        )


def _between(start: Pose, goal: Pose, poses: Floats) -> Floats:
    """`poses` with the very numbers that were asked for at each end, and in the turns there."""
    yaw = float(poses[-1, 2])
    # The goal's heading may have been left open, and another one taken.
    is_as_asked = abs(math.remainder(yaw - math.remainder(goal.yaw, math.tau), math.tau)) < 1e-3
    if len(poses) == 1 and goal[:2] != start[:2]:
        poses = np.vstack([poses, poses])
    places = poses[:, 0] + 1j * poses[:, 1]
    poses[places == places[-1], :2] = goal[:2]
    poses[places == places[0], :2] = start[:2]
    poses[0], poses[-1] = start, goal if is_as_asked else goal._replace(yaw=yaw)
    return poses
