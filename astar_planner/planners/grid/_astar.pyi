import numpy as np
from numpy.typing import NDArray

from astar_planner.planners.grid._kernel import Kernel

class AStarSearch(Kernel):
    """A* with the octile heuristic or, unless it `use_heuristic`, Dijkstra's algorithm."""

    def __init__(
        self, bordered: NDArray[np.uint8], cost_weight: float, use_heuristic: bool = True
    ) -> None: ...
    def least_f(self) -> float:
        """In cells. No cell that it has yet to expand has a lower g + h."""
