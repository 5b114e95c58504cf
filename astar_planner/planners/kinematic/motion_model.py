"""How a robot may move, and the plain data that the kernels take."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.geometry import Floats, Pose, cusps_of, slips_of, travels_of, wrap
from astar_planner.maps.grid_map import Cell, GridMap
from astar_planner.settings import checked

# (N, 3): each move's length in cells, negative in reverse, its turn in radians, and its slip: the
# angle from the body's axis to its line of travel.
Moves: TypeAlias = Floats
NO_MOVES: Moves = np.empty((0, 3))

_ROTATION_METRES_PER_RADIAN = 0.05 / math.radians(22.5)  # Smac's unit: a 5 cm cell for each heading


class CellPoseDict(TypedDict):
    """A pose in cells from the map's origin, along its axes."""

    x: float
    y: float
    yaw: float


class CurveTargetDict(TypedDict):
    """Where a curve must end."""

    pose: CellPoseDict
    headings: int  # an index of `HEADING_MODES`, as `GoalHeadings` in _curves.pxd


@dataclass(frozen=True)
class MotionModel:
    """Which moves a robot has, and what they cost. The planners describe the fields."""

    turning_radius: float
    allow_reverse: bool
    turn_in_place: bool
    reverse_penalty: float
    non_straight_penalty: float
    change_penalty: float
    rotation_penalty: float
    allow_sideways: bool = False

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            object.__setattr__(self, name, checked(name, value))

    @property
    def turns_in_place(self) -> bool:
        """Whether it can turn on the spot."""
        return self.turn_in_place or self.allow_sideways or not self.turning_radius

    @property
    def gears(self) -> tuple[Literal[1, -1], ...]:
        """Forwards, and backwards if that is allowed."""
        return (1, -1) if self.allow_reverse else (1,)

    @property
    def rotation_cost(self) -> float:
        """Metres a radian."""
        return self.rotation_penalty * _ROTATION_METRES_PER_RADIAN

    def in_cells(self, resolution: float) -> dict[str, float]:
        """As `MotionRules` in _segments.pxd."""
        return {
            "radius": self.turning_radius / resolution,
            "allows_reverse": self.allow_reverse,
            "turns_in_place": self.turns_in_place,
            "moves_sideways": self.allow_sideways,
            "reverse_penalty": self.reverse_penalty,
            "non_straight_penalty": self.non_straight_penalty,
            "change_penalty": self.change_penalty / resolution,
            "rotation_cost": self.rotation_cost / resolution,
        }

    def penalties_of(self, poses: Floats) -> float:
        """What turning and reversing add to a path's length, in metres."""
        travels = travels_of(poses)
        turns = np.abs(wrap(np.diff(poses[:, 2])))
        is_straight = (turns <= 1e-9) & (slips_of(poses) < 1e-3 if self.allow_sideways else True)
        factors = np.where(is_straight, 1.0, self.non_straight_penalty)
        factors *= np.where(travels < 0, self.reverse_penalty, 1.0)
        extra = np.abs(travels) @ (factors - 1) + self.rotation_cost * turns[travels == 0].sum()
        return float(extra + self.change_penalty * len(cusps_of(poses)))


def without_slip(lengths_and_turns: ArrayLike) -> Moves:
    """Arcs, straights and turns on the spot."""
    pairs = np.reshape(lengths_and_turns, (-1, 2))
    return np.column_stack([pairs, np.zeros(len(pairs))])


def split_moves(moves: Moves, counts: NDArray[np.int_]) -> Moves:
    """The same motion, with each move cut into that many equal pieces."""
    return np.repeat(np.hstack([moves[:, :2] / counts[:, None], moves[:, 2:]]), counts, axis=0)


def to_cells(grid: GridMap, pose: Pose) -> CellPoseDict:
    """From the map frame."""
    x, y = grid.to_grid(pose.x, pose.y)
    return {"x": x, "y": y, "yaw": _reduced(pose.yaw) - _reduced(grid.origin.yaw)}


def cell_of(pose: CellPoseDict) -> Cell:
    """The cell under it."""
    return int(pose["x"]), int(pose["y"])


def to_map_frame(grid: GridMap, poses: Floats) -> Floats:
    """From cells."""
    xs, ys = grid.to_world(poses[:, 0], poses[:, 1])
    return np.column_stack([xs, ys, wrap(poses[:, 2] + _reduced(grid.origin.yaw))])


def _reduced(yaw: float) -> float:
    return math.remainder(yaw, math.tau)
