"""The graph on which robots of one size drive: made from the map, or from its lanes."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.errors import PlanningError
from astar_planner.fleet._dependency_graph import LONGEST_MOVE
from astar_planner.fleet._roadmap_graph import RoadmapGraph, regions_of
from astar_planner.geometry import Floats, Pose
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.grid_map import GridMap
from astar_planner.planners.grid.astar import AStar
from astar_planner.robot import Robot

_LEAST_SPACING = 0.4  # metres between nodes
# To how many of how many nearest nodes a pose is joined. More would lead back against a lane.
_JOINS, _JOINS_ON_LANES = (8, 8), (2, 256)
_SAME_PLACE = 1e-5  # metres


class Roadmap:
    """Wherever it leads, the robot has room to turn.

    Attributes:
        costmap: For the circle that the robot turns in, with the margin.
        points: Of its nodes, but for those that `joining` adds.
    """

    def __init__(
        self, grid: GridMap, radius: float, margin: float, lanes: RouteGraph | None = None
    ) -> None:
        self._without_margin = Costmap(grid, Robot(radius), allow_unknown=False)
        self.costmap = self._without_margin.seen_by(Robot(radius := radius + margin), False)
        self._planner = AStar(self.costmap)
        self._joins = _JOINS_ON_LANES if lanes else _JOINS
        if lanes:
            ends = np.column_stack([lanes.tails, lanes.heads])[~lanes.is_closed]
            segments = _subdivided(lanes.points[ends], max(radius, _LEAST_SPACING))
            segments = segments[[self.is_clear(segment) for segment in segments]]
        else:
            one_way = _subdivided(self._segments_of_the_floor(radius), LONGEST_MOVE)
            segments = np.concatenate([one_way, one_way[:, ::-1]])
        places, edges = np.unique(segments.round(6) @ (1, 1j), return_inverse=True)
        self.points: Floats = np.column_stack([places.real, places.imag])
        edges = edges.reshape(-1, 2).astype(np.int64)
        self.graph = RoadmapGraph()
        self._add(self.points, edges[edges[:, 0] != edges[:, 1]])

    def is_clear(self, line: Floats) -> bool:
        """Whether the robot can drive through those points. It may start by leaving a wall."""
        return self.costmap.field.is_clear(np.column_stack([line, np.zeros(len(line))]))

    def has_room_at(self, pose: Pose) -> bool:
        """Whether the robot can turn there without touching a wall."""
        return self._without_margin.is_path_valid([pose])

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
            self._add(np.array([place]), np.empty((0, 2), np.int64))
            for other, line in self._ways(place, distances, is_start):
                inner = _subdivided(np.stack([line[:-1], line[1:]], axis=1), LONGEST_MOVE)[1:, 0]
                first, last = (node, other) if is_start else (other, node)
                chain = [first, *range(graph.node_count, graph.node_count + len(inner)), last]
                self._add(inner, np.array([*itertools.pairwise(chain)], np.int64))
            yield node
        finally:
            graph.truncate(*counts)

    def _add(self, points: Floats, edges: NDArray[np.int64]) -> None:
        """A metre beside a wall counts double, as robots slow down there."""
        grid = self.costmap.grid
        cells = np.column_stack(grid.to_grid(points[:, 0], points[:, 1]))
        columns, rows = cells.clip(0, (grid.width - 1, grid.height - 1)).astype(int).T
        self.graph.add(points, 1 + self.costmap.costs[rows, columns] / MAX_OPEN, edges)

    def _ways(
        self, place: tuple[float, float], distances: Floats, is_start: bool
    ) -> list[tuple[int, Floats]]:
        """Straight to the nearest nodes or, if none is in sight, round what is between."""
        count, candidates = self._joins
        lines = {
            node: np.array([place, self.points[node]])[:: 1 if is_start else -1]
            for node in np.argsort(distances)[:candidates].tolist()
        }
        in_sight = ((node, line) for node, line in lines.items() if self.is_clear(line))
        if ways := list(itertools.islice(in_sight, count)):
            return ways
        for node, line in lines.items():
            with suppress(PlanningError):
                return [(node, self._line_between(*line))]
        return []

    def _line_between(self, a: Floats, b: Floats) -> Floats:
        """A*'s path, with as few corners as keep it clear."""
        points = self._planner.plan(Pose(*a), Pose(*b)).poses[:, :2]
        corners = [0]
        for index in range(2, len(points)):
            if not self.is_clear(points[[corners[-1], index]]):
                corners.append(index - 1)
        line: Floats = points[[*corners, -1]]
        return line[np.diff(line, axis=0, prepend=np.inf).any(axis=1)]

    def _segments_of_the_floor(self, radius: float) -> Floats:
        """Each piece of floor within a block has a node, so no way between cells is lost."""
        grid, terrain = self.costmap.grid, self.costmap.terrain[1:-1, 1:-1]
        block = max(round(max(radius, _LEAST_SPACING) / grid.resolution), 1)
        regions = regions_of(terrain, block)
        rows, columns = _best_cells(regions, terrain, block)
        points = np.column_stack(grid.to_world(*(np.array([columns, rows], float) + 0.5)))
        segments: list[tuple[Floats, ...]] = []
        for pair in points[_neighbours(regions, ((0, 1), (1, 0)))]:
            line = pair if self.is_clear(pair) else self._line_between(*pair)
            segments += itertools.pairwise(line)
        diagonals = points[_neighbours(regions, ((1, 1), (1, -1)), block)]
        segments += [tuple(pair) for pair in diagonals if self.is_clear(pair)]
        return np.reshape(segments, (-1, 2, 2))


def _best_cells(
    regions: NDArray[np.int32], terrain: NDArray[np.uint8], block: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Of each region: one of its cheapest, as near the middle of its block as can be."""
    rows, columns = np.nonzero(regions >= 0)
    off_centre = np.hypot(rows % block - (block - 1) / 2, columns % block - (block - 1) / 2)
    labels = regions[rows, columns]
    order = np.argsort(512.0 * labels + terrain[rows, columns] + 32 * off_centre / block)
    best = order[np.diff(labels[order], prepend=-1) > 0]
    return rows[best], columns[best]


def _neighbours(
    regions: NDArray[np.int32], steps: tuple[tuple[int, int], ...], block: int = 1
) -> NDArray[np.int64]:
    """Pairs of regions that one of those steps leads between, from a corner of a block."""
    padded, pairs = np.pad(regions, 1, constant_values=-1), []
    for down, right in steps:
        corner = np.s_[block - 1 :: block, (block - 1 if right > 0 else 0) :: block]
        here, there = regions[corner], np.roll(padded, (-down, -right), (0, 1))[1:-1, 1:-1][corner]
        is_pair = (here != there) & (here >= 0) & (there >= 0)
        pairs.append(np.unique(here[is_pair].astype(np.int64) << 32 | there[is_pair]))
    return np.column_stack(np.divmod(np.concatenate(pairs), 1 << 32))


def _subdivided(segments: Floats, longest: float) -> Floats:
    """(N, 2, 2), in pieces of at most that length. A segment and its reverse get the same ones."""
    lengths = np.hypot(*(segments[:, 1] - segments[:, 0]).T)
    counts = (lengths / min(longest, LONGEST_MOVE)).astype(int) + 1
    which = np.repeat(np.arange(len(segments)), counts)
    done = (np.arange(len(which)) - (counts.cumsum() - counts)[which])[:, None, None] + [[0], [1]]
    whole, tails, heads = counts[which, None, None], segments[which, :1], segments[which, 1:]
    pieces: Floats = (tails * (whole - done) + heads * done) / whole
    return pieces
