"""Finds what keeps a robot from its goal, once a search has found no path."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.connected_components import ConnectedComponents, nearest_open
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import LETHAL, MAX_OPEN
from astar_planner.costmap.deferred import Deferred
from astar_planner.costmap.layers import overlap_masks
from astar_planner.costmap.obstacle_map import SOURCES, ObstacleMap
from astar_planner.costmap.widest_gap import widest_gap
from astar_planner.errors import Bottleneck, ObstacleSource
from astar_planner.geometry import Floats, Pose
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.grid.distance_field import DistanceField, cheapest_route
from astar_planner.planners.planner import Query
from astar_planner.search.termination import TerminationCondition

_CROSSING_WEIGHT = 1000.0  # so that a route crosses as few blocked cells as it can
_SAMPLES, _MOST_GOALS = 2000, 3  # of the cells and the regions within the tolerance
_SLACK = 2.0  # cells by which a gap may be wider than the robot, and yet hold no open cell


class DeadEnd(NamedTuple):
    """The cells, as flat indices of the terrain, that a kinematic search from one end got to."""

    cells: NDArray[np.intp]
    is_from_start: bool


def bottleneck_finder(
    costmap: Costmap,
    query: Query,
    turning_radius: float | None = None,
    dead_end: DeadEnd | None = None,
    start: Cell | None = None,
) -> Callable[[], Bottleneck | None]:
    """A function that works it out, for the costmap as it now is. Until then, it costs nothing.

    `turning_radius` is that of a kinematic planner, 0 if it turns on the spot, and otherwise None.
    `start` is the open cell that the search began on, if that is known.
    """
    field = costmap.field
    terrain = field.terrain if turning_radius is None else costmap.centre_terrain
    obstacles = Deferred(costmap, lambda: ObstacleMap(field, terrain))
    ends, tolerance = (query.start, query.goal), query.tolerance
    reach = max(tolerance, field.escape_limit)

    def find() -> Bottleneck | None:
        finder = _Finder(obstacles.get(), turning_radius)
        first, last = (finder.cell_for(end, reach) for end in ends)
        goals = [last, *finder.other_goals(ends[1], tolerance, last)]
        found = [finder.find(start or first, goal, dead_end) for goal in goals]
        return max(filter(None, found), key=lambda each: each.width, default=None)

    return find


class _Finder:
    def __init__(self, obstacles: ObstacleMap, turning_radius: float | None) -> None:
        self._obstacles, self._terrain = obstacles, obstacles.terrain
        self._grid, self._robot = obstacles.grid, obstacles.robot
        self._turning_radius = turning_radius
        robot = obstacles.robot
        self._needed = 2 * robot.circumscribed_radius if turning_radius is None else robot.width

    def other_goals(self, goal: Pose, tolerance: float, nearest: Cell) -> list[Cell]:
        """An open cell of each further region within the tolerance, as round a hollow shelf."""
        box = self._grid.square_around(goal.x, goal.y, 2 * tolerance)
        rows, columns = np.nonzero(self._terrain[box.shifted(1, 1).slices] <= MAX_OPEN)
        if not tolerance or not len(rows):
            return []
        cells = np.column_stack([columns + box.left, rows + box.bottom])
        distances = np.hypot(*(cells + 0.5 - self._grid.to_grid(goal.x, goal.y)).T)
        cells = cells[distances * self._grid.resolution <= tolerance]
        components = ConnectedComponents(self._terrain)
        sampled = cells[:: len(cells) // _SAMPLES + 1].tolist()
        regions = {components.of((x, y)): (x, y) for x, y in sampled}
        regions.pop(components.of(nearest), None)
        return list(regions.values())[:_MOST_GOALS]

    def find(self, start: Cell, goal: Cell, dead_end: DeadEnd | None) -> Bottleneck | None:
        self._start, self._goal = start, goal
        cell = self._grid.resolution
        limit = self._needed / cell + (1 if dead_end else _SLACK)
        corners = widest_gap(self._terrain, self._start, self._goal, limit)
        if corners is None:
            return self._tight_turn(dead_end) if dead_end else None
        if not corners:
            return self._closed_way() or self._thinnest_wall()
        source = self._obstacles.source_between(*corners)
        gap = self._at(np.mean(corners, axis=0), math.dist(*corners) * cell, source)
        return gap._replace(closed_way=self._closed_way()) if source in ("map", "edge") else gap

    def cell_for(self, pose: Pose, reach: float) -> Cell:
        """The open cell nearest the body's middle, which no gap across a corner cuts off."""
        if self._turning_radius is not None and self._robot.footprint is not None:
            middle = pose.compose(Pose(*self._robot.footprint.mean(axis=0).tolist()))
            pose = middle if self._grid.cell_at(middle.x, middle.y) else pose
        x, y = self._grid.to_grid(pose.x, pose.y)
        if self._terrain[int(y) + 1, int(x) + 1] <= MAX_OPEN:
            return int(x), int(y)
        return nearest_open(self._terrain, (x, y), reach / self._grid.resolution) or (
            int(x),
            int(y),
        )

    def _closed_way(self) -> Bottleneck | None:
        """Where a way that the map leaves open is closed by a sensor, a zone or unknown space."""
        lethal, mapped = self._terrain == LETHAL, self._obstacles.mapped()
        if np.count_nonzero(lethal) == np.count_nonzero(mapped):
            return None
        radius = self._needed / 2 / self._grid.resolution
        blocked, walled = (_too_near(cells, radius) for cells in (lethal, mapped))
        terrain = np.maximum(blocked * np.uint8(MAX_OPEN), walled * np.uint8(LETHAL))
        return self._crossing(terrain, lethal & ~mapped)

    def _thinnest_wall(self) -> Bottleneck | None:
        lethal = self._terrain == LETHAL
        terrain = _too_near(lethal, 1.0)[1:-1, 1:-1] * np.uint8(MAX_OPEN)
        return self._crossing(np.pad(terrain, 1, constant_values=LETHAL), lethal)

    def _crossing(
        self, terrain: NDArray[np.uint8], culprits: NDArray[np.bool_]
    ) -> Bottleneck | None:
        """The middle of the longest expensive stretch of the cheapest route on that terrain."""
        for column, row in (self._start, self._goal):
            terrain[row + 1, column + 1] = 0
        route = cheapest_route(terrain, self._start, self._goal, _CROSSING_WEIGHT)
        if route is None:
            return None
        columns, rows = route.astype(int).T + 1
        stretches = np.flatnonzero(np.diff(terrain[rows, columns] > 0)).reshape(-1, 2)
        if not len(stretches):
            return None
        first, last = stretches[np.diff(stretches).argmax()]
        middle = (
            (route[first] + route[last + 1]) / 2
            if last - first < 2
            else route[(first + last + 1) // 2]
        )
        cells = _centres_near(culprits, middle, self._needed / self._grid.resolution)
        return self._at(middle, 0.0, self._obstacles.source_of(_nearest(cells, middle)))

    def _tight_turn(self, dead_end: DeadEnd) -> Bottleneck:
        """At the cell of the dead end that is nearest the other end, round the obstacles."""
        other = self._goal if dead_end.is_from_start else self._start
        distances = DistanceField(self._terrain).to_nearest(
            other, dead_end.cells, 0, TerminationCondition(None, None)
        )
        row, column = divmod(int(dead_end.cells[distances.argmin()]), self._terrain.shape[1])
        here = np.array([column - 0.5, row - 0.5])
        needed = 2 * self._robot.circumscribed_radius
        if self._turning_radius:
            needed = 2 * self._turning_radius + self._robot.width
        cells = _centres_near(self._terrain == LETHAL, here, 2 * needed / self._grid.resolution)
        first = _nearest(cells, here)
        offsets = cells - here
        opposite = cells[
            offsets @ (first - here) <= -0.7 * np.hypot(*offsets.T) * math.dist(first, here)
        ]
        second = _nearest(opposite, here) if len(opposite) else 2 * here - first
        width = float(np.hypot(*np.maximum(np.abs(first - second) - 1, 0))) * self._grid.resolution
        sides = [first, second] if len(opposite) and width < needed else [first]
        source = min(map(self._obstacles.source_of, sides), key=SOURCES.index)
        return self._at(here, width, source)._replace(needed_width=needed, is_turn=True)

    def _at(self, position: Floats, width: float, source: ObstacleSource) -> Bottleneck:
        x, y = self._grid.to_world(float(position[0]), float(position[1]))
        return Bottleneck(x, y, width, source, self._needed)


def _too_near(cells: NDArray[np.bool_], radius: float) -> NDArray[np.bool_]:
    """The bordered cells on which a disc overlaps one of those."""
    overlaps = overlap_masks.at_the_centre(cells.view(np.uint8), radius) > 0
    return cells | np.pad(overlaps, 1)


def _centres_near(bordered: NDArray[np.bool_], position: Floats, reach: float) -> Floats:
    """The true cells within `reach`, or further if there is none. One must exist."""
    while True:
        left, bottom = np.maximum(position - reach, 0).astype(int)
        right, top = (position + reach).astype(int) + 3
        rows, columns = np.nonzero(bordered[bottom:top, left:right])
        if len(rows):
            centres: Floats = np.column_stack([columns + left, rows + bottom]) - 0.5
            return centres
        reach = 2 * reach + 1


def _nearest(points: Floats, position: Floats) -> Floats:
    nearest: Floats = points[np.hypot(*(points - position).T).argmin()]
    return nearest
