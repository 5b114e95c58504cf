"""How far along its path the robot has come."""

import math
from collections.abc import Sequence

import numpy as np

from astar_planner.geometry import Floats, Pose, distances_along


class PathProgress:
    """Tracks the pose of a path that is nearest the robot. It never moves backwards."""

    def __init__(self, poses: Floats, cusps: Sequence[int] = ()) -> None:
        self._poses, self._segment_ends = poses, (*cusps, len(poses) - 1)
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
        window = 2 * (math.dist(robot[:2], self.remaining[0, :2]) + self._longest_step)
        last = self._last_within(self._travelled[self._index] + window)
        segment_end = next((end for end in self._segment_ends if end > self._index), self._index)
        distance, index = self._nearest(robot, self._index, min(segment_end, last))
        if segment_end < last:
            # The segments at a cusp lie side by side, so the next must be clearly nearer.
            next_end = next(end for end in self._segment_ends if end > segment_end)
            beyond = self._nearest(robot, segment_end, min(next_end, last))
            if beyond[0] + self._longest_step < distance:
                distance, index = beyond

        # The poses of a turn on the spot share a position, so the heading picks among them.
        turning = self._poses[index : self._last_within(self._travelled[index]) + 1, 2]
        self._index = index + int(np.cos(turning - robot.yaw).argmax())
        return distance

    def _last_within(self, travelled: float) -> int:
        return int(np.searchsorted(self._travelled, travelled, side="right")) - 1

    def _nearest(self, robot: Pose, first: int, last: int) -> tuple[float, int]:
        ahead = self._poses[first : last + 1]
        distances = np.hypot(ahead[:, 0] - robot.x, ahead[:, 1] - robot.y)
        return float(distances.min()), first + int(distances.argmin())
