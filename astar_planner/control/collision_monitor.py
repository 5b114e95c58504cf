"""The follower's last look at the lidar, whatever the path says."""

import numpy as np

from astar_planner.geometry import Floats, Pose
from astar_planner.robot import Robot

_SAMPLES = np.linspace(0, 1, 9)[1:]
_CLOSING = 0.002  # metres by which a gap must shrink to count as closing


class CollisionMonitor:
    """The points near the robot, as complex numbers in its own frame."""

    def __init__(
        self, robot: Robot, pose: Pose, obstacles: Floats, reach: float, own_radius: float
    ) -> None:
        points = obstacles[:, 0] + 1j * obstacles[:, 1] - complex(pose.x, pose.y)
        distances = np.abs(points)
        points = points[
            (distances >= own_radius) & (distances < robot.circumscribed_radius + reach)
        ]
        points = points * np.exp(-1j * pose.yaw)
        gaps = robot.gaps_to(points)
        # An outline is often larger than the robot, so there may be an obstacle within it.
        self._robot, self._within = robot, points[gaps == 0]
        self._points, self._gaps = points[gaps > 0], gaps[gaps > 0]
        self.least_gap = float(self._gaps.min(initial=reach))

    def allows(self, length: float, turn: float, margin: float) -> bool:
        """Whether the body can drive that arc without closing to within `margin` of a point."""
        sweep = margin + abs(length) + abs(turn) * self._robot.circumscribed_radius
        if self.least_gap > sweep and not len(self._within):
            return True
        turns = turn * _SAMPLES
        centres = length * _SAMPLES * np.sinc(turns / (2 * np.pi)) * np.exp(0.5j * turns)
        if (np.abs(self._within - centres[:, None]) < np.abs(self._within) - _CLOSING).any():
            return False
        seen = (self._points - centres[:, None]) * np.exp(-1j * turns)[:, None]
        return not (self._robot.gaps_to(seen) < np.minimum(margin, self._gaps - _CLOSING)).any()


def scan_points(
    placement: Floats, angles: Floats, ranges: Floats, range_min: float, range_max: float
) -> Floats:
    """A scan's returns, (N, 2), from its 4 x 4 `placement`. Too close counts as `range_min`."""
    ranges = np.where(ranges == -np.inf, range_min, ranges)
    is_return = (ranges >= range_min) & (ranges > 0) & (ranges < range_max)
    angles, ranges = angles[is_return], ranges[is_return]
    beams = np.column_stack([ranges * np.cos(angles), ranges * np.sin(angles)])
    points: Floats = beams @ placement[:2, :2].T + placement[:2, 3]
    return points
