"""How a path leaves its start: directly, or by a straight escape from beside an obstacle."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import INSCRIBED, MAX_OPEN
from astar_planner.errors import StartOccupiedError
from astar_planner.geometry import Floats, Pose, describe
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.planner import Request
from astar_planner.planners.poses import poses_through


class Departure(NamedTuple):
    """Poses from the start to an open cell, where a search can begin."""

    poses: Floats
    cell: Cell

    @property
    def escapes(self) -> bool:
        """Whether the robot has to move to reach that cell."""
        return len(self.poses) > 1


def departures(costmap: Costmap, request: Request) -> Iterator[Departure]:
    """Every safe way onto open cells, the shortest first.

    Raises:
        StartOccupiedError: There is none.
    """
    start, (column, row) = request.start, request.start_cell
    terrain = costmap.terrain[row + 1, column + 1]
    if terrain <= MAX_OPEN:
        yield Departure(np.array([start]), request.start_cell)
        return

    reason = f"the start {describe(start)} is {costmap.why_blocked(request.start_cell)}"
    if terrain != INSCRIBED:
        raise StartOccupiedError(reason)
    trapped = True
    for cell in _edge_of_open_space(costmap, start, request.start_cell):
        request.stopwatch.check()
        for poses in _straight_moves(costmap, start, cell):
            if costmap.is_path_valid(poses):
                trapped = False
                yield Departure(poses, cell)
                break
    if trapped:
        raise StartOccupiedError(
            f"{reason}, and no safe move of up to {costmap.escape_limit:.3g} m gets clear"
        )


def _edge_of_open_space(costmap: Costmap, start: Pose, start_cell: Cell) -> list[Cell]:
    """Open cells that border on blocked ones, within the escape limit, the nearest first."""
    limit = costmap.escape_limit / costmap.grid.resolution
    reach = math.ceil(limit)
    left, bottom = (max(index - reach, 0) for index in start_cell)
    right, top = (index + reach + 3 for index in start_cell)
    is_open = costmap.terrain[bottom:top, left:right] <= MAX_OPEN
    inland = is_open[:-2, 1:-1] & is_open[2:, 1:-1] & is_open[1:-1, :-2] & is_open[1:-1, 2:]
    rows, columns = np.nonzero(is_open[1:-1, 1:-1] & ~inland)
    cells = np.column_stack([columns + left, rows + bottom])
    distances = np.hypot(*(cells + 0.5 - costmap.grid.to_grid(start.x, start.y)).T)
    order = np.argsort(distances, kind="stable")
    return [(column, row) for column, row in cells[order[distances[order] <= limit]].tolist()]


def _straight_moves(costmap: Costmap, start: Pose, cell: Cell) -> Iterator[Floats]:
    """Forwards to the cell's centre and, for a polygon that may have no room to turn, backwards."""
    grid = costmap.grid
    x, y = grid.centre_of(cell)
    heading = math.atan2(y - start.y, x - start.x)
    ends = np.array([grid.to_grid(start.x, start.y), grid.to_grid(x, y)])
    poses = poses_through(grid, start, ends, Pose(x, y, heading))
    if costmap.robot.footprint is None:
        yield poses
        return
    for yaw in (heading, math.remainder(heading + math.pi, math.tau)):
        # The turn on the spot is a step of its own, so that it is checked as it will be driven.
        poses[:, 2] = yaw
        turns = math.remainder(yaw - start.yaw, math.tau) != 0
        yield np.vstack([start, poses if turns else poses[1:]])
