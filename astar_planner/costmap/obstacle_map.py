"""A copy of a costmap's lethal cells, which tells the layer that each comes from."""

import itertools
import math
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costs import LETHAL
from astar_planner.errors import ObstacleSource
from astar_planner.geometry import Floats
from astar_planner.maps.grid_map import Cell

SOURCES: tuple[ObstacleSource, ...] = get_args(ObstacleSource)


class ObstacleMap:
    """It does not follow the costmap's changes. Positions are in cells.

    Attributes:
        terrain: A copy of the one that it was given, which is either of the field's.
    """

    def __init__(self, field: CostField, terrain: NDArray[np.uint8]) -> None:
        layers = field.layers
        self.grid, self.robot, self.terrain = field.grid, field.robot, terrain.copy()
        self._mapped = layers.static.grid.data >= layers.static.lethal_threshold
        self._occupied = layers.obstacles_in(field.grid.bounds)
        self._zones = layers.keep_out.least_costs == LETHAL

    def mapped(self) -> NDArray[np.bool_]:
        """The map's own obstacles, within a border that stands for its edge."""
        return np.pad(self._mapped, 1, constant_values=True)

    def source_of(self, position: Floats | tuple[float, float]) -> ObstacleSource:
        """What makes the cell there lethal. Of several layers, the one that is hardest to clear."""
        column, row = map(math.floor, position)
        if not (0 <= column < self.grid.width and 0 <= row < self.grid.height):
            return "edge"
        if self._mapped[row, column]:
            return "map"
        if self._zones[row, column]:
            return "keep_out"
        return "sensor" if self._occupied[row, column] else "unknown"

    def source_between(self, *corners: Cell) -> ObstacleSource:
        """What makes a gap between those corners of cells: the side that is easier to clear."""
        return min(map(self._source_at, corners), key=SOURCES.index)

    def _source_at(self, corner: Cell) -> ObstacleSource:
        cells = itertools.product(*((index - 1, index) for index in corner))
        lethal = [(x, y) for x, y in cells if self.terrain[y + 1, x + 1] == LETHAL]
        return max(map(self.source_of, lethal), key=SOURCES.index)
