"""The robot's footprint as a `PolygonStamped`."""

import math

import numpy as np
from geometry_msgs import msg as geometry
from std_msgs.msg import Header

from astar_planner.geometry import Floats, Pose
from astar_planner.robot import Robot


def footprint_message(robot: Robot, pose: Pose, header: Header) -> geometry.PolygonStamped:
    """The footprint at `pose`. A circle becomes a polygon, with a line that shows the heading."""
    corners = robot.footprint
    if corners is None:
        angles = np.linspace(0, math.tau, 25)
        corners = np.vstack(
            [(0, 0), robot.radius * np.column_stack([np.cos(angles), np.sin(angles)])]
        )
    return polygon_message(corners, pose, header)


def polygon_message(corners: Floats, pose: Pose, header: Header) -> geometry.PolygonStamped:
    """The polygon with those corners, moved to `pose`."""
    placed = (pose.compose(Pose(x, y)) for x, y in corners.tolist())
    points = [geometry.Point32(x=corner.x, y=corner.y) for corner in placed]
    return geometry.PolygonStamped(header=header, polygon=geometry.Polygon(points=points))
