"""A lattice's motion primitives as its search reads them, each with the cells that it needs."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, ceil, fabs, floor, hypot
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport free

from astar_planner.costmap.collision cimport (
    Footprint, distance_to_cell, footprint_of, place, sure_margin,
)
from astar_planner.costmap.terrain cimport Point, point
from astar_planner.search.bounded_memory cimport make_room


def newly_covered(const double[:, ::1] corners, double margin, poses, double spacing):
    cdef const double[:, :] at = poses
    cdef double[:, :, ::1] placed = np.empty((len(poses), len(corners), 2))
    cdef Footprint body = footprint_of(corners, placed[0])
    cdef double near = sure_margin(margin) + 0.6 * spacing, gap
    cdef Py_ssize_t i, x, y
    for i in range(at.shape[0]):
        body.placed = <Point*>&placed[i, 0, 0]
        place(&body, point(at[i, 0], at[i, 1]), at[i, 2])
    low, high = np.min(placed, axis=(0, 1)) - near, np.max(placed, axis=(0, 1)) + near
    cdef Py_ssize_t left = <Py_ssize_t>floor(low[0]), bottom = <Py_ssize_t>floor(low[1])
    shape = int(ceil(high[0])) - left + 1, int(ceil(high[1])) - bottom + 1
    cdef uint8_t[:, ::1] is_covered = np.zeros(shape, np.uint8)
    with nogil:
        for x in range(is_covered.shape[0]):
            for y in range(is_covered.shape[1]):
                i = 0
                while i < at.shape[0]:
                    body.placed = <Point*>&placed[i, 0, 0]
                    gap = distance_to_cell(&body, point(left + x, bottom + y))
                    if gap <= near:
                        is_covered[x, y] = i or (gap > 0 and gap >= margin - 1e-6)
                        break
                    i += 1 + <Py_ssize_t>((gap - near) / spacing)  # it cannot get there sooner
    return np.argwhere(is_covered) + (left, bottom)


@cython.final
cdef class ControlSet:
    def __cinit__(self, yaws):
        self.headings, self.arrays = len(yaws), []
        self.octile_excess, self.tightest_radius = 1, INFINITY
        for index, yaw in enumerate(yaws):
            self.yaws[index] = yaw

    def __dealloc__(self):
        free(self.controls)

    def add(self, int start, int end, const double[:, ::1] moves, line, crossed, swept):
        cdef int64_t no_limit = 1LL << 62
        cdef double length = 0, octile = 0
        cdef Py_ssize_t i
        if not make_room(
            <void**>&self.controls, &self.capacity, self.count + 1, sizeof(Control), &no_limit
        ):
            raise MemoryError
        self.arrays += [moves, line, crossed, swept]
        cdef Control* control = self.controls + self.count
        control.end, control.low, control.high = end, Offset(0, 0), Offset(0, 0)
        control.moves, control.move_count = <const Segment*>&moves[0, 0], moves.shape[0]
        control.line, control.crossed = _take(control, line), _take(control, crossed)
        control.swept = _take(control, swept)
        for i in range(moves.shape[0]):
            length += fabs(moves[i, 0])
            if moves[i, 1]:
                self.tightest_radius = min(self.tightest_radius, fabs(moves[i, 0] / moves[i, 1]))
        cdef const Offset* cells = control.line.offsets
        for i in range(1, control.line.count):
            octile += hypot(cells[i].x - cells[i - 1].x, cells[i].y - cells[i - 1].y)
        control.length_share = length / octile if octile else 1
        self.octile_excess = max(self.octile_excess, 1 / control.length_share)
        self.count += 1
        for i in range(start, self.headings):
            self.first[i + 1] = self.count


cdef Cells _take(Control* control, const int32_t[:, ::1] offsets) noexcept:
    """Also grows the control's box to hold them."""
    cdef Cells cells = Cells(NULL, offsets.shape[0])
    cdef Offset at
    cdef Py_ssize_t i
    if cells.count:
        cells.offsets = <const Offset*>&offsets[0, 0]
    for i in range(cells.count):
        at = cells.offsets[i]
        control.low = Offset(min(control.low.x, at.x), min(control.low.y, at.y))
        control.high = Offset(max(control.high.x, at.x), max(control.high.y, at.y))
    return cells
