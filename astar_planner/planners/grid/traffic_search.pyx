"""Optimal A* under traffic rules, by which a step's cost depends on its direction.

Routes that differ only in the order of their steps no longer tie, so it has none of A*'s shortcuts.
"""

from libc.math cimport INFINITY, M_SQRT2, llround
from libc.stdint cimport int64_t, uint32_t

from astar_planner.planners.grid._kernel cimport (
    FINISHED, OUT_OF_MEMORY, UNFINISHED, Kernel, KernelStatus, open_cell,
)
from astar_planner.planners.grid.steps cimport (
    FREE_DIAGONAL, FREE_STRAIGHT, Edges, blocked, edges_of, octile, span_of,
)
from astar_planner.planners.traffic.cell_rules cimport FULL_SPEED, rules_of, surcharge
from astar_planner.search.indexed_heap cimport Item, heap_remove, heap_reserve


cdef class TrafficSearch(HeapKernel):
    def __cinit__(
        self,
        bordered,
        double cost_weight,
        cell_rules,
        int connectivity=8,
        bint use_heuristic=True,
        bint is_backward=False,
    ):
        self.prepare_heap(bordered, cost_weight)
        self.steps.largest_rise += FULL_SPEED * <int64_t>FREE_DIAGONAL
        self.span = span_of(&self.terrain, &self.steps)
        self.cell_rules, self.rules = cell_rules, rules_of(cell_rules)
        self.has_diagonals, self.sense = connectivity == 8, -1 if is_backward else 1
        self.heuristic_mask = -1 if use_heuristic else 0

    def least_f(self):
        return self.heap.items[1].key / <double>FREE_STRAIGHT if self.heap.size else INFINITY

    cdef KernelStatus expand(self, int64_t budget) noexcept nogil:
        budget += self.expanded
        while not self.is_settled(self.goal_cell):
            if self.expanded >= budget:
                return UNFINISHED
            if not self.expand_top():
                return OUT_OF_MEMORY
        return FINISHED

    cdef bint expand_top(self) noexcept nogil:
        """False if memory has run out."""
        if not heap_reserve(&self.heap, 8):
            return False
        cdef Item top = self.heap.items[1]
        cdef Edges edges = edges_of(&self.terrain, &self.steps, top.cell)
        cdef Py_ssize_t cell
        cdef double extra
        cdef int64_t g
        cdef int i
        heap_remove(&self.heap, top.cell)
        self.expanded += 1
        for i in range(8 if self.has_diagonals else 4):
            cell, g = edges.cells[i], top.rhs + edges.costs[i]
            if edges.costs[i] >= blocked() or g >= self.heap.vertices[cell].g:
                continue
            extra = self.surcharge_of(top.cell, cell)
            if extra < INFINITY:
                g += llround(extra * FREE_STRAIGHT)
                if g < self.heap.vertices[cell].g:
                    open_cell(&self.heap, cell, g, g - self.zero + self.h(cell))
                    self.heap.vertices[cell].link = top.cell
        return True

    cdef bint is_settled(self, Py_ssize_t cell) noexcept nogil:
        """Whether its g is its least cost, or it cannot be reached at all."""
        cdef int64_t g = self.heap.vertices[cell].g - self.zero
        return not self.heap.size or (g < self.span and g + self.h(cell) <= self.heap.items[1].key)

    cdef int64_t h(self, Py_ssize_t cell) noexcept nogil:
        cdef int64_t y = <uint32_t>cell // <uint32_t>self.terrain.stride
        cdef int64_t x = cell - y * self.terrain.stride
        return octile(x - self.goal_x, y - self.goal_y) & self.heuristic_mask

    cdef double surcharge_of(self, Py_ssize_t cell, Py_ssize_t to) noexcept nogil:
        """Half of the step lies in each cell."""
        cdef Py_ssize_t dy = (to > cell + 1) - (to < cell - 1)
        cdef Py_ssize_t dx = self.sense * (to - cell - dy * self.terrain.stride)
        dy *= self.sense
        cdef double both = surcharge(self.rules + cell, dx, dy, 0)
        both += surcharge(self.rules + to, dx, dy, 0)
        return both * (M_SQRT2 / 2 if dx and dy else 0.5)

    cdef Py_ssize_t parent(self, Py_ssize_t cell) noexcept nogil:
        return self.heap.vertices[cell].link

    cdef double step_cost(self, Py_ssize_t cell, Py_ssize_t before) noexcept nogil:
        return Kernel.step_cost(self, cell, before) + self.surcharge_of(before, cell)
