"""Remembers which floor the lidar has seen free, so that the robot never reverses blind."""

import cmath
import functools
import math
from collections import deque
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from astar_planner.control.collision_monitor import arc_poses
from astar_planner.geometry import Floats, Pose, is_near
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.robot import Robot

_Points: TypeAlias = NDArray[np.complex128]
_Mask: TypeAlias = NDArray[np.bool_]

_PERIMETER_SPACING = 0.04  # metres between the points of the body that are checked
_WIDEST_GAP = 0.1  # metres between two readings, within which the floor counts as seen
_NARROW_WEDGE, _WIDEST_WEDGE = math.radians(2.5), math.radians(30)  # always, and never, seen
_TOLERANCE = 0.04  # metres, for range noise and for not quite retracing a path
_KEYFRAME_DISTANCE, _KEYFRAME_TURN = 0.1, 0.3  # metres and radians between scans that are kept
_MAX_KEYFRAMES = 200


class _Keyframe:
    """A scan, and where the robot stood."""

    def __init__(self, scan: LidarScan, pose: Pose, self_filter_radius: float) -> None:
        self.scan, self.pose, self._self_filter_radius = scan, pose, self_filter_radius

    @functools.cached_property
    def _readings(self) -> tuple[Floats, Floats]:
        """The bearings and ranges of the beams that have a reading, in order of bearing."""
        scan, centre = self.scan, complex(self.pose.x, self.pose.y)
        ranges = scan.ranges
        is_own_part = (
            np.abs(scan.origin + scan.directions * ranges - centre) < self._self_filter_radius
        )
        usable = scan.has_reading & ~is_own_part
        bearings = np.angle(scan.directions[usable])
        order = np.argsort(bearings)
        return bearings[order], (ranges * np.abs(scan.directions))[usable][order]

    def look_at(self, points: _Points) -> tuple[_Mask, _Mask]:
        """Which points the scan shows to be free, and which to be occupied."""
        bearings, ranges = self._readings
        if len(bearings) < 2:
            return np.zeros(len(points), bool), np.zeros(len(points), bool)
        offsets = points - self.scan.origin
        distances, after = np.abs(offsets), np.searchsorted(bearings, np.angle(offsets))
        before, after = after - 1, after % len(bearings)
        wedges = (bearings[after] - bearings[before]) % math.tau
        is_in_view = (wedges <= _NARROW_WEDGE) | (
            (wedges <= _WIDEST_WEDGE) & (wedges * distances <= _WIDEST_GAP)
        )
        # The longer beam counts, since the collision monitor keeps clear of the other's return.
        beyond = np.maximum(ranges[before], ranges[after]) - distances
        is_free = is_in_view & (beyond > -_TOLERANCE)
        has_returned = distances + beyond < self.scan.range_max - _TOLERANCE
        return is_free, is_in_view & has_returned & ~is_free & (beyond > -3 * _TOLERANCE)

    def was_under(self, robot: Robot, points: _Points) -> _Mask:
        """Which points the body covered."""
        local = (points - complex(self.pose.x, self.pose.y)) * cmath.exp(-1j * self.pose.yaw)
        return robot.gaps_to(local) <= _TOLERANCE


class FreeSpaceMemory:
    """Floor is free if a beam has crossed it, or the robot has stood on it, and the newest counts.

    So a robot whose lidar looks only ahead can back out along the way that it came.
    """

    def __init__(self) -> None:
        self._keyframes: deque[_Keyframe] = deque(maxlen=_MAX_KEYFRAMES)  # the newest first
        self._has_ever_read = np.zeros(0, bool)  # for each beam

    def add(
        self, scan: LidarScan, pose: Pose, self_filter_radius: float, persistence: float
    ) -> None:
        """Takes the latest scan, and forgets those that are over `persistence` seconds older."""
        kept = self._keyframes
        if kept and scan.now < kept[0].scan.now:  # the clock has been reset
            kept.clear()
        if len(kept) > 1 and is_near(
            kept[0].pose, kept[1].pose, _KEYFRAME_DISTANCE, _KEYFRAME_TURN
        ):
            kept.popleft()
        kept.appendleft(_Keyframe(scan, pose, self_filter_radius))
        while len(kept) > 1 and scan.now - kept[-1].scan.now >= persistence:
            kept.pop()
        if len(self._has_ever_read) != len(scan.has_reading):
            self._has_ever_read = np.zeros_like(scan.has_reading)
        self._has_ever_read |= scan.has_reading

    def covers_arc(self, robot: Robot, pose: Pose, length: float, turn: float) -> bool:
        """Whether all the floor that the body would newly cover on that arc is known to be free."""
        centres, turns = arc_poses(length, turn)
        local = (centres[:, None] + _perimeter(robot) * np.exp(1j * turns)[:, None]).ravel()
        local = local[robot.gaps_to(local) > _TOLERANCE / 10]
        points = complex(pose.x, pose.y) + local * cmath.exp(1j * pose.yaw)
        latest, *older = self._keyframes
        is_free, is_occupied = latest.look_at(points)
        points = points[~is_free]
        if is_occupied.any() or self._may_be_too_close(latest.scan, points):
            return False
        for keyframe in older:
            if not len(points):
                break
            is_free, is_occupied = keyframe.look_at(points)
            if is_occupied.any():
                return False
            points = points[~(is_free | keyframe.was_under(robot, points))]
        return not len(points)

    def _may_be_too_close(self, scan: LidarScan, points: _Points) -> bool:
        """Whether a point lies inside `range_min`, on a beam that used to give readings.

        Many drivers give no reading for an obstacle there, so older scans cannot vouch for it.
        """
        offsets = points - scan.origin
        offsets = offsets[np.abs(offsets) < scan.range_min]
        silent = scan.directions[self._has_ever_read & ~scan.has_reading]
        return bool((np.abs(np.angle(offsets[:, None] * silent.conj())) < _NARROW_WEDGE).any())


@functools.lru_cache(maxsize=8)
def _perimeter(robot: Robot) -> _Points:
    """Points round the body, without its padding."""
    if robot.footprint is None:
        radius = robot.radius - robot.padding
        count = math.ceil(math.tau * radius / _PERIMETER_SPACING) + 1
        circle: _Points = radius * np.exp(1j * np.linspace(0, math.tau, count))
        return circle
    corners = robot.footprint @ (1, 1j)
    return np.concatenate(
        [
            np.linspace(a, b, math.ceil(abs(b - a) / _PERIMETER_SPACING), endpoint=False)
            for a, b in zip(corners, np.roll(corners, -1), strict=True)
        ]
    )
