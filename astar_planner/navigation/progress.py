"""How far along its path the robot has come."""

import math
from collections.abc import Sequence

import numpy as np

from astar_planner.geometry import Floats, Pose, distances_along


class PathProgress:
    """Moves along a path with the robot, never backwards."""

    def __init__(self, poses: Floats, cusps: Sequence[int] = ()) -> None:
        self._poses, self._leg_ends = poses, (*cusps, len(poses) - 1)
        self._travelled = distances_along(poses)
        self._longest_step = np.diff(self._travelled).max(initial=0.0)
        self._index = 0

    @property
    def remaining(self) -> Floats:
        """The path from the pose nearest the robot."""
        return self._poses[self._index :]

    def advance(self, robot: Pose) -> float:
        """Finds the robot on the path, and returns its distance from there."""
        # It looks only as far as the robot can have driven, as a path may pass one place twice.
        reach = 2 * (math.dist(robot[:2], self.remaining[0, :2]) + self._longest_step)
        last = self._last_within(self._travelled[self._index] + reach)
        leg_end = next((end for end in self._leg_ends if end > self._index), self._index)
        distance, index = self._nearest(robot, self._index, min(leg_end, last))
        if leg_end < last:
            # The legs at a cusp lie side by side, so the next one must be clearly nearer.
            next_end = next(end for end in self._leg_ends if end > leg_end)
            beyond = self._nearest(robot, leg_end, min(next_end, last))
            if beyond[0] + self._longest_step < distance:
                distance, index = beyond

        turning = self._poses[index : self._last_within(self._travelled[index]) + 1, 2]
        self._index = index + int(np.cos(turning - robot.yaw).argmax())
        return distance

    def _last_within(self, travelled: float) -> int:
        return int(np.searchsorted(self._travelled, travelled, side="right")) - 1

    def _nearest(self, robot: Pose, first: int, last: int) -> tuple[float, int]:
        ahead = self._poses[first : last + 1]
        distances = np.hypot(ahead[:, 0] - robot.x, ahead[:, 1] - robot.y)
        return float(distances.min()), first + int(distances.argmin())
