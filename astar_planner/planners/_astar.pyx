"""A* on the bordered terrain.

It departs from the textbook in two ways, both for speed:

- The open list is sorted only down to a bucket. A cell may therefore be reached again more
  cheaply and expanded twice, and the search ends only when no bucket left can beat the goal.
- `g` is never cleared. Each search counts up from its own `zero`, which lies so far below the
  last one's that whatever that left behind looks unreached.
"""

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t

from astar_planner.costmap._terrain cimport MAX_OPEN, Terrain, index_of, terrain_of
from astar_planner.planners._bucket_queue cimport (
    BucketQueue, Entry, queue_free, queue_pop, queue_push, queue_reserve, queue_restart,
)
from astar_planner.planners._frontier cimport (
    BUCKET_BITS, Frontier, frontier_init, relax_neighbours, to_goal,
)
from astar_planner.planners._steps cimport FREE_STRAIGHT, Steps, blocked, exact_cost, price_steps


@cython.final
cdef class Search:
    cdef readonly object source
    cdef Terrain terrain
    cdef Steps steps
    cdef int64_t[::1] g
    cdef int64_t span  # more than any g + h of one search
    cdef Frontier frontier
    cdef Py_ssize_t start_cell, goal_cell
    cdef public int64_t zero
    cdef readonly int64_t expanded

    def __cinit__(self, bordered, double cost_weight):
        self.source, self.terrain = bordered, terrain_of(bordered)
        price_steps(&self.steps, cost_weight)
        self.span = self.steps.largest_rise * (self.terrain.width * self.terrain.height + 1)
        self.g = np.zeros(bordered.size, np.int64)
        frontier_init(&self.frontier, &self.terrain, &self.steps, &self.g[0], 0)

    def __dealloc__(self):
        queue_free(&self.frontier.queue)

    def begin(self, start, goal):
        if self.zero - self.span < -blocked():
            self.g[:] = 0
            self.zero = 0
        self.zero -= self.span
        self.expanded = 0
        self.start_cell = index_of(&self.terrain, start[0], start[1])
        self.goal_cell = index_of(&self.terrain, goal[0], goal[1])
        self.frontier.goal_x, self.frontier.goal_y = goal[0] + 1, goal[1] + 1

        cdef int64_t f = self.zero + to_goal(&self.frontier, start[0] + 1, start[1] + 1)
        queue_restart(&self.frontier.queue, f >> BUCKET_BITS)
        if not queue_reserve(&self.frontier.queue, 1):
            raise MemoryError
        self.g[self.start_cell] = self.zero
        queue_push(&self.frontier.queue, f >> BUCKET_BITS, self.start_cell, self.zero)

    def advance(self, int64_t expansions):
        cdef int finished
        with nogil:
            finished = self.expand(expansions)
        if finished < 0:
            raise MemoryError
        return finished == 1

    cdef int expand(self, int64_t budget) noexcept nogil:
        """1 when the search is over, 0 when the budget is spent, -1 when memory has run out."""
        cdef Frontier frontier = self.frontier  # a local copy can live in registers
        cdef BucketQueue* queue = &frontier.queue
        cdef const int64_t* best = frontier.g + self.goal_cell
        cdef int64_t expanded = 0, x, y
        cdef Entry entry
        cdef int finished = 1

        while queue.size:
            if expanded == budget or not queue_reserve(queue, 8):
                finished = 0 if expanded == budget else -1
                break
            entry = queue_pop(queue)
            if entry.g != frontier.g[entry.cell]:  # a cheaper way here was found since
                continue
            y = <uint32_t>entry.cell // <uint32_t>frontier.stride
            x = entry.cell - y * frontier.stride
            if entry.g + to_goal(&frontier, x, y) < best[0]:
                relax_neighbours(&frontier, entry, x, y)
                expanded += 1
            elif queue.lowest > best[0] >> BUCKET_BITS:
                break

        self.frontier = frontier
        self.expanded += expanded
        return finished

    def reached(self):
        return np.asarray(self.g) < self.zero + self.span

    def route(self):
        cdef Py_ssize_t cell = self.goal_cell, before, count = 0
        cdef double cost = 0
        cdef bint diagonal
        cdef int64_t total = self.g[cell] - self.zero
        if total >= self.span:
            return None
        centres = np.empty((min(total // FREE_STRAIGHT, self.expanded) + 1, 2))  # room enough
        cdef double[:, ::1] out = centres
        cdef Py_ssize_t last = out.shape[0] - 1
        with nogil:
            while True:
                out[last - count, 0] = cell % self.terrain.stride - 0.5
                out[last - count, 1] = cell // self.terrain.stride - 0.5
                if cell == self.start_cell:
                    break
                before = self.parent(cell, &diagonal)
                cost += exact_cost(
                    &self.steps, diagonal, self.terrain.cells[cell] + self.terrain.cells[before]
                )
                cell = before
                count += 1
        return centres[last - count:], cost

    cdef Py_ssize_t parent(self, Py_ssize_t cell, bint* diagonal) noexcept nogil:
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
                half = self.frontier.half_diagonal if dx and dy else self.frontier.half_straight
                through = self.g[other] + half[cells[other]] + half[cells[cell]]
                if through < lowest and other != cell:
                    lowest, best = through, other
                    diagonal[0] = dx and dy
        return best
