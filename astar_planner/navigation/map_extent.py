"""A costmap that reaches beyond its map, or rolls with a robot that has none."""

import math

import numpy as np

from astar_planner.geometry import Pose
from astar_planner.maps.grid_map import GridMap, check_size

# As shares of the window's reach from the robot:
_RECENTRE = 0.25  # how far the robot moves before the window follows
_INSET = 0.1  # how far within its edge a path to a further goal ends
_TOLERANCE = 0.25  # and how far from there it may, as that place may be blocked


def window_around(robot: Pose, reach: float, resolution: float, fill: int) -> GridMap:
    """A blank square map. All such windows have their cells in the same places."""
    cells = math.ceil(reach / resolution)
    check_size(2 * cells, 2 * cells)
    x, y = ((round(value / resolution) - cells) * resolution for value in robot[:2])
    return GridMap(np.full((2 * cells, 2 * cells), fill, np.int8), resolution, Pose(x, y))


def must_recentre(window: GridMap, robot: Pose, reach: float) -> bool:
    """Whether the robot has left the middle of its window."""
    return window.distance_to_edge(robot.x, robot.y) < (1 - _RECENTRE) * reach


def goal_within(window: GridMap, goal: Pose, tolerance: float) -> tuple[Pose, float]:
    """The goal and its tolerance or, for one beyond the window, a place on the way there."""
    reach = window.width * window.resolution / 2
    if window.distance_to_edge(goal.x, goal.y) >= _INSET * reach:
        return goal, tolerance
    x, y = window.to_world(window.width / 2, window.height / 2)
    dx, dy = goal.x - x, goal.y - y
    share = (1 - _INSET) * reach / max(abs(dx), abs(dy))
    return Pose(x + share * dx, y + share * dy, math.atan2(dy, dx)), _TOLERANCE * reach
