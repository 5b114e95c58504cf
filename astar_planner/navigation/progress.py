"""How far along its path the robot has come."""

import math

import numpy as np

from astar_planner.geometry import Floats, Pose


class Progress:
    """Moves along a path with the robot, never backwards."""

    def __init__(self, poses: Floats) -> None:
        self._poses = poses
        steps = np.hypot(np.diff(poses[:, 0]), np.diff(poses[:, 1]))
        self._travelled = np.concatenate([[0.0], steps.cumsum()])
        self._longest_step = steps.max(initial=0.0)
        self._index = 0

    @property
    def remaining(self) -> Floats:
        """The path from the pose nearest the robot."""
        return self._poses[self._index :]

    def advance(self, robot: Pose) -> float:
        """Finds the robot on the path, and returns its distance from there."""
        # It looks only as far as the robot can have driven, as a path may pass one place twice.
        reach = 2 * (math.dist(robot[:2], self.remaining[0, :2]) + self._longest_step)
        end = np.searchsorted(self._travelled, self._travelled[self._index] + reach, side="right")
        ahead = self._poses[self._index : end]
        distances = np.hypot(ahead[:, 0] - robot.x, ahead[:, 1] - robot.y)
        self._index += int(distances.argmin())
        return float(distances.min())
