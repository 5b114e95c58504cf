"""Joins an exact start or goal to the cell centres that a search runs between.

An open cell promises a round robot room at its centre only. Elsewhere in that cell the robot may
overlap an obstacle, and in a blocked cell beside it the robot may fit.
"""

import math
from collections.abc import Iterator

import numpy as np

from astar_planner.costmap.collision import disc_can_move
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.geometry import Pose
from astar_planner.maps.grid_map import Cell


def joins_its_cell(costmap: Costmap, pose: Pose, cell: Cell) -> bool:
    """Whether that cell is open, and the robot can move straight from the pose to its centre."""
    field, (column, row) = costmap.field, cell
    if field.terrain[row + 1, column + 1] > MAX_OPEN:
        return False
    return not field.disc_radius or disc_can_move(
        field.terrain,
        field.grid.to_grid(pose.x, pose.y),
        (column + 0.5, row + 0.5),
        field.disc_radius,
    )


def cells_in_sight(costmap: Costmap, pose: Pose, cell: Cell) -> Iterator[Cell]:
    """Open cells to whose centre a round robot can move straight from there, the nearest first."""
    field = costmap.field
    at, radius = field.grid.to_grid(pose.x, pose.y), field.disc_radius
    if radius and disc_can_move(field.terrain, at, at, radius):
        for column, row in open_cells_near(costmap, pose, cell):
            if disc_can_move(field.terrain, at, (column + 0.5, row + 0.5), radius):
                yield column, row


def open_cells_near(costmap: Costmap, pose: Pose, cell: Cell) -> Iterator[Cell]:
    """Those on the edge of open space, within the escape limit, the nearest first."""
    grid = costmap.grid
    limit = costmap.escape_limit / grid.resolution
    left, bottom = (max(index - math.ceil(limit), 0) for index in cell)
    right, top = (index + math.ceil(limit) + 3 for index in cell)
    is_open = costmap.terrain[bottom:top, left:right] <= MAX_OPEN
    in_a_row = is_open[:, :-2] & is_open[:, 1:-1] & is_open[:, 2:]
    interior = in_a_row[:-2] & in_a_row[1:-1] & in_a_row[2:]
    rows, columns = np.nonzero(is_open[1:-1, 1:-1] & ~interior)
    cells = np.column_stack([columns + left, rows + bottom])
    distances = np.hypot(*(cells + 0.5 - grid.to_grid(pose.x, pose.y)).T)
    order = np.argsort(distances, kind="stable")
    yield from map(tuple, cells[order[distances[order] <= limit]].tolist())
