"""Two A* searches, one from each end, that prune each other.

Pijls and Post, "Yet another bidirectional algorithm for shortest paths", 2009.

The first cell that both have reached gives a route, but seldom the best. They go on until one has
nothing left that could beat the best so far.
"""

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint32_t

from astar_planner.planners.grid._astar cimport AStarSearch
from astar_planner.planners.grid._kernel cimport (
    FINISHED, OUT_OF_MEMORY, UNFINISHED, Kernel, KernelStatus,
)
from astar_planner.planners.grid.frontier cimport (
    ALL_NEIGHBOURS, Frontier, least_queued, relax, to_goal,
)
from astar_planner.search.bucket_queue cimport Entry, queue_pop, queue_reserve


@cython.final
cdef class BidirectionalSearch(Kernel):
    cdef AStarSearch forward, backward
    cdef int64_t best  # the cost of the route through `middle`
    cdef Py_ssize_t middle

    def __cinit__(self, bordered, double cost_weight):
        self.source = bordered
        self.forward = AStarSearch(bordered, cost_weight)
        self.backward = AStarSearch(bordered, cost_weight)

    def begin(self, start, goal):
        self.forward.begin(start, goal)
        self.backward.begin(goal, start)
        self.zero, self.expanded = self.forward.zero, 0  # the two count from the same zero
        self.best = self.span = self.forward.span

    def reached(self):
        return self.forward.reached() | self.backward.reached()

    def route(self):
        if self.best == self.span:
            return None
        self.forward.expanded = self.backward.expanded = self.expanded
        there, first_cost = self.forward.route_to(self.middle)
        back, second_cost = self.backward.route_to(self.middle)
        return np.vstack([there, back[::-1][1:]]), first_cost + second_cost

    cdef KernelStatus expand(self, int64_t budget) noexcept nogil:
        cdef Frontier* forward = &self.forward.frontier
        cdef Frontier* backward = &self.backward.frontier
        cdef Frontier* side
        budget += self.expanded
        while forward.queue.size and backward.queue.size:
            if max(self.least_f(forward), self.least_f(backward)) >= self.best:
                break
            if self.expanded >= budget:
                return UNFINISHED
            side = backward if backward.queue.size < forward.queue.size else forward  # Pohl's rule
            if not queue_reserve(&side.queue, 8):
                return OUT_OF_MEMORY
            self.take(queue_pop(&side.queue), side, backward if side == forward else forward)
        return FINISHED

    cdef inline void take(self, Entry entry, Frontier* side, const Frontier* other) noexcept nogil:
        if entry.g != side.g[entry.cell]:  # a cheaper way here was found since
            return
        cdef int64_t y = <uint32_t>entry.cell // <uint32_t>side.stride
        cdef int64_t x = entry.cell - y * side.stride
        cdef int64_t g = entry.g - self.zero, rest = other.g[entry.cell] - self.zero
        if rest < self.best - g:
            self.best, self.middle = g + rest, entry.cell
        # Any better way on from here passes the other front, and so costs at least this.
        rest = max(to_goal(side, x, y), self.least_f(other) - to_goal(other, x, y))
        if g + rest < self.best:
            relax(side, entry, x, y, ALL_NEIGHBOURS)
            self.expanded += 1

    cdef inline int64_t least_f(self, const Frontier* side) noexcept nogil:
        return least_queued(side) - self.zero
