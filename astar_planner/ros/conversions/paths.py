"""Converts `nav_msgs/Path`. Its own constructors would take ten times as long as the search."""

import math
import struct

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from nav_msgs.msg import Path
from std_msgs.msg import Header

from astar_planner.geometry import Floats
from astar_planner.ros.common.private_api import uninitialised_message

_LEAST_TIMED_SECONDS = 1.0
_LITTLE_ENDIAN_CDR = b"\x00\x01\x00\x00"  # alignment counts from the end of this


def serialized_path(poses: Floats, header: Header, times: Floats | None = None) -> bytes:
    """The bytes of `path_message` on the wire, which a publisher takes as they are.

    With `times`, each pose's stamp is that many seconds after the header's. The first must be 0.
    """
    frame: bytes = header.frame_id.encode() + b"\0"
    stamp = struct.pack("<iII", header.stamp.sec, header.stamp.nanosec, len(frame)) + frame
    opening = stamp + bytes(-len(stamp) % 4) + struct.pack("<I", len(poses))
    if not len(poses):
        return _LITTLE_ENDIAN_CDR + opening

    # A pose's numbers begin at a multiple of 8, so all records but the first are padded alike.
    opening += stamp + bytes(-(len(opening) + len(stamp)) % 8)
    padded = stamp + bytes(-len(stamp) % 8)
    fields = [("stamp", "<i4", 2), ("frame", f"S{len(padded) - 8}"), ("pose", "<f8", 7)]
    records = np.zeros(len(poses), fields)
    after = np.rint(0 if times is None else 1e9 * times).astype(np.int64) + header.stamp.nanosec
    records["stamp"] = np.stack([header.stamp.sec + after // 10**9, after % 10**9], axis=-1)
    records["frame"] = padded[8:]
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


def times_from_path(path: Path) -> Floats | None:
    """Each pose's stamp in seconds; None if they are all about the same, as most planners' are."""
    stamps = [stamped.header.stamp for stamped in path.poses]
    times: Floats = np.array([stamp.sec + stamp.nanosec / 1e9 for stamp in stamps])
    is_timed = len(times) and times[-1] - times[0] >= _LEAST_TIMED_SECONDS
    return times if is_timed and (np.diff(times) >= 0).all() else None


def _forward(turn: Quaternion) -> tuple[float, float]:
    """The sine and cosine of the yaw, both scaled by the quaternion's squared length."""
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    return 2 * (x * y + z * w), w * w + x * x - y * y - z * z
