"""Arrays that grow within an allowance of bytes."""

from libc.stdint cimport int64_t
from libc.stdlib cimport calloc, realloc


cdef inline int _refuse(bint is_over_allowance) except -1 with gil:
    from astar_planner.errors import SearchLimitError

    if is_over_allowance:
        raise SearchLimitError("the search has reached its memory limit")
    raise MemoryError


cdef inline void* zeroed(Py_ssize_t count, size_t item_size) except NULL:
    cdef void* items = calloc(count + 1, item_size)
    if not items:
        raise MemoryError
    return items


cdef inline int grow(
    void** items, Py_ssize_t* capacity, Py_ssize_t needed, size_t item_size, int64_t* allowance
) except -1 nogil:
    """Makes room for `needed` items. It starts small, as there is an array for each vertex."""
    if needed <= capacity[0]:
        return 0
    cdef Py_ssize_t larger = needed + needed // 4 + 2
    cdef int64_t extra = (larger - capacity[0]) * item_size
    cdef void* moved = realloc(items[0], larger * item_size) if extra <= allowance[0] else NULL
    if not moved:
        return _refuse(extra > allowance[0])
    items[0], capacity[0], allowance[0] = moved, larger, allowance[0] - extra
    return 0
