"""The obstacle heuristic under traffic rules. It starts afresh whenever a cost changes."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from astar_planner.costmap.terrain cimport index_of
from astar_planner.planners.grid.steps cimport FREE_STRAIGHT
from astar_planner.planners.grid.traffic_search cimport TrafficSearch
from astar_planner.planners.kinematic._obstacle_heuristic cimport (
    UNSETTLED_PENALTY, ResumableHeuristic,
)


@cython.final
cdef class TrafficHeuristicSearch(ResumableHeuristic):
    cdef readonly TrafficSearch search

    def __cinit__(self, TrafficSearch search):
        self.search = search

    def begin(self, goal, start):
        self.goal = goal
        self.search.begin(goal, start)

    def take_changes(self, boxes, start):
        self.begin(self.goal, start)

    def reached(self):
        return self.search.reached()

    cdef double estimate(self, double x, double y, double yaw) noexcept nogil:
        cdef Py_ssize_t cell = index_of(&self.search.terrain, <Py_ssize_t>x, <Py_ssize_t>y)
        cdef int64_t cost = self.search.heap.vertices[cell].g - self.search.zero
        if not self.search.is_settled(cell):
            cost = max(self.search.heap.items[1].key - self.search.h(cell), 0)
            cost += UNSETTLED_PENALTY * FREE_STRAIGHT
        elif cost >= self.search.span:
            return INFINITY
        return cost * (1.0 / FREE_STRAIGHT)

    cdef int settle(self, double x, double y, int64_t budget, bint exactly) noexcept nogil:
        cdef Py_ssize_t cell = index_of(&self.search.terrain, <Py_ssize_t>x, <Py_ssize_t>y)
        while not self.search.is_settled(cell):
            if budget <= 0:
                return 0
            if not self.search.expand_top():
                return -1
            self.expanded += 1
            budget -= 4  # each takes about as long as four without rules
        return 1
