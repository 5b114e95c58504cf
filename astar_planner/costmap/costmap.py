"""A map as one robot sees it."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.costmap import _collision, _inflation
from astar_planner.costmap.costs import INSCRIBED, LETHAL, MAX_REACH, costs_by_squared_distance
from astar_planner.costmap.robot import Robot
from astar_planner.maps.grid_map import Cell, GridMap
from astar_planner.settings import Settings, checked


class Costmap:
    """The cost of every cell for one robot, and the collision check that all planners share.

    Args:
        grid: The map.
        robot: The robot's shape.
        inflation_radius: Distance in metres from an obstacle within which cells cost more.
        cost_scaling_factor: How fast that cost falls, per metre.
        allow_unknown: Whether unknown cells may be crossed, at the highest cost.
        lethal_cost_threshold: Lowest map value that counts as an obstacle.

    >>> grid = GridMap([[100, 0, 0, 0, -1]], resolution=0.1)
    >>> Costmap(grid, Robot(radius=0.1), inflation_radius=0.2).costs.tolist()
    [[254, 253, 186, 0, 255]]
    """

    def __init__(
        self,
        grid: GridMap,
        robot: Robot,
        inflation_radius: float = Settings.inflation_radius,
        cost_scaling_factor: float = Settings.cost_scaling_factor,
        allow_unknown: bool = Settings.allow_unknown,
        lethal_cost_threshold: int = Settings.lethal_cost_threshold,
    ) -> None:
        inflation_radius = checked("inflation_radius", inflation_radius)
        cost_scaling_factor = checked("cost_scaling_factor", cost_scaling_factor)
        allow_unknown = checked("allow_unknown", allow_unknown)
        lethal_cost_threshold = checked("lethal_cost_threshold", lethal_cost_threshold)
        self._grid, self._robot = grid, robot

        reach = max(
            self._reach("inflation_radius", inflation_radius),
            self._reach("the robot's radius", robot.circumscribed_radius),
        )
        table = costs_by_squared_distance(
            grid.resolution, robot.radius, inflation_radius, cost_scaling_factor, reach
        )
        obstacles = np.pad(grid.data >= lethal_cost_threshold, 1)
        self._squared_clearance = _inflation.squared_distances(obstacles.view(np.uint8), reach)
        self._costs, self._terrain = _inflation.price_cells(
            grid.data, self._squared_clearance, table, allow_unknown
        )
        if robot.footprint is not None:
            self._block_where_polygon_cannot_turn(reach)
        self._costs.flags.writeable = self._terrain.flags.writeable = False

    @property
    def grid(self) -> GridMap:
        """The map."""
        return self._grid

    @property
    def robot(self) -> Robot:
        """The robot."""
        return self._robot

    @property
    def costs(self) -> NDArray[np.uint8]:
        """Read-only costs on Nav2's scale, `[row, column]`."""
        return self._costs

    @property
    def terrain(self) -> NDArray[np.uint8]:
        """The costs as planners that ignore heading search them, `[row + 1, column + 1]`.

        253 is too near an obstacle for the robot's circumscribed circle. 254 is solid: an
        obstacle, forbidden unknown space, or the border. Unknown space that is allowed is 252.
        """
        return self._terrain

    @property
    def escape_limit(self) -> float:
        """How far, in metres, a robot that starts too near an obstacle may drive to get clear."""
        # A polygon beside a wall can turn only a little, so it leaves at a shallow angle.
        radii = 2 if self._robot.footprint is None else 6
        return radii * (self._robot.circumscribed_radius + self._grid.resolution)

    def is_path_valid(self, poses: ArrayLike) -> bool:
        """Whether the robot can follow `poses`, (N, 3), and the motion between them.

        A round robot's centre must keep out of blocked cells, and a polygon must keep its padding
        from solid ones. Either may start closer than that if it is clear within `escape_limit`:
        a round robot's clearance must never fall on the way, and a polygon must keep half of the
        gap that it started with. An empty path is not valid.
        """
        path = np.asarray(poses, dtype=np.float64)
        if path.size == 0:
            return False
        if path.shape[1:] != (3,):
            raise ValueError(f"poses must have the shape (N, 3), got {path.shape}")
        if not np.isfinite(path).all():
            return False

        xs, ys = self._grid.to_grid(path[:, 0], path[:, 1])
        cell, footprint = self._grid.resolution, self._robot.footprint
        limit = self.escape_limit / cell
        if footprint is None:
            return _collision.circle_is_clear(self._terrain, self._squared_clearance, limit, xs, ys)
        yaws = path[:, 2] - self._grid.origin.yaw
        return _collision.polygon_is_clear(
            self._terrain, footprint / cell, self._robot.padding / cell, limit, xs, ys, yaws
        )

    def why_blocked(self, cell: Cell) -> str:
        """What blocks a (column, row), in words that follow "the goal is"."""
        column, row = cell
        if self._costs[row, column] == LETHAL:
            return "on an obstacle"
        if self._terrain[row + 1, column + 1] == LETHAL:
            return "in unknown space, and allow_unknown is off"
        radius = f"{self._robot.circumscribed_radius:.5g} m with its padding"
        if self._robot.footprint is None:
            return f"too near an obstacle for the robot's radius ({radius})"
        return f"too tight a spot for the circle that the robot turns in (radius {radius})"

    def _reach(self, name: str, metres: float) -> int:
        """`metres` in whole cells, or the map's diagonal if that is less."""
        grid = self._grid
        cells = math.ceil(min(metres / grid.resolution, math.hypot(grid.width, grid.height)))
        if cells > MAX_REACH:
            raise ValueError(
                f"{name} of {metres:g} m is over the limit of {MAX_REACH} cells, "
                f"which is {MAX_REACH * grid.resolution:g} m on this map"
            )
        return cells

    def _block_where_polygon_cannot_turn(self, reach: int) -> None:
        """Leaves a cell open only if the polygon can spin at any point of it."""
        # The gap between two squares is the distance between centres after one has grown a cell.
        solid = self._terrain == LETHAL
        grown = solid.copy()
        for view in (grown, grown.T):
            view[1:] |= view[:-1]
            view[:-1] |= view[1:]
        squared_gap = _inflation.squared_distances(grown.view(np.uint8), reach + 1)
        radius = self._robot.circumscribed_radius / self._grid.resolution
        self._terrain[(squared_gap <= radius * radius + 1e-6) & ~solid] = INSCRIBED
