"""A* from entrance to entrance. A vertex is a cluster's number and an entrance's, or the goal."""

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport free

from astar_planner.planners.grid.hierarchical._clusters cimport (
    MOST_ENTRANCES, Cluster, Clusters, Entrance, step_x, step_y,
)
from astar_planner.planners.grid.steps cimport blocked, octile
from astar_planner.search.indexed_heap cimport (
    IndexedHeap, Item, Vertex, heap_clear, heap_put, heap_remove, heap_reserve,
)

cdef enum:
    START = -1
    WORK_PER_ENTRANCE = 8  # in cells expanded
    HEURISTIC_WEIGHT_BITS = 5  # h counts a 32nd more, as going by way of the entrances does


@cython.final
cdef class AbstractGraphSearch:
    cdef Clusters clusters
    cdef int64_t[:, ::1] memory  # of the vertices
    cdef int64_t[::1] visits  # for each cluster, the last search that came to it
    cdef int64_t search
    cdef IndexedHeap heap
    cdef Py_ssize_t goal, goal_cluster, goal_x, goal_y
    cdef int64_t to_goal[MOST_ENTRANCES]  # from the entrances of its cluster
    cdef readonly int64_t expanded

    def __cinit__(self, Clusters clusters):
        self.clusters, self.goal = clusters, clusters.count * MOST_ENTRANCES
        self.memory = np.zeros((self.goal + 1, sizeof(Vertex) // sizeof(int64_t)), np.int64)
        self.visits = np.full(clusters.count, -1, np.int64)
        self.heap.vertices = <Vertex*>&self.memory[0, 0]

    def __dealloc__(self):
        free(self.heap.items)

    def begin(self, start, goal):
        cdef Py_ssize_t x = start[0] + 1, y = start[1] + 1, index = self.clusters.holding(x, y), i
        cdef int64_t from_start[MOST_ENTRANCES]
        self.search, self.expanded = self.search + 1, 0
        self.goal_x, self.goal_y = goal[0] + 1, goal[1] + 1
        self.goal_cluster = self.clusters.holding(self.goal_x, self.goal_y)
        heap_clear(&self.heap)
        if not heap_reserve(&self.heap, MOST_ENTRANCES + 1):
            raise MemoryError
        self.heap.vertices[self.goal].g = blocked()
        self.link(self.goal_x, self.goal_y, self.to_goal)
        self.link(x, y, from_start)
        if index == self.goal_cluster:
            self.offer(self.goal, START, self.clusters.cost_to(self.goal_x, self.goal_y))
        for i in range(self.clusters.clusters[index].count):
            self.offer(index * MOST_ENTRANCES + i, START, from_start[i])

    def advance(self, int64_t work):
        cdef Item top
        with nogil:
            while work > 0 and not self.is_over():
                if not heap_reserve(&self.heap, MOST_ENTRANCES + 2):
                    raise MemoryError
                top = self.heap.items[1]
                heap_remove(&self.heap, top.cell)
                work -= self.expand(top.cell, top.rhs)
        return self.is_over()

    def entrances(self):
        if self.heap.vertices[self.goal].g == blocked():
            return None
        cells = []
        cdef Py_ssize_t vertex = self.heap.vertices[self.goal].link
        while vertex != START:
            cells.append((self.entrance(vertex).x - 1, self.entrance(vertex).y - 1))
            vertex = self.heap.vertices[vertex].link
        return cells[::-1]

    def mark_reached(self, uint8_t[::1] cells):
        cdef Py_ssize_t index, vertex, stride = self.clusters.terrain.stride
        for index in np.flatnonzero(np.equal(self.visits, self.search)):
            vertex = index * MOST_ENTRANCES
            for vertex in range(vertex, vertex + self.clusters.clusters[index].count):
                if self.heap.vertices[vertex].g < blocked():
                    cells[self.entrance(vertex).y * stride + self.entrance(vertex).x] = True

    cdef inline bint is_over(self) noexcept nogil:
        return not self.heap.size or self.heap.items[1].cell == self.goal

    cdef inline const Entrance* entrance(self, Py_ssize_t vertex) noexcept nogil:
        return self.clusters.clusters[vertex // MOST_ENTRANCES].entrances + vertex % MOST_ENTRANCES

    cdef int visit(self, Py_ssize_t index) except -1 nogil:
        """Makes a cluster ready for this search, and returns the work."""
        if self.visits[index] == self.search:
            return 0
        cdef int work = self.clusters.precompute(index), i
        self.visits[index] = self.search
        for i in range(self.clusters.clusters[index].count):
            self.heap.vertices[index * MOST_ENTRANCES + i].g = blocked()
        return work

    cdef int link(self, Py_ssize_t x, Py_ssize_t y, int64_t* costs) except -1:
        """The costs between a cell and the entrances of its cluster."""
        cdef Py_ssize_t index = self.clusters.holding(x, y), i
        cdef const Cluster* cluster = self.clusters.clusters + index
        self.visit(index)
        self.clusters.load_tile(index)
        self.clusters.spread_from(x, y)
        for i in range(cluster.count):
            costs[i] = self.clusters.cost_to(cluster.entrances[i].x, cluster.entrances[i].y)
        return 0

    cdef int expand(self, Py_ssize_t vertex, int64_t g) except -1 nogil:
        cdef Py_ssize_t index = vertex // MOST_ENTRANCES, own = vertex % MOST_ENTRANCES, i
        cdef const Cluster* cluster = self.clusters.clusters + index
        self.expanded += 1
        if index == self.goal_cluster:
            self.offer(self.goal, vertex, g + self.to_goal[own])
        for i in range(cluster.count):
            self.offer(vertex - own + i, vertex, g + cluster.costs[own * cluster.count + i])

        cdef Entrance here = cluster.entrances[own]
        cdef Py_ssize_t dx = step_x(here.side), dy = step_y(here.side)
        cdef Py_ssize_t stride = self.clusters.terrain.stride
        cdef const uint8_t* cell = self.clusters.terrain.cells + here.y * stride + here.x
        cdef const int64_t* half = self.clusters.steps.half_straight
        index += dx + dy * self.clusters.columns
        cdef int work = self.visit(index)
        i = self.clusters.clusters[index].firsts[here.side ^ 2] + here.rank
        g += half[cell[0]] + half[cell[dx + dy * stride]]
        self.offer(index * MOST_ENTRANCES + i, vertex, g)
        return work + WORK_PER_ENTRANCE

    cdef inline void offer(self, Py_ssize_t vertex, Py_ssize_t parent, int64_t g) noexcept nogil:
        cdef Vertex* record = self.heap.vertices + vertex
        cdef int64_t h = 0
        if g >= record.g or (record.g < blocked() and not record.place):  # none is expanded twice
            return
        if vertex != self.goal:
            h = octile(self.entrance(vertex).x - self.goal_x, self.entrance(vertex).y - self.goal_y)
        record.g, record.link = g, parent
        heap_put(&self.heap, Item(key=g + h + (h >> HEURISTIC_WEIGHT_BITS), rhs=g, cell=vertex))
