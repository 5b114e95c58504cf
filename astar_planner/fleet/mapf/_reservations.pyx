"""Which robot is on each vertex, and when. The gaps between them are the safe intervals."""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free
from libc.string cimport memmove

from astar_planner.fleet.mapf._allowance cimport grow, zeroed
from astar_planner.fleet.mapf._instance cimport NOBODY


cdef class ReservationTable:
    """Holds paths that do not conflict."""

    def __init__(self, int32_t vertices, int64_t allowance):
        self.timelines = <Timeline*>zeroed(vertices, sizeof(Timeline))
        self.vertices, self.allowance = vertices, allowance

    def __dealloc__(self):
        cdef int32_t vertex
        for vertex in range(self.vertices):
            free(self.timelines[vertex].items)
        free(self.timelines)

    cdef int start_timeline(self, int32_t vertex) except -1 nogil:
        """Gives an unused vertex its one, endless, safe interval."""
        cdef Reservation end = Reservation(FOREVER, FOREVER, NOBODY, 0, 0)
        return _insert(self.timelines + vertex, 0, end, &self.allowance)

    cdef int reserve(self, int32_t robot, const StepPath* path) except -1 nogil:
        cdef int32_t enter = 0, leave
        cdef Timeline* timeline
        while enter != FOREVER:
            leave = _departure(path, enter)
            timeline = self.timelines + path.vertices[enter]
            if not timeline.size:
                self.start_timeline(path.vertices[enter])
            _insert(
                timeline, first_after(timeline, enter), Reservation(enter, leave, robot, 0, 0),
                &self.allowance,
            )
            enter = leave
        return 0

    cdef void release(self, const StepPath* path) noexcept nogil:
        cdef int32_t enter = 0
        cdef Timeline* timeline
        cdef Py_ssize_t after
        while enter != FOREVER:
            timeline = self.timelines + path.vertices[enter]
            after = first_after(timeline, enter)
            memmove(
                timeline.items + after - 1, timeline.items + after,
                (timeline.size - after) * sizeof(Reservation),
            )
            timeline.size -= 1
            enter = _departure(path, enter)

    cdef int32_t occupant(self, int32_t vertex, int32_t step) noexcept nogil:
        cdef const Timeline* timeline = self.timelines + vertex
        cdef Py_ssize_t after = first_after(timeline, step)
        return timeline.items[after - 1].robot if step < safe_from(timeline, after) else NOBODY

    cdef bint admits(self, const StepPath* path) noexcept nogil:
        """Whether the path is free of conflicts with those in the table."""
        cdef const Timeline* goal = self.timelines + path.vertices[path.cost]
        cdef int32_t step, follower
        for step in range(1, path.cost + 1):
            if self.occupant(path.vertices[step], step) != NOBODY:
                return False
            follower = self.occupant(path.vertices[step - 1], step)
            if follower != NOBODY and follower == self.occupant(path.vertices[step], step - 1):
                return False
        return safe_from(goal, goal.size - 1) <= path.cost


cdef inline int32_t _departure(const StepPath* path, int32_t enter) noexcept nogil:
    cdef int32_t step = enter + 1
    while step <= path.cost and path.vertices[step] == path.vertices[enter]:
        step += 1
    return step if step <= path.cost else FOREVER


cdef inline int _insert(
    Timeline* timeline, Py_ssize_t index, Reservation reservation, int64_t* allowance
) except -1 nogil:
    grow(
        <void**>&timeline.items, &timeline.capacity, timeline.size + 1, sizeof(Reservation),
        allowance,
    )
    memmove(
        timeline.items + index + 1, timeline.items + index,
        (timeline.size - index) * sizeof(Reservation),
    )
    timeline.items[index] = reservation
    timeline.size += 1
    return 0
