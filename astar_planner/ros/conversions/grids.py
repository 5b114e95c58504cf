"""Converts occupancy grids, their updates and costmaps. A malformed message raises ValueError."""

import array
from dataclasses import dataclass

import numpy as np
from geometry_msgs import msg as geometry
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from std_msgs.msg import Header

from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.geometry import Pose, planar_pose
from astar_planner.maps.grid_map import GridMap, checked_occupancy, shortest_decimal
from astar_planner.ros.conversions.poses import DEFAULT_FRAME, frame_of, matrix_from, pose_message

_BYTES_AT_A_TIME = 1 << 20  # a copy keeps the GIL, and other threads must get their turn
_ROWS_AT_A_TIME = 32  # NumPy widens each index to 8 bytes, and these stay in the cache

# Nav2's table for showing costs: 0, then 1 to 98, inscribed 99, lethal 100 and unknown -1.
_OCCUPANCY_BY_COST = np.array(
    [0, *(1 + 97 * step // 251 for step in range(MAX_OPEN)), 99, 100, -1], np.int8
)


@dataclass(frozen=True, eq=False)
class FramedMap:
    """A map, and the TF frame that it lies in."""

    grid: GridMap
    frame: str

    def equals(self, other: "FramedMap | None") -> bool:
        """Whether that is the same map, as when a server has published it again."""
        return (
            other is not None
            and self.frame == other.frame
            and self.grid.has_geometry_of(other.grid)
            and np.array_equal(self.grid.data, other.grid.data)
        )


def map_from_message(message: OccupancyGrid) -> FramedMap:
    """The map, in the frame `map` if it names none."""
    info = message.info
    data = cells_from(message.data, info.width, info.height)
    grid = GridMap(data, *geometry_from(info.resolution, info.origin))
    return FramedMap(grid, frame_of(message.header) or DEFAULT_FRAME)


def geometry_from(resolution: float, origin: geometry.Pose) -> tuple[float, Pose]:
    """A grid's resolution and origin, as `GridMap` takes them."""
    corner = matrix_from(origin.position, origin.orientation)
    if corner[2, 2] < 0.999:
        raise ValueError("its origin is tilted; only a yaw is supported")
    return shortest_decimal(resolution), planar_pose(corner)


def patch_from_message(message: OccupancyGridUpdate) -> NDArray[np.int8]:
    """The patch's values, `[row, column]`."""
    return checked_occupancy(cells_from(message.data, message.width, message.height))


def costmap_message(field: CostField, header: Header) -> OccupancyGrid:
    """The costs as Nav2 publishes them for RViz."""
    return grid_message(field.grid, occupancy_from_costs(field.costs), header)


def occupancy_from_costs(costs: NDArray[np.uint8]) -> NDArray[np.int8]:
    """Costs on the scale of an occupancy grid."""
    cells = np.empty(costs.shape, np.int8)
    for first in range(0, len(costs), _ROWS_AT_A_TIME):
        rows = slice(first, first + _ROWS_AT_A_TIME)
        _OCCUPANCY_BY_COST.take(costs[rows], out=cells[rows], mode="clip")
    return cells


def data_field(cells: NDArray[np.int8 | np.uint8]) -> "array.array[int]":
    """The cells as an `array.array`, the one type that rclpy does not copy cell by cell."""
    data = array.array(cells.dtype.char)
    for row in np.array_split(cells, 1 + cells.size // _BYTES_AT_A_TIME):
        data.frombytes(np.ascontiguousarray(row).data)
    return data


def grid_message(grid: GridMap, cells: NDArray[np.int8], header: Header) -> OccupancyGrid:
    """`cells`, with the geometry of `grid`."""
    message = OccupancyGrid(header=header)
    message.info.map_load_time = header.stamp
    message.info.resolution = grid.resolution
    message.info.width, message.info.height = grid.width, grid.height
    message.info.origin = pose_message(*grid.origin)
    message.data = data_field(cells)
    return message


def cells_from(data: "array.array[int]", width: int, height: int) -> NDArray[np.int8]:
    """A message's bytes as `[row, column]`, without a copy."""
    if len(data) != width * height:
        raise ValueError(f"its data length is {len(data)}, but it has {width} x {height} cells")
    return np.frombuffer(data, np.int8).reshape(height, width)
