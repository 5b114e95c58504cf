"""A query on a contraction hierarchy: searches upwards from each end, then unpacks shortcuts."""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from astar_planner.graphs._frontier cimport (
    Adjacency, Arc, Arcs, GraphFrontier, g_of, least_key, pop, reach,
)


@cython.final
cdef class HierarchySearch:
    cdef readonly GraphFrontier forward, backward
    cdef readonly Py_ssize_t expanded
    cdef Adjacency upward, downward
    cdef const int32_t[:, ::1] ends, parts
    cdef int32_t[::1] stack, unpacked
    cdef object edges  # `unpacked`, as an array
    cdef double best
    cdef int32_t meeting_node

    def __cinit__(self, ranks, links):
        cdef Py_ssize_t nodes = len(ranks)
        self.ends, self.parts = links["ends"].copy(), links["parts"].copy()
        heads, tails = links["ends"].T
        rises = ranks[heads] - ranks[tails]  # 0 within the core, which both ends search
        up, down = np.flatnonzero(rises >= 0), np.flatnonzero(rises <= 0)
        self.upward = Adjacency(nodes, tails[up], heads[up], links["cost"][up], up)
        self.downward = Adjacency(nodes, heads[down], tails[down], links["cost"][down], down)
        self.forward, self.backward = GraphFrontier(nodes), GraphFrontier(nodes)
        self.stack = np.empty(3 * nodes, np.int32)  # two upward paths, and one shortcut's depth
        self.unpacked = self.edges = np.empty(nodes, np.int32)

    def route(self, int32_t start, int32_t goal):
        self.best, self.expanded = INFINITY, 0
        self.forward.clear()
        self.backward.clear()
        reach(self.forward, start, -1, 0, 0)
        reach(self.backward, goal, -1, 0, 0)
        while min(least_key(self.forward), least_key(self.backward)) < self.best:
            if least_key(self.forward) <= least_key(self.backward):
                self.expand_upward(self.forward, self.upward.view, self.backward)
            else:
                self.expand_upward(self.backward, self.downward.view, self.forward)
        if self.best == INFINITY:
            return None
        cdef Py_ssize_t count = self.unpack()
        return self.edges[:count].copy(), self.best

    cdef void expand_upward(self, GraphFrontier frontier, Arcs graph, GraphFrontier other) noexcept:
        cdef int32_t node = pop(frontier), i
        cdef const Arc* arc
        cdef double g = g_of(frontier, node)
        self.expanded += 1
        if g + g_of(other, node) < self.best:
            self.best, self.meeting_node = g + g_of(other, node), node
        for i in range(graph.firsts[node], graph.firsts[node + 1]):
            arc = &graph.arcs[i]
            if g + arc.cost < g_of(frontier, arc.head):
                reach(frontier, arc.head, arc.edge, g + arc.cost, 0)

    cdef Py_ssize_t unpack(self) except -1:
        """Stacks the links with the first on top, then splits each until it is an edge."""
        cdef int32_t* stack = &self.stack[0]
        cdef Py_ssize_t size = 0, count = 0, i
        cdef int32_t link = self.backward.heap.vertices[self.meeting_node].link
        while link >= 0:
            stack[size], size = link, size + 1
            link = self.backward.heap.vertices[self.ends[link, 0]].link
        for i in range(size // 2):
            stack[i], stack[size - 1 - i] = stack[size - 1 - i], stack[i]
        link = self.forward.heap.vertices[self.meeting_node].link
        while link >= 0:
            stack[size], size = link, size + 1
            link = self.forward.heap.vertices[self.ends[link, 1]].link

        while size:
            size -= 1
            link = stack[size]
            while self.parts[link, 1] >= 0:
                stack[size], size = self.parts[link, 1], size + 1
                link = self.parts[link, 0]
            if count == self.unpacked.shape[0]:  # edges that cost nothing can be passed twice
                self.unpacked = self.edges = np.resize(self.edges, 2 * count)
            self.unpacked[count], count = self.parts[link, 0], count + 1
        return count
