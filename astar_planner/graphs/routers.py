"""Four searches for the cheapest route through a `RouteGraph`, from least preprocessing to most."""

import itertools
import threading
from collections.abc import Callable, Hashable

import numpy as np

from astar_planner.errors import NoPathError
from astar_planner.geometry import Floats
from astar_planner.graphs._contraction import Contraction
from astar_planner.graphs._hierarchy import HierarchySearch
from astar_planner.graphs.graph_search import GraphSearch
from astar_planner.graphs.route_graph import Indices, Route, RouteGraph
from astar_planner.settings import Rule

_LANDMARKS = 8
_NODES_AT_A_TIME = 1000  # contracted in one kernel call, so that Ctrl-C is heard between calls


class Router:
    """Dijkstra's algorithm. Keep a router for many queries; a lock makes it thread-safe."""

    def __init__(self, graph: RouteGraph) -> None:
        self.graph = graph
        self._search = GraphSearch(
            len(graph.ids), graph.tails, graph.heads, graph.costs, graph.is_closed
        )
        self._lock = threading.Lock()

    def route(self, start: Hashable, goal: Hashable) -> Route:
        """The cheapest route along open edges, between the nodes with those ids.

        Raises:
            NoPathError: There is none.
            ValueError: There is no such node.
        """
        first, last = self.graph.index_of(start), self.graph.index_of(goal)
        with self._lock:
            found, expanded = self._find(first, last)
        if not found:
            raise NoPathError(f"no open edges lead from {start!r} to {goal!r}")
        return Route(self.graph, first, *found, expanded)

    def explored(self) -> Indices:
        """The indices of the nodes that the last search reached, earliest first."""
        with self._lock:
            return self._explored()

    def _explored(self) -> Indices:
        return self._search.frontier.reached_in_order()

    def _find(self, start: int, goal: int) -> tuple[tuple[Indices, float] | None, int]:
        return self._search.route(start, goal), self._search.expanded


class AStarRouter(Router):
    """A* whose heuristic is the straight-line distance times the lowest cost per metre of any edge.

    That is admissible whatever the costs. On a geographic graph the line is the great circle's
    chord, which is nearly as tight and needs no trigonometry.
    """

    def __init__(self, graph: RouteGraph) -> None:
        super().__init__(graph)
        chords = np.linalg.norm(graph.positions[graph.tails] - graph.positions[graph.heads], axis=1)
        costs_per_metre = graph.costs[chords > 0] / chords[chords > 0]
        self._search.set_heuristic(
            graph.positions,
            costs_per_metre.min() if len(costs_per_metre) else 0.0,
            self._landmarks(),
        )

    def _landmarks(self) -> Floats:
        return np.empty((len(self.graph.ids), 0, 2))


class LandmarkRouter(AStarRouter):
    """ALT (Goldberg and Harrelson, 2005): A* that also bounds costs by those of a few landmarks.

    Landmark costs are computed with every edge open. Closing an edge only raises true costs, so
    the heuristic stays admissible.
    """

    def _landmarks(self) -> Floats:
        graph, nodes = self.graph, len(self.graph.ids)
        searches = [
            GraphSearch(nodes, tails, heads, graph.costs, np.zeros_like(graph.is_closed))
            for tails, heads in ((graph.tails, graph.heads), (graph.heads, graph.tails))
        ]

        def costs_of(node: int) -> Floats:
            return np.column_stack(
                [each.costs_from(np.array([node], np.int32), np.zeros(1)) for each in searches]
            )

        # Each landmark is the node furthest from the earlier ones, in the largest component found.
        trials = (costs_of(node).sum(axis=1) for node in range(0, nodes, nodes // 4 + 1))
        distances = max(trials, key=lambda round_trips: int(np.isfinite(round_trips).sum()))
        distances[np.isinf(distances)] = -1
        table = np.empty((nodes, _LANDMARKS, 2))
        for landmark in range(_LANDMARKS):
            table[:, landmark] = costs_of(int(distances.argmax()))
            distances = np.minimum(distances, table[:, landmark].sum(axis=1))
        return table


class HierarchyRouter(AStarRouter):
    """Contraction hierarchies, prepared with every edge open.

    If its route then has a closed edge, it falls back to A*.
    """

    def __init__(self, graph: RouteGraph) -> None:
        super().__init__(graph)
        contraction = Contraction(len(graph.ids), graph.tails, graph.heads, graph.costs)
        while not contraction.advance(_NODES_AT_A_TIME):
            pass
        self._hierarchy = HierarchySearch(*contraction.result())
        self._used_hierarchy = False

    def _explored(self) -> Indices:
        """Interleaves the two searches' nodes, unless the last query fell back to A*."""
        if not self._used_hierarchy:
            return super()._explored()
        sides = (
            frontier.reached_in_order()
            for frontier in (self._hierarchy.forward, self._hierarchy.backward)
        )
        merged = itertools.chain(*itertools.zip_longest(*sides))
        return np.array([node for node in dict.fromkeys(merged) if node is not None], np.int32)

    def _find(self, start: int, goal: int) -> tuple[tuple[Indices, float] | None, int]:
        found = self._hierarchy.route(start, goal)
        self._used_hierarchy = not (found and np.count_nonzero(self.graph.is_closed.take(found[0])))
        return (
            (found, self._hierarchy.expanded)
            if self._used_hierarchy
            else super()._find(start, goal)
        )


ROUTERS: dict[str, Callable[[RouteGraph], Router]] = {
    "dijkstra": Router,
    "astar": AStarRouter,
    "alt": LandmarkRouter,
    "ch": HierarchyRouter,
}
ROUTER_NAME = Rule("A search on a graph", str, words=tuple(ROUTERS))


def make_router(name: str, graph: RouteGraph) -> Router:
    """The router called `name`, prepared.

    >>> graph = RouteGraph("abc", [(0, 0), (3, 4), (3, 0)], [(0, 1), (0, 2), (2, 1)])
    >>> router = make_router("ch", graph)
    >>> graph.close("a", "b")
    >>> route = router.route("a", "b")
    >>> route.nodes, route.cost
    (['a', 'c', 'b'], 7.0)
    """
    return ROUTERS[ROUTER_NAME.check("the router", name)](graph)
