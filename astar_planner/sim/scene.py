"""The ground truth of the simulation, which is independent of any costmap."""

import cmath
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from astar_planner.geometry import Floats, Pose
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap
from astar_planner.settings import Settings
from astar_planner.sim import _rays
from astar_planner.sim.crowd import PERSON_RADIUS, Crowd
from astar_planner.sim.presets import Body

WALKING_SPEED = 0.3  # m/s
_DOOR_RADIUS, _WIDEST_DOOR = 0.03, 20.0  # metres
_WALKER_CLEARANCE, _DOOR_CLEARANCE = 0.25, 1.0  # metres that each leaves to the robot


@dataclass
class Disc:
    """An obstacle that the map lacks. With `waypoints`, it walks to and fro between them.

    Attributes:
        yields: Whether it turns back before the robot. If not, it walks on regardless.
        age: Seconds since it appeared.
        number: In its crowd, if it is part of one.
    """

    centre: complex
    radius: float
    waypoints: tuple[complex, complex] | None = None
    speed: float = WALKING_SPEED
    yields: bool = True
    age: float = math.inf
    number: int = 0

    def touches(self, body: Body, pose: Pose) -> bool:
        """Whether it overlaps the body."""
        is_near = (
            abs(self.centre - complex(pose.x, pose.y)) < self.radius + body.circumscribed_radius
        )
        return is_near and distance_to_body(body, pose, self.centre) < self.radius


class Door(NamedTuple):
    """A door that the map lacks. It is shut from one time to another, but never on the robot."""

    hinge: complex
    latch: complex
    shuts_at: float
    opens_at: float

    def discs(self) -> list[Disc]:
        """Its leaf, when it is shut."""
        count = math.ceil(abs(self.latch - self.hinge) / _DOOR_RADIUS) + 1
        return [
            Disc(at, _DOOR_RADIUS) for at in np.linspace(self.hinge, self.latch, count).tolist()
        ]


def door_from(numbers: Sequence[float], name: str) -> Door:
    """From the x and y of its two ends, and the two times."""
    x, y, other_x, other_y, shuts_at, opens_at = numbers
    door = Door(complex(x, y), complex(other_x, other_y), shuts_at, opens_at)
    if not (
        abs(door.hinge) < 1e12
        and abs(door.latch - door.hinge) <= _WIDEST_DOOR
        and shuts_at < opens_at
    ):
        raise ValueError(
            f"{name} must be at most {_WIDEST_DOOR:g} m wide, and shut before it opens"
        )
    return door


def disc_from(numbers: Sequence[float], name: str) -> Disc:
    """A disc from x, y and radius. Two more numbers are a point that it walks to and back from."""
    try:
        x, y, radius, *other_end = values = [float(number) for number in numbers]
        is_valid = radius > 0 and all(abs(value) < 1e12 for value in values)
        if is_valid and len(other_end) in (0, 2) and isinstance(numbers, list | tuple):
            centre = complex(x, y)
            return Disc(centre, radius, (complex(*other_end), centre) if other_end else None)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{name} must be finite numbers: x, y and a radius above 0; got {numbers!r}")


