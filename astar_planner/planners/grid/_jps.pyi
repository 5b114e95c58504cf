import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.box import Box
from astar_planner.planners.grid._kernel import Kernel

class JPSSearch(Kernel):
    def __init__(self, bordered: NDArray[np.uint8]) -> None: ...
    def take_changes(self, box: Box) -> None:
        """Reads those cells again. Before the first search, that must be all of them."""
