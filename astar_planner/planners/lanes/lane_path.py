"""The path for one route along the lanes: their poses, and a planner's where it must leave them."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.errors import (
    GoalOccupiedError,
    NoPathError,
    OutsideMapError,
    PlanningError,
    SearchLimitError,
    StartOccupiedError,
)
from astar_planner.geometry import Floats, Pose, distances_along
from astar_planner.planners.grid.bends import with_round_joint
from astar_planner.planners.lanes.corners import LaneLine, is_on_blocked_cell, with_round_corners
from astar_planner.planners.lanes.network import LaneNetwork, LaneRoute
from astar_planner.planners.lanes.passing import corridor_planner
from astar_planner.planners.planner import Plan, Planner, Query

_LONGEST_MERGE = 1.0  # metres of lane that a ramp may skip, so as to meet it at a slant
_PASSING_LEAD = 1.5  # metres of lane before and after an obstacle, in which to swerve
_ENDS_NOT_JOINED = NoPathError, GoalOccupiedError, StartOccupiedError


class LaneBlockedError(Exception):
    """The robot can neither drive these steps, nor pass beside them."""

    def __init__(self, steps: ArrayLike) -> None:
        self.steps = np.array(steps)


class RampBlockedError(Exception):
    """The robot cannot get from the start to this step."""

    def __init__(self, step: int, reason: PlanningError) -> None:
        self.step, self.reason = step, reason


class _OffLane(NamedTuple):
    """The poses of a `LaneLine` that a planner's path replaces, and the ends of that path."""

    first: int
    end: int
    start: Pose
    goal: Pose