class Scene:
    """The map's occupied cells as solid squares, and discs. Unknown cells are open floor."""

    def __init__(self, grid: GridMap) -> None:
        self.grid = grid
        self._walls = grid.data >= Settings.lethal_cost_threshold
        self.begin([])

    def begin(
        self,
        discs: list[Disc],
        doors: Sequence[Door] = (),
        crowd: Crowd | None = None,
        crowd_time: float = 0.0,
    ) -> None:
        """Sets the clock to 0, at which the crowd's own is at `crowd_time`."""
        self.discs, self._doors, self._crowd, self._crowd_time = discs, doors, crowd, crowd_time
        self._time = 0.0
        self._shut = {door: door.discs() for door in doors if door.shuts_at <= 0 < door.opens_at}
        self._move_crowd()

    @property
    def all_discs(self) -> list[Disc]:
        """With the shut doors and the crowd."""
        return [*self.discs, *itertools.chain(*self._shut.values()), *self._people]

    def advance(self, seconds: float, body: Body, pose: Pose) -> None:
        """Moves all that moves, where the robot's `body` is at `pose`."""
        self._time += seconds
        self._move_crowd()
        for door in self._doors:
            if not door.shuts_at <= self._time < door.opens_at:
                self._shut.pop(door, None)
            elif door not in self._shut:
                leaf = door.discs()
                if (
                    min(distance_to_body(body, pose, part.centre) for part in leaf)
                    > _DOOR_CLEARANCE
                ):
                    self._shut[door] = leaf
        for disc in self.discs:
            if disc.waypoints:
                offset, stride = disc.waypoints[0] - disc.centre, disc.speed * seconds
                ahead = disc.centre + offset * min(stride / max(abs(offset), 1e-9), 1)
                gap, before = (
                    distance_to_body(body, pose, at) - disc.radius for at in (ahead, disc.centre)
                )
                is_in_the_way = disc.yields and gap < min(_WALKER_CLEARANCE, before)
                if not is_in_the_way:
                    disc.centre = ahead
                if is_in_the_way or abs(offset) <= stride:
                    disc.waypoints = disc.waypoints[::-1]

    def _move_crowd(self) -> None:
        people = self._crowd.at(self._crowd_time + self._time) if self._crowd else []
        self._people = [
            Disc(place, PERSON_RADIUS, yields=False, age=age, number=number)
            for place, age, number in people
        ]

    def ranges(self, pose: Pose, angles: Floats, max_range: float) -> Floats:
        """The range of a ray cast from `pose` at each angle; infinity beyond `max_range`."""
        grid, bearings = self.grid, angles + pose.yaw
        x, y = grid.to_grid(pose.x, pose.y)
        ranges = grid.resolution * _rays.cast(
            self._walls.view(np.uint8),
            x,
            y,
            bearings - grid.origin.yaw,
            max_range / grid.resolution,
        )
        if discs := self.all_discs:
            centres, radii = (
                np.array(values)
                for values in zip(*((d.centre, d.radius) for d in discs), strict=True)
            )
            seen = (centres - complex(pose.x, pose.y))[:, None] * np.exp(-1j * bearings)
            which, beams = np.nonzero((np.abs(seen.imag) < radii[:, None]) & (seen.real > 0))
            hits = seen[which, beams]
            np.minimum.at(ranges, beams, hits.real - np.sqrt(radii[which] ** 2 - hits.imag**2))
        ranges[ranges > max_range] = math.inf
        return ranges

    def touches(self, body: Body, pose: Pose) -> bool:
        """Whether the body overlaps anything that would stop it: all but those who do not yield."""
        solid = (disc for disc in self.all_discs if disc.yields)
        return any(disc.touches(body, pose) for disc in solid) or self._touches_wall(body, pose)

    def walkers_touching(self, body: Body, pose: Pose) -> list[Disc]:
        """Those who do not yield, and overlap it."""
        return [disc for disc in self.all_discs if not disc.yields and disc.touches(body, pose)]

    def _touches_wall(self, body: Body, pose: Pose) -> bool:
        grid, half = self.grid, self.grid.resolution / 2
        x, y = grid.to_grid(pose.x, pose.y)
        cell = Box(0, 0, 1, 1).shifted(math.floor(x), math.floor(y))
        window = cell.grown(math.ceil(body.circumscribed_radius / grid.resolution), grid.bounds)
        if window.right <= window.left or window.top <= window.bottom:
            return False
        rows, columns = np.nonzero(self._walls[window.slices])
        if not len(rows):
            return False
        # The squares' centres from the robot, along the map's axes.
        squares = (
            2 * half * (columns + window.left + 0.5 - x + 1j * (rows + window.bottom + 0.5 - y))
        )
        if not body.corners:
            beyond = [np.maximum(np.abs(part) - half, 0) for part in (squares.real, squares.imag)]
            return bool((np.hypot(*beyond) < body.radius).any())
        # Two convex shapes overlap unless the direction across one of their sides parts them.
        corners = np.array(body.corners) * cmath.exp(1j * (pose.yaw - grid.origin.yaw))
        axes = np.append(1j * (np.roll(corners, 1) - corners), (1, 1j))[:, None].conj()
        body_spans, centres = (axes * corners).real, (axes * squares).real
        reach = half * (np.abs(axes.real) + np.abs(axes.imag))
        overlaps = (centres - reach < body_spans.max(axis=1, keepdims=True)) & (
            centres + reach > body_spans.min(axis=1, keepdims=True)
        )
        return bool(overlaps.all(axis=0).any())


def distance_to_body(body: Body, pose: Pose, point: complex) -> float:
    """From a point x + iy to the body at that pose."""
    local = (point - complex(pose.x, pose.y)) * cmath.exp(-1j * pose.yaw)
    if not body.corners:
        return abs(local) - body.radius
    sides = [(a, b - a) for a, b in itertools.pairwise((*body.corners, body.corners[0]))]
    if len({((local - start) / side).imag > 0 for start, side in sides}) == 1:
        return 0.0
    return min(
        abs(local - start - side * min(max(((local - start) / side).real, 0), 1))
        for start, side in sides
    )
