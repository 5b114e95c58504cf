"""Converts poses, transforms and frame names. A malformed message raises ValueError."""

import math

import numpy as np
from geometry_msgs import msg as geometry
from rclpy.time import Time
from std_msgs.msg import Header

from astar_planner.geometry import Floats, Pose
from astar_planner.navigation.session_interfaces import StampedPose

DEFAULT_FRAME = "map"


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


def stamped_pose_from(header: Header, pose: geometry.Pose) -> StampedPose:
    """The pose in its own frame, which the header must name."""
    matrix = matrix_from(pose.position, pose.orientation)
    if not frame_of(header):
        raise ValueError("its header has no frame_id; set it to the map's frame")
    return StampedPose(matrix, frame_of(header), Time.from_msg(header.stamp).nanoseconds)


def planar_pose(matrix: Floats) -> Pose:
    """The transform's x, y and yaw."""
    return Pose(float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(matrix[1, 0], matrix[0, 0]))


def pose_message(x: float, y: float, yaw: float) -> geometry.Pose:
    """A planar pose as a message, at z = 0."""
    return geometry.Pose(
        position=geometry.Point(x=x, y=y),
        orientation=geometry.Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2)),
    )
