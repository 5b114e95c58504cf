"""From the corners of a path in cells to dense poses in metres."""

import math

from astar_planner.geometry import Floats, Pose
from astar_planner.maps.grid_map import GridMap
from astar_planner.planners._polyline import densify

SAME_PLACE = 0.01  # cells; a shorter step would have no clear direction


def poses_through(
    grid: GridMap, first: Pose, corners: Floats, last: Pose, same_place: float = SAME_PLACE
) -> Floats:
    """Poses along `corners`, facing the way they lead, from exactly `first` to exactly `last`."""
    poses = densify(corners, math.remainder(grid.origin.yaw, math.tau), same_place)
    poses[:, 0], poses[:, 1] = grid.to_world(poses[:, 0], poses[:, 1])
    poses[0], poses[-1] = first[:], last[:]  # NumPy is quicker with plain tuples
    return poses
