"""One robot's costs on one map, and the collision check that reads them."""

import bisect
import dataclasses
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap import collision
from astar_planner.costmap.costs import INSCRIBED, LETHAL
from astar_planner.geometry import Floats
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap
from astar_planner.robot import Robot


@dataclass(frozen=True, eq=False)
class CostField:
    """The arrays that the inflation layer fills. A map of another geometry gets new ones.

    Attributes:
        grid: Where the cells lie.
        robot: Whose costs they are.
        costs, terrain: As in `Costmap`.
        squared_clearance: Squared distance in cells to the nearest obstacle, with the same border
            as the terrain.
    """

    grid: GridMap
    robot: Robot
    costs: NDArray[np.uint8]
    terrain: NDArray[np.uint8]
    squared_clearance: NDArray[np.uint32]

    @property
    def escape_limit(self) -> float:
        """As in `Costmap`."""
        # A polygon beside a wall can turn only a little, so it leaves at a shallow angle.
        radii = 2 if self.robot.footprint is None else 6
        return radii * (self.robot.circumscribed_radius + self.grid.resolution)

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
        """The index of the first pose that the robot cannot reach; None if the path is clear."""
        if self.is_clear(path):
            return None
        return bisect.bisect(
            range(len(path)), False, key=lambda i: not self.is_clear(path[: i + 1])
        )

    def stricter(self, robot: Robot, lethal: NDArray[np.bool_]) -> "CostField":
        """A copy to check paths on, with more cells lethal, for its own robot or any polygon."""
        # An open cell promises a polygon room to turn on the spot, which no longer holds.
        terrain = np.maximum(self.terrain, 0 if robot.footprint is None else INSCRIBED)
        terrain[1:-1, 1:-1][lethal] = LETHAL
        return dataclasses.replace(self, robot=robot, terrain=terrain)

    def copy(self) -> "CostField":
        """A copy that does not follow the costmap's changes."""
        arrays = self.costs.copy(), self.terrain.copy(), self.squared_clearance.copy()
        return CostField(self.grid, self.robot, *arrays)

    def update_from(self, source: "CostField", box: Box) -> None:
        """Brings a box of a copy up to date."""
        bordered = box.shifted(1, 1).slices
        self.costs[box.slices] = source.costs[box.slices]
        self.terrain[bordered] = source.terrain[bordered]
        self.squared_clearance[bordered] = source.squared_clearance[bordered]
