import numpy as np
from numpy.typing import NDArray

from astar_planner.planners._kernel import Kernel

class Meeting(Kernel):
    def __init__(self, bordered: NDArray[np.uint8], cost_weight: float) -> None: ...
