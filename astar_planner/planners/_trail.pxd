"""D* Lite's last route, from the goal outwards. A new route need only be traced until it joins."""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport realloc

cdef struct Footstep:
    int64_t g  # of the trail from here to the goal
    double cost  # the same in cells, unrounded
    int32_t cell

cdef struct Trail:
    Footstep* steps
    Py_ssize_t length
    Py_ssize_t capacity


cdef inline int trail_reserve(Trail* trail, Py_ssize_t length) except -1 nogil:
    cdef Footstep* moved
    if length > trail.capacity:
        moved = <Footstep*>realloc(trail.steps, 2 * length * sizeof(Footstep))
        if not moved:
            raise MemoryError
        trail.steps, trail.capacity = moved, 2 * length
    return 0


cdef inline bint trail_holds(const Trail* trail, Py_ssize_t index, Py_ssize_t cell) noexcept nogil:
    """Cells remember their index, and are not told when the trail is cut or moves on."""
    return index < trail.length and trail.steps[index].cell == cell
