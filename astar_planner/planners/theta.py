"""Theta*. Nash, Daniel, Koenig and Felner, "Theta*: Any-Angle Path Planning on Grids", 2007."""

import numpy as np

from astar_planner.maps.grid_map import Cell
from astar_planner.planners._theta import Theta
from astar_planner.planners.grid_planner import Route
from astar_planner.planners.kernel_planner import KernelPlanner
from astar_planner.planners.stopping import Stopwatch


class ThetaStar(KernelPlanner[Theta]):
    """Finds a route of straight lines at any angle, and pays for the cells that they cross.

    >>> from astar_planner import Costmap, GridMap, Pose, Robot
    >>> costmap = Costmap(GridMap([[0] * 5] * 4, resolution=1), Robot(radius=0))
    >>> ThetaStar(costmap, smooth=False).plan(Pose(0.5, 0.5), Pose(4.5, 3.5)).cost
    5.0
    """

    def _new_kernel(self) -> Theta:
        return Theta(self.terrain, self._cost_weight)

    def _search(self, start: Cell, goal: Cell, stopwatch: Stopwatch) -> Route | None:
        route = super()._search(start, goal, stopwatch)
        if not route or len(route.centres) == 1:
            return route
        # Smoothing swaps the two end centres for the exact ends, which only a short step survives.
        corners = route.centres
        return route._replace(centres=np.vstack([corners[0], corners, corners[-1]]))
