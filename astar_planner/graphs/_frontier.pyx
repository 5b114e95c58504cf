"""The memory that searches on a graph work in."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from astar_planner.search.indexed_heap cimport Item, Vertex


cdef class GraphFrontier:
    def __cinit__(self, Py_ssize_t nodes):
        cdef int64_t[:, ::1] vertices = np.zeros((nodes, sizeof(Vertex) // 8), np.int64)
        cdef int64_t[:, ::1] items = np.empty((nodes + 1, sizeof(Item) // 8), np.int64)
        cdef int32_t[::1] reached = np.empty(nodes, np.int32)
        vertices[:, 0] = bits_of(INFINITY)
        self.memory, self.reached = [vertices, items, reached], &reached[0]
        self.heap.vertices, self.heap.items = <Vertex*>&vertices[0, 0], <Item*>&items[0, 0]

    def costs(self):
        return np.asarray(self.memory[0])[:, 0].view(np.float64).copy()

    def reached_in_order(self):
        return np.array(self.memory[2][:self.count])

    cdef void clear(self) noexcept nogil:
        """Resets only the nodes that the last search reached, so short queries stay fast."""
        cdef Py_ssize_t i
        for i in range(self.count):
            self.heap.vertices[self.reached[i]].g = bits_of(INFINITY)
            self.heap.vertices[self.reached[i]].place = 0
        self.count = self.heap.size = 0


cdef class Adjacency:
    def __cinit__(self, Py_ssize_t nodes, tails, heads, costs, edges):
        order = np.argsort(tails, kind="stable")
        arcs = np.zeros(len(order) + 1, [("cost", "f8"), ("head", "i4"), ("edge", "i4")])
        for name, values in ("cost", costs), ("head", heads), ("edge", edges):
            arcs[name][:len(order)] = values[order]
        cdef int32_t[::1] firsts = np.searchsorted(tails[order], np.arange(nodes + 1)).astype("i4")
        cdef int64_t[::1] words = arcs.view(np.int64)
        self.memory = [firsts, words]
        self.view.firsts, self.view.arcs = &firsts[0], <const Arc*>&words[0]
