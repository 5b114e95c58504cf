"""Where an obstacle may be: one that has not been seen for a while, or one that is on its way."""

import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import INSCRIBED, MAX_OPEN
from astar_planner.costmap.layers import overlap_masks
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap

STALE = INSCRIBED  # `_drawing.merge` takes a sensed obstacle on such a cell for a cost only
_REACH = 0.6  # metres; so passing one costs as much as a detour of a few metres
_NO_CELLS = np.empty(0, np.intp)


class UncertainLayer:
    """Makes the floor round such cells expensive, but leaves it open. Cells are flat indices.

    Attributes:
        costs: For each cell of the map: 0, 252 or `STALE`.
    """

    def __init__(self, grid: GridMap) -> None:
        self._grid, self._reach = grid, min(_REACH / grid.resolution, 256)
        self.costs = np.zeros(grid.data.shape, np.uint8)
        self._stale = self._predicted = _NO_CELLS

    @property
    def has_stale_cells(self) -> bool:
        """As of the last `set_stale`."""
        return bool(len(self._stale))

    @property
    def has_predictions(self) -> bool:
        """As of the last `set_predicted`."""
        return bool(len(self._predicted))

    def set_stale(self, cells: NDArray[np.intp]) -> Box | None:
        """Replaces the sensed obstacles that have aged. Returns the box that has changed."""
        still_stale = self._stale[self.costs.ravel()[self._stale] == STALE]
        changed = np.union1d(np.setxor1d(cells, self._stale), np.setdiff1d(cells, still_stale))
        self._stale = cells
        return self._repaint(changed)

    def confirm(self, cells: NDArray[np.intp]) -> None:
        """Those cells have been seen to be occupied again."""
        if self.has_stale_cells:
            self.costs.ravel()[cells] = np.minimum(self.costs.ravel()[cells], MAX_OPEN)

    def set_predicted(self, cells: NDArray[np.intp]) -> Box | None:
        """Replaces the cells that moving obstacles will pass. Returns the box that has changed."""
        changed, self._predicted = np.setxor1d(cells, self._predicted), cells
        return self._repaint(changed)

    def _repaint(self, changed: NDArray[np.intp]) -> Box | None:
        if not len(changed):
            return None
        bounds, margin = self._grid.bounds, math.ceil(self._reach) + 1
        rows, columns = np.divmod(changed, self._grid.width)
        box = Box(int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)
        box = box.grown(margin, bounds)
        window = box.with_margin(margin)
        sources = np.zeros((window.top - window.bottom, window.right - window.left), np.uint8)
        for cells, value in ((self._predicted, 1), (self._stale, STALE)):
            rows, columns = np.divmod(cells, self._grid.width)
            rows, columns = rows - window.bottom, columns - window.left
            inside = (
                (rows >= 0) & (rows < len(sources)) & (columns >= 0) & (columns < sources.shape[1])
            )
            sources[rows[inside], columns[inside]] = value
        near = overlap_masks.at_the_centre(np.pad(sources, 1), self._reach)
        painted = np.maximum(np.minimum(near, MAX_OPEN), sources)
        self.costs[box.slices] = painted[margin:-margin, margin:-margin]
        return box
