"""The markers from which the nodes' pictures in RViz are made. `name` is a marker's namespace."""

import math
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from astar_planner.geometry import Pose
from astar_planner.robot import Robot
from astar_planner.ros.conversions.poses import pose_message

MarkerColour: TypeAlias = tuple[float, float, float]
_HEIGHT = 0.1  # metres above the map


def replacing_all(frame: str, markers: Iterable[Marker]) -> MarkerArray:
    """Numbers the markers, after one that deletes all the earlier ones."""
    numbered = [Marker(header=Header(frame_id=frame), action=Marker.DELETEALL), *markers]
    for number, marker in enumerate(numbered):
        marker.id = number
    return MarkerArray(markers=numbered)


def body(
    frame: str, name: str, robot: Robot, pose: Pose, colour: MarkerColour, size: float
) -> list[Marker]:
    """Its outline, and an arrow that shows it and its heading from afar."""
    corners = robot.footprint
    outline = circle(robot.radius) if corners is None else [*corners, corners[0]]
    heading = arrow(frame, name, pose, colour, robot.circumscribed_radius + 1.2 * size, size)
    return [line(frame, name, pose, colour, outline, size / 5), heading]


def arrow(
    frame: str, name: str, pose: Pose, colour: MarkerColour, length: float, size: float
) -> Marker:
    """From the pose, along its heading."""
    marker = _marker(frame, name, pose, colour)
    marker.type, marker.points = Marker.ARROW, _points([(0, 0), (length, 0)])
    marker.scale = Vector3(x=size / 4, y=0.7 * size, z=0.7 * size)
    return marker


def line(
    frame: str,
    name: str,
    pose: Pose,
    colour: MarkerColour,
    points: Iterable[Iterable[float]],
    width: float,
) -> Marker:
    """Through points that are relative to the pose."""
    marker = _marker(frame, name, pose, colour)
    marker.type, marker.points, marker.scale.x = Marker.LINE_STRIP, _points(points), width
    return marker


def dots(
    frame: str, name: str, colour: MarkerColour, points: Iterable[Iterable[float]], size: float
) -> Marker:
    """One at each point."""
    marker = _marker(frame, name, Pose(0, 0), colour)
    marker.type, marker.points = Marker.SPHERE_LIST, _points(points)
    marker.scale = Vector3(x=size, y=size, z=size)
    return marker


def text(
    frame: str, name: str, pose: Pose, colour: MarkerColour, words: str, size: float
) -> Marker:
    """Centred on the pose."""
    marker = _marker(frame, name, pose, colour)
    marker.type, marker.text = Marker.TEXT_VIEW_FACING, words
    marker.scale = Vector3(x=size / 3, z=size)  # x is the width of a space
    return marker


def circle(radius: float) -> list[tuple[float, float]]:
    """Points for a `line`."""
    return [(radius * math.cos(a), radius * math.sin(a)) for a in np.linspace(0, math.tau, 25)]


def _marker(frame: str, name: str, pose: Pose, colour: MarkerColour) -> Marker:
    marker = Marker(header=Header(frame_id=frame), ns=name, frame_locked=True)
    marker.pose = pose_message(*map(float, pose))
    marker.pose.position.z = _HEIGHT
    marker.color = ColorRGBA(**dict(zip("rgb", colour, strict=True)), a=1.0)
    return marker


def _points(corners: Iterable[Iterable[float]]) -> list[Point]:
    return [Point(x=float(x), y=float(y)) for x, y in corners]
