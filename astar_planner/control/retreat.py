"""Moves a round robot straight away from an obstacle within its footprint.

The real body is then smaller than its circle on that side, and might hit the obstacle in turning.
"""

import math

from astar_planner.control.collision_monitor import ArcCommand, CollisionMonitor
from astar_planner.control.settings import FollowerSettings
from astar_planner.geometry import Pose, Velocity

_DEEP_INTRUSION, _STEP = 0.02, 0.05  # metres


class Retreat:
    """An obstacle is left behind. What comes along is a part of the robot that its lidar sees."""

    def __init__(self) -> None:
        self._start: tuple[Pose, float] | None = None  # and the intrusion there
        self._own_intrusion = 0.0

    def command(
        self, pose: Pose, monitor: CollisionMonitor, settings: FollowerSettings
    ) -> ArcCommand | None:
        """None unless it must retreat."""
        self._update(pose, monitor.intrusion)
        if not self._start:
            return None
        must_reverse = not monitor.is_arc_clear(_STEP, 0.0, settings.stop_margin)
        direction = -1 if must_reverse and settings.allow_reversing else 1
        speed = min(settings.max_reverse_vel, settings.desired_linear_vel) / 2
        return ArcCommand(Velocity(direction * speed), direction * _STEP, 0.0)

    def _update(self, pose: Pose, intrusion: float) -> None:
        if self._start and intrusion <= self._own_intrusion:
            self._start = None
        elif self._start:
            start, deepest = self._start
            if math.dist(pose[:2], start[:2]) > max(2 * deepest, _STEP):
                self._start, self._own_intrusion = None, intrusion
        elif intrusion > self._own_intrusion + _DEEP_INTRUSION:
            self._start = pose, intrusion
