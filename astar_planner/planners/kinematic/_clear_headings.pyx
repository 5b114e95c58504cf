"""The headings at which a polygon is clear on each cell's centre, as the bits of one word.

Each obstacle stamps a table of overlapping headings onto the cells round it. That is done a tile at
a time, when a cell is first asked for.
"""

import numpy as np

cimport cython
from libc.math cimport M_PI, ceil, hypot

from astar_planner.costmap.collision cimport (
    Footprint, distance_to_cell, footprint_of, place, signed_distance,
)
from astar_planner.costmap.terrain cimport LETHAL, point, terrain_of

cdef enum:
    TILE_BITS = 4


def overlap_table(corners, double margin, bint is_to_centres):
    cdef double[:, ::1] placed = np.empty_like(corners)
    cdef Footprint body = footprint_of(corners, placed)
    cdef double furthest = max(body.radius + margin, 0.0) + 0.71, gap
    cdef Py_ssize_t reach = <Py_ssize_t>ceil(furthest), x, y
    cdef int heading
    table = np.zeros((2 * reach + 1, 2 * reach + 1), np.uint64)
    cdef uint64_t[:, ::1] out = table
    cdef uint64_t bit
    with nogil:
        for heading in range(HEADINGS // 4):  # the grid looks the same after a quarter turn
            place(&body, point(0, 0), 2 * M_PI * heading / <double>HEADINGS)
            bit = <uint64_t>1 << heading
            for y in range(-reach, reach + 1):
                for x in range(-reach, reach + 1):
                    if hypot(x, y) > furthest:
                        continue
                    if is_to_centres:
                        gap = signed_distance(&body, point(-x, -y))
                    else:
                        gap = distance_to_cell(&body, point(-x, -y))
                    if gap <= margin:
                        out[reach + y, reach + x] |= bit
                        out[reach + x, reach - y] |= bit << 16
                        out[reach - y, reach - x] |= bit << 32
                        out[reach - x, reach + y] |= bit << 48
    return table


@cython.final
cdef class ClearHeadings:
    def __cinit__(self, terrain, table):
        self.source, self.terrain, self.table = terrain, terrain_of(terrain), table
        self.overlapping = np.zeros(terrain.size, np.uint64)
        tiles = [(size >> TILE_BITS) + 1 for size in terrain.shape]
        self.is_complete, self.is_stamped = np.zeros((2, *tiles), np.uint8)

    cdef uint64_t at(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        """x and y include the border."""
        if not self.is_complete[y >> TILE_BITS, x >> TILE_BITS]:
            self.complete(x >> TILE_BITS, y >> TILE_BITS)
        return ~self.overlapping[y * self.terrain.stride + x]

    cdef void complete(self, Py_ssize_t tile_x, Py_ssize_t tile_y) noexcept nogil:
        """Stamps the obstacles of every tile that is within the footprint's reach of this one."""
        cdef Py_ssize_t tiles = ((self.table.shape[0] // 2 - 1) >> TILE_BITS) + 1, u, v
        for v in range(max(tile_y - tiles, 0), min(tile_y + tiles + 1, self.is_stamped.shape[0])):
            for u in range(
                max(tile_x - tiles, 0), min(tile_x + tiles + 1, self.is_stamped.shape[1])
            ):
                if not self.is_stamped[v, u]:
                    self.is_stamped[v, u] = True
                    self.stamp_tile(u << TILE_BITS, v << TILE_BITS)
        self.is_complete[tile_y, tile_x] = True

    cdef void stamp_tile(self, Py_ssize_t left, Py_ssize_t bottom) noexcept nogil:
        """Only the rim of an obstacle, as the body cannot get further in without crossing it."""
        cdef Py_ssize_t stride = self.terrain.stride, rows = self.terrain.height + 2, x, y
        cdef const uint8_t* here
        for y in range(bottom, min(bottom + (1 << TILE_BITS), rows)):
            for x in range(left, min(left + (1 << TILE_BITS), stride)):
                here = self.terrain.cells + y * stride + x
                if here[0] == LETHAL and (
                    (x and (here - 1)[0] != LETHAL) or (x + 1 < stride and here[1] != LETHAL)
                    or (y and here[-stride] != LETHAL) or (y + 1 < rows and here[stride] != LETHAL)
                ):
                    self.stamp(x, y)

    cdef void stamp(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        cdef Py_ssize_t reach = self.table.shape[0] // 2, stride = self.terrain.stride, row, i
        cdef Py_ssize_t left = max(x - reach, 0), count = min(x + reach + 1, stride) - left
        cdef const uint64_t* source
        cdef uint64_t* target
        for row in range(max(y - reach, 0), min(y + reach + 1, self.terrain.height + 2)):
            source = &self.table[row - y + reach, left - x + reach]
            target = &self.overlapping[row * stride + left]
            for i in range(count):
                target[i] |= source[i]
