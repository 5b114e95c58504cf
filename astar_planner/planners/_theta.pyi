import numpy as np
from numpy.typing import NDArray

from astar_planner.planners._kernel import Kernel

class Theta(Kernel):
    """Its route holds only the corners."""

    def __init__(self, bordered: NDArray[np.uint8], cost_weight: float) -> None: ...
