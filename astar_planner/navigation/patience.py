"""Makes a robot bolder the longer it gives way without getting on.

Otherwise someone who paces across the only way would hold it up for ever.
"""

import math

from astar_planner.geometry import Pose

_PATIENCE = 5.0  # seconds, after which its caution falls
_HEADWAY, _NEAR_THE_END = 0.5, 1.0  # metres


class Patience:
    """Counts the seconds of giving way since the robot last made headway."""

    def __init__(self) -> None:
        self._held_up, self._tracked_at = 0.0, -math.inf
        self._headway: tuple[Pose, float] | None = None  # where, and the metres that were left
        self._neared_end: Pose | None = None

    def count(self, now: float, giving_way_since: float, has_tracks: bool) -> None:
        """The count goes on over a short break, as someone who paces is no track at each turn."""
        self._held_up += abs(now - giving_way_since)
        if abs(now - self._tracked_at) > _PATIENCE:
            self._held_up = 0.0
        if has_tracks:
            self._tracked_at = now

    def caution(self, pose: Pose, end: Pose, left: float) -> float:
        """Up to 1, for a robot with `left` metres of a route to `end`."""
        place, was_left = self._headway = self._headway or (pose, left)
        # Circling leaves as far to go, and switching routes leaves the robot where it is.
        gain = min(abs(left - was_left), math.dist(pose[:2], place[:2]))
        # Nor is it headway to dodge away from the end, and to come back.
        if self._neared_end and math.dist(end[:2], self._neared_end[:2]) < _NEAR_THE_END:
            gain = 0.0
        else:
            self._neared_end = end if left < _NEAR_THE_END else None
        if gain > _HEADWAY:
            self._headway, self._held_up = (pose, left), 0.0
        return (_PATIENCE / max(self._held_up, _PATIENCE)) ** 2
