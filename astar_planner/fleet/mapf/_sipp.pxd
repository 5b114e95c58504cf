from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from astar_planner.fleet.mapf._instance cimport Instance
from astar_planner.fleet.mapf._reservations cimport ReservationTable, StepPath

cdef struct SippNode:
    int32_t vertex
    int32_t interval  # the index of the reservation that ends it
    int32_t arrival
    int32_t parent
    int32_t next_in_bucket


cdef class Sipp:
    cdef Instance instance
    cdef ReservationTable table
    cdef uint64_t random
    cdef int64_t expanded  # by all searches so far
    cdef uint32_t search
    cdef int32_t robot, cost_limit, goal_free_from
    cdef SippNode* nodes
    cdef int32_t* buckets  # the open list: a stack of nodes for each priority
    cdef Py_ssize_t node_count, node_capacity, bucket_count, bucket_capacity, lowest

    cdef int find_path(
        self, int32_t robot, int32_t cost_limit, int64_t give_up_at, StepPath* path
    ) except -1 nogil
