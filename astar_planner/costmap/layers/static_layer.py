"""The map itself, which no sensor changes."""

import itertools

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import LETHAL, NO_INFORMATION
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import FREE, OCCUPIED, UNKNOWN, GridMap

VERSIONS = itertools.count()  # shared by all layers, so that no two ever have the same


class StaticLayer:
    """Its own copy of a map.

    Attributes:
        grid: The copy, which shows each change at once.
        lethal_threshold: The lowest value that counts as an obstacle.
        version: Changes with the map.
    """

    def __init__(self, grid: GridMap, lethal_threshold: int) -> None:
        self.grid, self._values = grid.editable_copy()
        self.lethal_threshold, self.version = lethal_threshold, next(VERSIONS)

    def set_values(self, box: Box, values: NDArray[np.int8]) -> None:
        """Replaces a block of the map."""
        self._values[box.slices], self.version = values, next(VERSIONS)

    def set_costs(self, box: Box, costs: NDArray[np.uint8]) -> None:
        """Replaces a block with the obstacles and unknown cells among another costmap's costs."""
        self.set_values(box, occupancy_of(costs))


def occupancy_of(costs: NDArray[np.uint8]) -> NDArray[np.int8]:
    """The map that has the obstacles and the unknown cells of those costs."""
    values = np.full(costs.shape, FREE, np.int8)
    values[costs == LETHAL], values[costs == NO_INFORMATION] = OCCUPIED, UNKNOWN
    return values
