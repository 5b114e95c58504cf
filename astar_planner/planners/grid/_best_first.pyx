"""Weighted A* with any steps, textbook heuristic and weight. No cell is expanded twice.

- The key is g / weight + h, which sorts as g + weight * h does, and lets the weight be infinite.
- A closed cell that is reached more cheaply waits in the heap with a key beyond all others, where
  it counts toward the bound.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t
from libc.stdlib cimport llabs

from astar_planner.planners.grid._kernel cimport (
    FINISHED, OUT_OF_MEMORY, UNFINISHED, HeapKernel, KernelStatus, open_cell,
)
from astar_planner.planners.grid.steps cimport (
    FREE_DIAGONAL, FREE_STRAIGHT, Edges, blocked, edges_of,
)
from astar_planner.search.indexed_heap cimport Item, heap_remove, heap_reserve


@cython.final
cdef class BestFirstSearch(HeapKernel):
    cdef double weight, g_share
    cdef bint is_euclidean
    cdef int64_t along, across  # of the heuristic, for the longer and for the shorter distance
    cdef public int32_t round  # counts searches; a cell whose link is this is closed

    def __cinit__(self, bordered, double cost_weight, int connectivity, str heuristic, weight):
        self.prepare_heap(bordered, cost_weight)
        self.weight, self.g_share = weight, 1 / weight
        self.has_diagonals, self.is_euclidean = connectivity == 8, heuristic == "euclidean"
        # Over a diagonal step, Manhattan is sqrt(2) too long. Scaled down, it keeps the bound.
        manhattan = FREE_DIAGONAL // 2 if self.has_diagonals else FREE_STRAIGHT
        self.along, self.across = {
            "octile": (FREE_STRAIGHT, FREE_DIAGONAL - FREE_STRAIGHT),
            "manhattan": (manhattan, manhattan),
            "chebyshev": (FREE_STRAIGHT, 0),
            "euclidean": (0, 0),
            "zero": (0, 0),
        }[heuristic]

    def bound(self):
        cdef int64_t cost = self.heap.vertices[self.goal_cell].g, least = cost
        cdef Py_ssize_t place
        for place in range(1, self.heap.size + 1):
            least = min(least, self.heap.items[place].rhs + self.h(self.heap.items[place].cell))
        if least == cost:
            return 1.0
        return min(self.weight, <double>(cost - self.zero) / (least - self.zero))

    cdef int open_start(self) except -1:
        if self.round == INT32_MAX:
            for cell in range(self.records.shape[0]):
                self.heap.vertices[cell].link = 0
            self.round = 0
        self.round += 1
        HeapKernel.open_start(self)
        self.heap.items[1].key = self.h(self.start_cell)
        self.heap.vertices[self.start_cell].link = 0
        return 0

    cdef KernelStatus expand(self, int64_t budget) noexcept nogil:
        cdef Item top
        cdef Edges edges
        cdef Py_ssize_t cell
        cdef int64_t g
        cdef int i
        budget += self.expanded
        while self.heap.size and self.heap.items[1].key < self.goal_key():
            if self.expanded >= budget:
                return UNFINISHED
            if not heap_reserve(&self.heap, 8):
                return OUT_OF_MEMORY
            top = self.heap.items[1]
            heap_remove(&self.heap, top.cell)
            self.heap.vertices[top.cell].link = self.round
            self.expanded += 1
            edges = edges_of(&self.terrain, &self.steps, top.cell)
            for i in range(8 if self.has_diagonals else 4):
                cell, g = edges.cells[i], top.rhs + edges.costs[i]
                if g < self.heap.vertices[cell].g:
                    if self.heap.vertices[cell].link == self.round:
                        open_cell(&self.heap, cell, g, blocked())
                    else:
                        open_cell(&self.heap, cell, g, self.key(cell, g))
        return FINISHED

    cdef inline int64_t goal_key(self) noexcept nogil:
        cdef int64_t g = self.heap.vertices[self.goal_cell].g
        return self.key(self.goal_cell, g) if g - self.zero < self.span else blocked()

    cdef inline int64_t key(self, Py_ssize_t cell, int64_t g) noexcept nogil:
        g -= self.zero
        return (g if self.weight == 1 else <int64_t>(g * self.g_share)) + self.h(cell)

    cdef inline int64_t h(self, Py_ssize_t cell) noexcept nogil:
        cdef int64_t y = <uint32_t>cell // <uint32_t>self.terrain.stride
        cdef int64_t dx = llabs(cell - y * self.terrain.stride - self.goal_x)
        cdef int64_t dy = llabs(y - self.goal_y)
        if self.is_euclidean:
            return <int64_t>(<double>FREE_STRAIGHT * sqrt(dx * dx + dy * dy))
        return self.along * max(dx, dy) + self.across * min(dx, dy)
