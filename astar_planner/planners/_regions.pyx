"""Which cells a robot can reach, and which of them lies nearest a goal."""

import numpy as np

from libc.stdint cimport int32_t, uint8_t

from astar_planner.costmap._terrain cimport MAX_OPEN, SOLID, Terrain, index_of, terrain_of


def nearest_open(const uint8_t[:, ::1] bordered, goal, double tolerance):
    cdef Terrain terrain = terrain_of(bordered)
    cdef double x = goal[0], y = goal[1], dx, dy
    cdef double best = tolerance * tolerance * (1 + 1e-12)
    cdef Py_ssize_t column, row, best_column = -1, best_row = -1
    cdef Py_ssize_t left = <Py_ssize_t>max(x - tolerance, 0.0)
    cdef Py_ssize_t bottom = <Py_ssize_t>max(y - tolerance, 0.0)
    cdef Py_ssize_t right = <Py_ssize_t>min(x + tolerance + 1, <double>terrain.width)
    cdef Py_ssize_t top = <Py_ssize_t>min(y + tolerance + 1, <double>terrain.height)
    with nogil:
        for row in range(bottom, top):
            dy = row + 0.5 - y
            if dy * dy >= best:
                continue
            for column in range(left, right):
                dx = column + 0.5 - x
                if dx * dx + dy * dy < best:
                    if terrain.cells[index_of(&terrain, column, row)] <= MAX_OPEN:
                        best, best_column, best_row = dx * dx + dy * dy, column, row
    return None if best_row < 0 else (best_column, best_row)


cdef class Region:
    cdef const uint8_t[:, ::1] bordered
    cdef uint8_t[:, ::1] reached  # terrain: open within the region, solid everywhere else
    cdef bint is_empty

    def __init__(self, const uint8_t[:, ::1] bordered):
        self.bordered = bordered
        self.is_empty = True

    def __contains__(self, cell):
        cdef Py_ssize_t column = cell[0], row = cell[1]
        return not self.is_empty and self.reached[row + 1, column + 1] <= MAX_OPEN

    def cells(self):
        return np.asarray(self.reached)[1:-1, 1:-1] <= MAX_OPEN

    def nearest(self, goal, double tolerance):
        return None if self.is_empty else nearest_open(self.reached, goal, tolerance)

    def grow_from(self, cell):
        cdef Terrain terrain = terrain_of(self.bordered)
        if self.is_empty:
            self.reached = np.full_like(self.bordered, SOLID)
            self.is_empty = False
        # A run is stacked only once, and a row has at most one for every two cells.
        cdef int32_t[::1] stack = np.empty(terrain.height * (terrain.width // 2 + 1), np.int32)
        cdef Py_ssize_t seed = index_of(&terrain, cell[0], cell[1])
        with nogil:
            _flood(&terrain, &self.reached[0, 0], seed, &stack[0])


cdef void _flood(
    const Terrain* terrain, uint8_t* reached, Py_ssize_t seed, int32_t* stack
) noexcept nogil:
    """Fills run by run. Diagonals add nothing: they need both side cells open."""
    cdef Py_ssize_t stacked = 1, cell, beside
    cdef int side
    stack[0] = _fill_run(terrain.cells, reached, seed)
    while stacked:
        stacked -= 1
        cell = stack[stacked]
        while terrain.cells[cell] <= MAX_OPEN:
            for side in range(-1, 2, 2):
                beside = cell + side * terrain.stride
                if reached[beside] == SOLID and terrain.cells[beside] <= MAX_OPEN:
                    stack[stacked] = _fill_run(terrain.cells, reached, beside)
                    stacked += 1
            cell += 1


cdef Py_ssize_t _fill_run(const uint8_t* cells, uint8_t* reached, Py_ssize_t cell) noexcept nogil:
    """Marks the row's open stretch through `cell`, and returns its first cell."""
    while cells[cell - 1] <= MAX_OPEN:
        cell -= 1
    cdef Py_ssize_t first = cell
    while cells[cell] <= MAX_OPEN:
        reached[cell] = 0
        cell += 1
    return first
