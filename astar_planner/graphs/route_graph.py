"""A directed graph whose nodes have positions, in metres or in longitude and latitude."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.errors import MapError
from astar_planner.geometry import Floats, Pose, as_pose

EARTH_RADIUS = 6_371_009.0  # metres; the mean, as OSMnx has it
MAX_EDGES = 200_000_000
_LARGEST_NUMBER = 1e15  # of a cost or a coordinate, so that no sum overflows
Indices: TypeAlias = NDArray[np.int32]


class RouteGraph:
    """Two nodes may have several edges between them. Only which edges are closed can change.

    Args:
        ids: What each node is called.
        points: (N, 2): x and y in metres or, if `is_geographic`, longitude and latitude.
        edges: (M, 2): each edge's tail and head, as indices of nodes.
        costs: Each edge's cost, 0 or more. If left out, its length.
        is_geographic: Whether the points are longitudes and latitudes.
        frame: The TF frame of the points; empty for the map's.
        edge_ids: What each edge is called, for `close_edges`.
        speed_limits: (M, 2): each edge's limit as a share of the top speed, and in m/s.

    Attributes:
        positions: (N, 3): the nodes' Cartesian coordinates, in metres.
        lengths: Of each edge, straight or along a great circle, in metres.
        is_closed: For each edge, whether searches must avoid it.

    >>> graph = RouteGraph("ab", [(0, 0), (3, 4)], [(0, 1)])
    >>> graph.costs.tolist(), graph.nearest(3, 3)
    ([5.0], ('b', 1.0))
    """

    def __init__(
        self,
        ids: Sequence[Hashable],
        points: ArrayLike,
        edges: ArrayLike,
        costs: ArrayLike | None = None,
        is_geographic: bool = False,
        *,
        frame: str = "",
        edge_ids: Sequence[Hashable] = (),
        speed_limits: ArrayLike = (),
    ) -> None:
        self.ids, self.is_geographic, self.frame, self.edge_ids = (
            ids,
            is_geographic,
            frame,
            edge_ids,
        )
        self._indices = {name: index for index, name in enumerate(ids)}
        self.points: Floats = np.array(points, np.float64)
        if not len(ids):
            raise MapError("the graph has no nodes")
        if len(self._indices) < len(ids):
            repeated = next(name for index, name in enumerate(ids) if self._indices[name] != index)
            raise MapError(f"two nodes have the id {repeated!r}")
        self._id_array = np.empty(len(ids), object)
        for name, index in self._indices.items():  # one by one, or NumPy would unpack a tuple
            self._id_array[index] = name
        if self.points.shape != (len(ids), 2):
            raise MapError(f"points must have the shape ({len(ids)}, 2), got {self.points.shape}")
        if not (is_valid := self._is_valid(self.points)).all():
            raise MapError(f"node {ids[int(is_valid.argmin())]!r} {self._invalid_reason}")
        self.tails, self.heads = _checked_ends(edges, len(ids))
        self.positions = self._to_3d(self.points)
        self.lengths = self._distances(self.positions[self.tails], self.positions[self.heads])
        self.costs = self.lengths if costs is None else self._checked_costs(costs)
        self.is_closed = np.zeros(len(self.tails), bool)
        self.speed_limits = _checked_speed_limits(speed_limits, len(self.tails))
        for array in (
            self.points,
            self.tails,
            self.heads,
            self.positions,
            self.lengths,
            self.costs,
        ):
            array.flags.writeable = False

    def index_of(self, node: Hashable) -> int:
        """The node's index in `ids`. Raises a ValueError if there is no such node."""
        try:
            return self._indices[node]
        except KeyError:
            raise ValueError(f"the graph has no node {node!r}") from None

    def ids_at(self, indices: Indices) -> list[Hashable]:
        """The inverse of `index_of`, for many."""
        ids: list[Hashable] = self._id_array.take(indices).tolist()
        return ids

    def nearest(self, x: float, y: float) -> tuple[Hashable, float]:
        """The node nearest a point, longitude first, and its distance in metres."""
        point = np.array([(x, y)], np.float64)
        if not self._is_valid(point)[0]:
            raise ValueError(f"the point ({x:g}, {y:g}) {self._invalid_reason}")
        distances = self._distances(self.positions, self._to_3d(point))
        return self.ids[int(distances.argmin())], float(distances.min())

    def close(self, tail: Hashable, head: Hashable) -> None:
        """Closes every edge from one node to the other. The opposite direction is unchanged."""
        self.is_closed[self._edges_between(tail, head)] = True

    def reopen(self, tail: Hashable, head: Hashable) -> None:
        """Undoes `close`."""
        self.is_closed[self._edges_between(tail, head)] = False

    def close_edges(self, edge_ids: Collection[Hashable]) -> None:
        """Closes the edges that have those ids, and opens all others."""
        if unknown := set(edge_ids) - set(self.edge_ids):
            raise ValueError(f"the graph has no edge with the id {min(map(repr, unknown))}")
        self.is_closed[:] = [name in edge_ids for name in self.edge_ids] if edge_ids else False

    def is_two_way(self) -> NDArray[np.bool_]:
        """For each edge, whether another leads back."""
        return np.isin(self.tails + 1j * self.heads, self.heads + 1j * self.tails)

    def speeds(self, top_speed: float) -> Floats:
        """How fast a robot may drive along each edge, in m/s."""
        if not len(self.speed_limits):
            return np.full(len(self.tails), top_speed)
        speeds: Floats = (self.speed_limits * (top_speed, 1)).min(axis=1)
        return speeds

    def in_map_frame(self, frame_pose: Pose) -> "RouteGraph":
        """A copy for a map in whose frame this graph's own lies at that pose."""
        x, y, yaw = as_pose(frame_pose, "frame_pose")
        points = complex(x, y) + self.points @ (1, 1j) * np.exp(1j * yaw)
        moved = RouteGraph(
            self.ids,
            np.column_stack([points.real, points.imag]),
            np.column_stack([self.tails, self.heads]),
            self.costs,
            edge_ids=self.edge_ids,
            speed_limits=self.speed_limits,
        )
        moved.is_closed[:] = self.is_closed
        return moved

    def _edges_between(self, tail: Hashable, head: Hashable) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = (self.tails == self.index_of(tail)) & (
            self.heads == self.index_of(head)
        )
        if not found.any():
            raise ValueError(f"no edge leads from {tail!r} to {head!r}")
        return found

    def _is_valid(self, points: Floats) -> NDArray[np.bool_]:
        limits = (360, 90) if self.is_geographic else _LARGEST_NUMBER
        return np.asarray((np.abs(points) <= limits).all(axis=1))

    @property
    def _invalid_reason(self) -> str:
        return (
            "is no longitude and latitude"
            if self.is_geographic
            else "is not finite, or too far out"
        )

    def _to_3d(self, points: Floats) -> Floats:
        if not self.is_geographic:
            return np.column_stack([points, np.zeros(len(points))])
        east, north = np.radians(points).T
        unit = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
        return np.column_stack([EARTH_RADIUS * part for part in unit])

    def _distances(self, a: Floats, b: Floats) -> Floats:
        chords: Floats = np.linalg.norm(a - b, axis=1)
        if self.is_geographic:
            chords = 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / (2 * EARTH_RADIUS), 1))
        return chords

    def _checked_costs(self, given: ArrayLike) -> Floats:
        costs = np.array(given, np.float64)
        if costs.shape != self.lengths.shape:
            raise MapError(
                f"there are {len(self.lengths)} edges, but costs has the shape {costs.shape}"
            )
        if not (is_valid := (costs >= 0) & (costs <= _LARGEST_NUMBER)).all():
            edge = is_valid.argmin()
            raise MapError(
                f"the edge from {self.ids[self.tails[edge]]!r} to {self.ids[self.heads[edge]]!r} "
                f"must cost from 0 to {_LARGEST_NUMBER:g}, got {costs[edge]:g}"
            )
        return costs


