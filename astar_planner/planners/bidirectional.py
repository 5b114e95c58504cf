"""A* from both ends. `_bidirectional.pyx` has the stopping rule."""

from astar_planner.planners._bidirectional import Meeting
from astar_planner.planners.kernel_planner import KernelPlanner


class BidirectionalAStar(KernelPlanner[Meeting]):
    """Finds the route of least cost, and learns at once that a goal is walled in."""

    def _new_kernel(self) -> Meeting:
        return Meeting(self.terrain, self._cost_weight)
