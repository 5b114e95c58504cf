"""The ground truth of the simulation, which is independent of any costmap."""

import cmath
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from astar_planner.geometry import Floats, Pose
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap
from astar_planner.settings import Settings
from astar_planner.sim import _rays
from astar_planner.sim.presets import Body

WALKING_SPEED = 0.3  # m/s
_WALKER_CLEARANCE = 0.25  # metres that a walker leaves to the robot


@dataclass
class Disc:
    """An obstacle that the map lacks. With `waypoints`, it walks to and fro between them."""

    centre: complex
    radius: float
    waypoints: tuple[complex, complex] | None = None

    def touches(self, body: Body, pose: Pose) -> bool:
        """Whether it overlaps the body."""
        return _distance_to_body(body, pose, self.centre) < self.radius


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
        self.discs: list[Disc] = []
        self._walls = grid.data >= Settings.lethal_cost_threshold

    def advance(self, seconds: float, body: Body, pose: Pose) -> None:
        """Moves the walkers. Like people, they turn back rather than walk into the robot."""
        for disc in self.discs:
            if disc.waypoints:
                offset, stride = disc.waypoints[0] - disc.centre, WALKING_SPEED * seconds
                ahead = disc.centre + offset * min(stride / max(abs(offset), 1e-9), 1)
                gap, before = (
                    _distance_to_body(body, pose, at) - disc.radius for at in (ahead, disc.centre)
                )
                is_in_the_way = gap < min(_WALKER_CLEARANCE, before)
                if not is_in_the_way:
                    disc.centre = ahead
                if is_in_the_way or abs(offset) <= stride:
                    disc.waypoints = disc.waypoints[::-1]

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
        turns = np.exp(-1j * bearings)
        for disc in self.discs:
            seen = (disc.centre - complex(pose.x, pose.y)) * turns
            is_hit = (seen.real > 0) & (np.abs(seen.imag) < disc.radius)
            nearest = seen.real[is_hit] - np.sqrt(disc.radius**2 - seen.imag[is_hit] ** 2)
            ranges[is_hit] = np.minimum(ranges[is_hit], nearest)
        ranges[ranges > max_range] = math.inf
        return ranges

    def touches(self, body: Body, pose: Pose) -> bool:
        """Whether the body overlaps anything."""
        return any(disc.touches(body, pose) for disc in self.discs) or self._touches_wall(
            body, pose
        )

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


def _distance_to_body(body: Body, pose: Pose, point: complex) -> float:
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
