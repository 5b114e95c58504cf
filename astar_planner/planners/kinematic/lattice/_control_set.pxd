cimport cython
from libc.stdint cimport int32_t

from astar_planner.planners.kinematic._segments cimport Segment

cdef enum:
    MOST_HEADINGS = 128

cdef struct Offset:
    int32_t x
    int32_t y

cdef struct Cells:
    const Offset* offsets
    Py_ssize_t count

cdef struct Control:
    int end  # heading
    const Segment* moves
    Py_ssize_t move_count
    Cells line, crossed, swept
    Offset low, high  # of all those
    double length_share  # its length over that of `line`


@cython.final
cdef class ControlSet:
    cdef Control* controls
    cdef Py_ssize_t count, capacity
    cdef Py_ssize_t first[MOST_HEADINGS + 1]  # each heading's controls end where the next's begin
    cdef double yaws[MOST_HEADINGS]
    cdef int headings
    cdef double octile_excess  # the most by which a line is longer than its control
    cdef double tightest_radius
    cdef list arrays  # that the controls point into
