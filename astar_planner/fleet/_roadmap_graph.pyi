import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

class RoadmapGraph:
    """It starts empty."""

    node_count: int
    edge_count: int

    def add(
        self, points: Floats, weights: Floats, edges: NDArray[np.int64], extras: Floats
    ) -> None:
        """More nodes, each with a metre's cost, and edges from tail to head, each with an extra."""
    def truncate(self, node_count: int, edge_count: int) -> None:
        """Drops what was added since it had that many."""
    def is_clear_of(self, line: Floats, limit: float) -> NDArray[np.bool_]:
        """For each node, whether it lies at least that far from the line through those points."""

def regions_of(terrain: NDArray[np.uint8], block: int) -> NDArray[np.int32]:
    """Numbers the groups of open cells that are joined within one square block; -1 elsewhere."""
