"""A directed graph that can take a few more nodes for one query, and the regions that seed it."""

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport free

from astar_planner.costmap.terrain cimport MAX_OPEN, distance
from astar_planner.fleet.moves cimport exclude
from astar_planner.search.bounded_memory cimport make_room


@cython.final
cdef class RoadmapGraph:
    def __dealloc__(self):
        free(self.nodes)
        free(self.edges)

    def add(
        self, const double[:, :] points, const double[:] weights, const int64_t[:, :] edges,
        const double[:] extras,
    ):
        cdef int64_t no_limit = 1LL << 62
        cdef RoadmapNode* tail
        cdef RoadmapNode* head
        cdef Py_ssize_t i
        if not (
            make_room(
                <void**>&self.nodes, &self.node_capacity, self.node_count + points.shape[0],
                sizeof(RoadmapNode), &no_limit,
            ) and make_room(
                <void**>&self.edges, &self.edge_capacity, self.edge_count + edges.shape[0],
                sizeof(RoadmapEdge), &no_limit,
            )
        ):
            raise MemoryError
        for i in range(points.shape[0]):
            self.nodes[self.node_count] = RoadmapNode(
                Point(points[i, 0], points[i, 1]), weights[i], -1, -1
            )
            self.node_count += 1
        for i in range(edges.shape[0]):
            tail, head = self.nodes + edges[i, 0], self.nodes + edges[i, 1]
            self.edges[self.edge_count] = RoadmapEdge(
                edges[i, 0], edges[i, 1], tail.first_out, head.first_in,
                distance(tail.at, head.at) * (tail.weight + head.weight) / 2 + extras[i],
            )
            tail.first_out = head.first_in = self.edge_count
            self.edge_count += 1

    def truncate(self, Py_ssize_t node_count, Py_ssize_t edge_count):
        cdef const RoadmapEdge* edge
        while self.edge_count > edge_count:
            self.edge_count -= 1
            edge = self.edges + self.edge_count
            self.nodes[edge.tail].first_out = edge.next_out
            self.nodes[edge.head].first_in = edge.next_in
        self.node_count = node_count

    def is_clear_of(self, const double[:, :] line, double limit):
        is_clear = np.ones(self.node_count, bool)
        cdef uint8_t[::1] out = is_clear.view(np.uint8)
        cdef Py_ssize_t node, i
        cdef Point at, a, b
        with nogil:
            for i in range(line.shape[0]):
                a = Point(line[max(i - 1, 0), 0], line[max(i - 1, 0), 1])
                b = Point(line[i, 0], line[i, 1])
                for node in range(self.node_count):
                    at = self.nodes[node].at
                    if exclude(at, at, a, b, limit):
                        out[node] = False
        return is_clear


def regions_of(const uint8_t[:, :] terrain, Py_ssize_t block):
    labels = np.full((terrain.shape[0], terrain.shape[1]), -1, np.int32)
    cdef int32_t[:, ::1] out = labels
    cdef int32_t[:, ::1] stack = np.empty((block * block, 2), np.int32)
    cdef Py_ssize_t x, y, u, v, size, side, count = 0
    cdef int32_t column, row
    with nogil:
        for y in range(terrain.shape[0]):
            for x in range(terrain.shape[1]):
                if out[y, x] >= 0 or terrain[y, x] > MAX_OPEN:
                    continue
                stack[0, 0], stack[0, 1], out[y, x], size = x, y, count, 1
                while size:
                    size -= 1
                    column, row = stack[size, 0], stack[size, 1]
                    for side in range(4):
                        u, v = column + (side == 0) - (side == 1), row + (side == 2) - (side == 3)
                        if (
                            0 <= u < terrain.shape[1] and 0 <= v < terrain.shape[0]
                            and u // block == x // block and v // block == y // block
                            and out[v, u] < 0 and terrain[v, u] <= MAX_OPEN
                        ):
                            stack[size, 0], stack[size, 1], out[v, u] = u, v, count
                            size += 1
                count += 1
    return labels
