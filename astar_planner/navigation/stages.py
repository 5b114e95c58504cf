"""A path, cut into what a robot can do without stopping."""

import math
from dataclasses import dataclass

import numpy as np

from astar_planner.geometry import Floats, Pose

_SAME_PLACE = 1e-5  # metres
_FACING_BACK = -0.8  # cosine; a step is reversed only if both of its poses face this far away
_CORNER_CUT = 0.015  # metres by which the line to the carrot may leave the path


@dataclass
class Spin:
    """A turn on the spot. It may be the long way round, if only that way is clear."""

    yaw: float
    turn: float  # still to be made

    def remaining(self, pose: Pose) -> float:
        """The turn that is left, in the path's direction."""
        self.turn += math.remainder(self.yaw - pose.yaw - self.turn, math.tau)
        return self.turn


class Stretch:
    """A line that is driven in one gear. Places on it are complex numbers."""

    def __init__(self, points: Floats, gear: int) -> None:
        self.gear = gear
        self._points = points[:, 0] + 1j * points[:, 1]
        self._steps = np.diff(self._points)
        self._lengths = np.abs(self._steps)
        self._along = np.concatenate([[0.0], self._lengths.cumsum()])
        self._done, self._foot = 0.0, complex(self._points[0])

    @property
    def end(self) -> complex:
        """Its last point."""
        return complex(self._points[-1])

    @property
    def remaining(self) -> float:
        """Metres that are left."""
        return float(self._along[-1] - self._done)

    def advance(self, place: complex) -> float:
        """Finds the robot on the line, never going back, and returns its distance from there."""
        first, last = self._indices(self._done, self._done + 2 * abs(place - self._foot))
        starts, steps = self._points[first:last], self._steps[first:last]
        shares = ((place - starts) / steps).real.clip(0, 1)
        nearest = int(np.abs(starts + shares * steps - place).argmin())
        along = self._along[first + nearest] + shares[nearest] * self._lengths[first + nearest]
        self._done = max(self._done, float(along))
        self._foot = self.point_at(0)
        return abs(place - self._foot)

    def point_at(self, ahead: float) -> complex:
        """That far on. Past the end, the last step goes on straight."""
        index, _ = self._indices(self._done + ahead, 0)
        share = (self._done + ahead - self._along[index]) / self._lengths[index]
        return complex(self._points[index] + share * self._steps[index])

    def straight_ahead(self, most: float) -> float:
        """How far, up to `most`, the line can be aimed at without cutting a corner."""
        first, last = self._indices(self._done, self._done + most)
        ahead = self._points[first + 1 : last + 1] - self._foot
        lengths = np.maximum(np.abs(ahead), _SAME_PLACE)
        # cuts[i, j]: how far point j lies from the line to point i.
        cuts = np.abs((ahead[None, :] * ahead[:, None].conj()).imag) / lengths[:, None]
        is_cutting = np.tril(cuts > _CORNER_CUT).any(axis=1)
        if not is_cutting.any():
            return min(most, self.remaining)
        return float(self._along[first + is_cutting.argmax()] - self._done)

    def _indices(self, start: float, end: float) -> tuple[int, int]:
        """The range of the steps that hold these distances; at least one."""
        first, last = np.searchsorted(self._along, (start, end), side="right").tolist()
        first = min(first, len(self._steps)) - 1
        return first, max(min(last, len(self._steps)), first + 1)


def stages_of(poses: Floats, allow_reversing: bool) -> list[Spin | Stretch]:
    """They always end with a turn onto the last pose's heading."""
    steps = np.diff(poses[:, 0] + 1j * poses[:, 1])
    lengths, facing = np.abs(steps), np.exp(-1j * poses[:, 2])
    alignment = np.maximum((steps * facing[:-1]).real, (steps * facing[1:]).real)
    gears = np.where(allow_reversing & (alignment < _FACING_BACK * lengths), -1, 1)
    gears[lengths < _SAME_PLACE] = 0

    stages: list[Spin | Stretch] = []
    firsts = np.flatnonzero(np.diff(gears, prepend=2)).tolist()
    for first, last in zip(firsts, [*firsts[1:], len(gears)], strict=False):
        part = poses[first : last + 1]
        if gears[first]:
            stages.append(Stretch(part[:, :2], int(gears[first])))
        else:
            turns = np.angle(facing[first:last] / facing[first + 1 : last + 1])
            stages.append(Spin(float(part[-1, 2]), float(turns.sum())))
    return [*stages, Spin(float(poses[-1, 2]), 0.0)]
