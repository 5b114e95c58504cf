"""Trips for the simulated robot, with obstacles that its map lacks."""

import cmath
import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import INSCRIBED, LETHAL
from astar_planner.costmap.layers.keep_out_layer import KeepOutLayer
from astar_planner.errors import NoPathError, PlanningError
from astar_planner.geometry import Floats, Pose, distances_along
from astar_planner.maps.grid_map import OCCUPIED, GridMap
from astar_planner.planners.grid.astar import AStar
from astar_planner.planners.lanes.lane_planner import LanePlanner
from astar_planner.planners.planner import Planner
from astar_planner.robot import Robot
from astar_planner.sim.crowd import PERSON_RADIUS, Crowd
from astar_planner.sim.scene import Disc, Door

SHORTEST, LONGEST = 3.0, 25.0  # metres of route
SPARE_CLEARANCE = 0.05  # metres all round the padded robot, along at least one route
_OBSTACLE_SPACING, _ENDPOINT_CLEARANCE = 5.0, 1.0
_RADII, _WALKER_RADIUS, _WALK_DISTANCE = (0.1, 0.3), 0.2, 1.5
_BRISK_SPEED, _BRISK_DISTANCE = 1.3, 5.0  # m/s, and metres to each side
_MAX_ATTEMPTS = 5000
_CHOICES = 8  # of a place for a door, or of a way for a passer-by
_DOOR_REACH = 1.5  # metres to each side of the route, at most
_DOOR_DELAYS = 2.0, 12.0  # seconds for which a door stays shut after the robot could be there


class Trip(NamedTuple):
    """A start, a goal, and the obstacles that the map lacks."""

    start: Pose
    goal: Pose
    discs: list[Disc]
    doors: Sequence[Door] = ()
    crowd: Crowd | None = None
    crowd_time: float = 0.0  # at which it begins
    via: Sequence[Pose] = ()
    seed: int = 0  # of the noise of the lidar and of localisation


class TripKind(NamedTuple):
    """What a random trip has.

    Attributes:
        walkers: They pass by at a real pace, and every other one never yields.
        doors: They shut across its route before a robot of that `speed` gets there, and open later.
        longest: Metres of route.
    """

    walkers: int = 0
    doors: int = 0
    speed: float = 1.0
    longest: float = LONGEST


