"""A route graph cut into steps about a cell long, so that a robot can join a lane anywhere."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.errors import MapError
from astar_planner.geometry import Floats
from astar_planner.graphs._search import Search
from astar_planner.graphs.route_graph import Indices, RouteGraph

MAX_STEPS = 5_000_000
OFF_LANE_RATE = 3.0  # what a metre off the lanes costs, where one on a usual lane costs 1
_STEP_CELLS = 1.4


class Ramps(NamedTuple):
    """Points of the lanes, and the metres between each and a place off them."""

    points: Indices
    distances: Floats


class Network:
    """The graph's nodes come first among its points.

    Attributes:
        points: (N, 2), in metres.
        tails, heads: Each step's points.
        lane_starts: For each point, the node at which its lane begins.
        is_closed: For each step.
    """

    def __init__(self, graph: RouteGraph, cell_size: float) -> None:
        counts = np.maximum(np.ceil(graph.lengths / (_STEP_CELLS * cell_size)), 1)
        if counts.sum() > MAX_STEPS:
            most = MAX_STEPS * _STEP_CELLS * cell_size / 1000
            raise MapError(f"route_graph has over {most:.3g} km of lanes, the limit on this map")
        counts = counts.astype(int)
        self.lanes = np.repeat(np.arange(len(counts)), counts)
        done = np.arange(len(self.lanes)) - (counts.cumsum() - counts)[self.lanes]
        is_inner = done > 0  # the step's tail is a new point
        inner, nodes = self.lanes[is_inner], len(graph.ids)
        first, last = graph.points[graph.tails[inner]], graph.points[graph.heads[inner]]
        shares = (done[is_inner] / counts[inner])[:, None]
        self.points: Floats = np.vstack([graph.points, first + shares * (last - first)])
        self.lane_starts = np.concatenate([np.arange(nodes), graph.tails[inner]]).astype(np.int32)
        self.tails = np.where(
            is_inner, nodes - 1 + is_inner.cumsum(), graph.tails[self.lanes]
        ).astype(np.int32)
        is_last = done == counts[self.lanes] - 1
        self.heads = np.where(is_last, graph.heads[self.lanes], np.roll(self.tails, -1)).astype(
            np.int32
        )

        rates = graph.costs[graph.lengths > 0] / graph.lengths[graph.lengths > 0]
        usual_rate = float(np.median(rates[rates > 0])) if rates.any() else 1.0
        costs = (graph.costs / counts / usual_rate)[self.lanes]
        self.is_closed = np.zeros(len(costs), bool)
        self._search = Search(len(self.points), self.tails, self.heads, costs, self.is_closed)
        keys = _keys_of(self.points[self.tails], self.points[self.heads])
        order = np.lexsort((costs, keys.imag, keys.real))
        self._keys, self._costs_by_key = keys[order], costs[order]

    def route(self, on: Ramps, off: Ramps) -> tuple[Indices, float, float] | None:
        """The steps of the cheapest way between two places, and the lengths of its two ramps."""
        totals = self._search.spread(on.points, OFF_LANE_RATE * on.distances)[off.points]
        best = int((totals + OFF_LANE_RATE * off.distances).argmin())
        if not (found := self._search.edges_to(off.points[best])):
            return None
        first = self.tails[found[0][0]] if len(found[0]) else off.points[best]
        return found[0], float(on.distances[on.points == first][0]), float(off.distances[best])

    def price(self, poses: Floats) -> float:
        """Of a path: its steps along lanes cost what those do, and the rest by their length."""
        tails, heads = poses[:-1, :2], poses[1:, :2]
        keys = _keys_of(tails, heads)
        at = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        off_lane = OFF_LANE_RATE * np.hypot(*(heads - tails).T)
        return float(np.where(self._keys[at] == keys, self._costs_by_key[at], off_lane).sum())


def _keys_of(tails: Floats, heads: Floats) -> NDArray[np.complex128]:
    """Paths take their poses from the very points, so a step is known by its exact place."""
    x, y = (2 * tails + heads).T
    keys: NDArray[np.complex128] = x + 1j * y
    return keys
