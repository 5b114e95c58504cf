"""Turns the merged layers into one robot's costs, again only where they have changed."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costs import (
    LETHAL,
    MAX_REACH,
    corner_inflation_radius,
    cost_tables,
    default_inflation_radius,
)
from astar_planner.costmap.layers import _inflation, overlap_masks
from astar_planner.costmap.layers.stack import LayerStack
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap, read_only
from astar_planner.robot import Robot

_POLYGON_CLEARANCE = 0.004  # cells; unlike a disc, a polygon cannot pass a gap that it touches


class InflationOptions(NamedTuple):
    """The arguments of `Costmap` that its costs depend on."""

    robot: Robot
    inflation_radius: float | Literal["auto"]
    cost_scaling_factor: float
    allow_unknown: bool
    inflate_around_unknown: bool


class InflationLayer:
    """One robot's costs on one geometry. It reads the merged layers in place.

    Attributes:
        field: Its result, read-only.
        influence: How many cells away a change of occupancy can show.
        band_rows: Large areas are best inflated this many rows at a time, to stay in the cache.
    """

    def __init__(self, layers: LayerStack, options: InflationOptions) -> None:
        grid, occupancy = layers.static.grid, layers.occupancy
        robot, inflation_radius, scaling, allow_unknown, self._inflates_unknown = options
        self._allow_unknown = allow_unknown and not self._inflates_unknown
        self._grid, self._occupancy, self._robot = grid, occupancy, robot
        if inflation_radius == "auto":
            inflation_radius = default_inflation_radius(robot)
        self._body_reach = _in_cells(grid, "the robot's radius", robot.circumscribed_radius)
        self._reach = max(
            self._body_reach,
            _in_cells(grid, "inflation_radius", corner_inflation_radius(robot, inflation_radius)),
        )
        self._table, self._kinematic_table = cost_tables(
            grid.resolution, robot, inflation_radius, scaling, self._reach
        )
        self.influence = self._reach + 1
        self.band_rows = max(256, 16 * self.influence)

        self._costs = np.empty(grid.data.shape, np.uint8)
        self._terrain = self._new_terrain()
        # A round robot seldom has a kinematic planner, so its second terrain waits to be asked for.
        self._centre_terrains: list[tuple[NDArray[np.uint8], NDArray[np.uint8]]] = []
        if robot.footprint is not None:
            self._keep_centre_terrain(self._new_terrain())
        self.field = CostField(
            grid,
            robot,
            layers,
            self._allow_unknown,
            read_only(self._costs),
            read_only(self._terrain),
        )
        for band in grid.bounds.bands(self.band_rows):
            self.inflate(band)

    @property
    def centre_terrain(self) -> NDArray[np.uint8] | None:
        """As in `Costmap`, or None until `build_centre_terrain`."""
        return self._centre_terrains[0][1] if self._centre_terrains else None

    def build_centre_terrain(self) -> NDArray[np.uint8]:
        """Call it under the read lock. From then on, `inflate` keeps that terrain up to date."""
        terrain = self._new_terrain()
        for band in self._grid.bounds.bands(self.band_rows):
            self._fill_centre_terrain(terrain, band, *self._surroundings(band))
        return self._keep_centre_terrain(terrain)

    def inflate(self, box: Box) -> None:
        """Works out the cells of `box` from the occupancy in and around it."""
        robot, cell = self._robot, self._grid.resolution
        squared, lethal, inside = surroundings = self._surroundings(box)
        occupancy, terrain = self._occupancy[box.slices], self._terrain[box.shifted(1, 1).slices]
        blocked = overlap_masks.at_the_centre(lethal, robot.radius / cell)[inside]
        _inflation.fill_terrain(
            occupancy, squared, self._table, blocked, self._allow_unknown, terrain
        )
        _inflation.fill_costs(occupancy, terrain, self._costs[box.slices])
        if robot.footprint is not None:  # it must be able to turn at any point of an open cell
            blocked = overlap_masks.anywhere(lethal, robot.circumscribed_radius / cell)[inside]
            np.maximum(terrain, blocked, out=terrain)
        if self._centre_terrains:
            self._fill_centre_terrain(self._centre_terrains[0][0], box, *surroundings)

    def _keep_centre_terrain(self, terrain: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The first of two readers wins. It takes no lock, as Ctrl-C could leave one held."""
        self._centre_terrains.append((terrain, read_only(terrain)))
        del self._centre_terrains[1:]
        return self._centre_terrains[0][1]

    def _new_terrain(self) -> NDArray[np.uint8]:
        return np.full((self._grid.height + 2, self._grid.width + 2), LETHAL, np.uint8)

    def _surroundings(
        self, box: Box
    ) -> tuple[NDArray[np.uint32], NDArray[np.uint8], tuple[slice, slice]]:
        """The box's squared clearance; the lethal cells round it, and its place among those."""
        window, inside = self._around(box, self.influence)
        sources = window >= LETHAL if self._inflates_unknown else window == LETHAL
        squared = _inflation.squared_distances(sources.view(np.uint8), self._reach)[inside]
        window, inside = self._around(box, self._body_reach + 1)
        # The rim is the map's edge, or else too far from the box to matter.
        lethal = np.ones((window.shape[0] + 2, window.shape[1] + 2), np.uint8)
        lethal[1:-1, 1:-1] = window == LETHAL if self._allow_unknown else window >= LETHAL
        return squared, lethal, inside

    def _around(self, box: Box, cells: int) -> tuple[NDArray[np.uint8], tuple[slice, slice]]:
        window = box.grown(cells, self._grid.bounds)
        return self._occupancy[window.slices], box.shifted(-window.left, -window.bottom).slices

    def _fill_centre_terrain(
        self,
        terrain: NDArray[np.uint8],
        box: Box,
        squared: NDArray[np.uint32],
        lethal: NDArray[np.uint8],
        inside: tuple[slice, slice],
    ) -> None:
        radius = self._robot.radius / self._grid.resolution
        if self._robot.footprint is not None:
            radius += _POLYGON_CLEARANCE
        _inflation.fill_terrain(
            self._occupancy[box.slices],
            squared,
            self._kinematic_table,
            overlap_masks.everywhere(lethal, radius)[inside],
            self._allow_unknown,
            terrain[box.shifted(1, 1).slices],
        )


def _in_cells(grid: GridMap, name: str, metres: float) -> int:
    """`metres` in whole cells, or the map's diagonal if that is less."""
    cells = math.ceil(min(metres / grid.resolution, math.hypot(grid.width, grid.height)))
    if cells > MAX_REACH:
        raise ValueError(
            f"{name} of {metres:g} m is over the limit of {MAX_REACH} cells, "
            f"which is {MAX_REACH * grid.resolution:g} m on this map"
        )
    return cells
