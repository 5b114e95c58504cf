from typing import Any

from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.graphs.route_graph import Indices

class Contraction:
    def __init__(self, nodes: int, tails: Indices, heads: Indices, costs: Floats) -> None: ...
    def advance(self, nodes: int) -> bool:
        """Tries to contract up to that many nodes. Returns True once only the core is left."""
    def result(self) -> tuple[Indices, NDArray[Any]]:
        """Each node's rank, and the links: their `cost`, `ends` (head, tail) and `parts`.

        The nodes of the core share the highest rank.
        """
