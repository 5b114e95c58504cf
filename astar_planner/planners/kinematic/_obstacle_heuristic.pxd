cimport cython
from libc.stdint cimport int64_t

from astar_planner.costmap.terrain cimport Terrain
from astar_planner.planners.grid.frontier cimport Frontier
from astar_planner.planners.grid.steps cimport Steps
from astar_planner.search.bucket_queue cimport BucketQueue

cdef enum:
    # Cells added to a lower bound. Without them, every pose off the route would look promising.
    UNSETTLED_PENALTY = 10
    HEURISTIC_SLICE = 4096  # cells of the 2D search between two steps of the search that asks


cdef class CostToGoal:
    cdef readonly int64_t expanded

    cdef double estimate(self, double x, double y, double yaw) noexcept nogil
    cdef double lower_bound(self, double x, double y) noexcept nogil
    cdef int settle(self, double x, double y, int64_t budget, bint exactly) noexcept nogil


cdef class ResumableHeuristic(CostToGoal):
    cdef readonly object goal


@cython.final
cdef class ObstacleHeuristicSearch(ResumableHeuristic):
    cdef object source
    cdef Terrain terrain
    cdef Steps steps
    cdef Frontier frontier
    cdef BucketQueue spare_queue
    cdef int64_t[::1] g
    cdef int64_t zero, span, goal_x, goal_y
    cdef int64_t left, bottom, right, top  # around the expanded cells

    cdef bint is_settled(self, int64_t x, int64_t y, bint exactly) noexcept nogil
    cdef double cost_of(self, double x, double y, bint exactly) noexcept nogil
    cdef int requeue(self, int64_t cell) except -1
