import numpy as np
from numpy.typing import NDArray

from astar_planner.planners._kernel import Kernel

class Search(Kernel):
    """A* with the octile heuristic or, unless it `is_guided`, Dijkstra's algorithm."""

    def __init__(
        self, bordered: NDArray[np.uint8], cost_weight: float, is_guided: bool = True
    ) -> None: ...
