from typing import Any

from numpy.typing import NDArray

from astar_planner.graphs._frontier import GraphFrontier
from astar_planner.graphs.route_graph import Indices

class HierarchySearch:
    """Queries a contraction hierarchy. It ignores closed edges, so the caller must check."""

    forward: GraphFrontier
    backward: GraphFrontier
    expanded: int

    def __init__(self, ranks: Indices, links: NDArray[Any]) -> None: ...
    def route(self, start: int, goal: int) -> tuple[Indices, float] | None:
        """The edges of the cheapest path, and its cost."""
