import numpy as np
from numpy.typing import NDArray

from astar_planner.planners.grid._kernel import Kernel
from astar_planner.planners.traffic.rules import CellRules

class TrafficSearch(Kernel):
    """If it `is_backward`, the costs are those of driving to its start."""

    cell_rules: CellRules

    def __init__(
        self,
        bordered: NDArray[np.uint8],
        cost_weight: float,
        cell_rules: CellRules,
        connectivity: int = 8,
        use_heuristic: bool = True,
        is_backward: bool = False,
    ) -> None: ...
    def least_f(self) -> float:
        """As in `AStarSearch`."""
