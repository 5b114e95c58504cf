"""Conversions between ROS messages and the library's types. A malformed one raises ValueError."""

import array
import math
from dataclasses import dataclass

import numpy as np
from geometry_msgs import msg as geometry
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid, Path
from numpy.typing import NDArray
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header

from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.geometry import Floats, Pose
from astar_planner.maps.grid_map import GridMap, checked_occupancy
from astar_planner.robot import Robot

DEFAULT_FRAME = "map"
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
VOLATILE = QoSProfile(depth=1)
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


def frame_of(header: Header) -> str:
    """The frame's name, without the leading slash that ROS 1 allowed."""
    return str(header.frame_id).removeprefix("/")


def matrix_from(position: geometry.Point | geometry.Vector3, turn: geometry.Quaternion) -> Floats:
    """The 4 x 4 rigid transform. The quaternion need not have unit length."""
    offset, quaternion = (position.x, position.y, position.z), (turn.x, turn.y, turn.z, turn.w)
    if not all(abs(value) < 1e30 for value in offset + quaternion):
        raise ValueError("its pose holds NaN or infinity")
    norm = math.hypot(*quaternion)
    if norm < 1e-6:
        raise ValueError("its orientation is a zero quaternion; w = 1 means no rotation")
    x, y, z, w = (value / norm for value in quaternion)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), offset[0]],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), offset[1]],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), offset[2]],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def seen_from_above(matrix: Floats) -> Pose:
    """The position, and the direction of the x axis, on the floor."""
    return Pose(float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(matrix[1, 0], matrix[0, 0]))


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
    # The wire's float32 turns 0.05 into 0.0500000007; its shortest decimal is what was meant.
    return float(str(np.float32(resolution))), seen_from_above(corner)


def patch_from_message(message: OccupancyGridUpdate) -> NDArray[np.int8]:
    """The patch's values, `[row, column]`."""
    return checked_occupancy(cells_from(message.data, message.width, message.height))


def costmap_message(field: CostField, header: Header) -> OccupancyGrid:
    """The costs as Nav2 publishes them for RViz."""
    return grid_message(field.grid, shown(field.costs), header)


def shown(costs: NDArray[np.uint8]) -> NDArray[np.int8]:
    """Costs on the scale of an occupancy grid."""
    cells = np.empty(costs.shape, np.int8)
    for first in range(0, len(costs), _ROWS_AT_A_TIME):
        rows = slice(first, first + _ROWS_AT_A_TIME)
        _OCCUPANCY_BY_COST.take(costs[rows], out=cells[rows], mode="clip")
    return cells


def data_field(cells: NDArray[np.int8 | np.uint8]) -> "array.array[int]":
    """rclpy takes an array of the right type as it is, and copies anything else cell by cell."""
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


def poses_from_path(path: Path) -> Floats:
    """(N, 3), in the path's own frame."""
    poses = (stamped.pose for stamped in path.poses)
    rows = [(pose.position.x, pose.position.y, *_forward(pose.orientation)) for pose in poses]
    x, y, sin, cos = np.array(rows).reshape(-1, 4).T
    return np.column_stack([x, y, np.arctan2(sin, cos)])


def footprint_message(robot: Robot, pose: Pose, header: Header) -> geometry.PolygonStamped:
    """A circle becomes a polygon, with a line from its centre to its nose."""
    corners = robot.footprint
    if corners is None:
        angles = np.linspace(0, math.tau, 25)
        corners = np.vstack(
            [(0, 0), robot.radius * np.column_stack([np.cos(angles), np.sin(angles)])]
        )
    return polygon_message(corners, pose, header)


def polygon_message(corners: Floats, pose: Pose, header: Header) -> geometry.PolygonStamped:
    """An outline, moved to `pose`."""
    placed = (pose.compose(Pose(x, y)) for x, y in corners.tolist())
    points = [geometry.Point32(x=corner.x, y=corner.y) for corner in placed]
    return geometry.PolygonStamped(header=header, polygon=geometry.Polygon(points=points))


def _forward(turn: geometry.Quaternion) -> tuple[float, float]:
    """The y and x of its x axis, whatever its length."""
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    return 2 * (x * y + z * w), w * w + x * x - y * y - z * z


def cells_from(data: "array.array[int]", width: int, height: int) -> NDArray[np.int8]:
    """A message's bytes as `[row, column]`, without a copy."""
    if len(data) != width * height:
        raise ValueError(f"its data length is {len(data)}, but it has {width} x {height} cells")
    return np.frombuffer(data, np.int8).reshape(height, width)


def pose_message(x: float, y: float, yaw: float) -> geometry.Pose:
    """On the floor."""
    return geometry.Pose(
        position=geometry.Point(x=x, y=y),
        orientation=geometry.Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2)),
    )
