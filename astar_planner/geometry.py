"""Poses in the plane: metres, and radians anticlockwise from the x axis."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

MAX_YAW_STEP = 0.15  # radians from one pose of a turn to the next
_SQUARE = 0.006  # radians by which a step may lead backwards, and still count as sideways


class Velocity(NamedTuple):
    """Metres a second forwards, and radians a second anticlockwise."""

    linear: float = 0.0
    angular: float = 0.0


class Pose(NamedTuple):
    """A position and a heading."""

    x: float
    y: float
    yaw: float = 0.0

    def compose(self, local: "Pose") -> "Pose":
        """Where `local`, given relative to this pose, lies in this pose's own frame.

        >>> Pose(1.0, 2.0, 0.0).compose(Pose(3.0, 0.0, 0.5))
        Pose(x=4.0, y=2.0, yaw=0.5)
        """
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(
            self.x + cos * local.x - sin * local.y,
            self.y + sin * local.x + cos * local.y,
            math.remainder(self.yaw + local.yaw, math.tau),
        )

    def inverse(self) -> "Pose":
        """The origin of this pose's frame, as seen from this pose."""
        return Pose(0.0, 0.0, -self.yaw).compose(Pose(-self.x, -self.y))

    def after(self, velocity: Velocity, seconds: float) -> "Pose":
        """Where a short time at that velocity leads."""
        length, turn = velocity.linear * seconds, velocity.angular * seconds
        return self.compose(Pose(length * math.cos(turn / 2), length * math.sin(turn / 2), turn))

    def matrix(self) -> Floats:
        """The same as a 4 x 4 rigid transform."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, -sin, 0, self.x], [sin, cos, 0, self.y], [0, 0, 1, 0], [0, 0, 0, 1]])


def as_pose(values: Iterable[float], name: str) -> Pose:
    """A pose of finite floats, or a ValueError that calls the offender `name`."""
    try:
        pose = Pose(*map(float, values))
        if all(map(math.isfinite, pose)) and not isinstance(values, str):
            return pose
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{name} must be finite numbers (x, y, yaw), got {values!r}")


def rigid_transform(offset: Sequence[float], quaternion: Sequence[float]) -> Floats:
    """The 4 x 4 matrix. The quaternion is x, y, z and w, and need not have unit length."""
    if not all(abs(value) < 1e30 for value in (*offset, *quaternion)):
        raise ValueError("its pose holds NaN or infinity")
    norm = math.hypot(*quaternion)
    if norm < 1e-6:
        raise ValueError("its orientation is a zero quaternion; w = 1 means no rotation")
    x, y, z, w = (value / norm for value in quaternion)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), offset[0]],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), offset[1]],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), offset[2]],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def planar_pose(matrix: Floats) -> Pose:
    """The transform's x, y and yaw."""
    return Pose(float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(matrix[1, 0], matrix[0, 0]))


def is_near(a: Pose, b: Pose, metres: float, radians: float) -> bool:
    """Whether they differ by less than that, in both position and heading."""
    return math.dist(a[:2], b[:2]) < metres and turn_between(a.yaw, b.yaw) < radians


def turn_between(a: float, b: float) -> float:
    """The angle from one heading to another, the short way round: 0 to pi."""
    return abs(math.remainder(a - b, math.tau))


def same_heading(a: float, b: float) -> bool:
    """Whether two yaws differ only by whole turns."""
    return a % math.tau == b % math.tau


def distances_along(poses: Floats) -> Floats:
    """How far each pose lies from the first, along the path."""
    steps = np.hypot(np.diff(poses[:, 0]), np.diff(poses[:, 1]))
    return np.concatenate([[0.0], steps.cumsum()])


def subdivide(
    tails: Floats, heads: Floats, longest: float
) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """Cuts segments into equal pieces that are shorter than `longest`.

    Each row starts with x and y, and any further columns are interpolated too. A segment and its
    reverse are cut at exactly the same points.

    Returns:
        The pieces' tails and heads, and the index of the segment that each is part of.

    >>> tails, heads, _ = subdivide(np.array([(0.0, 0.0)]), np.array([(3.0, 0.0)]), 2.0)
    >>> tails.tolist(), heads.tolist()
    ([[0.0, 0.0], [1.5, 0.0]], [[1.5, 0.0], [3.0, 0.0]])
    """
    counts = (np.hypot(*(heads - tails)[:, :2].T) / longest).astype(int) + 1
    which = np.repeat(np.arange(len(counts)), counts)
    before = (np.arange(len(which)) - (counts.cumsum() - counts)[which])[:, None]
    whole, tails, heads = counts[which, None], tails[which], heads[which]
    first, last = (
        tails * ((whole - done) / whole) + heads * (done / whole) for done in (before, before + 1)
    )
    return first, last, which


def wrap(angles: Floats) -> Floats:
    """Into -pi to pi."""
    wrapped: Floats = angles - math.tau * np.rint(angles / math.tau)
    return wrapped


def travels_of(poses: Floats) -> Floats:
    """The length of each step, negative where the body moves backwards."""
    dx, dy = np.diff(poses[:, 0]), np.diff(poses[:, 1])
    ahead = dx * np.cos(poses[1:, 2]) + dy * np.sin(poses[1:, 2])
    lengths = np.hypot(dx, dy)
    return np.where(ahead < -_SQUARE * lengths, -lengths, lengths)


def slips_of(poses: Floats) -> Floats:
    """The angle between each step and the body's axis: 0 along it, and pi / 2 straight sideways."""
    steps = np.diff(poses[:, 0] + 1j * poses[:, 1])
    steps *= np.exp(-1j * (poses[:-1, 2] + wrap(np.diff(poses[:, 2])) / 2))
    slips: Floats = np.arctan2(np.abs(steps.imag), np.abs(steps.real))
    return slips


def cusps_of(poses: Floats) -> tuple[int, ...]:
    """The poses from which the robot drives the other way."""
    travels = travels_of(poses)
    moving = np.flatnonzero(travels)
    return tuple(moving[1:][np.diff(np.sign(travels[moving])) != 0].tolist())


def describe(pose: Pose) -> str:
    """A position as messages show it."""
    return f"({round(pose.x, 3):.12g}, {round(pose.y, 3):.12g})"
