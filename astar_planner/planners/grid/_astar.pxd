from libc.stdint cimport int64_t

from astar_planner.planners.grid._kernel cimport Kernel
from astar_planner.planners.grid.frontier cimport Frontier


cdef class AStarSearch(Kernel):
    cdef Frontier frontier

    cdef int64_t settled_below(self) noexcept nogil
