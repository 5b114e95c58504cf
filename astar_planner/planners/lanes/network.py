"""A route graph cut into steps about a cell long, so that a robot can join a lane anywhere."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.cost_field import CostField
from astar_planner.errors import MapError
from astar_planner.geometry import Floats
from astar_planner.graphs.graph_search import GraphSearch
from astar_planner.graphs.map_matching import followed_edges
from astar_planner.graphs.route_graph import Indices, RouteGraph
from astar_planner.planners.traffic.rules import CellRules, surcharges

MAX_STEPS = 5_000_000
OFF_LANE_RATE = 3.0  # what a metre off the lanes costs, where one on a usual lane costs 1
_WRONG_WAY_RATE = 1000.0
_STEP_CELLS = 1.4


class Ramps(NamedTuple):
    """Points of the lanes, and the metres between each and a place off them."""

    points: Indices
    distances: Floats

    def within(self, slack: float) -> "Ramps":
        """Those no more than that much longer than the shortest."""
        is_near = self.distances <= self.distances.min() + slack
        return Ramps(self.points[is_near], self.distances[is_near])

    def distance_at(self, point: int) -> float:
        """The length of that point's ramp."""
        return float(self.distances[self.points == point][0])


class LaneRoute(NamedTuple):
    """Steps along the lanes, and the lengths of the ramps at their two ends."""

    steps: Indices
    on: float
    off: float


