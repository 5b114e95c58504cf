cimport cython
from libc.stdint cimport int32_t

from astar_planner.costmap.terrain cimport Point
from astar_planner.fleet.moves cimport Move, MoveIndex


@cython.final
cdef class DependencyGraph:
    cdef Move* moves
    cdef Py_ssize_t count, capacity
    cdef MoveIndex index
    cdef const double[::1] radii
    cdef int32_t[::1] firsts  # each robot's first move that it has not finished; -1 for none
    cdef readonly object is_immobile
    cdef const unsigned char[::1] immobile

    cdef int32_t last_of(self, int robot) noexcept nogil
    cdef bint meets(self, int robot, Point a, Point b, const Move* other) noexcept nogil
    cdef bint must_wait(self, const Move* move) noexcept nogil
    cdef int32_t add_after(self, int32_t previous, Move move) except -1
    cdef int stand_after(self, int32_t previous, int robot, Point at) except -1
    cdef void drop_from(self, int32_t number) noexcept nogil
