"""The graph on which robots of one size drive: made from the map, or from its lanes."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.errors import PlanningError
from astar_planner.fleet._dependency_graph import LONGEST_MOVE
from astar_planner.fleet._roadmap_graph import RoadmapGraph
from astar_planner.fleet.floor_lines import FloorLines
from astar_planner.geometry import Floats, Pose, subdivide
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.grid_map import GridMap
from astar_planner.planners.traffic.rules import TrafficModel, TrafficRules, surcharges
from astar_planner.robot import Robot
from astar_planner.settings import MotionSettings

_LEAST_SPACING = 0.4  # metres between nodes
# To how many of how many nearest nodes a pose is joined. More would lead back against a lane.
_JOINS, _JOINS_ON_LANES = (8, 8), (2, 256)
_SAME_PLACE = 1e-5  # metres
_WRONG_WAY_RATE = 3.0  # metres added for each metre that leads the wrong way within a block


class FloorPlan(NamedTuple):
    """All that limits where a fleet may drive."""

    grid: GridMap
    lanes: RouteGraph | None = None
    keep_out: GridMap | None = None
    traffic: TrafficRules = TrafficRules()


class Roadmap:
    """Wherever it leads, the robot has room to turn. Slow edges count as longer.

    Args:
        radius: Of the circle that the robot turns in.
        margin: Between that circle and a wall.
        speed: The robot's top speed.

    Attributes:
        costmap: For that circle, with the margin.
        points: Of its nodes, but for those that `joining` adds.
    """

    def __init__(self, floor: FloorPlan, radius: float, margin: float, speed: float) -> None:
        self.costmap = Costmap(floor.grid, Robot(radius + margin), allow_unknown=False)
        if floor.keep_out:
            self.costmap.set_keep_out(floor.keep_out)
        traffic = TrafficModel()
        traffic.rules, traffic.motion = floor.traffic, MotionSettings(desired_linear_vel=speed)
        self._cell_rules = traffic.cell_rules(self.costmap.field, with_sides=not floor.lanes)
        self._radius, spacing = radius, max(radius + margin, _LEAST_SPACING)
        self._lines = FloorLines(self.costmap, spacing)
        self.is_clear = self._lines.is_clear
        self._joins = _JOINS_ON_LANES if floor.lanes else _JOINS
        segments, extras = (
            self._along_lanes(floor.lanes, spacing, speed) if floor.lanes else self._over_floor()
        )
        is_allowed = np.isfinite(extras)
        places, edges = np.unique(segments[is_allowed].round(6) @ (1, 1j), return_inverse=True)
        self.points: Floats = np.column_stack([places.real, places.imag])
        edges = edges.reshape(-1, 2).astype(np.int64)
        has_length = edges[:, 0] != edges[:, 1]
        self.graph = RoadmapGraph()
        self._add(self.points, edges[has_length], extras[is_allowed][has_length])

    def has_room_at(self, pose: Pose) -> bool:
        """Whether the robot can turn there without touching a wall."""
        return self._walls.is_path_valid([pose])

    @contextmanager
    def joining(self, place: tuple[float, float], is_start: bool) -> Iterator[int]:
        """Meanwhile it has a node there, with ways from it or to it."""
        distances = np.hypot(*(self.points - place).T)
        if len(distances) and distances.min() < _SAME_PLACE:
            yield int(distances.argmin())
            return
        graph = self.graph
        counts = node, _ = graph.node_count, graph.edge_count
        try:
            self._add(np.array([place]), np.empty((0, 2), np.int64), np.empty(0))
            for other, line in self._ways(place, distances, is_start):
                inner, extras = self._pieces_of(line)
                first, last = (node, other) if is_start else (other, node)
                chain = [first, *range(graph.node_count, graph.node_count + len(inner)), last]
                self._add(inner, np.array([*itertools.pairwise(chain)], np.int64), extras)
            yield node
        finally:
            graph.truncate(*counts)

    @cached_property
    def _walls(self) -> Costmap:
        """Without the margin and the keep-out zones, which are nothing to hit."""
        return self.costmap.with_map(self.costmap.grid, Robot(self._radius))

    def _along_lanes(
        self, lanes: RouteGraph, spacing: float, speed: float
    ) -> tuple[Floats, Floats]:
        """The segments, (N, 2, 2), and the metres that each counts for beyond its length."""
        edges = np.flatnonzero(~lanes.is_closed)
        ends = lanes.points[lanes.tails[edges]], lanes.points[lanes.heads[edges]]
        tails, heads, which = subdivide(*ends, min(spacing, LONGEST_MOVE))
        paces = speed / np.minimum(lanes.speeds(speed), speed)[edges[which]]
        extras = np.hypot(*(heads - tails).T) * (paces - 1)
        extras = np.maximum(extras, self._by_the_rules(tails, heads))
        segments = np.stack([tails, heads], axis=1)
        return segments, np.where([*map(self.is_clear, segments)], extras, np.inf)

    def _over_floor(self) -> tuple[Floats, Floats]:
        """Likewise."""
        segments, steps = self._lines.segments()
        *ends, which = subdivide(segments[:, 0], segments[:, 1], LONGEST_MOVE)
        tails, heads = np.concatenate(ends), np.concatenate(ends[::-1])
        extras = self._surcharges(tails, heads, np.concatenate([steps[which], -steps[which]]))
        return np.stack([tails, heads], axis=1), extras

    def _by_the_rules(self, tails: Floats, heads: Floats) -> Floats:
        if self._cell_rules is None:
            return np.zeros(len(tails))
        return surcharges(self.costmap.field, self._cell_rules, tails, heads)

    def _surcharges(self, tails: Floats, heads: Floats, steps: Floats) -> Floats:
        """A segment is forbidden only if its step from block to block leads the wrong way too.

        Nodes lie anywhere in their blocks, so a door beside a one-way aisle could else be lost.
        """
        extras = self._by_the_rules(tails, heads)
        if (is_forbidden := np.isinf(extras)).any():
            by_step = self._by_the_rules(tails, tails + steps)
            by_step += self._by_the_rules(heads - steps, heads)
            is_crossing = is_forbidden & np.isfinite(by_step)
            extras[is_crossing] = _WRONG_WAY_RATE * np.hypot(*(heads - tails)[is_crossing].T)
        return extras

    def _add(self, points: Floats, edges: NDArray[np.int64], extras: Floats) -> None:
        """A metre beside a wall counts double, as robots slow down there."""
        grid = self.costmap.grid
        cells = np.column_stack(grid.to_grid(points[:, 0], points[:, 1]))
        columns, rows = cells.clip(0, (grid.width - 1, grid.height - 1)).astype(int).T
        self.graph.add(points, 1 + self.costmap.costs[rows, columns] / MAX_OPEN, edges, extras)

    def _pieces_of(self, line: Floats) -> tuple[Floats, Floats]:
        """The points that cut it into moves, and each move's surcharge."""
        tails, heads, _ = subdivide(line[:-1], line[1:], LONGEST_MOVE)
        return tails[1:], self._surcharges(
            tails, heads, self._lines.block_steps(line[:1], line[-1:])
        )

    def _is_allowed(self, line: Floats) -> bool:
        return self._cell_rules is None or bool(np.isfinite(self._pieces_of(line)[1]).all())

    def _ways(
        self, place: tuple[float, float], distances: Floats, is_start: bool
    ) -> list[tuple[int, Floats]]:
        """Straight to the nearest nodes or, if none is in sight, round what is between."""
        count, candidates = self._joins
        nearest = np.arange(len(distances))
        if len(nearest) > candidates:
            nearest = distances.argpartition(candidates)[:candidates]
        lines = {
            node: np.array([place, self.points[node]])[:: 1 if is_start else -1]
            for node in nearest[distances[nearest].argsort()].tolist()
        }
        in_sight = (
            (node, line)
            for node, line in lines.items()
            if self.is_clear(line) and self._is_allowed(line)
        )
        if ways := list(itertools.islice(in_sight, count)):
            return ways
        for node, ends in lines.items():
            with suppress(PlanningError):
                if self._is_allowed(line := self._lines.line_between(*ends)):
                    return [(node, line)]
        return []