class LaneNetwork:
    """The graph's nodes come first among its points.

    Args:
        graph: The lanes. An edge that costs its length costs more if it has a speed limit.
        field: The costmap's arrays, for their geometry.
        top_speed: The robot's, in m/s.
        cell_rules: They add to the cost of the steps, or forbid them.

    Attributes:
        points: (N, 2), in metres.
        tails, heads: Each step's points. The second half are the first half's steps, reversed.
        lanes: The graph's edge for each step of the first half.
        is_forbidden: For each step of the first half, whether a one-way zone closes it.
    """

    def __init__(
        self, graph: RouteGraph, field: CostField, top_speed: float, cell_rules: CellRules | None
    ) -> None:
        cell_size = field.grid.resolution
        counts = np.maximum(np.ceil(graph.lengths / (_STEP_CELLS * cell_size)), 1)
        if counts.sum() > MAX_STEPS:
            most = MAX_STEPS * _STEP_CELLS * cell_size / 1000
            raise MapError(f"route_graph has over {most:.3g} km of lanes, the limit on this map")
        counts = counts.astype(int)
        self._graph, self.lanes = graph, np.repeat(np.arange(len(counts)), counts)
        done = np.arange(len(self.lanes)) - (counts.cumsum() - counts)[self.lanes]
        is_inner = done > 0  # the step's tail is a new point
        inner = self.lanes[is_inner]
        first, last = graph.points[graph.tails[inner]], graph.points[graph.heads[inner]]
        shares = (done[is_inner] / counts[inner])[:, None]
        self.points: Floats = np.vstack([graph.points, first + shares * (last - first)])
        tails = np.where(is_inner, len(graph.ids) - 1 + is_inner.cumsum(), graph.tails[self.lanes])
        is_last = done == counts[self.lanes] - 1
        heads = np.where(is_last, graph.heads[self.lanes], np.roll(tails, -1))
        self.tails, self.heads = np.array([[tails, heads], [heads, tails]], np.int32).reshape(2, -1)

        rates = graph.costs[graph.lengths > 0] / graph.lengths[graph.lengths > 0]
        usual_rate = float(np.median(rates[rates > 0])) if rates.any() else 1.0
        paces = np.where(
            np.isclose(graph.costs, graph.lengths), top_speed / graph.speeds(top_speed), 1
        )
        self._rates = paces * graph.costs / np.maximum(graph.lengths, 1e-9) / usual_rate
        self._costs = (paces * graph.costs / counts / usual_rate)[self.lanes]
        self.is_forbidden = np.zeros(len(tails), bool)
        if cell_rules is not None:
            extra = surcharges(field, cell_rules, self.points[tails], self.points[heads])
            self.is_forbidden = np.isinf(extra)
            self._costs += np.where(self.is_forbidden, 0, extra)
        costs = np.concatenate(
            [self._costs, _WRONG_WAY_RATE * (graph.lengths / counts)[self.lanes]]
        )
        self._is_barred = np.zeros((2, len(tails)), bool)  # forwards, and backwards
        self._search = GraphSearch(
            len(self.points), self.tails, self.heads, costs, self._is_barred.ravel()
        )
        keys = _keys_of(self.points[tails], self.points[heads])
        self._by_key = np.lexsort((self._costs, keys.imag, keys.real))
        self._keys = keys[self._by_key]

    def route(self, on: Ramps, off: Ramps, is_closed: NDArray[np.bool_]) -> LaneRoute | None:
        """The cheapest way between two places."""
        self._is_barred[0], self._is_barred[1] = is_closed, True
        found = self._cheapest(on.points, OFF_LANE_RATE * on.distances, off)
        return found and LaneRoute(found[1], on.distance_at(found[0]), found[2])

    def route_back(self, on: Ramps, off: Ramps, is_closed: NDArray[np.bool_]) -> LaneRoute | None:
        """One that first goes against a one-way lane, back to the last junction."""
        graph = self._graph
        is_junction = np.bincount(graph.tails, minlength=len(self.points)) > 1
        is_two_way = graph.is_two_way()
        no_way_back = is_closed | is_two_way[self.lanes] | is_junction[self.heads[: len(is_closed)]]
        self._is_barred[0], self._is_barred[1] = True, no_way_back
        back = self._search.costs_from(on.points, _WRONG_WAY_RATE * on.distances)
        behind = np.flatnonzero(np.isfinite(back) & is_junction).astype(np.int32)
        self._is_barred[0], self._is_barred[1] = is_closed, True
        if not (onward := self._cheapest(behind, back[behind], off)):
            return None
        self._is_barred[0], self._is_barred[1] = True, no_way_back
        turn = Ramps(np.array([onward[0]], np.int32), np.zeros(1))
        found = self._cheapest(on.points, _WRONG_WAY_RATE * on.distances, turn)
        return found and LaneRoute(
            np.append(found[1], onward[1]), on.distance_at(found[0]), onward[2]
        )

    def path_cost(self, poses: Floats, reach: float) -> float:
        """A step along a lane, or up to `reach` metres beside it, costs what the lane does."""
        tails, heads = poses[:-1, :2], poses[1:, :2]
        keys = _keys_of(tails, heads)
        at = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        steps = self._by_key[at]
        on_lane = np.where(self._graph.is_closed[self.lanes[steps]], np.inf, self._costs[steps])
        is_on_lane = self._keys[at] == keys
        tails, heads = tails[~is_on_lane], heads[~is_on_lane]
        beside, edges = followed_edges(self._graph, ~self._graph.is_closed, tails, heads, reach)
        rates = np.full(len(tails), np.inf)
        np.minimum.at(rates, beside, self._rates[edges])
        off_lane = np.where(np.isinf(rates), OFF_LANE_RATE, rates) @ np.hypot(*(heads - tails).T)
        return float(on_lane[is_on_lane].sum() + off_lane)

    def _cheapest(
        self, sources: Indices, head_starts: Floats, off: Ramps
    ) -> tuple[int, Indices, float] | None:
        """The source that it sets out from, its steps, and the length of its last ramp."""
        totals = self._search.costs_from(sources, head_starts)[off.points]
        best = int((totals + OFF_LANE_RATE * off.distances).argmin())
        if not (found := self._search.edges_to(off.points[best])):
            return None
        first = self.tails[found[0][0]] if len(found[0]) else off.points[best]
        return int(first), found[0], float(off.distances[best])


def _keys_of(tails: Floats, heads: Floats) -> NDArray[np.complex128]:
    """Paths take their poses from the very points, so a step is known by its exact place."""
    x, y = (2 * tails + heads).T
    keys: NDArray[np.complex128] = x + 1j * y
    return keys
