"""How a path leaves its start: directly, or by a straight escape from beside an obstacle."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.geometry import Floats, Pose, wrap
from astar_planner.maps.grid_map import Cell, GridMap
from astar_planner.planners.grid.off_centre import joins_its_cell, open_cells_near
from astar_planner.planners.grid.poses import poses_through
from astar_planner.planners.planner import Query
from astar_planner.planners.start_escape import valid_escapes


class GridEscape(NamedTuple):
    """Poses from the start to an open cell, where a search can begin."""

    poses: Floats
    cell: Cell

    @property
    def moves(self) -> bool:
        """Whether the robot has to move to reach that cell."""
        return len(self.poses) > 1

    @property
    def reverses(self) -> bool:
        """Whether it backs out."""
        (x0, y0, _), (x1, y1, yaw) = self.poses[0].tolist(), self.poses[-1].tolist()
        return bool((x1 - x0) * math.cos(yaw) + (y1 - y0) * math.sin(yaw) < 0)


def start_escapes(costmap: Costmap, query: Query) -> Iterator[GridEscape]:
    """Every safe way onto open cells, the shortest first.

    Raises:
        StartOccupiedError: There is none.
    """
    start, cell = query.start, query.start_cell
    if joins_its_cell(costmap, start, cell):
        return iter([GridEscape(np.array(start[:])[None], cell)])
    escapes = _round_escapes if costmap.robot.footprint is None else _polygon_escapes
    reason = costmap.why_blocked(cell)
    return valid_escapes(costmap, query, reason, escapes(costmap, query), lambda each: each.poses)


def _round_escapes(costmap: Costmap, query: Query) -> Iterator[GridEscape]:
    grid, start = costmap.grid, query.start
    for cell in open_cells_near(costmap, start, query.start_cell):
        x, y = grid.centre_of(cell)
        end = Pose(x, y, math.atan2(y - start.y, x - start.x))
        yield GridEscape(_straight(grid, start, end), cell)


def _polygon_escapes(costmap: Costmap, query: Query) -> Iterator[GridEscape]:
    """A turn on the spot, or none, then forwards or backwards onto an open cell.

    The moves in which the footprint travels least come first.
    """
    grid, start = costmap.grid, query.start
    ahead = np.arange(grid.resolution / 2, costmap.escape_limit, grid.resolution / 2)
    turns = np.radians(np.arange(-179, 180).repeat(2))
    yaws = wrap(math.remainder(start.yaw, math.tau) + turns)
    directions = np.exp(1j * yaws) * np.tile((1, -1), 359)
    places = complex(start.x, start.y) + directions[:, None] * ahead
    columns, rows = (
        np.floor(cells).astype(int) for cells in grid.to_grid(places.real, places.imag)
    )
    passed = costmap.terrain[rows.clip(-1, grid.height) + 1, columns.clip(-1, grid.width) + 1]
    is_open = passed <= MAX_OPEN
    stops = is_open.argmax(axis=1)
    travels = ahead[stops] + np.abs(turns) * costmap.robot.circumscribed_radius
    order = np.argsort(travels, kind="stable")
    for index in order[is_open.any(axis=1)[order]]:
        at, turn = (index, stops[index]), turns[index]
        end = Pose(float(places[at].real), float(places[at].imag), float(yaws[index]))
        cell = int(columns[at]), int(rows[at])
        poses = _straight(grid, start, end)
        poses[:, 2] = end.yaw
        # The turn is a step of its own, so that it is checked as it will be driven.
        yield GridEscape(np.vstack([start, poses if turn else poses[1:]]), cell)


def _straight(grid: GridMap, start: Pose, end: Pose) -> Floats:
    ends = np.array([grid.to_grid(start.x, start.y), grid.to_grid(end.x, end.y)])
    return poses_through(grid, start, ends, end)