class Route(NamedTuple):
    """A path through a graph.

    Attributes:
        graph: The graph.
        start: The index of its first node.
        edges: The indices of its edges, in order.
        cost: The sum of the edges' costs.
        expanded: Nodes that the search expanded.
    """

    graph: RouteGraph
    start: int
    edges: Indices
    cost: float
    expanded: int

    @property
    def nodes(self) -> list[Hashable]:
        """The ids of its nodes."""
        return self.graph.ids_at(self._indices)

    @property
    def points(self) -> Floats:
        """The coordinates of its nodes, (N, 2)."""
        return self.graph.points[self._indices]

    @property
    def _indices(self) -> Indices:
        return np.concatenate([[self.start], self.graph.heads.take(self.edges)])


def _checked_speed_limits(given: ArrayLike, edges: int) -> Floats:
    limits = np.array(given, np.float64)
    if limits.size and not (
        limits.shape == (edges, 2) and (limits > 0).all() and (limits[:, 0] <= 1).all()
    ):
        raise MapError(
            "speed_limits must hold a share of up to 1 and a speed for each edge, above 0"
        )
    return limits.reshape(-1, 2)


def _checked_ends(edges: ArrayLike, nodes: int) -> tuple[Indices, Indices]:
    ends = np.asarray(edges) if np.size(edges) else np.empty((0, 2), int)
    if (
        ends.shape[1:] != (2,)
        or ends.dtype.kind not in "iu"
        or ((ends < 0) | (ends >= nodes)).any()
    ):
        raise MapError(f"edges must be pairs of indices of nodes, from 0 to {nodes - 1}")
    if len(ends) > MAX_EDGES:
        raise MapError(f"the graph has {len(ends):,} edges, and the limit is {MAX_EDGES:,}")
    return ends[:, 0].astype(np.int32), ends[:, 1].astype(np.int32)
