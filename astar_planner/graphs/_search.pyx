"""Dijkstra's algorithm and A* on a graph, guided by straight lines, by landmarks, or by both."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, uint8_t

from astar_planner.graphs._front cimport Adjacency, Arc, Arcs, Front, g_of, pop, reach


@cython.final
cdef class Search:
    cdef readonly Front front
    cdef readonly Py_ssize_t expanded
    cdef Adjacency adjacency
    cdef const int32_t[::1] tails
    cdef const uint8_t[::1] is_closed
    cdef const double[:, ::1] places
    cdef const double[:, :, ::1] landmarks
    cdef Py_ssize_t landmark_count
    cdef double rate
    cdef int32_t goal

    def __cinit__(self, Py_ssize_t nodes, tails, heads, costs, is_closed):
        self.front, self.tails, self.is_closed = Front(nodes), tails, is_closed.view(np.uint8)
        self.adjacency = Adjacency(nodes, tails, heads, costs, np.arange(len(tails)))

    def guide(self, places, double rate, landmarks):
        self.places, self.rate = places, rate
        self.landmarks, self.landmark_count = landmarks, landmarks.shape[1]

    def route(self, int32_t start, int32_t goal):
        with nogil:
            self.front.clear()
            self.goal = goal
            reach(self.front, start, -1, 0, 0)
            self.expand()
        return self.edges_to(goal)

    def spread(self, const int32_t[::1] sources, const double[::1] head_starts):
        cdef Py_ssize_t i
        with nogil:
            self.front.clear()
            self.goal = -1
            for i in range(sources.shape[0]):
                reach(self.front, sources[i], -1, head_starts[i], 0)
            self.expand()
        return self.front.costs()

    def edges_to(self, int32_t goal):
        cdef Py_ssize_t count = 0, i
        cdef int32_t node = goal
        if g_of(self.front, goal) == INFINITY:
            return None
        while self.front.heap.vertices[node].link >= 0:
            node, count = self.tails[self.front.heap.vertices[node].link], count + 1
        edges = np.empty(count, np.int32)
        cdef int32_t[::1] out = edges
        node = goal
        for i in reversed(range(count)):
            out[i] = self.front.heap.vertices[node].link
            node = self.tails[out[i]]
        return edges, g_of(self.front, goal)

    cdef void expand(self) noexcept nogil:
        cdef Arcs graph = self.adjacency.view
        cdef const Arc* arc
        cdef int32_t node, i
        cdef double g, h
        self.expanded = 0
        while self.front.heap.size and self.front.heap.items[1].cell != self.goal:
            node = pop(self.front)
            self.expanded += 1
            for i in range(graph.firsts[node], graph.firsts[node + 1]):
                arc = &graph.arcs[i]
                g = g_of(self.front, node) + arc.cost
                if g < g_of(self.front, arc.head) and not self.is_closed[arc.edge]:
                    h = self.h(arc.head) if self.goal >= 0 else 0
                    if h < INFINITY:
                        reach(self.front, arc.head, arc.edge, g, h)

    cdef inline double h(self, int32_t node) noexcept nogil:
        cdef double best = 0, squared = 0, bound
        cdef Py_ssize_t i
        if self.rate:
            for i in range(3):
                bound = self.places[node, i] - self.places[self.goal, i]
                squared += bound * bound
            best = self.rate * sqrt(squared)
        for i in range(self.landmark_count):  # the triangle inequality; a NaN says nothing
            bound = self.landmarks[self.goal, i, 0] - self.landmarks[node, i, 0]
            best = bound if bound > best else best
            bound = self.landmarks[node, i, 1] - self.landmarks[self.goal, i, 1]
            best = bound if bound > best else best
        return best
