import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.graphs._front import Front
from astar_planner.graphs.route_graph import Indices

class Search:
    """It reads `is_closed` in place."""

    front: Front
    expanded: int

    def __init__(
        self,
        nodes: int,
        tails: Indices,
        heads: Indices,
        costs: Floats,
        is_closed: NDArray[np.bool_],
    ) -> None: ...
    def guide(self, places: Floats, rate: float, landmarks: Floats) -> None:
        """No way costs less than `rate` a metre. `landmarks[node, i]`: from it, and to it."""
    def route(self, start: int, goal: int) -> tuple[Indices, float] | None:
        """The edges of the cheapest way, and its cost."""
    def spread(self, sources: Indices, head_starts: Floats) -> Floats:
        """The least cost to every node from distinct sources, each with a cost to begin with."""
    def edges_to(self, goal: int) -> tuple[Indices, float] | None:
        """After `spread`."""
