"""What the searches from a start to a goal share: their memory, their slices, and their routes.

`g` is never cleared. Each search counts up from its own `zero`, which lies so far below the last
one's that whatever that left behind looks unreached.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport free

from astar_planner.costmap.terrain cimport MAX_OPEN, index_of, terrain_of
from astar_planner.planners.grid.steps cimport (
    FREE_STRAIGHT, exact_cost, fill_step_costs, next_zero, span_of,
)
from astar_planner.search.indexed_heap cimport Vertex, heap_clear, heap_reserve


cdef class Kernel:
    cdef int prepare(self, bordered, double cost_weight, Py_ssize_t words_a_cell) except -1:
        self.source, self.terrain, self.has_diagonals = bordered, terrain_of(bordered), True
        fill_step_costs(&self.steps, cost_weight)
        self.span = span_of(&self.terrain, &self.steps)
        self.records = np.zeros((bordered.size, words_a_cell), np.int64)
        return 0

    def take_changes(self, box):
        pass

    def begin(self, start, goal):
        self.zero = next_zero(
            self.zero, self.span, &self.records[0, 0], self.records.shape[0], self.records.shape[1]
        )
        self.expanded = 0
        self.start_cell = index_of(&self.terrain, start[0], start[1])
        self.goal_cell = index_of(&self.terrain, goal[0], goal[1])
        self.goal_x, self.goal_y = goal[0] + 1, goal[1] + 1
        self.records[self.start_cell, 0] = self.zero
        self.open_start()

    def advance(self, int64_t expansions):
        cdef KernelStatus progress
        with nogil:
            progress = self.expand(expansions)
        if progress == OUT_OF_MEMORY:
            raise MemoryError
        return progress == FINISHED

    def reached(self):
        return np.asarray(self.records)[:, 0] < self.zero + self.span

    def costs_at(self, const Py_ssize_t[::1] cells):
        costs = np.empty(cells.shape[0])
        cdef double[::1] out = costs
        cdef Py_ssize_t i
        cdef int64_t g
        for i in range(cells.shape[0]):
            g = self.records[cells[i], 0] - self.zero
            out[i] = g / <double>FREE_STRAIGHT if g < self.span else INFINITY
        return costs

    def route(self):
        return self.route_to(self.goal_cell)

    def bound(self):
        return 1.0

    cdef int open_start(self) except -1:
        raise NotImplementedError

    cdef KernelStatus expand(self, int64_t budget) noexcept nogil:
        return FINISHED

    cdef tuple route_to(self, Py_ssize_t cell):
        cdef Py_ssize_t before, y, count = 0
        cdef double cost = 0
        cdef int64_t total = self.records[cell, 0] - self.zero
        if total >= self.span:
            return None
        # A route passes each cell once, and only cells that have been reached.
        cdef int64_t most_steps = min(8 * self.expanded, self.terrain.width * self.terrain.height)
        centres = np.empty((min(total // FREE_STRAIGHT + 1, most_steps) + 1, 2))
        cdef double[:, ::1] out = centres
        cdef Py_ssize_t last = out.shape[0] - 1
        with nogil:
            while True:
                y = <uint32_t>cell // <uint32_t>self.terrain.stride
                out[last - count, 0] = cell - y * self.terrain.stride - 0.5
                out[last - count, 1] = y - 0.5
                if cell == self.start_cell:
                    break
                before = self.parent(cell)
                cost += self.step_cost(cell, before)
                cell = before
                count += 1
        return centres[last - count:], cost

    cdef Py_ssize_t parent(self, Py_ssize_t cell) noexcept nogil:
        """The neighbour that `cell` is best reached from. Working it out saves storing it."""
        cdef const uint8_t* cells = self.terrain.cells
        cdef const int64_t* half
        cdef Py_ssize_t rows, dx, dy, other, best = cell
        cdef int64_t lowest = 0, through
        for rows in range(-1, 2):
            dy = rows * self.terrain.stride
            for dx in range(-1, 2):
                other = cell + dx + dy
                if max(cells[other], cells[cell + dx], cells[cell + dy]) > MAX_OPEN:
                    continue
                if dx and dy and not self.has_diagonals:
                    continue
                half = &self.steps.half_diagonal[0] if dx and dy else &self.steps.half_straight[0]
                through = self.records[other, 0] + half[cells[other]] + half[cells[cell]]
                if through < lowest and other != cell:
                    lowest, best = through, other
        return best

    cdef double step_cost(self, Py_ssize_t cell, Py_ssize_t before) noexcept nogil:
        cdef Py_ssize_t offset = max(cell - before, before - cell)
        cdef int both_cells = self.terrain.cells[cell] + self.terrain.cells[before]
        return exact_cost(&self.steps, offset != 1 and offset != self.terrain.stride, both_cells)


cdef class HeapKernel(Kernel):
    """For searches whose keys may fall or leap, which a ring of buckets cannot hold."""

    def __dealloc__(self):
        free(self.heap.items)

    cdef int prepare_heap(self, bordered, double cost_weight) except -1:
        self.prepare(bordered, cost_weight, sizeof(Vertex) // sizeof(int64_t))
        self.heap.vertices = <Vertex*>&self.records[0, 0]
        return 0

    cdef int open_start(self) except -1:
        heap_clear(&self.heap)
        if not heap_reserve(&self.heap, 1):
            raise MemoryError
        open_cell(&self.heap, self.start_cell, self.zero, 0)
        self.heap.vertices[self.start_cell].link = self.start_cell
        return 0
