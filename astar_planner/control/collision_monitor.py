"""Checks each velocity command against the latest scan, independently of the costmap."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats, Pose, Velocity
from astar_planner.robot import Robot

_SAMPLES = np.linspace(0, 1, 9)[1:]
_TOUCHING = 1e-4  # metres; the least margin, as a gap is never under 0
_MIN_APPROACH = 0.002  # metres by which a gap must shrink to count as an approach


class ArcCommand(NamedTuple):
    """A velocity, and the arc that must be clear for it."""

    velocity: Velocity
    length: float
    turn: float


class CollisionMonitor:
    """Holds the scan points near the robot, as x + iy in its own frame.

    Args:
        robot: Its footprint, without the padding, is what must stay clear.
        pose: Where the robot is.
        obstacles: The scan points, (N, 2), in the frame of `pose`.
        max_range: Points further than this from the robot's circumscribed circle are ignored.
        self_filter_radius: Points within this of its centre are the robot's own parts.

    Attributes:
        clearance: Metres from the footprint to the nearest point outside it.
        intrusion: Metres by which the deepest point lies within a round footprint.
    """

    def __init__(
        self,
        robot: Robot,
        pose: Pose,
        obstacles: Floats,
        max_range: float,
        self_filter_radius: float,
    ) -> None:
        points = obstacles[:, 0] + 1j * obstacles[:, 1] - complex(pose.x, pose.y)
        distances = np.abs(points)
        points = points[
            (distances >= self_filter_radius) & (distances < robot.circumscribed_radius + max_range)
        ]
        points = points * np.exp(-1j * pose.yaw)
        gaps = robot.gaps_to(points)
        # A footprint is often larger than the robot, so there may be an obstacle inside it.
        self._robot, self._inside = robot, points[gaps == 0]
        self._points, self._gaps = points[gaps > 0], gaps[gaps > 0]
        self.clearance = float(self._gaps.min(initial=max_range))
        radius = robot.radius - robot.padding if robot.footprint is None else 0.0
        self.intrusion = radius - float(np.abs(self._inside).min(initial=radius))

    def is_arc_clear(self, length: float, turn: float, margin: float) -> bool:
        """Whether the body can drive that arc without approaching to within `margin` of a point."""
        margin = max(margin, _TOUCHING)
        sweep = margin + abs(length) + abs(turn) * self._robot.circumscribed_radius
        if self.clearance > sweep and not len(self._inside):
            return True
        centres, turns = arc_poses(length, turn)
        if (np.abs(self._inside - centres[:, None]) < np.abs(self._inside) - _MIN_APPROACH).any():
            return False
        is_in_reach = self._gaps <= sweep
        local = (self._points[is_in_reach] - centres[:, None]) * np.exp(-1j * turns)[:, None]
        least = np.minimum(margin, self._gaps[is_in_reach] - _MIN_APPROACH)
        is_near = np.abs(local) < self._robot.circumscribed_radius + margin
        return not (self._robot.gaps_to(local[is_near]) < least[is_near.nonzero()[1]]).any()


def arc_poses(length: float, turn: float) -> tuple[NDArray[np.complex128], Floats]:
    """Positions x + iy and headings along an arc from the origin, without its start."""
    turns = turn * _SAMPLES
    return length * _SAMPLES * np.sinc(turns / (2 * np.pi)) * np.exp(0.5j * turns), turns
