"""What RViz shows of `planner_node`: the robot, its goal, a line of status, and the bottleneck."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from astar_planner.errors import Bottleneck
from astar_planner.geometry import Pose
from astar_planner.navigation.session_status import StatusLevel
from astar_planner.robot import Robot
from astar_planner.ros.conversions.poses import pose_message

_Colour = tuple[float, float, float]
_GREEN, _BLUE, _RED, _MAGENTA = (
    (0.0, 0.7, 0.25),
    (0.04, 0.39, 0.81),
    (0.9, 0.1, 0.1),
    (1.0, 0.0, 0.6),
)
_TEXT_COLOURS = (1.0, 1.0, 1.0), (1.0, 0.8, 0.3), (1.0, 0.45, 0.45)  # by level, on a dark ground
_HEIGHT = 0.1  # metres above the map
_LONGEST_LINE = 80  # characters


class Overlay(NamedTuple):
    """All that is drawn. Poses are in `frame`.

    Attributes:
        base_frame: RViz moves the robot with this frame; empty to draw it at `start`.
        caption_at: Where the line of status goes.
        size: The height of its letters, in metres. Other marks are sized to match.
    """

    frame: str
    robot: Robot
    base_frame: str
    start: Pose | None
    goal: Pose | None
    waypoints: list[Pose]
    level: StatusLevel
    headline: str
    bottleneck: Bottleneck | None
    caption_at: Pose
    size: float


def overlay_message(overlay: Overlay) -> MarkerArray:
    """Markers that replace all the earlier ones. With no stamp, each takes the latest transform."""
    frame, robot, size = overlay.frame, overlay.robot, overlay.size
    markers = [Marker(header=Header(frame_id=frame), action=Marker.DELETEALL)]
    if overlay.base_frame:
        markers += _body(overlay.base_frame, "robot", robot, Pose(0, 0), _GREEN, size)
    elif overlay.start:
        markers += _body(frame, "robot", robot, overlay.start, _GREEN, size)
    if overlay.goal:
        colour = _RED if overlay.level is StatusLevel.ERROR else _BLUE
        markers += _body(frame, "goal", robot, overlay.goal, colour, size)
    if overlay.waypoints:
        dots = _marker(frame, "waypoints", Pose(0, 0), _BLUE)
        dots.type, dots.scale = Marker.SPHERE_LIST, Vector3(x=size, y=size, z=size)
        dots.points = _points(pose[:2] for pose in overlay.waypoints)
        markers.append(dots)
    if bottleneck := overlay.bottleneck:
        for place in filter(None, (bottleneck, bottleneck.closed_way)):
            ring = _circle(max(place.needed_width / 2, size))
            markers.append(_line(frame, "bottleneck", Pose(*place[:2]), _MAGENTA, ring, size / 4))
    line = overlay.headline
    caption = _marker(frame, "status", overlay.caption_at, _TEXT_COLOURS[overlay.level])
    caption.type = Marker.TEXT_VIEW_FACING
    caption.text = line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 3] + "..."
    caption.scale = Vector3(x=size / 3, z=size)  # x is the width of a space
    markers.append(caption)
    for number, marker in enumerate(markers):
        marker.id = number
    return MarkerArray(markers=markers)


def _body(
    frame: str, name: str, robot: Robot, pose: Pose, colour: _Colour, size: float
) -> list[Marker]:
    """Its outline, and an arrow that shows it and its heading from afar."""
    corners = robot.footprint
    outline = _circle(robot.radius) if corners is None else [*corners, corners[0]]
    arrow = _marker(frame, name, pose, colour)
    arrow.type = Marker.ARROW
    arrow.points = _points([(0, 0), (robot.circumscribed_radius + 1.2 * size, 0)])
    arrow.scale = Vector3(x=size / 4, y=0.7 * size, z=0.7 * size)
    return [_line(frame, name, pose, colour, outline, size / 5), arrow]


def _line(
    frame: str,
    name: str,
    pose: Pose,
    colour: _Colour,
    points: Iterable[Iterable[float]],
    width: float,
) -> Marker:
    marker = _marker(frame, name, pose, colour)
    marker.type, marker.points, marker.scale.x = Marker.LINE_STRIP, _points(points), width
    return marker


def _marker(frame: str, name: str, pose: Pose, colour: _Colour) -> Marker:
    marker = Marker(header=Header(frame_id=frame), ns=name, frame_locked=True)
    marker.pose = pose_message(*map(float, pose))
    marker.pose.position.z = _HEIGHT
    marker.color = ColorRGBA(**dict(zip("rgb", colour, strict=True)), a=1.0)
    return marker


def _circle(radius: float) -> list[tuple[float, float]]:
    return [(radius * math.cos(a), radius * math.sin(a)) for a in np.linspace(0, math.tau, 25)]


def _points(corners: Iterable[Iterable[float]]) -> list[Point]:
    return [Point(x=float(x), y=float(y)) for x, y in corners]
