"""What the kernels share: the graph, the robots' ends, and a table of distances to each goal."""

import numpy as np

from libc.stdint cimport int32_t, uint16_t, uint32_t

ctypedef fused steps_t:
    uint16_t
    uint32_t


cdef class Instance:
    """`fill_tables` must cover every robot before a search uses it."""

    def __init__(self, outgoing, incoming, starts, goals, bint is_wide):
        self.first_out, self.heads = outgoing
        self.first_in, self.tails = incoming
        self.starts, self.goals = starts, goals
        self.robots, self.vertices = len(starts), len(self.first_out) - 1
        self.is_wide = is_wide
        self.unreachable = (1 << 29) - 1 if is_wide else (1 << 16) - 1
        if is_wide:
            self.wide = np.empty((self.robots, self.vertices), np.uint32)
        else:
            self.narrow = np.empty((self.robots, self.vertices), np.uint16)

    @property
    def tables(self):
        """The distances, [robot, vertex]."""
        return np.asarray(self.wide) if self.is_wide else np.asarray(self.narrow)

    def fill_tables(self, int32_t first, int32_t stop):
        """For that range of robots. Raises OverflowError if a distance needs wide tables."""
        cdef int32_t[::1] queue = np.empty(self.vertices + 1, np.int32)
        cdef int32_t robot
        cdef bint fits = True
        with nogil:
            for robot in range(first, min(stop, self.robots)):
                if self.is_wide:
                    fits &= _search_backwards(self, robot, &self.wide[robot, 0], &queue[0])
                else:
                    fits &= _search_backwards(self, robot, &self.narrow[robot, 0], &queue[0])
        if not fits:
            raise OverflowError


cdef bint _search_backwards(
    Instance instance, int32_t robot, steps_t* table, int32_t* queue
) noexcept nogil:
    """Breadth first, from the robot's goal. False if the distances outgrow the table."""
    cdef Py_ssize_t vertex, edge, tail, taken = 0, queued = 1
    cdef steps_t steps, unreachable = instance.unreachable
    for vertex in range(instance.vertices):
        table[vertex] = unreachable
    queue[0] = instance.goals[robot]
    table[queue[0]] = 0
    while taken < queued:
        vertex = queue[taken]
        taken += 1
        steps = table[vertex] + 1
        if steps == unreachable:
            return False
        for edge in range(instance.first_in[vertex], instance.first_in[vertex + 1]):
            tail = instance.tails[edge]
            if table[tail] == unreachable:
                table[tail] = steps
                queue[queued] = tail
                queued += 1
    return True
