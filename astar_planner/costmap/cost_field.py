"""One robot's costs on one map, and the collision check that reads them."""

import dataclasses
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap import _clearance, _path_check
from astar_planner.costmap.costs import INSCRIBED, LETHAL
from astar_planner.costmap.escape_check import terrains_by_kind
from astar_planner.costmap.layers.stack import LayerStack
from astar_planner.geometry import Floats
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap
from astar_planner.robot import Robot

_POINT = 1e-6  # cells; a disc of this radius or less is taken for a point
_TOUCHING = 1e-10  # cells of overlap that are put down to rounding
# A polygon that lies along an obstacle cannot turn at all unless a corner may swing this many cells
# deeper. A keep-out zone is nothing to hit, so there it may swing more, and needs less room.
_SWING, _SWING_IN_ZONES = 0.025, 0.35


class Clearance(NamedTuple):
    """The least `distance` in metres from the body to an obstacle, and where the robot is then."""

    distance: float
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class CostField:
    """The arrays that the inflation layer fills. A map of another geometry gets new ones.

    Attributes:
        grid: Where the cells lie.
        robot: Whose costs they are.
        layers, allow_unknown: What they were made from. Only a start escape looks at these, and
            only to refuse more, so a `copy` may share them.
        costs, terrain: As in `Costmap`.
        centre_limits: Bordered cells that are closed to the centre alone, if there are any.
    """

    grid: GridMap
    robot: Robot
    layers: LayerStack
    allow_unknown: bool
    costs: NDArray[np.uint8]
    terrain: NDArray[np.uint8]
    centre_limits: NDArray[np.uint8] | None = None

    @property
    def escape_limit(self) -> float:
        """As in `Costmap`."""
        # A polygon beside a wall can turn only a little, so it leaves at a shallow angle.
        radii = 2 if self.robot.footprint is None else 8
        return radii * (self.robot.circumscribed_radius + self.grid.resolution)

    @cached_property
    def disc_radius(self) -> float:
        """In cells, for the kernels; 0 for a point or a polygon, for which open cells suffice."""
        radius = self.robot.radius / self.grid.resolution
        return radius - _TOUCHING if self.robot.footprint is None and radius > _POINT else 0.0

    def is_clear(self, path: Floats, may_swing_in_zones: bool = True) -> bool:
        """The one collision check, of at least one pose: see `Costmap.is_path_valid`."""
        return self.first_blocked(path, may_swing_in_zones) is None

    def first_blocked(self, path: Floats, may_swing_in_zones: bool = True) -> int | None:
        """The index of the first pose that the robot cannot reach; None if the path is clear."""
        xs, ys = self.grid.to_grid(path[:, 0], path[:, 1])
        swing = self._swing_in_zones if may_swing_in_zones else _SWING
        blocked, escaped_at = self._check(self.terrain, xs, ys, path, swing)
        if escaped_at:
            xs_out, ys_out = xs[: escaped_at + 1], ys[: escaped_at + 1]
            reach = self.robot.circumscribed_radius / self.grid.resolution
            kinds = terrains_by_kind(self.layers, self.allow_unknown, xs_out, ys_out, reach)
            for terrain, box in kinds:
                earlier, _ = self._check(
                    terrain, xs_out - box.left, ys_out - box.bottom, path, _SWING
                )
                if earlier is not None:
                    return earlier
        if self.centre_limits is None or blocked == 0:
            return blocked
        earlier = _path_check.first_blocked_point(self.centre_limits, xs[:blocked], ys[:blocked])
        return blocked if earlier is None else earlier

    def least_clearance(self, path: Floats) -> Clearance:
        """Of the body without its padding, to a tenth of a cell, along at least one pose."""
        gap, x, y = _clearance.least_gap(self.terrain, *self._in_cells(path))
        distance = max(gap * self.grid.resolution - self._bare_radius, 0.0)
        return Clearance(distance, *self.grid.to_world(x, y))

    def clearances(self, path: Floats, limit: float) -> Floats:
        """At each pose, up to `limit` metres, to what a lidar sees: no zone, nor the map's edge."""
        cell, radius = self.grid.resolution, self._bare_radius
        corners, xs, ys, yaws = self._in_cells(path)
        margin = math.ceil((limit + self.robot.circumscribed_radius) / cell) + 1
        box = Box(int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1)
        box = box.grown(margin, self.grid.bounds)
        seen = np.pad(self.layers.obstacles_in(box), margin + 1) * np.uint8(LETHAL)
        xs, ys = xs - box.left + margin, ys - box.bottom + margin
        gaps = _clearance.gaps(seen, corners, xs, ys, yaws, (limit + radius) / cell)
        return np.clip(gaps * cell - radius, 0, limit)

    def stricter(self, robot: Robot, lethal: NDArray[np.bool_]) -> "CostField":
        """A copy to check paths on, with more cells closed, for its own robot or any polygon.

        As in Nav2, those cells are closed to all of a polygon, but only to a disc's centre.
        """
        closed = np.pad(lethal, 1, constant_values=True) * np.uint8(LETHAL)
        if robot.footprint is None:
            return dataclasses.replace(self, centre_limits=closed)
        # An open cell promises a polygon room to turn on the spot, which no longer holds.
        terrain = np.maximum(np.maximum(self.terrain, INSCRIBED), closed)
        return dataclasses.replace(self, robot=robot, terrain=terrain)

    def copy(self) -> "CostField":
        """A copy that does not follow the costmap's changes."""
        return dataclasses.replace(self, costs=self.costs.copy(), terrain=self.terrain.copy())

    def update_from(self, source: "CostField", box: Box) -> None:
        """Brings a box of a copy up to date."""
        bordered = box.shifted(1, 1).slices
        self.costs[box.slices] = source.costs[box.slices]
        self.terrain[bordered] = source.terrain[bordered]

    @property
    def _bare_radius(self) -> float:
        return self.robot.radius - self.robot.padding if self.robot.footprint is None else 0.0

    def _in_cells(self, path: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The body's corners, and the path's xs, ys and yaws. A disc has only its centre."""
        footprint, grid = self.robot.footprint, self.grid
        corners = np.zeros((1, 2)) if footprint is None else footprint / grid.resolution
        return corners, *grid.to_grid(path[:, 0], path[:, 1]), path[:, 2] - grid.origin.yaw

    def _check(
        self, terrain: NDArray[np.uint8], xs: Floats, ys: Floats, path: Floats, swing: float
    ) -> tuple[int | None, int]:
        footprint, cell = self.robot.footprint, self.grid.resolution
        padding, limit = self.robot.padding / cell, self.escape_limit / cell
        if footprint is not None:
            yaws = path[:, 2] - self.grid.origin.yaw
            return _path_check.check_polygon(
                terrain, footprint / cell, padding, swing, limit, xs, ys, yaws
            )
        if self.disc_radius:
            return _path_check.check_disc(
                terrain, self.disc_radius, padding, self._rounding, limit, xs, ys
            )
        return _path_check.first_blocked_point(terrain, xs, ys), 0

    @cached_property
    def _swing_in_zones(self) -> float:
        """Less for a body that is so thin that it could swing right through a narrow zone."""
        width = (self.robot.width - 2 * self.robot.padding) / self.grid.resolution
        return min(max(width / 4, _SWING), _SWING_IN_ZONES)

    @cached_property
    def _rounding(self) -> float:
        """In cells: how far a position can move when it is converted to metres and back."""
        grid = self.grid
        furthest = max(map(abs, grid.origin[:2])) + (grid.width + grid.height) * grid.resolution
        return _TOUCHING + 4 * math.ulp(furthest) / grid.resolution
