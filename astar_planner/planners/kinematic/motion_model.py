"""How a robot may move, and the plain data that the kernels take."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

import numpy as np

from astar_planner.geometry import Floats, Pose
from astar_planner.maps.grid_map import GridMap

# (N, 2): each move's length in cells, negative in reverse, and its turn in radians.
Moves: TypeAlias = Floats
NO_MOVES: Moves = np.empty((0, 2))

HEADING_MODES = ("DEFAULT", "BIDIRECTIONAL", "ALL_DIRECTION")  # as `GoalHeadings` in _curves.pxd
_SPIN_METRES_A_RADIAN = 0.05 / math.radians(22.5)  # Smac's unit: a 5 cm cell for each heading


class CellPoseDict(TypedDict):
    """A pose in cells from the map's origin, along its axes."""

    x: float
    y: float
    yaw: float


class CurveTargetDict(TypedDict):
    """Where a curve must end."""

    pose: CellPoseDict
    headings: int  # an index of HEADING_MODES


@dataclass(frozen=True)
class MotionModel:
    """The arguments of `HybridAStar` that say which moves there are, and what they cost."""

    turning_radius: float
    allow_reverse: bool
    turn_in_place: bool
    reverse_penalty: float
    non_straight_penalty: float
    change_penalty: float
    rotation_penalty: float

    @property
    def turns_in_place(self) -> bool:
        """Whether it can turn on the spot."""
        return self.turn_in_place or not self.turning_radius

    @property
    def gears(self) -> tuple[Literal[1, -1], ...]:
        """Forwards, and backwards if that is allowed."""
        return (1, -1) if self.allow_reverse else (1,)

    @property
    def rotation_cost(self) -> float:
        """Metres a radian."""
        return self.rotation_penalty * _SPIN_METRES_A_RADIAN

    def in_cells(self, resolution: float) -> dict[str, float]:
        """As `MotionModel` in _segments.pxd."""
        return {
            "radius": self.turning_radius / resolution,
            "allows_reverse": self.allow_reverse,
            "turns_in_place": self.turns_in_place,
            "reverse_penalty": self.reverse_penalty,
            "non_straight_penalty": self.non_straight_penalty,
            "change_penalty": self.change_penalty / resolution,
            "rotation_cost": self.rotation_cost / resolution,
        }

    def penalties_of(self, poses: Floats) -> float:
        """What turning and reversing add to a path's length, in metres."""
        travels = travels_of(poses)
        turns = np.abs(wrap(np.diff(poses[:, 2])))
        factors = np.where(turns > 1e-9, self.non_straight_penalty, 1.0)
        factors *= np.where(travels < 0, self.reverse_penalty, 1.0)
        extra = np.abs(travels) @ (factors - 1) + self.rotation_cost * turns[travels == 0].sum()
        return float(extra + self.change_penalty * len(cusps_of(poses)))


def to_cells(grid: GridMap, pose: Pose) -> CellPoseDict:
    """From the map frame."""
    x, y = grid.to_grid(pose.x, pose.y)
    return {"x": x, "y": y, "yaw": _reduced(pose.yaw) - _reduced(grid.origin.yaw)}


def to_map_frame(grid: GridMap, poses: Floats) -> Floats:
    """From cells."""
    xs, ys = grid.to_world(poses[:, 0], poses[:, 1])
    return np.column_stack([xs, ys, wrap(poses[:, 2] + _reduced(grid.origin.yaw))])


def wrap(angles: Floats) -> Floats:
    """Into -pi to pi."""
    wrapped: Floats = angles - math.tau * np.rint(angles / math.tau)
    return wrapped


def travels_of(poses: Floats) -> Floats:
    """The length of each step, negative where the body moves backwards."""
    dx, dy = np.diff(poses[:, 0]), np.diff(poses[:, 1])
    ahead = dx * np.cos(poses[1:, 2]) + dy * np.sin(poses[1:, 2])
    travels: Floats = np.copysign(np.hypot(dx, dy), ahead)
    return travels


def cusps_of(poses: Floats) -> tuple[int, ...]:
    """The poses from which the robot drives the other way."""
    travels = travels_of(poses)
    moving = np.flatnonzero(travels)
    return tuple(moving[1:][np.diff(np.sign(travels[moving])) != 0].tolist())


def _reduced(yaw: float) -> float:
    return math.remainder(yaw, math.tau)
