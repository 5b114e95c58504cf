"""A path, cut into what a robot can do without stopping."""

import math
from dataclasses import dataclass

import numpy as np

from astar_planner.geometry import Floats, Pose

_SAME_PLACE = 1e-5  # metres
_FACING = 0.8  # cosine within which a pose faces along a step
_HAIRPIN = math.radians(120)
_AS_NEAR = 0.3  # metres; of parts of the path that are as near as each other, the first is taken
_CORNER_CUT = 0.015  # metres by which the line to the carrot may leave the path


@dataclass
class Spin:
    """A turn on the spot. It may be the long way round, if only that way is clear."""

    place: complex
    yaw: float
    turn: float  # still to be made

    def advance(self, place: complex) -> float:
        """The robot's distance from it."""
        return abs(place - self.place)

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


def stages_of(poses: Floats, robot: Pose, allow_reversing: bool) -> list[Spin | Stretch]:
    """From where the robot is on. They always end with a turn onto the last pose's heading."""
    is_new = np.abs(np.diff(poses, axis=0)).max(axis=1, initial=0) > _SAME_PLACE
    poses = _from_near(poses[[True, *is_new]], robot)
    places, facing = poses[:, 0] + 1j * poses[:, 1], np.exp(-1j * poses[:, 2])
    steps = np.diff(places)
    is_move = np.abs(steps) > _SAME_PLACE
    gears = is_move.astype(int)
    # How far each step leads the way that its two poses face.
    along = np.cos(np.angle([steps * facing[:-1], steps * facing[1:]]))
    # Some planners leave every yaw at zero. Then no step should be taken for a reverse one.
    has_headings = (np.abs(along).max(axis=0, initial=0) > _FACING)[is_move].all()
    if allow_reversing and has_headings and math.cos(robot.yaw - poses[0, 2]) > 0:
        gears[is_move & (along.max(axis=0, initial=-1) < -_FACING)] = -1

    is_first = np.diff(gears, prepend=2) != 0
    is_first[1:] |= is_move[1:] & (np.abs(np.angle(steps[1:] * steps[:-1].conj())) > _HAIRPIN)
    firsts = np.flatnonzero(is_first).tolist()
    stages: list[Spin | Stretch] = []
    for first, last in zip(firsts, [*firsts[1:], len(gears)], strict=False):
        if gears[first]:
            stages.append(Stretch(poses[first : last + 1, :2], int(gears[first])))
        else:
            turn = np.angle(facing[first:last] / facing[first + 1 : last + 1]).sum()
            stages.append(Spin(complex(places[last]), float(poses[last, 2]), float(turn)))
    return [*stages, Spin(complex(places[-1]), float(poses[-1, 2]), 0.0)]


def _from_near(poses: Floats, robot: Pose) -> Floats:
    """Without the part that the robot has already passed, as on a path that was latched."""
    offsets = complex(robot.x, robot.y) - (poses[:, 0] + 1j * poses[:, 1])
    steps = -np.diff(offsets)
    moves = np.flatnonzero(np.abs(steps) > _SAME_PLACE)
    if not len(moves) or abs(offsets[0]) <= _AS_NEAR:
        return poses
    offsets, steps = offsets[moves], steps[moves]
    distances = np.abs(offsets - (offsets / steps).real.clip(0, 1) * steps)
    return poses[moves[np.argmax(distances <= distances.min() + _AS_NEAR)] :]
