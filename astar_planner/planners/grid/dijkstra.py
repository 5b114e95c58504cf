"""Dijkstra, "A note on two problems in connexion with graphs", 1959."""

from astar_planner.planners.grid._astar import AStarSearch
from astar_planner.planners.grid.kernel_planner import KernelPlanner


class Dijkstra(KernelPlanner[AStarSearch]):
    """Finds the route of least cost by spreading evenly from the start, blind to the goal."""

    def _new_kernel(self) -> AStarSearch:
        return AStarSearch(self.terrain, self._cost_weight, use_heuristic=False)
