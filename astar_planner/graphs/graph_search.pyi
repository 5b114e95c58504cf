import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.graphs._frontier import GraphFrontier
from astar_planner.graphs.route_graph import Indices

class GraphSearch:
    """Dijkstra's algorithm or A* on arrays of edges, for graphs that are not a `RouteGraph`.

    It checks nothing: every index must be below `nodes`, and every cost 0 or more. It keeps a
    reference to `is_closed`, so a change to that array counts from the next search.
    """

    frontier: GraphFrontier
    expanded: int

    def __init__(
        self,
        nodes: int,
        tails: Indices,
        heads: Indices,
        costs: Floats,
        is_closed: NDArray[np.bool_],
    ) -> None: ...
    def set_heuristic(self, positions: Floats, cost_per_metre: float, landmarks: Floats) -> None:
        """Makes `route` use A*. No edge may cost less than `cost_per_metre` times its length.

        `landmarks[node, i]` holds the costs from landmark `i` to the node, and back.
        """
    def route(self, start: int, goal: int) -> tuple[Indices, float] | None:
        """The edges of the cheapest path, and its cost."""
    def costs_from(self, sources: Indices, initial_costs: Floats) -> Floats:
        """The least cost to every node from distinct sources, each with an initial cost."""
    def edges_to(self, goal: int) -> tuple[Indices, float] | None:
        """The edges of the cheapest path that the last `costs_from` found, and its cost."""
