"""Cost-aware A* on the grid: optimal, weighted or greedy.

Hart, Nilsson and Raphael, "A Formal Basis for the Heuristic Determination of Minimum Cost
Paths", 1968. Pohl, "Heuristic search viewed as path finding in a graph", 1970.
"""

from typing import Literal

from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.grid._astar import AStarSearch
from astar_planner.planners.grid._best_first import BestFirstSearch
from astar_planner.planners.grid._informed import MAX_WEIGHT, InformedSearch
from astar_planner.planners.grid._kernel import Kernel
from astar_planner.planners.grid.kernel_planner import KernelPlanner
from astar_planner.planners.grid.traffic_search import TrafficSearch
from astar_planner.planners.traffic.rules import CellRules
from astar_planner.settings import AStarSettings, Settings


class AStar(KernelPlanner[Kernel]):
    """Finds the route of least cost, or sooner one that costs at most `weight` times that.

    Args:
        costmap, cost_weight, smooth: As for every grid planner.
        weight: Factor on the heuristic; "auto" is 1. Infinity is greedy best-first search.
        connectivity: 8, or 4 for no diagonal steps.
        heuristic: "octile", "manhattan", "chebyshev", "euclidean" or "zero". "auto" is the best
            for the steps, and lets a long search learn of walls and costs from a coarser grid.
            Among cells that look equally good, the one further along comes first.

    >>> from astar_planner import Costmap, GridMap, Pose, Robot
    >>> grid = GridMap([[0, 0, 0, 0], [0, 100, 0, 0], [0, 100, 0, 0], [0, 0, 0, 0]], resolution=1)
    >>> planner = AStar(Costmap(grid, Robot(radius=0)), cost_weight=0, smooth=False, connectivity=4)
    >>> planner.plan(Pose(0.5, 0.5), Pose(3.5, 3.5)).cost
    6.0
    """

    def __init__(
        self,
        costmap: Costmap,
        cost_weight: float = Settings.cost_weight,
        smooth: bool = Settings.smooth,
        *,
        weight: float | Literal["auto"] = Settings.weight,
        connectivity: int = Settings.connectivity,
        heuristic: str = Settings.heuristic,
    ) -> None:
        super().__init__(costmap, cost_weight, smooth)
        self._options = AStarSettings(weight=weight, connectivity=connectivity, heuristic=heuristic)

    def _new_kernel(self) -> Kernel:
        steps, heuristic = self._options.connectivity, self._options.chosen_heuristic
        weight = self._options.chosen_weight
        if (steps, self._options.heuristic) == (8, "auto") and weight <= MAX_WEIGHT:
            return self._new_informed_search()
        if (steps, heuristic, weight) == (8, "octile", 1):
            return AStarSearch(self.terrain, self._cost_weight)
        return BestFirstSearch(self.terrain, self._cost_weight, steps, heuristic, weight)

    def _new_traffic_search(self, cell_rules: CellRules) -> TrafficSearch:
        return TrafficSearch(
            self.terrain, self._cost_weight, cell_rules, self._options.connectivity
        )

    def _begin(self, kernel: Kernel, start: Cell, goal: Cell) -> None:
        super()._begin(kernel, start, goal)
        if self._options.chosen_weight > 1 and isinstance(kernel, InformedSearch):
            kernel.set_weight(self._options.chosen_weight)
