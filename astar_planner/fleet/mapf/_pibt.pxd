from libc.stdint cimport int32_t, int64_t, uint64_t

from astar_planner.fleet.mapf._instance cimport Instance


cdef class Pibt:
    cdef Instance instance
    cdef uint64_t random
    cdef const int32_t* now  # each robot's vertex
    cdef int32_t[::1] next  # likewise, a step later; NOWHERE until it is decided
    cdef int32_t[::1] occupant, claimant  # of each vertex, now and a step later
    cdef int32_t[::1] choices  # for each vertex, where its occupant may go, best first
    cdef int64_t[::1] ranks  # of the choices that are being sorted

    cdef void begin(self, const int32_t* configuration) noexcept nogil
    cdef bint constrain(self, int32_t robot, int32_t vertex) noexcept nogil
    cdef bint complete(self, const int32_t* order) noexcept nogil
    cdef void end(self) noexcept nogil
