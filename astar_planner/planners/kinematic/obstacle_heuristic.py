"""The obstacle heuristic: the cost to the goal on the 2D grid, ignoring heading."""

import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.change_tracker import ChangeTracker
from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.kinematic._obstacle_heuristic import ObstacleHeuristicSearch
from astar_planner.search.termination import TerminationCondition


class ObstacleHeuristic:
    """Keeps its search for as long as the goal stays, and repairs it when the costmap changes."""

    def __init__(self, costmap: Costmap, cost_weight: float) -> None:
        self._costmap, self._cost_weight = costmap, cost_weight
        self._tracker: ChangeTracker[ObstacleHeuristicSearch] = ChangeTracker(costmap)

    def reached(self) -> NDArray[np.bool_] | None:
        """For each cell of the terrain, whether it has a cost; None before the first search."""
        search = self._tracker.current
        return search.reached() if search else None

    def toward(self, goal: Cell, start: Cell) -> ObstacleHeuristicSearch:
        """The search from `goal`, set to grow toward `start`."""
        search = self._tracker.get(
            lambda: ObstacleHeuristicSearch(self._costmap.centre_terrain, self._cost_weight)
        )
        changes = list(self._tracker.changes())
        if search.goal != goal:
            search.begin(goal, start)
        elif changes:
            search.take_changes(changes, start)
        return search


def reaches(
    search: ObstacleHeuristicSearch, cell: Cell, slices: float, termination: TerminationCondition
) -> bool | None:
    """Whether the grid joins `cell` to the search's goal; None if that many slices do not tell."""
    while (cost := search.cost_from(cell, termination.expansions_between_checks)) is None:
        termination.check()
        if (slices := slices - 1) <= 0:
            return None
    return cost < math.inf
