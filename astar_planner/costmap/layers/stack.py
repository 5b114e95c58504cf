"""The layers that do not depend on the robot, and their merged result."""

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.costmap.layers import _drawing
from astar_planner.costmap.layers.arrays import LayerArrays
from astar_planner.costmap.layers.keep_out_layer import KeepOutLayer
from astar_planner.costmap.layers.obstacle_layer import SEEN_EMPTY, ObstacleLayer
from astar_planner.costmap.layers.static_layer import StaticLayer
from astar_planner.costmap.layers.uncertain_layer import STALE
from astar_planner.maps.box import Box


class LayerStack:
    """Three layers on one map's cells, kept apart so that none can erase another.

    Attributes:
        occupancy: All three as of the last `merge`, before inflation: 254 is an obstacle, 255
            unknown, and any other value the least that the cell costs.
    """

    def __init__(
        self,
        static: StaticLayer,
        obstacles: ObstacleLayer | None = None,
        keep_out: KeepOutLayer | None = None,
    ) -> None:
        self.static = static
        self.obstacles = obstacles or ObstacleLayer(static)
        self.keep_out = keep_out or KeepOutLayer(static.grid, None)
        self.occupancy = np.zeros(static.grid.data.shape, np.uint8)
        self.merge(static.grid.bounds)

    @classmethod
    def of_arrays(cls, arrays: LayerArrays, lethal_threshold: int) -> "LayerStack":
        """The inverse of `arrays`."""
        static = StaticLayer(arrays.grid, lethal_threshold)
        obstacles, keep_out = ObstacleLayer(static), KeepOutLayer(static.grid, None)
        obstacles.sensed[:], keep_out.least_costs[:] = arrays.sensed, arrays.least_costs
        return cls(static, obstacles, keep_out)

    def arrays(self) -> LayerArrays:
        """A copy of the layers. What is uncertain becomes a zone of its cost."""
        grid, _ = self.static.grid.editable_copy()
        uncertain = self.obstacles.uncertain.costs
        sensed = np.where(uncertain == STALE, np.uint8(SEEN_EMPTY), self.obstacles.sensed)
        least_costs = np.maximum(self.keep_out.least_costs, np.minimum(uncertain, MAX_OPEN))
        return LayerArrays(grid, sensed, least_costs)

    def obstacles_in(self, box: Box) -> NDArray[np.bool_]:
        """Which of those cells the map or a sensor shows to be occupied."""
        mapped = self.static.grid.data[box.slices] >= self.static.lethal_threshold
        return mapped | self.sensed_obstacles_in(box)

    def sensed_obstacles_in(self, box: Box) -> NDArray[np.bool_]:
        """Which of them a sensor does, and has seen so lately that they are lethal."""
        is_fresh: NDArray[np.bool_] = self.obstacles.uncertain.costs[box.slices] != STALE
        return is_fresh & (self.obstacles.sensed[box.slices] > SEEN_EMPTY)

    def unknown_in(self, box: Box) -> NDArray[np.bool_]:
        """Which of those cells neither the map nor a sensor shows."""
        is_unseen: NDArray[np.bool_] = self.obstacles.sensed[box.slices] == 0
        return is_unseen & (self.static.grid.data[box.slices] < 0)

    def set_costs(self, box: Box, costs: NDArray[np.uint8]) -> None:
        """Sets the layers so that they merge into another costmap's `costs` there."""
        self.static.set_costs(box, costs)
        self.keep_out.set_costs(box, costs)

    def merge(self, box: Box) -> Box | None:
        """Brings `occupancy` up to date within `box`. Returns the part that changed, if any."""
        changed = _drawing.merge(
            box,
            self.static.grid.data,
            self.obstacles.sensed,
            self.keep_out.least_costs,
            self.obstacles.uncertain.costs,
            self.static.lethal_threshold,
            self.occupancy,
        )
        return Box(*changed) if changed else None
