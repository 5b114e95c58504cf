from libc.stdint cimport int64_t

from astar_planner.planners._frontier cimport Frontier
from astar_planner.planners._kernel cimport Kernel


cdef class Search(Kernel):
    cdef Frontier frontier

    cdef int64_t settled_below(self) noexcept nogil
