"""Clearance and cost of every cell, worked out again only where the occupancy has changed."""

import bisect
import copy
import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap import _inflation, collision
from astar_planner.costmap.costs import (
    INSCRIBED,
    LETHAL,
    MAX_REACH,
    NO_INFORMATION,
    costs_by_squared_distance,
)
from astar_planner.geometry import Floats
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap, read_only
from astar_planner.robot import Robot


class CostField:
    """The arrays of a costmap, for one geometry. Write to `occupancy`, then call `inflate`.

    Attributes:
        grid: Where the cells lie.
        occupancy: Costs before inflation: 254 is an obstacle, 255 unknown, the rest a least cost.
        costs, terrain, centre_terrain: Read-only, as in `Costmap`.
        squared_clearance: In cells, with the same border as the terrain.
        escape_limit: As in `Costmap`.
        influence: How many cells away a change of occupancy can show.
        band_rows: Large areas are best inflated this many rows at a time, to stay in the cache.
    """

    def __init__(
        self,
        grid: GridMap,
        robot: Robot,
        inflation_radius: float,
        cost_scaling_factor: float,
        allow_unknown: bool,
    ) -> None:
        self._reach = max(
            _in_cells(grid, "inflation_radius", inflation_radius),
            _in_cells(grid, "the robot's radius", robot.circumscribed_radius),
        )
        self._table = costs_by_squared_distance(
            grid.resolution, robot.radius, inflation_radius, cost_scaling_factor, self._reach
        )
        self.grid, self.robot, self._allow_unknown = grid, robot, allow_unknown
        # A polygon beside a wall can turn only a little, so it leaves at a shallow angle.
        radii = 2 if robot.footprint is None else 6
        self.escape_limit = radii * (robot.circumscribed_radius + grid.resolution)
        self._polygon_radii = (
            None
            if robot.footprint is None
            else (robot.radius / grid.resolution, robot.circumscribed_radius / grid.resolution)
        )
        self.influence = self._reach + 1
        self.band_rows = max(256, 16 * self.influence)

        bordered = grid.height + 2, grid.width + 2
        self.occupancy = np.zeros(grid.data.shape, np.uint8)
        self.squared_clearance = np.zeros(bordered, np.uint32)
        self._costs = np.empty(grid.data.shape, np.uint8)
        self._terrain = np.full(bordered, LETHAL, np.uint8)
        self._centre_terrain = self._terrain if robot.footprint is None else self._terrain.copy()
        self.costs, self.terrain = read_only(self._costs), read_only(self._terrain)
        self.centre_terrain = read_only(self._centre_terrain)

    def inflate(self, box: Box) -> None:
        """Works out the cells of `box` from the occupancy in and around it."""
        window = box.grown(self.influence, self.grid.bounds)
        in_window = box.shifted(-window.left, -window.bottom)
        obstacles = self.occupancy[window.slices] == LETHAL
        squared = _inflation.squared_distances(obstacles.view(np.uint8), self._reach)
        self.squared_clearance[box.shifted(1, 1).slices] = squared[in_window.slices]
        _inflation.fill_costs(
            box,
            self.occupancy,
            self.squared_clearance,
            self._table,
            self._allow_unknown,
            self._costs,
            self._centre_terrain,
        )
        if self._polygon_radii:
            self._block_for_polygon(box, window, *self._polygon_radii)

    def is_clear(self, path: Floats) -> bool:
        """The one collision check, of at least one pose: see `Costmap.is_path_valid`."""
        grid, footprint = self.grid, self.robot.footprint
        xs, ys = grid.to_grid(path[:, 0], path[:, 1])
        cell = grid.resolution
        limit = self.escape_limit / cell
        if footprint is None:
            return collision.circle_is_clear(self.terrain, self.squared_clearance, limit, xs, ys)
        yaws = path[:, 2] - grid.origin.yaw
        return collision.polygon_is_clear(
            self.terrain, footprint / cell, self.robot.padding / cell, limit, xs, ys, yaws
        )

    def first_blocked(self, path: Floats) -> int | None:
        """The index of the pose that the robot cannot reach; None if the path is clear."""
        if self.is_clear(path):
            return None
        return bisect.bisect(
            range(len(path)), False, key=lambda i: not self.is_clear(path[: i + 1])
        )

    def stricter(self, robot: Robot, solid: NDArray[np.bool_]) -> "CostField":
        """A copy to check paths on, with more cells solid, for its own robot or any polygon."""
        twin = copy.copy(self)
        # An open cell promises a polygon room to spin, which no longer holds.
        twin.terrain = np.maximum(self.terrain, 0 if robot.footprint is None else INSCRIBED)
        twin.terrain[1:-1, 1:-1][solid] = LETHAL
        twin.robot = robot
        return twin

    def frozen(self) -> "CostField":
        """A copy of the costs, and of all that the collision check reads."""
        twin = copy.copy(self)
        twin.costs, twin.terrain = self.costs.copy(), self.terrain.copy()
        twin.squared_clearance = self.squared_clearance.copy()
        return twin

    def copy_to(self, twin: "CostField", box: Box) -> None:
        """Brings a box of a frozen copy up to date."""
        bordered = box.shifted(1, 1).slices
        twin.costs[box.slices], twin.terrain[bordered] = (
            self.costs[box.slices],
            self.terrain[bordered],
        )
        twin.squared_clearance[bordered] = self.squared_clearance[bordered]

    def _block_for_polygon(self, box: Box, window: Box, inner: float, outer: float) -> None:
        """Unlike a circle's centre, an outline must also keep off the edge and forbidden cells."""
        occupancy = self.occupancy[window.slices]
        solid = occupancy == LETHAL
        if not self._allow_unknown:
            solid |= occupancy == NO_INFORMATION
        # This rim is the map's edge, or else too far from the box to matter.
        solid = np.pad(solid, 1, constant_values=True)
        bordered, in_window = box.shifted(1, 1), box.shifted(1 - window.left, 1 - window.bottom)

        def block(terrain: NDArray[np.uint8], squared_radius: float) -> None:
            squared = _inflation.squared_distances(solid.view(np.uint8), self.influence)
            terrain[(squared[in_window.slices] <= squared_radius) & (terrain != LETHAL)] = INSCRIBED

        block(self._centre_terrain[bordered.slices], inner * inner)
        # In the terrain, a cell is open only if the polygon can spin at any point of it. The gap
        # between two squares is the distance between their centres after one has grown a cell.
        for view in (solid, solid.T):
            view[1:] |= view[:-1]
            view[:-1] |= view[1:]
        self._terrain[bordered.slices] = self._centre_terrain[bordered.slices]
        block(self._terrain[bordered.slices], outer * outer + 1e-6)


def _in_cells(grid: GridMap, name: str, metres: float) -> int:
    """`metres` in whole cells, or the map's diagonal if that is less."""
    cells = math.ceil(min(metres / grid.resolution, math.hypot(grid.width, grid.height)))
    if cells > MAX_REACH:
        raise ValueError(
            f"{name} of {metres:g} m is over the limit of {MAX_REACH} cells, "
            f"which is {MAX_REACH * grid.resolution:g} m on this map"
        )
    return cells
