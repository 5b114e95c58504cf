"""Dijkstra, "A note on two problems in connexion with graphs", 1959."""

from astar_planner.planners._astar import Search
from astar_planner.planners.kernel_planner import KernelPlanner


class Dijkstra(KernelPlanner[Search]):
    """Finds the route of least cost by spreading evenly from the start, blind to the goal."""

    def _new_kernel(self) -> Search:
        return Search(self.terrain, self._cost_weight, is_guided=False)
