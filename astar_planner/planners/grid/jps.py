"""Jump point search. `_jps.pyx` has the paper."""

from astar_planner.costmap.costmap import Costmap
from astar_planner.planners.grid._jps import JPSSearch
from astar_planner.planners.grid.kernel_planner import KernelPlanner
from astar_planner.settings import Settings


class JumpPointSearch(KernelPlanner[JPSSearch]):
    """Finds the shortest route, on uniform cost only: to it, a cell is either open or blocked.

    So it passes as near to obstacles as the robot fits, and crosses unknown cells as if they were
    free, unless the costmap forbids them. `cost_weight` can only be 0.
    """

    uses_costs = False

    def __init__(
        self, costmap: Costmap, cost_weight: float = 0.0, smooth: bool = Settings.smooth
    ) -> None:
        super().__init__(costmap, cost_weight, smooth)
        if cost_weight:
            raise ValueError(
                f"jps needs uniform cost, so cost_weight must be 0, got {cost_weight:g}"
            )

    def _new_kernel(self) -> JPSSearch:
        return JPSSearch(self.terrain)
