"""Cost-aware, optimal A* on the 8-connected grid.

Hart, Nilsson and Raphael, "A Formal Basis for the Heuristic Determination of Minimum Cost
Paths", 1968.
"""

import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.grid_map import Cell
from astar_planner.planners import _astar
from astar_planner.planners.grid_planner import GridPlanner, Route
from astar_planner.planners.stopping import Stopwatch

EXPANSIONS_BETWEEN_CHECKS = 1 << 16  # about 2 ms


class AStar(GridPlanner):
    """Finds the route of least cost. Keep one for many queries: it reuses its memory.

    >>> from astar_planner import Costmap, GridMap, Pose, Robot
    >>> grid = GridMap([[0, 100, 0], [0, 0, 0]], resolution=1.0)
    >>> planner = AStar(Costmap(grid, Robot(radius=0)), cost_weight=0, smooth=False)
    >>> planner.plan(Pose(0.5, 0.5), Pose(2.5, 0.5)).cost
    4.0
    """

    _kept: _astar.Search | None = None

    def _kernel(self) -> _astar.Search:
        """The last one, unless the map's geometry has changed since."""
        terrain = self._costmap.terrain
        if not (self._kept and self._kept.source is terrain):
            self._kept = None  # frees the old one first
            self._kept = _astar.Search(terrain, self._cost_weight)
        return self._kept

    def _reached(self) -> NDArray[np.bool_] | None:
        return self._kept.reached() if self._kept and self._kept.source is self.terrain else None

    def _search(self, start: Cell, goal: Cell, stopwatch: Stopwatch) -> Route | None:
        kernel = self._kernel()
        kernel.begin(start, goal)
        while not kernel.advance(EXPANSIONS_BETWEEN_CHECKS):
            stopwatch.check()
        self._expanded += kernel.expanded
        found = kernel.route()
        return Route(*found) if found else None
