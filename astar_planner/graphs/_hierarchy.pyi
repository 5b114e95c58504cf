from typing import Any

from numpy.typing import NDArray

from astar_planner.graphs._front import Front
from astar_planner.graphs.route_graph import Indices

class Hierarchy:
    """It knows nothing of closed edges."""

    forward: Front
    backward: Front
    expanded: int

    def __init__(self, ranks: Indices, links: NDArray[Any]) -> None: ...
    def route(self, start: int, goal: int) -> tuple[Indices, float] | None:
        """The edges of the cheapest way, and its cost."""
