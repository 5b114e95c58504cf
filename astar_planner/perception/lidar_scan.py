"""One sweep of a lidar, as the follower and the tracker take it."""

import copy
import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.geometry import Floats, Pose, as_pose
from astar_planner.perception import _scans
from astar_planner.perception.beams import LEVEL, MAX_RANGE, NOISE, checked_beams, median_filtered


class LidarScan:
    """Where the beams ended, and also in which directions the lidar saw nothing at all.

    As in REP 117, +inf or `range_max` and more met nothing, -inf is an obstacle nearer than
    `range_min`, and NaN, zero or anything under `range_min` is no reading.

    Args:
        sensor_pose: The lidar's pose, or its 4 x 4 transform, which may turn it upside down.
        angles: Each beam's direction, anticlockwise from the lidar's heading.
        ranges: Each beam's length.
        range_min, range_max: The lidar's limits.
        now: When it was taken, in seconds on any clock.

    Attributes:
        origin: The lidar's position, x + iy.
        directions: Each beam's unit vector, seen from above, x + iy.
        has_reading: Whether the beam shows that its way is free as far as its range.
        ranges: Each beam's length, with less noise near the lidar; 0 if it says nothing.
        ends: Where each beam ends, (N, 2).
        is_return: Whether it ends on something.
        points: The ends of those that do. -inf counts as `range_min`.

    >>> LidarScan(Pose(1, 0), [0, 1, 2], [2.0, math.inf, math.nan], 0.1, 8, now=0).points
    array([[3., 0.]])
    """

    def __init__(
        self,
        sensor_pose: Pose | Floats,
        angles: ArrayLike,
        ranges: ArrayLike,
        range_min: float,
        range_max: float,
        now: float,
    ) -> None:
        if not (range_max > range_min and math.isfinite(now)):
            raise ValueError("range_max must be above range_min, and now must be finite")
        angles, ranges = checked_beams(angles, ranges)
        self.range_min, self.range_max, self.now = range_min, range_max, now
        self.has_reading = (ranges >= range_min) & (ranges > 0)
        readings = np.where(self.has_reading, np.minimum(ranges, min(range_max, MAX_RANGE)), 0)
        readings = median_filtered(angles, readings, NOISE)
        self.ranges = np.where(ranges == -np.inf, range_min, readings)
        self.is_return = (self.ranges > 0) & (ranges < range_max)
        self.is_level = True
        self.origin, self.directions = 0j, np.exp(1j * angles)
        if np.shape(sensor_pose) != (4, 4):
            sensor_pose = as_pose(sensor_pose, "sensor_pose").matrix()
        self._move(np.asarray(sensor_pose))

    def transformed(self, transform: Floats) -> "LidarScan":
        """The same scan in another frame, to which the 4 x 4 `transform` leads."""
        moved = copy.copy(self)
        moved._move(transform)
        return moved

    def sees_through(
        self, points: Floats, margin: float, widest_wedge: float = math.inf
    ) -> NDArray[np.bool_]:
        """Whether it shows the floor to be free for `margin` metres round each point, (N, 2).

        Beams that are over `widest_wedge` metres apart there might miss something, and do not.
        """
        x, y = self.origin.real, self.origin.imag
        return _scans.sees_through(x, y, *self._by_bearing, points, margin, widest_wedge)

    def ends_at(self, points: Floats, margin: float) -> NDArray[np.bool_]:
        """Whether its beams towards each point, (N, 2), end within `margin` metres of it."""
        if not len(self.ranges):
            return np.zeros(len(points), bool)
        offsets = points[:, 0] + 1j * points[:, 1] - self.origin
        ranges = np.interp(np.angle(offsets), *self._by_bearing)
        return np.asarray(np.abs(ranges - np.abs(offsets)) < margin)

    @cached_property
    def _by_bearing(self) -> tuple[Floats, Floats]:
        bearings = np.angle(self.directions)
        order = np.argsort(bearings, kind="stable")
        return bearings[order], (self.ranges * self.has_reading)[order]

    def _move(self, transform: Floats) -> None:
        x_axis, y_axis, _, shift = transform[0] + 1j * transform[1]
        self.origin = complex(self.origin.real * x_axis + self.origin.imag * y_axis + shift)
        self.directions = self.directions.real * x_axis + self.directions.imag * y_axis
        ends = self.origin + self.directions * self.ranges
        self.ends: Floats = ends.view(np.float64).reshape(-1, 2)
        self.points: Floats = self.ends[self.is_return]
        self.is_level &= bool(abs(transform[2, 2]) >= LEVEL)
        vars(self).pop("_by_bearing", None)
