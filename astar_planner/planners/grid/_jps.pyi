import numpy as np
from numpy.typing import NDArray

from astar_planner.planners.grid._kernel import Kernel

class JPSSearch(Kernel):
    def __init__(self, bordered: NDArray[np.uint8]) -> None: ...
