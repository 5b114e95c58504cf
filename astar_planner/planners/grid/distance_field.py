"""Distances and routes round obstacles, on any terrain."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.grid._astar import AStarSearch
from astar_planner.planners.grid.traffic_search import TrafficSearch
from astar_planner.planners.traffic.rules import CellRules
from astar_planner.search.termination import TerminationCondition

_NOWHERE = (-1, -1)  # on the border, so a search for it only spreads
_FIRST_SLICE = 256


class DistanceField:
    """Dijkstra's algorithm on one terrain, by default with every open cell at the same cost."""

    def __init__(
        self,
        terrain: NDArray[np.uint8],
        cost_weight: float = 0,
        cell_rules: CellRules | None = None,
    ) -> None:
        self._search = (
            AStarSearch(terrain, cost_weight, use_heuristic=False)
            if cell_rules is None
            else TrafficSearch(terrain, cost_weight, cell_rules, use_heuristic=False)
        )

    def to_all(self, source: Cell, cells: NDArray[np.intp], check: Callable[[], object]) -> Floats:
        """The cost in cells to each of those flat indices of the terrain. `check` may raise."""
        search = self._search
        search.begin(source, _NOWHERE)
        while True:
            check()
            is_over = search.advance(TerminationCondition.expansions_between_checks)
            costs = search.costs_at(cells)
            if is_over or search.least_f() >= costs.max():
                return costs

    def to_nearest(
        self, source: Cell, cells: NDArray[np.intp], slack: float, termination: TerminationCondition
    ) -> Floats:
        """The distance in cells to each of those flat indices of the terrain.

        The search stops `slack` cells beyond the nearest, so the further ones may be infinite.
        """
        search = self._search
        search.begin(source, _NOWHERE)
        while True:
            termination.check()
            is_over = search.advance(
                min(_FIRST_SLICE + search.expanded, termination.expansions_between_checks)
            )
            distances = search.costs_at(cells)
            if is_over or search.least_f() > distances.min() + slack:
                return distances


def cheapest_route(
    terrain: NDArray[np.uint8], start: Cell, goal: Cell, cost_weight: float
) -> Floats | None:
    """The centres of its cells, between two open ones; None if there is no route."""
    search = AStarSearch(terrain, cost_weight)
    search.begin(start, goal)
    while not search.advance(TerminationCondition.expansions_between_checks):
        pass
    found = search.route()
    return found[0] if found else None
