"""The connected components of a terrain's open cells, and the open cell nearest a goal."""

import numpy as np

cimport cython
from libc.math cimport ceil
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcmp

from astar_planner.costmap.terrain cimport LETHAL, MAX_OPEN, Terrain, index_of, terrain_of

# Open cells side by side, from the column `left` up to but without `right`.
cdef struct Run:
    int32_t left
    int32_t right
    int32_t component  # an earlier run of the same component and, in the end, its first


def components_of(mask):
    return ConnectedComponents(np.pad(~mask, 1, constant_values=True) * np.uint8(LETHAL))


def nearest_open(const uint8_t[:, ::1] bordered, goal, double tolerance):
    cdef Terrain terrain = terrain_of(bordered)
    cdef double x = goal[0], y = goal[1], dx, dy
    cdef double best = tolerance * tolerance * (1 + 1e-12)
    cdef Py_ssize_t column, row, best_column = -1, best_row = -1
    cdef Py_ssize_t left = _first(x, tolerance), right = _end(x, tolerance, terrain.width)
    with nogil:
        for row in range(_first(y, tolerance), _end(y, tolerance, terrain.height)):
            dy = row + 0.5 - y
            if dy * dy >= best:
                continue
            for column in range(left, right):
                dx = column + 0.5 - x
                if dx * dx + dy * dy < best:
                    if terrain.cells[index_of(&terrain, column, row)] <= MAX_OPEN:
                        best, best_column, best_row = dx * dx + dy * dy, column, row
    return None if best_row < 0 else (best_column, best_row)


@cython.final
cdef class ConnectedComponents:
    """Joins each row's runs to those that they touch in the row below, by union-find.

    Diagonal steps join nothing more: they need both side cells open.
    """

    cdef Run* runs
    cdef Py_ssize_t count, capacity, width, height
    cdef int32_t[::1] firsts  # the first run of each row, and then the count

    def __cinit__(self, const uint8_t[:, ::1] bordered):
        cdef Terrain terrain = terrain_of(bordered)
        cdef Py_ssize_t row, run
        self.width, self.height = terrain.width, terrain.height
        self.firsts = np.zeros(terrain.height + 1, np.int32)
        with nogil:
            for row in range(terrain.height):
                self.add_runs(terrain.cells + index_of(&terrain, 0, row))
                self.firsts[row + 1] = self.count
                if row:
                    self.join_rows(self.firsts[row - 1], self.firsts[row])
            for run in range(self.count):
                self.runs[run].component = self.runs[self.runs[run].component].component

    def __dealloc__(self):
        free(self.runs)

    def of(self, cell):
        cdef Py_ssize_t column = cell[0], row = cell[1], run
        for run in range(self.firsts[row], self.firsts[row + 1]):
            if self.runs[run].left <= column < self.runs[run].right:
                return self.runs[run].component
        return -1

    def joins(self, a, b):
        return self.of(a) == self.of(b)

    def cells(self, int32_t component):
        inside = np.zeros((self.height, self.width), bool)
        cdef uint8_t[:, ::1] out = inside.view(np.uint8)
        cdef Py_ssize_t row, run
        for row in range(self.height):
            for run in range(self.firsts[row], self.firsts[row + 1]):
                if self.runs[run].component == component:
                    out[row, self.runs[run].left:self.runs[run].right] = True
        return inside

    def nearest(self, int32_t component, goal, double tolerance):
        cdef double x = goal[0], y = goal[1], dx, dy
        cdef double best = tolerance * tolerance * (1 + 1e-12)
        cdef Py_ssize_t under = <Py_ssize_t>ceil(x) - 1, row, run, column
        found = None
        for row in range(_first(y, tolerance), _end(y, tolerance, self.height)):
            for run in range(self.firsts[row], self.firsts[row + 1]):
                column = min(max(under, self.runs[run].left), self.runs[run].right - 1)
                dx, dy = column + 0.5 - x, row + 0.5 - y
                if self.runs[run].component == component and dx * dx + dy * dy < best:
                    best, found = dx * dx + dy * dy, (column, row)
        return found

    cdef int add_runs(self, const uint8_t* cells) except -1 nogil:
        cdef Py_ssize_t left, right = 0
        cdef Run* moved
        if self.count + self.width > self.capacity:
            moved = <Run*>realloc(self.runs, 2 * (self.count + self.width) * sizeof(Run))
            if not moved:
                raise MemoryError
            self.runs, self.capacity = moved, 2 * (self.count + self.width)
        while True:
            left = _skip(cells, right, self.width, False)
            if left == self.width:
                return 0
            right = _skip(cells, left, self.width, True)
            self.runs[self.count].left, self.runs[self.count].right = left, right
            self.runs[self.count].component = self.count
            self.count += 1

    cdef void join_rows(self, Py_ssize_t below, Py_ssize_t first) noexcept nogil:
        """The newest row begins with the run `first`, and the one before it with `below`."""
        cdef Py_ssize_t above = first
        cdef int32_t a, b
        while below < first and above < self.count:
            if max(self.runs[below].left, self.runs[above].left) < min(
                self.runs[below].right, self.runs[above].right
            ):
                a, b = self.root(below), self.root(above)
                self.runs[max(a, b)].component = min(a, b)
            if self.runs[below].right < self.runs[above].right:
                below += 1
            else:
                above += 1

    cdef int32_t root(self, int32_t run) noexcept nogil:
        while self.runs[run].component != run:
            self.runs[run].component = self.runs[self.runs[run].component].component
            run = self.runs[run].component
        return run


cdef inline Py_ssize_t _first(double centre, double tolerance) noexcept nogil:
    """The first row or column within the tolerance."""
    return <Py_ssize_t>max(centre - tolerance, 0.0)


cdef inline Py_ssize_t _end(double centre, double tolerance, Py_ssize_t size) noexcept nogil:
    return <Py_ssize_t>min(centre + tolerance + 1, <double>size)


cdef inline Py_ssize_t _skip(
    const uint8_t* cells, Py_ssize_t column, Py_ssize_t width, bint is_open
) noexcept nogil:
    """The first column from this one on that is not open, or not blocked."""
    while column < width and (cells[column] <= MAX_OPEN) == is_open:
        while column + 8 < width and not memcmp(cells + column, cells + column + 1, 8):
            column += 8  # all alike
        column += 1
    return column
