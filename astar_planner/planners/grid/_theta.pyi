import numpy as np
from numpy.typing import NDArray

from astar_planner.planners.grid._kernel import Kernel

class ThetaSearch(Kernel):
    """Its route holds only the corners."""

    def __init__(
        self, bordered: NDArray[np.uint8], cost_weight: float, radius: float, backward: Kernel
    ) -> None: ...
