"""A* from both ends. `_bidirectional.pyx` has the stopping rule."""

from astar_planner.planners.grid._bidirectional import BidirectionalSearch
from astar_planner.planners.grid.kernel_planner import KernelPlanner


class BidirectionalAStar(KernelPlanner[BidirectionalSearch]):
    """Finds the route of least cost, and learns at once that a goal is walled in."""

    def _new_kernel(self) -> BidirectionalSearch:
        return BidirectionalSearch(self.terrain, self._cost_weight)
