"""Four ways to the cheapest route through a `RouteGraph`, with ever more preparation."""

import itertools
import threading
from collections.abc import Callable, Hashable

import numpy as np

from astar_planner.errors import NoPathError
from astar_planner.geometry import Floats
from astar_planner.graphs._contraction import Contraction
from astar_planner.graphs._hierarchy import Hierarchy
from astar_planner.graphs._search import Search
from astar_planner.graphs.route_graph import Indices, Route, RouteGraph
from astar_planner.settings import Rule

_LANDMARKS = 8
_NODES_AT_A_TIME = 1000  # between chances for Ctrl-C


class Router:
    """Dijkstra's algorithm. Keep a router for many queries; threads that share one take turns."""

    def __init__(self, graph: RouteGraph) -> None:
        self.graph = graph
        self._search = Search(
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
        """The indices of the nodes that the last search reached, the first first."""
        with self._lock:
            return self._explored()

    def _explored(self) -> Indices:
        return self._search.front.in_order()

    def _find(self, start: int, goal: int) -> tuple[tuple[Indices, float] | None, int]:
        return self._search.route(start, goal), self._search.expanded


class AStarRouter(Router):
    """Guided by the straight line to the goal, at the least cost that any edge has for a metre.

    So it never guesses too high, whatever the costs. On the globe, the line is the great circle's
    chord, which is as good a guess and needs no trigonometry.
    """

    def __init__(self, graph: RouteGraph) -> None:
        super().__init__(graph)
        chords = np.linalg.norm(graph.places[graph.tails] - graph.places[graph.heads], axis=1)
        rates = graph.costs[chords > 0] / chords[chords > 0]
        self._search.guide(graph.places, rates.min() if len(rates) else 0.0, self._landmarks())

    def _landmarks(self) -> Floats:
        return np.empty((len(self.graph.ids), 0, 2))


class LandmarkRouter(AStarRouter):
    """ALT (Goldberg and Harrelson, 2005): also guided by the costs to and from a few far nodes.

    Those are taken with every edge open. Closing one only raises costs, so they stay good.
    """

    def _landmarks(self) -> Floats:
        graph, nodes = self.graph, len(self.graph.ids)
        searches = [
            Search(nodes, tails, heads, graph.costs, np.zeros_like(graph.is_closed))
            for tails, heads in ((graph.tails, graph.heads), (graph.heads, graph.tails))
        ]

        def costs_of(node: int) -> Floats:
            return np.column_stack(
                [each.spread(np.array([node], np.int32), np.zeros(1)) for each in searches]
            )

        # Each is the node furthest from those before it, within the main part of the graph.
        trials = (costs_of(node).sum(axis=1) for node in range(0, nodes, nodes // 4 + 1))
        remoteness = max(trials, key=lambda round_trips: int(np.isfinite(round_trips).sum()))
        remoteness[np.isinf(remoteness)] = -1
        table = np.empty((nodes, _LANDMARKS, 2))
        for landmark in range(_LANDMARKS):
            table[:, landmark] = costs_of(int(remoteness.argmax()))
            remoteness = np.minimum(remoteness, table[:, landmark].sum(axis=1))
        return table


class HierarchyRouter(AStarRouter):
    """Contraction hierarchies, prepared with every edge open.

    If its route then has a closed edge, A* answers in its place.
    """

    def __init__(self, graph: RouteGraph) -> None:
        super().__init__(graph)
        contraction = Contraction(len(graph.ids), graph.tails, graph.heads, graph.costs)
        while not contraction.advance(_NODES_AT_A_TIME):
            pass
        self._hierarchy = Hierarchy(*contraction.result())
        self._has_answered = False

    def _explored(self) -> Indices:
        """From both ends by turns, unless A* has answered."""
        if not self._has_answered:
            return super()._explored()
        sides = (front.in_order() for front in (self._hierarchy.forward, self._hierarchy.backward))
        merged = itertools.chain(*itertools.zip_longest(*sides))
        return np.array([node for node in dict.fromkeys(merged) if node is not None], np.int32)

    def _find(self, start: int, goal: int) -> tuple[tuple[Indices, float] | None, int]:
        found = self._hierarchy.route(start, goal)
        self._has_answered = not (found and np.count_nonzero(self.graph.is_closed.take(found[0])))
        return (
            (found, self._hierarchy.expanded) if self._has_answered else super()._find(start, goal)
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
