"""Converts poses, transforms and frame names. A malformed message raises ValueError."""

import math

from geometry_msgs import msg as geometry
from rclpy.time import Time
from std_msgs.msg import Header

from astar_planner.geometry import Floats, rigid_transform
from astar_planner.navigation.session_interfaces import StampedPose

DEFAULT_FRAME = "map"


def frame_of(header: Header) -> str:
    """The frame's name, without the leading slash that ROS 1 allowed."""
    return str(header.frame_id).removeprefix("/")


def matrix_from(position: geometry.Point | geometry.Vector3, turn: geometry.Quaternion) -> Floats:
    """The 4 x 4 rigid transform. The quaternion need not have unit length."""
    return rigid_transform((position.x, position.y, position.z), (turn.x, turn.y, turn.z, turn.w))


def stamped_pose_from(header: Header, pose: geometry.Pose) -> StampedPose:
    """The pose in its own frame, which the header must name."""
    matrix = matrix_from(pose.position, pose.orientation)
    if not frame_of(header):
        raise ValueError("its header has no frame_id; set it to the map's frame")
    return StampedPose(matrix, frame_of(header), Time.from_msg(header.stamp).nanoseconds)


def pose_message(x: float, y: float, yaw: float) -> geometry.Pose:
    """A planar pose as a message, at z = 0."""
    return geometry.Pose(
        position=geometry.Point(x=x, y=y),
        orientation=geometry.Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2)),
    )
