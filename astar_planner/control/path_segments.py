"""Splits a path at its cusps and turns on the spot, into segments that need no stop."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from astar_planner.geometry import Floats, Pose, describe, distances_along, slips_of
from astar_planner.settings.motion import MAX_CORNER_CUT

END_TOLERANCE = 0.01  # metres along the path
_SAME_POSITION = 1e-5  # metres
_FACING = 0.8  # least cosine between a step and a heading that counts as along it
_SIDEWAYS = 0.3  # radians between a step and the body's axis
_HAIRPIN = math.radians(120)
_NEAREST_TOLERANCE = 0.3  # metres; the first step that is this close to nearest is taken


@dataclass
class TurnSegment:
    """A turn on the spot. It may be the long way round, if only that way is clear."""

    position: complex
    yaw: float
    turn: float  # radians still to turn

    def advance(self, position: complex) -> float:
        """Returns the robot's distance from the turn's position."""
        return abs(position - self.position)

    def remaining(self, pose: Pose) -> float:
        """The turn that is left, in the path's direction."""
        self.turn += math.remainder(self.yaw - pose.yaw - self.turn, math.tau)
        return self.turn


class DriveSegment:
    """A polyline that is driven forwards (`direction` 1) or in reverse (-1). Points are x + iy."""

    def __init__(self, points: Floats, direction: int) -> None:
        self.direction = direction
        self._points = points[:, 0] + 1j * points[:, 1]
        self._steps = np.diff(self._points)
        self._lengths = np.abs(self._steps)
        self._along = distances_along(points)
        self._progress, self._projection = 0.0, complex(self._points[0])

    @property
    def end(self) -> complex:
        """Its last point."""
        return complex(self._points[-1])

    @property
    def remaining(self) -> float:
        """Metres that are left."""
        return float(self._along[-1] - self._progress)

    def advance(self, position: complex) -> float:
        """Projects the robot onto the line, never backwards, and returns the cross-track error."""
        first, last = self._indices(
            self._progress, self._progress + 2 * abs(position - self._projection)
        )
        starts, steps = self._points[first:last], self._steps[first:last]
        fractions = ((position - starts) / steps).real.clip(0, 1)
        nearest = int(np.abs(starts + fractions * steps - position).argmin())
        along = self._along[first + nearest] + fractions[nearest] * self._lengths[first + nearest]
        self._progress = max(self._progress, float(along))
        self._projection = self.point_at(0)
        return abs(position - self._projection)

    def point_at(self, ahead: float) -> complex:
        """The point `ahead` metres beyond the robot's projection. The last step is extended."""
        index, _ = self._indices(self._progress + ahead, 0)
        fraction = (self._progress + ahead - self._along[index]) / self._lengths[index]
        return complex(self._points[index] + fraction * self._steps[index])

    def max_lookahead(self, limit: float) -> float:
        """The longest lookahead distance, up to `limit`, that cuts no corner."""
        first, last = self._indices(self._progress, self._progress + limit)
        ahead = self._points[first + 1 : last + 1] - self._projection
        lengths = np.maximum(np.abs(ahead), _SAME_POSITION)
        # cuts[i, j]: how far point j lies from the line to point i.
        cuts = np.abs((ahead[None, :] * ahead[:, None].conj()).imag) / lengths[:, None]
        is_cutting = np.tril(cuts > MAX_CORNER_CUT).any(axis=1)
        if not is_cutting.any():
            return min(limit, self.remaining)
        return float(self._along[first + is_cutting.argmax()] - self._progress)

    def _indices(self, start: float, end: float) -> tuple[int, int]:
        """The range of the steps that hold these distances; at least one."""
        first, last = np.searchsorted(self._along, (start, end), side="right").tolist()
        first = min(first, len(self._steps)) - 1
        return first, max(min(last, len(self._steps)), first + 1)


PathSegment: TypeAlias = TurnSegment | DriveSegment


def check_not_sideways(poses: Floats) -> None:
    """Turning to face along a sideways path would swing the body where it was never checked."""
    inner = poses[1:-1]  # a grid planner's ends face anywhere
    if not inner[:, 2].any():  # some planners leave every yaw at zero
        return
    is_sideways = (slips_of(inner) > _SIDEWAYS) & (np.abs(np.diff(inner[:, 2])) < 1e-6)
    is_sideways &= np.diff(distances_along(inner)) > _SAME_POSITION
    if (twice := is_sideways[:-1] & is_sideways[1:]).any():
        raise ValueError(
            f"the path moves sideways at {describe(Pose(*inner[twice.argmax()]))}, "
            "and the follower drives only a differential-drive robot"
        )


def split_path(poses: Floats, robot: Pose, allow_reversing: bool) -> list[PathSegment]:
    """The segments ahead of the robot. The last is always a turn onto the final heading."""
    is_new = np.abs(np.diff(poses, axis=0)).max(axis=1, initial=0) > _SAME_POSITION
    poses = _prune(poses[[True, *is_new]], robot)
    positions, facing = poses[:, 0] + 1j * poses[:, 1], np.exp(-1j * poses[:, 2])
    steps = np.diff(positions)
    is_move = np.abs(steps) > _SAME_POSITION
    directions = is_move.astype(int)
    # The cosine between each step and the headings of its two poses.
    along = np.cos(np.angle([steps * facing[:-1], steps * facing[1:]]))
    # Some planners leave every yaw at zero. Then no step should be taken for a reverse one.
    has_headings = (np.abs(along).max(axis=0, initial=0) > _FACING)[is_move].all()
    if allow_reversing and has_headings and math.cos(robot.yaw - poses[0, 2]) > 0:
        directions[is_move & (along.max(axis=0, initial=-1) < -_FACING)] = -1

    is_first = np.diff(directions, prepend=2) != 0
    is_first[1:] |= is_move[1:] & (np.abs(np.angle(steps[1:] * steps[:-1].conj())) > _HAIRPIN)
    firsts = np.flatnonzero(is_first).tolist()
    segments: list[PathSegment] = []
    for first, last in zip(firsts, [*firsts[1:], len(directions)], strict=False):
        if directions[first]:
            segments.append(DriveSegment(poses[first : last + 1, :2], int(directions[first])))
        else:
            turn = np.angle(facing[first:last] / facing[first + 1 : last + 1]).sum()
            segments.append(
                TurnSegment(complex(positions[last]), float(poses[last, 2]), float(turn))
            )
    return [*segments, TurnSegment(complex(positions[-1]), float(poses[-1, 2]), 0.0)]


def _prune(poses: Floats, robot: Pose) -> Floats:
    """Drops the poses that the robot has passed, if it is given a path that it is on already."""
    offsets = complex(robot.x, robot.y) - (poses[:, 0] + 1j * poses[:, 1])
    steps = -np.diff(offsets)
    moves = np.flatnonzero(np.abs(steps) > _SAME_POSITION)
    if not len(moves) or abs(offsets[0]) <= _NEAREST_TOLERANCE:
        return poses
    offsets, steps = offsets[moves], steps[moves]
    distances = np.abs(offsets - (offsets / steps).real.clip(0, 1) * steps)
    return poses[moves[np.argmax(distances <= distances.min() + _NEAREST_TOLERANCE)] :]
