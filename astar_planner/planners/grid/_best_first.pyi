import numpy as np
from numpy.typing import NDArray

from astar_planner.planners.grid._kernel import Kernel

class BestFirstSearch(Kernel):
    round: int

    def __init__(
        self,
        bordered: NDArray[np.uint8],
        cost_weight: float,
        connectivity: int,
        heuristic: str,
        weight: float,
    ) -> None: ...
