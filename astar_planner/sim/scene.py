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
_AWAY_SECONDS = 3.0  # for which a passer-by stays away, at the least
_ENTRY_CLEARANCE, _ENTRY_SECONDS = 1.5, 2.0  # a passer-by's, and more for so long at its speed


@dataclass
class Disc:
    """An obstacle that the map lacks. With `waypoints`, it walks to and fro between them.

    Attributes:
        yields: Whether it turns back before the robot. If not, it walks on regardless.
        passes_by: Whether it leaves the scene at each waypoint or shut door. It comes back
            there once the robot is far enough off to stop for it.
        away_for: Seconds since it left, or None while it is there.
        age: Seconds since it appeared.
        number: In its crowd, if it is part of one.
    """

    centre: complex
    radius: float
    waypoints: tuple[complex, complex] | None = None
    speed: float = WALKING_SPEED
    yields: bool = True
    passes_by: bool = False
    away_for: float | None = None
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

    def distance_to(self, point: complex) -> float:
        """From its leaf's surface."""
        return _distance_to_side(point, self.hinge, self.latch - self.hinge) - _DOOR_RADIUS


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
        return [*self._present, *itertools.chain(*self._shut.values()), *self._people]

    @property
    def _present(self) -> list[Disc]:
        return [disc for disc in self.discs if disc.away_for is None]

    def advance(self, seconds: float, body: Body, pose: Pose, speed: float) -> None:
        """Moves all that moves, where the robot's `body` is at `pose` and drives at `speed`."""
        self._time += seconds
        self._move_crowd()
        centre, reach = complex(pose.x, pose.y), body.circumscribed_radius
        for door in self._doors:
            if not door.shuts_at <= self._time < door.opens_at:
                self._shut.pop(door, None)
            elif door not in self._shut and door.distance_to(centre) > reach + _DOOR_CLEARANCE:
                self._shut[door] = door.discs()
        for disc in self.discs:
            if disc.away_for is not None:
                room = reach + disc.radius + _ENTRY_CLEARANCE + _ENTRY_SECONDS * abs(speed)
                comes_back = disc.away_for >= _AWAY_SECONDS and abs(disc.centre - centre) > room
                disc.away_for = None if comes_back else disc.away_for + seconds
            elif disc.waypoints:
                self._walk(disc, disc.speed * seconds, body, pose)

    def _walk(self, walker: Disc, stride: float, body: Body, pose: Pose) -> None:
        assert walker.waypoints
        offset = walker.waypoints[0] - walker.centre
        ahead = walker.centre + offset * min(stride / max(abs(offset), 1e-9), 1)
        meets_door = any(
            door.distance_to(ahead) < min(walker.radius, door.distance_to(walker.centre))
            for door in self._shut
        )
        gives_way = walker.yields and _comes_too_near(walker, ahead, body, pose)
        if not (meets_door or gives_way):
            walker.centre = ahead
        if meets_door or gives_way or abs(offset) <= stride:
            walker.waypoints = walker.waypoints[::-1]
            walker.away_for = 0.0 if walker.passes_by and not gives_way else None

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
            circles = [(d.centre.real - pose.x, d.centre.imag - pose.y, d.radius) for d in discs]
            _rays.stop_at_discs(ranges, bearings, np.array(circles, np.float64))
        ranges[ranges > max_range] = math.inf
        return ranges

    def touches(self, body: Body, pose: Pose) -> bool:
        """Whether the body overlaps anything that would stop it: all but those who do not yield."""
        centre, reach = complex(pose.x, pose.y), body.circumscribed_radius
        leaves = (leaf for door, leaf in self._shut.items() if door.distance_to(centre) < reach)
        solid = (disc for disc in itertools.chain(self._present, *leaves) if disc.yields)
        return any(disc.touches(body, pose) for disc in solid) or self._touches_wall(body, pose)

    def walkers_touching(self, body: Body, pose: Pose) -> list[Disc]:
        """Those who do not yield, and overlap it."""
        walkers = (*self._present, *self._people)
        return [disc for disc in walkers if not disc.yields and disc.touches(body, pose)]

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
    return min(_distance_to_side(local, start, side) for start, side in sides)


def _distance_to_side(point: complex, start: complex, side: complex) -> float:
    share = min(max(((point - start) / side).real, 0), 1) if side else 0
    return abs(point - start - share * side)


def _comes_too_near(walker: Disc, ahead: complex, body: Body, pose: Pose) -> bool:
    """Whether its step to `ahead` leads towards the body, and within its clearance."""
    clearance = walker.radius + _WALKER_CLEARANCE
    if abs(ahead - complex(pose.x, pose.y)) > body.circumscribed_radius + clearance:
        return False
    before = distance_to_body(body, pose, walker.centre)
    return distance_to_body(body, pose, ahead) < min(clearance, before)
