"""Where to get on or off the lanes: at the nearest, going round walls."""

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap._components import nearest_open
from astar_planner.geometry import Floats, Pose
from astar_planner.maps.grid_map import GridMap
from astar_planner.planners.grid._astar import AStarSearch
from astar_planner.planners.lanes.network import Ramps
from astar_planner.search.termination import TerminationCondition

WIDEST_SLACK = 1.5  # metres longer than the shortest that a ramp may ever be
_NOWHERE = (-1, -1)  # on the border, so a search for it only spreads
_FIRST_SLICE = 256


class RampFinder:
    """For one terrain, and the points of the lanes."""

    def __init__(self, grid: GridMap, terrain: NDArray[np.uint8], points: Floats) -> None:
        self.terrain, self._grid, self._points = terrain, grid, points
        columns, rows = grid.to_grid(points[:, 0], points[:, 1])
        # A point off the map gets a cell of the border.
        columns, rows = (
            np.clip(columns + 1, 0, grid.width + 1),
            np.clip(rows + 1, 0, grid.height + 1),
        )
        self.cells = rows.astype(np.intp) * (grid.width + 2) + columns.astype(np.intp)
        self._search = AStarSearch(terrain, 0, use_heuristic=False)

    def near(
        self,
        place: Pose,
        reach: float,
        usable: NDArray[np.bool_],
        termination: TerminationCondition,
    ) -> Ramps:
        """Of the `usable` points. If `place` is blocked, an open cell within `reach` stands in."""
        points = np.flatnonzero(usable).astype(np.int32)
        straight = np.hypot(*(self._points[points] - place[:2]).T)
        distances = self._on_the_grid(place, reach, self.cells[points], termination)
        if np.isinf(distances).all():  # then the planner that tries will say why
            distances = straight
        is_near = distances <= distances.min() + WIDEST_SLACK
        # Cell centres and eight directions are coarse. Where nothing is in the way, be exact.
        is_in_view = distances <= 1.09 * straight + 2 * self._grid.resolution
        return Ramps(points[is_near], np.where(is_in_view, straight, distances)[is_near])

    def _on_the_grid(
        self, place: Pose, reach: float, cells: NDArray[np.intp], termination: TerminationCondition
    ) -> Floats:
        grid, search = self._grid, self._search
        source = nearest_open(
            self.terrain, grid.to_grid(place.x, place.y), reach / grid.resolution + 1
        )
        if not source:
            return np.full(len(cells), np.inf)
        search.begin(source, _NOWHERE)
        while True:
            termination.check()
            is_over = search.advance(
                min(_FIRST_SLICE + search.expanded, termination.expansions_between_checks)
            )
            distances = search.costs_at(cells) * grid.resolution
            if is_over or search.least_f() * grid.resolution > distances.min() + WIDEST_SLACK:
                return distances
