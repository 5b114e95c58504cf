"""Turns a grid or a route graph, and the robots' ends, into numbered vertices, and checks them."""

import operator
from collections.abc import Hashable, Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.errors import (
    GoalOccupiedError,
    OutsideMapError,
    SearchLimitError,
    StartOccupiedError,
)
from astar_planner.graphs.route_graph import Indices, RouteGraph
from astar_planner.maps.grid_map import FREE, GridMap
from astar_planner.settings import Settings

BYTES_PER_VERTEX = 200  # of the graph and the searches' own arrays, for a grid's four edges


class NeighbourLists(NamedTuple):
    """The neighbours of vertex v are `neighbours[first[v]:first[v + 1]]`."""

    first: Indices
    neighbours: Indices

    def of(self, vertex: int) -> list[int]:
        """One vertex's neighbours."""
        found: list[int] = self.neighbours[self.first[vertex] : self.first[vertex + 1]].tolist()
        return found


class MapfProblem(NamedTuple):
    """`places` is the route graph, or each vertex's (column, row)."""

    outgoing: NeighbourLists
    incoming: NeighbourLists
    starts: Indices
    goals: Indices
    places: RouteGraph | Indices

    def name_of(self, vertex: int) -> str:
        """The vertex as the caller knows it."""
        if isinstance(self.places, RouteGraph):
            return f"node {self.places.ids[vertex]!r}"
        return f"cell {tuple(self.places[vertex].tolist())}"


def pose_problem(
    world: GridMap | RouteGraph, starts: Iterable[Any], goals: Iterable[Any], memory_limit: int
) -> MapfProblem:
    """Raises an error that names the robot if a start or a goal cannot be used."""
    try:
        starts, goals = list(starts), list(goals)
    except TypeError:
        raise ValueError("starts and goals must be lists, with an item for each robot") from None
    if len(starts) != len(goals):
        raise ValueError(f"there are {len(starts)} starts, but {len(goals)} goals")
    if isinstance(world, RouteGraph):
        problem = _on_graph(world, starts, goals)
    elif isinstance(world, GridMap):
        problem = _on_grid(world, starts, goals, memory_limit)
    else:
        raise ValueError(f"grid must be a GridMap or a RouteGraph, got {type(world).__name__}")
    for end, vertices in ("start", problem.starts), ("goal", problem.goals):
        owners: dict[int, int] = {}
        for robot, vertex in enumerate(vertices.tolist()):
            if (owner := owners.setdefault(vertex, robot)) != robot:
                place = problem.name_of(vertex)
                raise ValueError(f"robots {owner} and {robot} have the same {end}, {place}")
    return problem


def _on_grid(grid: GridMap, starts: list[Any], goals: list[Any], memory_limit: int) -> MapfProblem:
    is_free = (grid.data >= FREE) & (grid.data < Settings.lethal_cost_threshold)
    count = int(np.count_nonzero(is_free))
    if count * BYTES_PER_VERTEX > memory_limit:
        raise SearchLimitError(
            f"the map's {count:,} free cells need more than the memory limit of "
            f"{memory_limit / 1e6:,g} MB: use a coarser grid"
        )
    rows, columns = np.nonzero(is_free)
    padded = np.full((grid.height + 2, grid.width + 2), -1, np.int32)
    vertex_at = padded[1:-1, 1:-1]
    vertex_at[is_free] = np.arange(count)
    sides = padded[1:-1, 2:], padded[2:, 1:-1], padded[1:-1, :-2], padded[:-2, 1:-1]
    beside = np.column_stack([side[is_free] for side in sides])
    edges = _neighbour_lists((beside >= 0).sum(axis=1), beside[beside >= 0])
    ends = _cell_vertices(vertex_at, starts, "start"), _cell_vertices(vertex_at, goals, "goal")
    return MapfProblem(edges, edges, *ends, np.column_stack([columns, rows]).astype(np.int32))


def _cell_vertices(vertex_at: Indices, cells: list[Any], end: Literal["start", "goal"]) -> Indices:
    height, width = vertex_at.shape
    vertices = np.empty(len(cells), np.int32)
    for robot, cell in enumerate(cells):
        try:
            column, row = map(operator.index, cell)
        except (TypeError, ValueError):
            raise ValueError(
                f"robot {robot}'s {end} must be a (column, row) of whole numbers, got {cell!r}"
            ) from None
        if not (0 <= column < width and 0 <= row < height):
            raise OutsideMapError(
                f"robot {robot}'s {end}, cell {column, row}, is off the map of {width} x {height}",
                end,
            )
        vertices[robot] = vertex = vertex_at[row, column]
        if vertex < 0:
            error = StartOccupiedError if end == "start" else GoalOccupiedError
            raise error(f"robot {robot}'s {end}, cell {column, row}, is occupied or unknown")
    return vertices


def _on_graph(graph: RouteGraph, starts: list[Hashable], goals: list[Hashable]) -> MapfProblem:
    is_usable = ~graph.is_closed & (graph.tails != graph.heads)
    tails, heads = graph.tails[is_usable], graph.heads[is_usable]
    return MapfProblem(
        _grouped(tails, heads, len(graph.ids)),
        _grouped(heads, tails, len(graph.ids)),
        _node_vertices(graph, starts, "start"),
        _node_vertices(graph, goals, "goal"),
        graph,
    )


def _node_vertices(graph: RouteGraph, nodes: list[Hashable], end: str) -> Indices:
    vertices = np.empty(len(nodes), np.int32)
    for robot, node in enumerate(nodes):
        try:
            vertices[robot] = graph.index_of(node)
        except (TypeError, ValueError):
            raise ValueError(f"robot {robot}'s {end}, {node!r}, is no node of the graph") from None
    return vertices


def _grouped(vertices: Indices, neighbours: Indices, count: int) -> NeighbourLists:
    """Parallel edges become one."""
    pairs = np.unique(vertices.astype(np.int64) * count + neighbours)
    return _neighbour_lists(np.bincount(pairs // count, minlength=count), pairs % count)


def _neighbour_lists(degrees: NDArray[Any], neighbours: NDArray[Any]) -> NeighbourLists:
    first = np.concatenate([[0], np.cumsum(degrees)])
    return NeighbourLists(first.astype(np.int32), neighbours.astype(np.int32))
