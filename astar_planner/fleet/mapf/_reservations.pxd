from libc.stdint cimport int32_t, int64_t, uint32_t

cdef enum:
    FOREVER = 1 << 30

# A robot's vertex at each step from 0 to `cost`, after which it stays.
cdef struct StepPath:
    int32_t* vertices
    Py_ssize_t capacity
    int32_t cost

# A robot's time on a vertex: from `enter` up to, but not including, `leave`.
cdef struct Reservation:
    int32_t enter
    int32_t leave
    int32_t robot
    # The earliest arrival in the safe interval before it, and the search that found that.
    int32_t arrival
    uint32_t search

# A vertex's reservations, in order. Unless it is unused, the last is nobody's, and enters FOREVER.
cdef struct Timeline:
    Reservation* items
    Py_ssize_t size
    Py_ssize_t capacity


cdef class ReservationTable:
    cdef Timeline* timelines
    cdef int32_t vertices
    cdef int64_t allowance  # for all of one thread's arrays

    cdef int start_timeline(self, int32_t vertex) except -1 nogil
    cdef int reserve(self, int32_t robot, const StepPath* path) except -1 nogil
    cdef void release(self, const StepPath* path) noexcept nogil
    cdef int32_t occupant(self, int32_t vertex, int32_t step) noexcept nogil
    cdef bint admits(self, const StepPath* path) noexcept nogil


cdef inline Py_ssize_t first_after(const Timeline* timeline, int32_t step) noexcept nogil:
    """The index of the first reservation that begins after that step."""
    cdef Py_ssize_t low = 0, size = timeline.size, half
    while size > 1:
        half = size >> 1
        low += half if timeline.items[low + half - 1].enter <= step else 0
        size -= half
    return low


cdef inline int32_t safe_from(const Timeline* timeline, Py_ssize_t index) noexcept nogil:
    """When the safe interval before that reservation begins."""
    return timeline.items[index - 1].leave if index > 0 else 0
