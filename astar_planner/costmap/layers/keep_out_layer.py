"""Keep-out zones, and zones that only cost more."""

import cmath

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import LETHAL
from astar_planner.costmap.layers import _drawing
from astar_planner.costmap.layers.static_layer import VERSIONS
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap


class KeepOutLayer:
    """A mask of any geometry, resampled onto a map's cells.

    Attributes:
        mask: As it was given.
        least_costs: For each cell, the highest value of the mask over it, on the scale of costs.
        version: Differs from that of any other mask.
    """

    def __init__(self, grid: GridMap, mask: GridMap | None) -> None:
        self.mask, self.version = mask, next(VERSIONS)
        self.least_costs = np.zeros(grid.data.shape, np.uint8)
        if mask:
            x, y = grid.to_grid(mask.origin.x, mask.origin.y)
            turn = mask.origin.yaw - grid.origin.yaw
            side = cmath.rect(mask.resolution / grid.resolution, turn)
            _drawing.paint(mask.data, x, y, side.real, side.imag, self.least_costs)

    def set_costs(self, box: Box, costs: NDArray[np.uint8]) -> None:
        """Replaces a block with those of another costmap's costs that are below lethal."""
        self.least_costs[box.slices] = costs * (costs < LETHAL)
