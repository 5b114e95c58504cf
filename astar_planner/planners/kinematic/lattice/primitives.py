"""Motion primitives, and a set of them for any turning radius. Lengths are in cells."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from astar_planner.geometry import turn_between
from astar_planner.planners.kinematic.motion_model import Moves, without_slip

LONGEST = 400  # cells of one primitive
_SHORTEST_STRAIGHT = 2.8
# As in Nav2, the 16 headings are those along which cells' centres lie closest together.
_DIRECTIONS = [step * 1j**quarter for quarter in range(4) for step in (1, 2 + 1j, 1 + 1j, 1 + 2j)]


@dataclass(frozen=True, eq=False)
class Primitive:
    """Moves from one cell's centre to another's. `start` and `end` are indices of headings."""

    start: int
    end: int
    moves: Moves


@dataclass(frozen=True, eq=False)
class Lattice:
    """A robot's motion primitives, for cells of one size.

    Attributes:
        motion_model: "ackermann", "diff" or "omni".
        turning_radius: In metres.
        document: What its file holds, if it has one.
    """

    motion_model: str
    turning_radius: float
    resolution: float
    headings: tuple[float, ...]
    primitives: tuple[Primitive, ...]
    document: Any = None

    @property
    def turns_in_place(self) -> bool:
        """Whether the robot can turn on the spot."""
        return self.motion_model != "ackermann"

    @property
    def moves_sideways(self) -> bool:
        """Whether it is omnidirectional."""
        return self.motion_model == "omni"

    def for_cells_of(self, resolution: float) -> "Lattice":
        """Itself, or a new set for the same robot. Stretching would change the turning radius."""
        if math.isclose(resolution, self.resolution, rel_tol=1e-5):
            return self
        return make_lattice(self.motion_model, self.turning_radius, resolution)

    def usable(self, allow_reverse: bool) -> list[Primitive]:
        """The primitives of a robot that may reverse, or may not."""
        if allow_reverse:
            return [*self.primitives, *self._reverse_expansion]
        return [each for each in self.primitives if each.moves[:, 0].min() >= 0]

    @cached_property
    def _reverse_expansion(self) -> list[Primitive]:
        """As in Nav2: those of the opposite heading, driven backwards."""
        opposite = {
            index: other
            for index, yaw in enumerate(self.headings)
            for other, other_yaw in enumerate(self.headings)
            if turn_between(yaw + math.pi, other_yaw) < 1e-9
        }
        return [
            Primitive(opposite[each.start], opposite[each.end], each.moves * (-1, 1, 1))
            for each in self.primitives
            if {each.start, each.end} <= opposite.keys()
            and each.moves[:, 0].any()
            and np.abs(each.moves[:, 2]).max() < 1.5  # sideways is the same either way
        ]


@lru_cache(8)
def make_lattice(motion_model: str, turning_radius: float, resolution: float) -> Lattice:
    """From each heading: a straight, curves to the two next headings each way, spins and slides."""
    headings, primitives = tuple(np.angle(_DIRECTIONS).tolist()), []
    for start, ahead in enumerate(_DIRECTIONS):
        straight = abs(ahead) * math.ceil(_SHORTEST_STRAIGHT / abs(ahead))
        slips = (0, math.pi / 2, -math.pi / 2) if motion_model == "omni" else (0,)
        primitives += [Primitive(start, start, np.array([(straight, 0, slip)])) for slip in slips]
        for change in (1, -1, 2, -2):
            end = (start + change) % len(headings)
            turn = math.remainder(headings[end] - headings[start], math.tau)
            if motion_model != "ackermann" and abs(change) == 1:
                primitives.append(Primitive(start, end, without_slip((0, turn))))
            # Whole steps along the two headings lead to a cell's centre.
            tangent = turning_radius / resolution * math.tan(abs(turn) / 2)
            a, b = (abs(way) * math.ceil(tangent / abs(way)) for way in (ahead, _DIRECTIONS[end]))
            if 0 < a + b <= LONGEST:
                primitives.append(Primitive(start, end, rounded_corner(a, b, turn)))
    return Lattice(motion_model, turning_radius, resolution, headings, tuple(primitives))


def rounded_corner(before: float, after: float, turn: float) -> Moves:
    """Two legs of those lengths, as the widest arc between them and the straight that is left."""
    tangent = math.copysign(min(abs(before), abs(after)), before)
    arc = tangent * turn / math.tan(turn / 2)
    moves = without_slip([(before - tangent, 0), (arc, turn), (after - tangent, 0)])
    return moves.compress(np.abs(moves[:, 0]) > 1e-9, axis=0)
