"""A costmap's layers as plain arrays, to store them or to hand them to another costmap."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import LETHAL
from astar_planner.costmap.layers.static_layer import occupancy_of
from astar_planner.geometry import Pose
from astar_planner.maps.grid_map import GridMap


class LayerArrays(NamedTuple):
    """All three have the map's shape.

    Attributes:
        grid: The map.
        sensed: 0 where no sensor has looked, 1 where one saw nothing, and more for an obstacle.
        least_costs: What the zones make each cell cost at least; 254 is keep-out.
    """

    grid: GridMap
    sensed: NDArray[np.uint8]
    least_costs: NDArray[np.uint8]

    @classmethod
    def of_costs(cls, costs: NDArray[np.uint8], resolution: float, origin: Pose) -> "LayerArrays":
        """Layers that merge into another costmap's costs."""
        grid = GridMap(occupancy_of(costs), resolution, origin)
        return cls(grid, np.zeros(costs.shape, np.uint8), costs * (costs < LETHAL))

    def grown(self, cells: int) -> "LayerArrays":
        """With that much unknown space added all round."""
        grid = self.grid.with_unknown_margin(cells)
        return LayerArrays(grid, np.pad(self.sensed, cells), np.pad(self.least_costs, cells))
