"""Turns the merged layers into one robot's costs, again only where they have changed."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costs import (
    INSCRIBED,
    LETHAL,
    MAX_REACH,
    NO_INFORMATION,
    costs_by_squared_distance,
)
from astar_planner.costmap.layers import _inflation
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap, read_only
from astar_planner.robot import Robot


class InflationOptions(NamedTuple):
    """The arguments of `Costmap` that its costs depend on."""

    robot: Robot
    inflation_radius: float
    cost_scaling_factor: float
    allow_unknown: bool


class InflationLayer:
    """One robot's costs on one geometry. It reads `occupancy`, from `LayerStack`, in place.

    Attributes:
        field: Its result, read-only.
        centre_terrain: As in `Costmap`.
        influence: How many cells away a change of occupancy can show.
        band_rows: Large areas are best inflated this many rows at a time, to stay in the cache.
    """

    def __init__(
        self, grid: GridMap, occupancy: NDArray[np.uint8], options: InflationOptions
    ) -> None:
        robot, inflation_radius, cost_scaling_factor, self._allow_unknown = options
        self._grid, self._occupancy, self._robot = grid, occupancy, robot
        self._reach = max(
            _in_cells(grid, "inflation_radius", inflation_radius),
            _in_cells(grid, "the robot's radius", robot.circumscribed_radius),
        )
        self._table = costs_by_squared_distance(
            grid.resolution, robot.radius, inflation_radius, cost_scaling_factor, self._reach
        )
        self.influence = self._reach + 1
        self.band_rows = max(256, 16 * self.influence)

        bordered = grid.height + 2, grid.width + 2
        self._squared_clearance = np.zeros(bordered, np.uint32)
        self._costs = np.empty(grid.data.shape, np.uint8)
        self._terrain = np.full(bordered, LETHAL, np.uint8)
        self._centre_terrain = self._terrain if robot.footprint is None else self._terrain.copy()
        self.centre_terrain = read_only(self._centre_terrain)
        self.field = CostField(
            grid, robot, read_only(self._costs), read_only(self._terrain), self._squared_clearance
        )
        for band in grid.bounds.bands(self.band_rows):
            self.inflate(band)

    def inflate(self, box: Box) -> None:
        """Works out the cells of `box` from the occupancy in and around it."""
        window = box.grown(self.influence, self._grid.bounds)
        in_window = box.shifted(-window.left, -window.bottom)
        obstacles = self._occupancy[window.slices] == LETHAL
        squared = _inflation.squared_distances(obstacles.view(np.uint8), self._reach)
        self._squared_clearance[box.shifted(1, 1).slices] = squared[in_window.slices]
        _inflation.fill_costs(
            box,
            self._occupancy,
            self._squared_clearance,
            self._table,
            self._allow_unknown,
            self._costs,
            self._centre_terrain,
        )
        if self._robot.footprint is not None:
            self._block_for_polygon(box, window)

    def _block_for_polygon(self, box: Box, window: Box) -> None:
        """Unlike a circle's centre, a footprint must also keep off the edge and forbidden cells."""
        inner = self._robot.radius / self._grid.resolution
        outer = self._robot.circumscribed_radius / self._grid.resolution
        occupancy = self._occupancy[window.slices]
        lethal = occupancy == LETHAL
        if not self._allow_unknown:
            lethal |= occupancy == NO_INFORMATION
        # This rim is the map's edge, or else too far from the box to matter.
        lethal = np.pad(lethal, 1, constant_values=True)
        bordered, in_window = box.shifted(1, 1), box.shifted(1 - window.left, 1 - window.bottom)

        def block(terrain: NDArray[np.uint8], squared_radius: float) -> None:
            squared = _inflation.squared_distances(lethal.view(np.uint8), self.influence)
            terrain[(squared[in_window.slices] <= squared_radius) & (terrain != LETHAL)] = INSCRIBED

        block(self._centre_terrain[bordered.slices], inner * inner)
        # In the terrain, a cell is open only if the polygon can turn at any point of it. The gap
        # between two squares is the distance between their centres after one has grown a cell.
        for view in (lethal, lethal.T):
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
