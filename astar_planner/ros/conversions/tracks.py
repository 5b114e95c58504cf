"""Tracks from another node's messages, and ours as markers."""

import math
from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point, Vector3
from nav_msgs.msg import Odometry
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from astar_planner.geometry import Floats
from astar_planner.perception.tracks import Track, checked_track
from astar_planner.ros.conversions.poses import matrix_from, pose_message

_ORANGE = ColorRGBA(r=1.0, g=0.5, b=0.0, a=0.8)
_LARGEST_STD = 1.0  # metres or m/s; trackers put huge variances on what they do not estimate


def track_from(message: Odometry, transform: Floats, radius: float) -> Track:
    """`transform` takes the header's frame to the map's. The twist is in the object's own frame."""
    pose, speeds = message.pose.pose, message.twist.twist.linear
    placed = transform @ matrix_from(pose.position, pose.orientation)
    velocity = placed[:2, :3] @ (speeds.x, speeds.y, speeds.z)
    stds = (
        min(math.sqrt(max(*np.take(part.covariance, (0, 7)), 0)), _LARGEST_STD)
        for part in (message.pose, message.twist)
    )
    return checked_track((*placed[:2, 3], *velocity, radius, *stds))


def tracks_message(tracks: Sequence[Track], frame: str) -> MarkerArray:
    """A disc for each, and an arrow to where it will be in a second."""
    header = Header(frame_id=frame)
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for track in tracks:
        size, pose = 2 * track.radius, pose_message(track.x, track.y, 0.0)
        arrow = [Point(z=0.2), Point(x=track.vx, y=track.vy, z=0.2)]
        for shape in (
            {"type": Marker.CYLINDER, "scale": Vector3(x=size, y=size, z=0.3)},
            {"type": Marker.ARROW, "scale": Vector3(x=0.08, y=0.2, z=0.2), "points": arrow},
        ):
            markers.append(
                Marker(header=header, id=len(markers), pose=pose, color=_ORANGE, **shape)
            )
    return MarkerArray(markers=markers)
