from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from astar_planner.fleet.mapf._instance cimport Instance
from astar_planner.fleet.mapf._reservations cimport ReservationTable, StepPath

cdef enum:
    SIZES = 6  # 1, 2, 4, 8, 16 and 32 robots
    MOST_MEMBERS = 1 << (SIZES - 1)

cdef enum DestroyHeuristic:
    RANDOM_WALK
    SHORTEST_WALK
    SAME_PLACE
    ANY_ROBOTS
    HEURISTICS


cdef class Neighbourhood:
    cdef Instance instance
    cdef ReservationTable table
    cdef const StepPath* paths
    cdef const int32_t[::1] shortest  # each robot's cost if it were alone
    cdef uint64_t random
    cdef int32_t[::1] members  # in the order in which to plan them
    cdef uint8_t[::1] is_member
    cdef int32_t size, wanted_size
    cdef int32_t arm  # of the bandit: a heuristic and a size
    cdef double[::1] gains, efforts, draws  # of each arm, lately

    cdef void choose(self, const StepPath* paths) noexcept nogil
    cdef void reward(self, int64_t gain, int64_t effort) noexcept nogil
