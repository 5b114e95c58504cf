"""What RViz shows of `planner_node`: the robot, its goal, a line of status, and the bottleneck."""

from typing import NamedTuple

from visualization_msgs.msg import Marker, MarkerArray

from astar_planner.errors import Bottleneck
from astar_planner.geometry import Pose
from astar_planner.navigation.session_status import StatusLevel
from astar_planner.robot import Robot
from astar_planner.ros.conversions import marker_shapes as shapes

_GREEN, _BLUE, _RED, _MAGENTA = (
    (0.0, 0.7, 0.25),
    (0.04, 0.39, 0.81),
    (0.9, 0.1, 0.1),
    (1.0, 0.0, 0.6),
)
_TEXT_COLOURS = (1.0, 1.0, 1.0), (1.0, 0.8, 0.3), (1.0, 0.45, 0.45)  # by level, on a dark ground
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
    markers: list[Marker] = []
    if overlay.base_frame:
        markers += shapes.body(overlay.base_frame, "robot", robot, Pose(0, 0), _GREEN, size)
    elif overlay.start:
        markers += shapes.body(frame, "robot", robot, overlay.start, _GREEN, size)
    if overlay.goal:
        colour = _RED if overlay.level is StatusLevel.ERROR else _BLUE
        markers += shapes.body(frame, "goal", robot, overlay.goal, colour, size)
    if places := [pose[:2] for pose in overlay.waypoints]:
        markers.append(shapes.dots(frame, "waypoints", _BLUE, places, size))
    if bottleneck := overlay.bottleneck:
        for place in filter(None, (bottleneck, bottleneck.closed_way)):
            centre, ring = Pose(*place[:2]), shapes.circle(max(place.needed_width / 2, size))
            markers.append(shapes.line(frame, "bottleneck", centre, _MAGENTA, ring, size / 4))
    line, colour = overlay.headline, _TEXT_COLOURS[overlay.level]
    caption = line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 3] + "..."
    markers.append(shapes.text(frame, "status", overlay.caption_at, colour, caption, size))
    return shapes.replacing_all(frame, markers)
