"""Converts `nav_msgs/Path`. Its own constructors would take ten times as long as the search."""

import math
import struct

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from nav_msgs.msg import Path
from std_msgs.msg import Header

from astar_planner.geometry import Floats
from astar_planner.ros.common.private_api import uninitialised_message

_LITTLE_ENDIAN_CDR = b"\x00\x01\x00\x00"  # alignment counts from the end of this


def serialized_path(poses: Floats, header: Header) -> bytes:
    """The bytes of `path_message` on the wire, which a publisher takes as they are."""
    frame: bytes = header.frame_id.encode() + b"\0"
    stamp = struct.pack("<iII", header.stamp.sec, header.stamp.nanosec, len(frame)) + frame
    opening = stamp + bytes(-len(stamp) % 4) + struct.pack("<I", len(poses))
    if not len(poses):
        return _LITTLE_ENDIAN_CDR + opening

    # A pose's numbers begin at a multiple of 8, so all records but the first are padded alike.
    opening += stamp + bytes(-(len(opening) + len(stamp)) % 8)
    padded = stamp + bytes(-len(stamp) % 8)
    records = np.zeros(len(poses), [("header", f"S{len(padded)}"), ("pose", "<f8", 7)])
    records["header"] = padded
    numbers, half_yaws = records["pose"], poses[:, 2] / 2
    numbers[:, :2], numbers[:, 5], numbers[:, 6] = (
        poses[:, :2],
        np.sin(half_yaws),
        np.cos(half_yaws),
    )
    return _LITTLE_ENDIAN_CDR + opening + records.tobytes()[len(padded) :]


def path_message(poses: Floats, header: Header) -> Path:
    """The message for an action's result, which cannot be bytes. Each pose repeats the header."""
    path = Path(header=header)
    for x, y, yaw in poses.tolist():
        point, turn = uninitialised_message(Point), uninitialised_message(Quaternion)
        pose, stamped = uninitialised_message(Pose), uninitialised_message(PoseStamped)
        point.x, point.y, point.z = x, y, 0.0
        turn.x, turn.y, turn.z, turn.w = 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)
        pose.position, pose.orientation = point, turn
        stamped.header, stamped.pose = header, pose
        path.poses.append(stamped)
    return path


def poses_from_path(path: Path) -> Floats:
    """(N, 3), in the path's own frame."""
    poses = (stamped.pose for stamped in path.poses)
    rows = [(pose.position.x, pose.position.y, *_forward(pose.orientation)) for pose in poses]
    x, y, sin, cos = np.array(rows).reshape(-1, 4).T
    return np.column_stack([x, y, np.arctan2(sin, cos)])


def _forward(turn: Quaternion) -> tuple[float, float]:
    """The sine and cosine of the yaw, both scaled by the quaternion's squared length."""
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    return 2 * (x * y + z * w), w * w + x * x - y * y - z * z
