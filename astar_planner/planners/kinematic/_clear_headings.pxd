cimport cython
from libc.stdint cimport uint8_t, uint64_t

from astar_planner.costmap.terrain cimport Terrain

cdef enum:
    HEADINGS = 64


@cython.final
cdef class ClearHeadings:
    cdef object source
    cdef Terrain terrain
    cdef const uint64_t[:, ::1] table
    cdef uint64_t[::1] overlapping
    cdef uint8_t[:, ::1] is_complete, is_stamped  # for each tile

    cdef uint64_t at(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil
    cdef void complete(self, Py_ssize_t tile_x, Py_ssize_t tile_y) noexcept nogil
    cdef void stamp_tile(self, Py_ssize_t left, Py_ssize_t bottom) noexcept nogil
    cdef void stamp(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil
