"""Which part of a map a picture shows."""

from collections.abc import Iterable

import numpy as np

from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import UNKNOWN, GridMap
from astar_planner.planners.planner import Plan


def view_of(grid: GridMap, plans: Iterable[Plan]) -> Box:
    """The bounding box of the known cells and the paths, since SLAM maps are mostly unknown."""
    shown = grid.data != UNKNOWN
    for plan in plans:
        columns, rows = grid.to_grid(plan.poses[:, 0], plan.poses[:, 1])
        shown[rows.astype(int), columns.astype(int)] = True
    (left, right), (bottom, top) = (
        np.flatnonzero(shown.any(axis=axis))[[0, -1]].tolist() for axis in (0, 1)
    )
    return Box(left, bottom, right + 1, top + 1)
