"""The obstacle heuristic: the cost to the goal on the 2D grid, ignoring heading."""

import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.change_tracker import ChangeTracker
from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.grid.traffic_search import TrafficSearch
from astar_planner.planners.kinematic._obstacle_heuristic import (
    ObstacleHeuristicSearch,
    ResumableHeuristic,
)
from astar_planner.planners.kinematic._traffic_heuristic import TrafficHeuristicSearch
from astar_planner.planners.traffic.rules import CellRules
from astar_planner.search.termination import TerminationCondition


class ObstacleHeuristic:
    """Keeps its search for as long as the goal stays, and repairs it when the costmap changes.

    If it `is_backward`, its goal is where the robot starts.
    """

    def __init__(self, costmap: Costmap, cost_weight: float, is_backward: bool = False) -> None:
        self._costmap, self._cost_weight, self._is_backward = costmap, cost_weight, is_backward
        self._tracker: ChangeTracker[ResumableHeuristic] = ChangeTracker(costmap)
        self._cell_rules: CellRules | None = None

    def obey(self, cell_rules: CellRules | None) -> None:
        """Starts afresh if they are not the last ones."""
        if cell_rules is not self._cell_rules:
            self._cell_rules = cell_rules
            self._tracker.reset()

    def reached(self) -> NDArray[np.bool_] | None:
        """For each cell of the terrain, whether it has a cost; None before the first search."""
        search = self._tracker.current
        return search.reached() if search else None

    def toward(self, goal: Cell, start: Cell) -> ResumableHeuristic:
        """The search from `goal`, set to grow toward `start`."""
        search = self._tracker.get(self._new_search)
        changes = list(self._tracker.changes())
        if search.goal != goal:
            search.begin(goal, start)
        elif changes:
            search.take_changes(changes, start)
        return search

    def _new_search(self) -> ResumableHeuristic:
        terrain, rules = self._costmap.centre_terrain, self._cell_rules
        if rules is None:
            return ObstacleHeuristicSearch(terrain, self._cost_weight)
        # It spreads from the goal, against the robot's direction.
        return TrafficHeuristicSearch(
            TrafficSearch(terrain, self._cost_weight, rules, is_backward=not self._is_backward)
        )


def reaches(
    search: ResumableHeuristic, cell: Cell, slices: float, termination: TerminationCondition
) -> bool | None:
    """Whether the grid joins `cell` to the search's goal; None if that many slices do not tell."""
    while (cost := search.cost_from(cell, termination.expansions_between_checks)) is None:
        termination.check()
        if (slices := slices - 1) <= 0:
            return None
    return cost < math.inf
