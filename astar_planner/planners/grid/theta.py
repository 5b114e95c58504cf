"""Theta*. Nash, Daniel, Koenig and Felner, "Theta*: Any-Angle Path Planning on Grids", 2007."""

import numpy as np

from astar_planner.maps.grid_map import Cell
from astar_planner.planners.grid._theta import ThetaSearch
from astar_planner.planners.grid.grid_planner import GridRoute
from astar_planner.planners.grid.kernel_planner import KernelPlanner
from astar_planner.search.termination import TerminationCondition

_SLACK = 2.0  # cells of cost; corners may lie on any grid route that is this near to the best


class ThetaStar(KernelPlanner[ThetaSearch]):
    """Finds a route of straight lines at any angle, and pays for the cells that they cross.

    >>> from astar_planner import Costmap, GridMap, Pose, Robot
    >>> costmap = Costmap(GridMap([[0] * 5] * 4, resolution=1), Robot(radius=0))
    >>> ThetaStar(costmap, smooth=False).plan(Pose(0.5, 0.5), Pose(4.5, 3.5)).cost
    5.0
    """

    def _new_kernel(self) -> ThetaSearch:
        radius, backward = self._costmap.field.disc_radius, self._new_informed_search(_SLACK)
        return ThetaSearch(self.terrain, self._cost_weight, radius, backward)

    def _search(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> GridRoute | None:
        route = super()._search(start, goal, termination)
        if not route or len(route.centres) == 1:
            return route
        # Smoothing swaps the two end centres for the exact ends, which only a short step survives.
        corners = route.centres
        return route._replace(centres=np.vstack([corners[0], corners, corners[-1]]))
