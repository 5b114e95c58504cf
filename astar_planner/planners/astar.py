"""Cost-aware, optimal A* on the 8-connected grid.

Hart, Nilsson and Raphael, "A Formal Basis for the Heuristic Determination of Minimum Cost
Paths", 1968.
"""

from functools import cached_property

from astar_planner.maps.grid_map import Cell
from astar_planner.planners import _astar
from astar_planner.planners.grid_planner import GridPlanner, Route
from astar_planner.planners.stopping import Stopwatch

_EXPANSIONS_BETWEEN_CHECKS = 1 << 16  # about 2 ms


class AStar(GridPlanner):
    """Finds the route of least cost. Keep one for many queries: it reuses its memory.

    >>> from astar_planner import Costmap, GridMap, Pose, Robot
    >>> grid = GridMap([[0, 100, 0], [0, 0, 0]], resolution=1.0)
    >>> planner = AStar(Costmap(grid, Robot(radius=0)), cost_weight=0, smooth=False)
    >>> planner.plan(Pose(0.5, 0.5), Pose(2.5, 0.5)).cost
    4.0
    """

    @cached_property
    def _kernel(self) -> _astar.Search:
        return _astar.Search(self._costmap.terrain, self._cost_weight)

    def _search(self, start: Cell, goal: Cell, stopwatch: Stopwatch) -> Route | None:
        kernel = self._kernel
        kernel.begin(start, goal)
        while not kernel.advance(_EXPANSIONS_BETWEEN_CHECKS):
            stopwatch.check()
        self._expanded += kernel.expanded
        found = kernel.route()
        return Route(*found) if found else None
