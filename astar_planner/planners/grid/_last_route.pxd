"""D* Lite's last route, from the goal outwards. A new route need only be traced until it joins."""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport realloc

cdef struct RouteCell:
    int64_t g  # of the route from here to the goal
    double cost  # the same in cells, unrounded
    int32_t cell

cdef struct LastRoute:
    RouteCell* steps
    Py_ssize_t length
    Py_ssize_t capacity


cdef inline int route_reserve(LastRoute* last_route, Py_ssize_t length) except -1 nogil:
    cdef RouteCell* moved
    if length > last_route.capacity:
        moved = <RouteCell*>realloc(last_route.steps, 2 * length * sizeof(RouteCell))
        if not moved:
            raise MemoryError
        last_route.steps, last_route.capacity = moved, 2 * length
    return 0


cdef inline bint route_holds(
    const LastRoute* last_route, Py_ssize_t index, Py_ssize_t cell
) noexcept nogil:
    """Cells remember their index, and are not told when the route is cut or moves on."""
    return index < last_route.length and last_route.steps[index].cell == cell