class LanePathMaker:
    """Serves one query, and plans each way off the lanes only once.

    Args:
        planners: The one for those ways, and the one for the last of them.
        reach: How far from a lane the robot's centre may go to pass an obstacle, in metres.
    """

    def __init__(
        self, network: LaneNetwork, planners: tuple[Planner, Planner], reach: float, query: Query
    ) -> None:
        self._network, self._reach, self._query = network, reach, query
        self._planner, self._last_planner = planners
        self._field = self._planner.costmap.field
        self._passes: dict[tuple[Pose, Pose], Plan | None] = {}
        self.leg = functools.cache(self._leg)

    def path_along(self, lane_route: LaneRoute) -> tuple[Floats, list[Plan]]:
        """The whole path, and the plans for its parts off the lanes.

        Raises:
            LaneBlockedError, RampBlockedError: Another route must be tried.
        """
        if not (line := self._line_of(lane_route)):
            only = self.leg(self._query.start, self._query.goal)
            return only.poses, [only]
        is_kept = line.is_drivable & self._is_between_the_ramps(line, lane_route)
        is_blocked = is_on_blocked_cell(self._planner, line.poses)
        for first, end in _runs(is_kept):
            is_blocked[self._blocked_poses(line.poses, first, end)] = True
        if is_blocked.any() and not self._reach:
            raise LaneBlockedError(line.steps[is_blocked])
        parts = self._off_lane_parts(line.poses, is_kept & ~self._is_near(line.poses, is_blocked))

        passing = [part for part in parts if is_blocked[part.first : part.end].any()]
        if failed := [part for part in passing if not self._pass(line, part)]:
            indices = np.concatenate([np.arange(part.first, part.end) for part in failed])
            raise LaneBlockedError(line.steps[indices[is_blocked[indices]]])
        legs = [
            self._pass(line, part) if part in passing else self._connect(line, part)
            for part in parts
        ]
        poses = self._joined(line, parts, [leg.poses for leg in legs if leg])
        if (blocked := self._field.first_blocked(poses)) is not None:
            # A polygon may begin a part within its padding of an obstacle, but not pass there.
            nearest = np.hypot(*(line.poses[:, :2] - poses[blocked, :2]).T).argmin()
            raise LaneBlockedError([line.steps[nearest]])
        return poses, [leg for leg in legs if leg]

    def _line_of(self, lane_route: LaneRoute) -> LaneLine | None:
        network, steps = self._network, lane_route.steps
        tails, heads = network.points[network.tails[steps]], network.points[network.heads[steps]]
        moves = (tails != heads).any(axis=1)
        if not moves.any():
            return None
        dx, dy = (heads - tails)[moves].T
        poses = np.column_stack([tails[moves], np.arctan2(dy, dx)])
        return with_round_corners(self._planner, poses, steps[moves], self._reach)

    def _is_between_the_ramps(self, line: LaneLine, lane_route: LaneRoute) -> NDArray[np.bool_]:
        along = distances_along(line.poses)
        room = 3 * self._planner.min_turning_radius + self._field.grid.resolution
        on, off = (min(2 * ramp, _LONGEST_MERGE) + room for ramp in lane_route[1:])
        is_between: NDArray[np.bool_] = (along >= on) & (along <= along[-1] - off)
        return is_between

    def _blocked_poses(self, poses: Floats, first: int, end: int) -> list[int]:
        """Found by halving, so a long section with few obstacles takes few checks."""
        self._query.termination.check()
        if self._field.is_clear(poses[first : first + 1]) and self._field.is_clear(
            poses[first:end]
        ):
            return []
        if end - first <= 2:
            return [first]
        middle = (first + end) // 2
        return self._blocked_poses(poses, first, middle + 1) + self._blocked_poses(
            poses, middle, end
        )

    def _is_near(self, poses: Floats, is_blocked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        along, lead = distances_along(poses), _PASSING_LEAD + 2 * self._planner.min_turning_radius
        first, end = (np.searchsorted(along[is_blocked], along + side) for side in (-lead, lead))
        is_near: NDArray[np.bool_] = first < end
        return is_near

    def _off_lane_parts(self, poses: Floats, is_kept: NDArray[np.bool_]) -> list[_OffLane]:
        """The first starts at the start, and the last ends at the goal. They may hold no pose."""
        parts, start, first = [], self._query.start, 0
        for end, resumes in _runs(is_kept):
            parts.append(_OffLane(first, end, start, Pose(*poses[end].tolist())))
            start, first = Pose(*poses[resumes - 1].tolist()), resumes
        return [*parts, _OffLane(first, len(poses), start, self._query.goal)]

    def _connect(self, line: LaneLine, part: _OffLane) -> Plan:
        try:
            return self.leg(part.start, part.goal)
        except _ENDS_NOT_JOINED as error:
            is_first = part.start is self._query.start
            if part.goal is self._query.goal or (
                is_first and isinstance(error, StartOccupiedError)
            ):
                raise
            step = line.steps[part.end]
            raise RampBlockedError(step, error) if is_first else LaneBlockedError([step]) from None

    def _pass(self, line: LaneLine, part: _OffLane) -> Plan | None:
        ends = part.start, part.goal
        if ends not in self._passes:
            lane = line.poses[max(part.first - 1, 0) : part.end + 1]
            planner = corridor_planner(self._planner_to(part.goal), lane, ends, self._reach)
            try:
                self._passes[ends] = self._leg(*ends, planner)
            except (*_ENDS_NOT_JOINED, SearchLimitError, OutsideMapError):
                self._passes[ends] = None
        return self._passes[ends]

    def _planner_to(self, goal: Pose) -> Planner:
        return self._last_planner if goal is self._query.goal else self._planner

    def _leg(self, start: Pose, goal: Pose, planner: Planner | None = None) -> Plan:
        tolerance = self._query.tolerance if goal is self._query.goal else 0.0
        cancel = self._query.termination.is_over
        return (planner or self._planner_to(goal)).plan(start, goal, tolerance, cancel=cancel)

    def _joined(self, line: LaneLine, parts: list[_OffLane], legs: list[Floats]) -> Floats:
        pieces = [legs[0]]
        for before, after, leg in zip(parts, parts[1:], legs[1:], strict=False):
            pieces += [line.poses[before.end : after.first], leg]
        poses = np.vstack([*(piece[:-1] for piece in pieces), pieces[-1][-1]])
        if self._reach and not self._planner.uses_heading:
            # From the last, so that the joints before it keep their indices.
            joints = np.cumsum([len(piece) - 1 for piece in pieces[:-1]], dtype=int)
            for joint, place in zip(joints[::-1], poses[joints[::-1]], strict=True):
                if 0 < joint < len(poses) - 1 and math.dist(poses[joint, :2], place[:2]) < 1e-9:
                    poses = with_round_joint(self._planner, poses, joint, must_pass=False)
        return poses


def _runs(is_set: NDArray[np.bool_]) -> Iterator[list[int]]:
    """The first index and the end of each."""
    yield from np.flatnonzero(np.diff(is_set, prepend=False, append=False)).reshape(-1, 2).tolist()
