"""What RViz shows of `fleet_node`: each robot's body, name, released path and goal."""

import colorsys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from astar_planner.geometry import Floats, Pose
from astar_planner.robot import Robot
from astar_planner.ros.conversions import marker_shapes as shapes

_HUE_STEP = 0.618  # the golden ratio keeps any number of hues apart


class ShownRobot(NamedTuple):
    """All that is drawn of one robot."""

    name: str
    shape: Robot
    pose: Pose | None
    path: Floats
    goal: Pose | None


def fleet_message(robots: Sequence[ShownRobot], frame: str, size: float) -> MarkerArray:
    """Each robot has a colour of its own. `size` is the height of a letter, in metres."""
    markers: list[Marker] = []
    for index, robot in enumerate(robots):
        colour = colorsys.hsv_to_rgb(index * _HUE_STEP % 1, 1.0, 0.75)
        markers += _markers_of(robot, frame, colour, size)
    return shapes.replacing_all(frame, markers)


def _markers_of(
    robot: ShownRobot, frame: str, colour: shapes.MarkerColour, size: float
) -> Iterator[Marker]:
    if pose := robot.pose:
        yield from shapes.body(frame, "bodies", robot.shape, pose, colour, size / 2)
        above = Pose(pose.x, pose.y + robot.shape.circumscribed_radius + size / 2)
        yield shapes.text(frame, "names", above, colour, robot.name, size)
    if len(robot.path) > 1:
        is_corner = np.abs(np.diff(robot.path[:, 2], prepend=np.inf)) > 1e-6
        is_corner[-1] = True
        corners = robot.path[is_corner, :2]
        yield shapes.line(frame, "released paths", Pose(0, 0), colour, corners, size / 5)
    if robot.goal:
        yield shapes.arrow(frame, "goals", robot.goal, colour, 1.5 * size, 0.7 * size)
