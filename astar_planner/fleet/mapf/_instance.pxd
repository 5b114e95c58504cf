from libc.stdint cimport int32_t, uint16_t, uint32_t

cdef enum:
    NOBODY = -1
    NOWHERE = -1


cdef class Instance:
    cdef readonly int32_t robots, vertices
    cdef readonly int32_t unreachable  # the distance from where a goal cannot be reached
    cdef const int32_t[::1] starts, goals
    # The edges from vertex v lead to heads[first_out[v]:first_out[v + 1]]; likewise those into it.
    cdef const int32_t[::1] first_out, heads, first_in, tails
    cdef bint is_wide
    cdef uint16_t[:, ::1] narrow
    cdef uint32_t[:, ::1] wide


cdef inline int32_t distance(Instance instance, int32_t robot, int32_t vertex) noexcept nogil:
    """The steps from the vertex to the robot's goal, with no other robot in the way."""
    if instance.is_wide:
        return instance.wide[robot, vertex]
    return instance.narrow[robot, vertex]


cdef inline int32_t degree(Instance instance, int32_t vertex) noexcept nogil:
    return instance.first_out[vertex + 1] - instance.first_out[vertex]


cdef inline int32_t successor(Instance instance, int32_t vertex, int32_t action) noexcept nogil:
    """Actions below the vertex's degree follow an edge, and the one that equals it waits."""
    if action == degree(instance, vertex):
        return vertex
    return instance.heads[instance.first_out[vertex] + action]
