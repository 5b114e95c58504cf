"""A heuristic that knows of walls and costs: the exact cost to the goal on a coarser grid.

Holte, Perez, Zimmer and MacDonald, "Hierarchical A*: Searching Abstraction Hierarchies
Efficiently", 1996.

Each square block of cells costs what its cheapest cell does, so no route costs more than it truly
does. The search runs between the blocks' corners, along their sides and diagonals, as a cheapest
route through such blocks can. It is an A* from the goal, which goes on whenever more is needed.
"""

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from astar_planner.costmap.terrain cimport LETHAL, Terrain, terrain_of
from astar_planner.planners.grid.steps cimport (
    BUCKET_BITS, fill_step_costs, lowest_bit, next_zero, span_of,
)
from astar_planner.search.bucket_queue cimport (
    Entry, queue_free, queue_init, queue_pop, queue_push, queue_reserve, queue_restart,
)

cdef enum:
    CELLS_AN_EXPANSION = 128  # pooling this many takes about as long as one of A*'s


@cython.final
cdef class CoarseHeuristic:
    def __cinit__(self, bordered, double cost_weight, int shift):
        self.source, self.terrain = bordered, terrain_of(bordered)
        fill_step_costs(&self.steps, cost_weight)
        self.top, self.right = [(size - 1 >> shift) + 1 for size in bordered.shape]
        cdef Terrain corners = Terrain(NULL, self.right + 1, self.top + 1, 0)
        self.span = span_of(&corners, &self.steps)
        self.costs.shift, self.costs.stride = shift, self.right + 2
        self.blocks = np.full((self.top + 4) * self.costs.stride, LETHAL, np.uint8)
        self.lowest_in_columns = np.full(self.right << shift, LETHAL, np.uint8)
        cdef int64_t[::1] g = np.zeros(self.blocks.shape[0], np.int64)
        self.memory, self.costs.g = g, &g[0]
        queue_init(&self.queue, (self.steps.largest_rise >> BUCKET_BITS) + 16)
        if not queue_reserve(&self.queue, 4):
            raise MemoryError

    def __dealloc__(self):
        queue_free(&self.queue)

    cdef void take_changes(self, box) except *:
        cdef Py_ssize_t left, bottom, right, top
        left, bottom, right, top = box
        if self.bottom == self.top:
            self.left, self.bottom, self.right, self.top = right, top, 0, 0
        self.left = min(self.left, left + 1 >> self.costs.shift)
        self.bottom = min(self.bottom, bottom + 1 >> self.costs.shift)
        self.right = max(self.right, (right >> self.costs.shift) + 1)
        self.top = max(self.top, (top >> self.costs.shift) + 1)

    cdef bint pool(self, int64_t* budget) noexcept nogil:
        """Gives changed blocks the cost of their cheapest cell. False if the budget ran out."""
        cdef int shift = self.costs.shift
        cdef Py_ssize_t first = self.left << shift, row, x
        cdef Py_ssize_t count = min(self.right << shift, self.terrain.stride) - first
        cdef uint8_t* lowest = &self.lowest_in_columns[0] + first
        cdef const uint8_t* cells
        while self.bottom < self.top and budget[0] > 0:
            row = self.bottom << shift
            cells = self.terrain.cells + row * self.terrain.stride + first
            memcpy(lowest, cells, count)
            for _ in range(min(1 << shift, self.terrain.height + 2 - row) - 1):
                cells += self.terrain.stride
                for x in range(count):
                    lowest[x] = min(lowest[x], cells[x])
            self.bottom += 1
            _pool_row(
                lowest, shift, self.right - self.left,
                &self.blocks[self.bottom * self.costs.stride + self.left + 1],
            )
            budget[0] -= (count << shift) // CELLS_AN_EXPANSION + 1
        return self.bottom == self.top

    cdef void begin(self, Py_ssize_t start, Py_ssize_t goal) noexcept nogil:
        """From all four corners of the goal's block."""
        cdef CoarseCosts* costs = &self.costs
        cdef Py_ssize_t stride = self.terrain.stride, corner
        cdef int64_t x = goal % stride >> costs.shift, y = goal // stride >> costs.shift, dx, dy, f
        costs.start_x, costs.start_y = start % stride >> costs.shift, start // stride >> costs.shift
        costs.zero = next_zero(costs.zero, self.span, costs.g, self.blocks.shape[0], 1)
        costs.least_f, self.expanded = costs.zero, 0
        queue_restart(&self.queue, 0)
        for dy in range(2):
            for dx in range(2):
                corner = (y + dy + 1) * costs.stride + x + dx + 1
                costs.g[corner] = costs.zero
                f = costs.zero + octile(x + dx - costs.start_x, y + dy - costs.start_y)
                queue_push(&self.queue, f >> BUCKET_BITS, corner, costs.zero, 0, 0)

    cdef int settle(self, int64_t cost, int64_t* budget) noexcept nogil:
        """1 once `settled_below` is `cost`, 0 if the budget is spent, and -1 if memory is."""
        cdef int64_t last = (cost >> self.costs.shift) + self.costs.zero >> BUCKET_BITS
        cdef int64_t expanded = 0, most = budget[0]
        cdef BucketQueue queue = self.queue  # local copies can live in registers
        cdef CoarseCosts costs = self.costs
        cdef const uint8_t* blocks = &self.blocks[0]
        cdef Entry entry
        cdef int outcome = 1
        while queue.size and queue.lowest <= last:
            if expanded >= most or not queue_reserve(&queue, 8):
                outcome = 0 if expanded >= most else -1
                break
            entry = queue_pop(&queue)
            if entry.g == costs.g[entry.cell]:
                _relax(&costs, &self.steps, blocks + entry.cell, &queue, entry)
                expanded += 1
        self.queue, self.expanded, budget[0] = queue, self.expanded + expanded, most - expanded
        self.costs.least_f = (
            queue.lowest * (1 << BUCKET_BITS) if queue.size else costs.zero + self.span
        )
        return outcome

    cdef int64_t settled_below(self) noexcept nogil:
        """It knows every route from the start that costs less, on the fine grid's scale."""
        return self.costs.least_f - self.costs.zero << self.costs.shift