class TripMaker:
    """Draws trips at random. Each has a route that a circle of `radius` fits through.

    With a planner to be `like`, that route keeps to its lanes and its traffic rules.
    """

    def __init__(
        self,
        grid: GridMap,
        radius: float,
        keep_out: GridMap | None = None,
        like: Planner | None = None,
    ) -> None:
        in_zones = KeepOutLayer(grid, keep_out).least_costs == LETHAL
        known = np.where((grid.data < 0) | in_zones, OCCUPIED, grid.data)
        known[[0, -1]] = known[:, [0, -1]] = OCCUPIED
        grid = GridMap(known, grid.resolution, grid.origin)
        self._costmap = Costmap(grid, Robot(radius + SPARE_CLEARANCE))
        self._grid = grid
        self._planner: Planner = AStar(self._costmap)
        if like:
            self._planner.traffic = dataclasses.replace(like.traffic, keep_to="none")
        if like and like.lanes:
            self._planner = LanePlanner(like.lanes, self._planner, None, 2 * like.lane_deviation)
        self._open = np.flatnonzero(self._costmap.costs < INSCRIBED)

    def make(self, seed: int, number: int, kind: TripKind = TripKind()) -> Trip:  # noqa: B008
        """A trip, which is the same for the same arguments.

        Raises:
            NoPathError: The map has no room for one.
        """
        random = np.random.default_rng([seed, number])
        for _ in range(_MAX_ATTEMPTS if len(self._open) else 0):
            start, goal = self._random_pose(random), self._random_pose(random)
            if math.dist(start[:2], goal[:2]) < kind.longest:
                route = self._route(start, goal)
                if route is not None and SHORTEST < distances_along(route)[-1] < kind.longest:
                    return self._furnished(start, goal, route, kind, random)
        raise NoPathError(
            f"found no trip of {SHORTEST:g} to {kind.longest:g} m that the robot fits through, "
            "on the map's known cells"
        )

    def _furnished(
        self, start: Pose, goal: Pose, route: Floats, kind: TripKind, random: np.random.Generator
    ) -> Trip:
        discs = self._unmapped_obstacles(start, goal, route, random)
        self._draw([disc for disc in discs if not disc.waypoints])  # nobody walks through those
        discs += [self._passer_by(route, index % 2 == 1, random) for index in range(kind.walkers)]
        self._draw([])
        doors = [self._door(route, kind.speed, random) for _ in range(kind.doors)]
        return Trip(start, goal, discs, doors, seed=int(random.integers(2**32)))

    def _random_pose(self, random: np.random.Generator) -> Pose:
        row, column = divmod(int(random.choice(self._open)), self._grid.width)
        return Pose(*self._grid.centre_of((column, row)), random.uniform(-math.pi, math.pi))

    def _route(self, start: Pose, goal: Pose) -> Floats | None:
        try:
            plan = self._planner.plan(start, goal)
        except PlanningError:
            return None
        return None if plan.escaped_start else plan.poses

    def _unmapped_obstacles(
        self, start: Pose, goal: Pose, route: Floats, random: np.random.Generator
    ) -> list[Disc]:
        """Discs on the route, and one walker across it. Any that leaves no route is left out."""
        along, discs = distances_along(route), list[Disc]()
        count = math.ceil(along[-1] / _OBSTACLE_SPACING)
        for attempt in range(4 * count):
            if len(discs) > count:
                break
            metres = random.uniform(_ENDPOINT_CLEARANCE, along[-1] - _ENDPOINT_CLEARANCE)
            x, y, yaw = route[np.searchsorted(along, metres)].tolist()
            disc = Disc(complex(x, y), random.uniform(*_RADII))
            if attempt % 2 and not any(other.waypoints for other in discs):
                side = cmath.rect(_WALK_DISTANCE, yaw + math.pi / 2)
                there, back = self._span(disc.centre, side, INSCRIBED)
                disc = Disc(back, _WALKER_RADIUS, (there, back))
            # A walker's whole track is drawn, so that a route exists wherever it is.
            self._draw([*discs, disc])
            if self._route(start, goal) is not None:
                discs.append(disc)
        return discs

    def _span(self, middle: complex, side: complex, limit: int) -> tuple[complex, complex]:
        """The ends of a line through `middle`, up to `side` each way, of costs under `limit`."""
        ends = []
        for way in (side, -side):
            points = (middle + way * np.linspace(0, 1, 30)).tolist()
            cells = (self._grid.cell_at(point.real, point.imag) for point in points)
            is_open = [bool(cell and self._costmap.costs[cell[::-1]] < limit) for cell in cells]
            ends.append(points[max([*is_open, False].index(False) - 1, 0)])
        return ends[0], ends[1]

    def _door(self, route: Floats, speed: float, random: np.random.Generator) -> Door:
        """From wall to wall, at the narrowest of a few places. On open floor it is a barrier."""
        along, places = distances_along(route), []
        for metres in random.uniform(along[-1] / 2, along[-1] - _ENDPOINT_CLEARANCE, _CHOICES):
            x, y, yaw = route[np.searchsorted(along, metres)].tolist()
            side = cmath.rect(_DOOR_REACH, yaw + math.pi / 2)
            places.append((*self._span(complex(x, y), side, LETHAL), float(metres) / speed))
        hinge, latch, due = min(places, key=lambda place: abs(place[0] - place[1]))
        shuts_at, opens_at = due * random.uniform(0.1, 0.8), due + random.uniform(*_DOOR_DELAYS)
        return Door(hinge, latch, shuts_at, opens_at)

    def _passer_by(self, route: Floats, yields: bool, random: np.random.Generator) -> Disc:
        """On the longest of a few straight ways across the route."""
        ways = []
        for _ in range(_CHOICES):
            x, y, yaw = route[random.integers(len(route) // 3, len(route))].tolist()
            side = cmath.rect(_BRISK_DISTANCE, yaw + random.uniform(0.1, 0.9) * math.pi)
            ways.append(self._span(complex(x, y), side, INSCRIBED))
        there, back = max(ways, key=lambda way: abs(way[0] - way[1]))
        return Disc(
            back, PERSON_RADIUS, (there, back), _BRISK_SPEED, yields, True, away_for=math.inf
        )

    def _draw(self, discs: list[Disc]) -> None:
        """Puts the discs on the costmap, in place of those before."""
        grid = self._grid
        data = grid.data.copy()
        for disc in discs:
            first, last = disc.waypoints or (disc.centre, disc.centre)
            radius = disc.radius / grid.resolution + 0.71
            for point in np.linspace(first, last, 1 + int(abs(last - first) / grid.resolution)):
                x, y = grid.to_grid(float(point.real), float(point.imag))
                rows = slice(max(int(y - radius), 0), min(int(y + radius) + 1, grid.height))
                columns = slice(max(int(x - radius), 0), min(int(x + radius) + 1, grid.width))
                ys, xs = np.ogrid[rows, columns]
                data[rows, columns][np.hypot(xs + 0.5 - x, ys + 0.5 - y) < radius] = OCCUPIED
        self._costmap.set_map(GridMap(data, grid.resolution, grid.origin))


def crossing_of(crowd: Crowd, seed: int, number: int) -> Trip:
    """A trip from one side of the crowd's scene to the other."""
    start, goal, time = crowd.crossing(seed, number)
    return Trip(start, goal, [], (), crowd, time)


def copy_discs(trip: Trip) -> list[Disc]:
    """Copies of the trip's discs, so that moving the walkers does not change the trip."""
    return [dataclasses.replace(disc) for disc in trip.discs]
