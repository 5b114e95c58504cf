"""Dijkstra's algorithm and A* on a graph, with a straight-line or a landmark (ALT) heuristic."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, uint8_t

from astar_planner.graphs._frontier cimport Adjacency, Arc, Arcs, GraphFrontier, g_of, pop, reach


@cython.final
cdef class GraphSearch:
    cdef readonly GraphFrontier frontier
    cdef readonly Py_ssize_t expanded
    cdef Adjacency adjacency
    cdef const int32_t[::1] tails
    cdef const uint8_t[::1] is_closed
    cdef const double[:, ::1] positions
    cdef const double[:, :, ::1] landmarks
    cdef Py_ssize_t landmark_count
    cdef double cost_per_metre
    cdef int32_t goal

    def __cinit__(self, Py_ssize_t nodes, tails, heads, costs, is_closed):
        self.frontier = GraphFrontier(nodes)
        self.tails, self.is_closed = tails, is_closed.view(np.uint8)
        self.adjacency = Adjacency(nodes, tails, heads, costs, np.arange(len(tails)))

    def set_heuristic(self, positions, double cost_per_metre, landmarks):
        self.positions, self.cost_per_metre = positions, cost_per_metre
        self.landmarks, self.landmark_count = landmarks, landmarks.shape[1]

    def route(self, int32_t start, int32_t goal):
        with nogil:
            self.frontier.clear()
            self.goal = goal
            reach(self.frontier, start, -1, 0, 0)
            self.expand()
        return self.edges_to(goal)

    def costs_from(self, const int32_t[::1] sources, const double[::1] initial_costs):
        cdef Py_ssize_t i
        with nogil:
            self.frontier.clear()
            self.goal = -1
            for i in range(sources.shape[0]):
                reach(self.frontier, sources[i], -1, initial_costs[i], 0)
            self.expand()
        return self.frontier.costs()

    def edges_to(self, int32_t goal):
        cdef Py_ssize_t count = 0, i
        cdef int32_t node = goal
        if g_of(self.frontier, goal) == INFINITY:
            return None
        while self.frontier.heap.vertices[node].link >= 0:
            node, count = self.tails[self.frontier.heap.vertices[node].link], count + 1
        edges = np.empty(count, np.int32)
        cdef int32_t[::1] out = edges
        node = goal
        for i in reversed(range(count)):
            out[i] = self.frontier.heap.vertices[node].link
            node = self.tails[out[i]]
        return edges, g_of(self.frontier, goal)

    cdef void expand(self) noexcept nogil:
        cdef Arcs graph = self.adjacency.view
        cdef const Arc* arc
        cdef int32_t node, i
        cdef double g, h
        self.expanded = 0
        while self.frontier.heap.size and self.frontier.heap.items[1].cell != self.goal:
            node = pop(self.frontier)
            self.expanded += 1
            for i in range(graph.firsts[node], graph.firsts[node + 1]):
                arc = &graph.arcs[i]
                g = g_of(self.frontier, node) + arc.cost
                if g < g_of(self.frontier, arc.head) and not self.is_closed[arc.edge]:
                    h = self.h(arc.head) if self.goal >= 0 else 0
                    if h < INFINITY:
                        reach(self.frontier, arc.head, arc.edge, g, h)

    cdef inline double h(self, int32_t node) noexcept nogil:
        cdef double best = 0, squared = 0, bound
        cdef Py_ssize_t i
        if self.cost_per_metre:
            for i in range(3):
                bound = self.positions[node, i] - self.positions[self.goal, i]
                squared += bound * bound
            best = self.cost_per_metre * sqrt(squared)
        for i in range(self.landmark_count):  # the triangle inequality; a NaN is ignored
            bound = self.landmarks[self.goal, i, 0] - self.landmarks[node, i, 0]
            best = bound if bound > best else best
            bound = self.landmarks[node, i, 1] - self.landmarks[self.goal, i, 1]
            best = bound if bound > best else best
        return best