cdef inline void _pool_row(
    const uint8_t* cells, int shift, Py_ssize_t count, uint8_t* blocks
) noexcept nogil:
    cdef Py_ssize_t block, i
    cdef uint8_t lowest
    for block in range(count):
        lowest = LETHAL
        for i in range(1 << shift):
            lowest = min(lowest, cells[(block << shift) + i])
        blocks[block] = lowest


cdef inline void _relax(
    const CoarseCosts* costs, const Steps* steps, const uint8_t* block, BucketQueue* queue,
    Entry entry,
) noexcept nogil:
    """A side costs what the cheaper of its two blocks does."""
    cdef Py_ssize_t up = costs.stride, step
    cdef int64_t* g = costs.g + entry.cell
    cdef int64_t offers[11]
    cdef int64_t half
    cdef unsigned improved = 0
    cdef int dx, dy, bit
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            bit, step = 4 * (dy + 1) + dx + 1, min(dx, 0) + min(dy, 0) * up
            if dx and dy:
                half = steps.half_diagonal[block[step]]
            elif dx or dy:
                half = steps.half_straight[min(block[step], block[step - (up if dx else 1)])]
            else:
                continue
            offers[bit] = entry.g + half + min(half, steps.largest_rise)  # so as not to overflow
            improved |= (offers[bit] < g[dx + dy * up]) << bit

    cdef int64_t row = <uint32_t>entry.cell // <uint32_t>up
    cdef int64_t x = entry.cell - row * up - 1 - costs.start_x, y = row - 1 - costs.start_y
    while improved:
        bit = lowest_bit(improved)
        improved &= improved - 1
        dx, dy = (bit & 3) - 1, (bit >> 2) - 1
        step = dx + dy * up
        g[step] = offers[bit]
        queue_push(
            queue, offers[bit] + octile(x + dx, y + dy) >> BUCKET_BITS, entry.cell + step,
            offers[bit], 0, 0,
        )
