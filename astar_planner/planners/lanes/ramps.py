"""Where to get on or off the lanes: at the nearest, going round walls."""

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.connected_components import nearest_open
from astar_planner.geometry import Floats, Pose
from astar_planner.maps.grid_map import GridMap
from astar_planner.planners.grid.distance_field import DistanceField
from astar_planner.planners.lanes.network import Ramps
from astar_planner.search.termination import TerminationCondition

_WIDEST_SLACK = 1.5  # metres longer than the shortest that a ramp may ever be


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
        self._field = DistanceField(terrain)

    def near(
        self,
        place: Pose,
        reach: float,
        usable: NDArray[np.bool_],
        termination: TerminationCondition,
    ) -> Ramps:
        """Of the `usable` points. If `place` is blocked, it uses an open cell within `reach`."""
        points = np.flatnonzero(usable).astype(np.int32)
        straight = np.hypot(*(self._points[points] - place[:2]).T)
        distances = self._on_the_grid(place, reach, self.cells[points], termination)
        if np.isinf(distances).all():  # then the planner that tries will say why
            distances = straight
        is_near = distances <= distances.min() + _WIDEST_SLACK
        # Cell centres and eight directions are coarse. Where nothing is in the way, be exact.
        has_line_of_sight = distances <= 1.09 * straight + 2 * self._grid.resolution
        return Ramps(points[is_near], np.where(has_line_of_sight, straight, distances)[is_near])

    def _on_the_grid(
        self, place: Pose, reach: float, cells: NDArray[np.intp], termination: TerminationCondition
    ) -> Floats:
        cell = self._grid.resolution
        source = nearest_open(self.terrain, self._grid.to_grid(place.x, place.y), reach / cell + 1)
        if not source:
            return np.full(len(cells), np.inf)
        return self._field.to_nearest(source, cells, _WIDEST_SLACK / cell, termination) * cell
