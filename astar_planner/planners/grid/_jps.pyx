"""Jump point search, for a grid on which every open cell costs the same.

Harabor and Grastien, "Improving Jump Point Search", 2014: a straight jump reads 64 cells at a
time, and a diagonal one queues the jump points that it sees, not the cells that it sees them from.
As no step here may cut a corner, only a straight move has forced neighbours.

A diagonal jump that has led far from the goal is queued where it is, so that a short query takes
no longer on a large map (Sturtevant and Rabin, "Canonical Orderings on Grids", 2016).
"""

import numpy as np

cimport cython
from libc.math cimport M_SQRT2
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport llabs

from astar_planner.costmap.terrain cimport MAX_OPEN
from astar_planner.planners.grid._kernel cimport (
    FINISHED, OUT_OF_MEMORY, UNFINISHED, HeapKernel, KernelStatus, open_cell,
)
from astar_planner.planners.grid.steps cimport FREE_DIAGONAL, FREE_STRAIGHT, octile
from astar_planner.search.indexed_heap cimport Item, heap_remove, heap_reserve

cdef extern from * nogil:
    int trailing_zeros "__builtin_ctzll" (uint64_t)
    int leading_zeros "__builtin_clzll" (uint64_t)

cdef enum:
    EAST, WEST, NORTH, SOUTH
    LEAST_DETOUR = 16  # cells, by which a diagonal jump may raise g + h
    CELLS_AT_A_TIME = 1 << 18  # that it reads between two looks at the clock

# 64 cells of a row or a column, as a jump in one direction meets them.
cdef struct Block:
    uint64_t stops  # the cells at which it ends
    uint64_t walls  # those of them that are blocked; the others are jump points


@cython.final
cdef class JPSSearch(HeapKernel):
    """A vertex's link is its parent. The way from there runs diagonally first, then straight."""

    cdef uint64_t[:, :, ::1] memory
    cdef Block* blocks[4]
    cdef uint8_t[::1] marks  # each cell's eight bits in the blocks, to tell which must change
    cdef Py_ssize_t column_height, goal_in_columns
    cdef Py_ssize_t origin  # the cell being expanded
    cdef int64_t most_f  # at which its diagonal jumps end
    cdef int64_t work
    cdef list unread  # boxes of cells that have changed

    def __cinit__(self, bordered):
        self.prepare_heap(bordered, 0)
        self.column_height = bordered.shape[0]
        self.memory = np.zeros((4, bordered.size // 64 + 1, 2), np.uint64)
        self.marks = np.zeros(bordered.size, np.uint8)
        for direction in range(4):
            self.blocks[direction] = <Block*>&self.memory[direction, 0, 0]
        self.unread = [(0, 0, self.terrain.width, self.terrain.height)]

    def take_changes(self, box):
        self.unread.append(box)

    def advance(self, int64_t expansions):
        cdef Py_ssize_t left, bottom, right, top, x, y, end, cells = CELLS_AT_A_TIME
        while self.unread and cells > 0:
            left, bottom, right, top = self.unread.pop()
            end = min(top, bottom + cells // (right - left + 2) + 1)
            if end < top:
                self.unread.append((left, end, right, top))
            with nogil:
                for y in range(bottom, end + 2):
                    for x in range(left, right + 2):
                        self.mark(x, y)
            cells -= (end - bottom + 2) * (right - left + 2)
        return not self.unread and HeapKernel.advance(self, expansions)

    cdef inline void mark(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        cdef Py_ssize_t up = self.terrain.stride, cell = y * up + x, index
        cdef int bits = 0, changed, direction
        cdef const uint8_t* here = self.terrain.cells + cell
        if here[0] > MAX_OPEN:
            bits = 0xff
        else:
            bits = (
                _is_forced(here, 1, up) << EAST | _is_forced(here, -1, up) << WEST
                | _is_forced(here, up, 1) << NORTH | _is_forced(here, -up, 1) << SOUTH
            )
        changed, self.marks[cell] = bits ^ self.marks[cell], bits
        for direction in range(4 if changed else 0):
            index = cell if direction < NORTH else x * self.column_height + y
            self.blocks[direction][index >> 6].stops ^= _bit(changed >> direction, index)
            self.blocks[direction][index >> 6].walls ^= _bit(changed >> 4, index)

    cdef int open_start(self) except -1:
        self.goal_in_columns = self.goal_x * self.column_height + self.goal_y
        return HeapKernel.open_start(self)

    cdef KernelStatus expand(self, int64_t budget) noexcept nogil:
        cdef Item top
        self.work = 0
        while self.heap.size and self.heap.items[1].cell != self.goal_cell:
            if self.work >= budget:
                return UNFINISHED
            if not heap_reserve(&self.heap, 8 * (self.terrain.stride + self.column_height)):
                return OUT_OF_MEMORY
            top = self.heap.items[1]
            heap_remove(&self.heap, top.cell)
            self.jump_from(top.cell, top.rhs)
            self.expanded += 1
            self.work += 1
        return FINISHED

    cdef void jump_from(self, Py_ssize_t cell, int64_t g) noexcept nogil:
        cdef Py_ssize_t up = self.terrain.stride, parent = self.heap.vertices[cell].link
        cdef Py_ssize_t y = <uint32_t>cell // <uint32_t>up, x = cell - y * up
        cdef Py_ssize_t dy = y - <uint32_t>parent // <uint32_t>up, dx = cell - parent - dy * up
        cdef Py_ssize_t side
        cdef const uint8_t* here = self.terrain.cells + cell
        cdef int64_t h = octile(x - self.goal_x, y - self.goal_y)
        self.origin, self.most_f = cell, g + 2 * h + LEAST_DETOUR * FREE_STRAIGHT
        if cell == self.start_cell:
            for side in range(-1, 2, 2):
                self.along_row(x, y, side, g)
                self.along_column(x, y, side, g)
                self.diagonally(x, y, side, 1, g)
                self.diagonally(x, y, side, -1, g)
        elif llabs(dx) == llabs(dy):
            self.diagonally(x, y, dx // llabs(dx), dy // llabs(dy), g)
        elif llabs(dx) > llabs(dy):
            dx = 1 if dx > 0 else -1
            self.along_row(x, y, dx, g)
            for side in range(-1, 2, 2):
                if _opens_up(here, dx, side * up):
                    self.along_column(x, y, side, g)
                    self.diagonally(x, y, dx, side, g)
        else:
            dy = 1 if dy > 0 else -1
            self.along_column(x, y, dy, g)
            for side in range(-1, 2, 2):
                if _opens_up(here, dy * up, side):
                    self.along_row(x, y, side, g)
                    self.diagonally(x, y, side, dy, g)

    cdef inline void diagonally(
        self, Py_ssize_t x, Py_ssize_t y, Py_ssize_t dx, Py_ssize_t dy, int64_t g
    ) noexcept nogil:
        cdef Py_ssize_t up = dy * self.terrain.stride
        cdef const uint8_t* here = self.terrain.cells + y * self.terrain.stride + x
        while max(here[dx], here[up], here[up + dx]) <= MAX_OPEN:
            here, x, y, g = here + up + dx, x + dx, y + dy, g + FREE_DIAGONAL
            if x == self.goal_x and y == self.goal_y:
                self.relax(x, y, g)
                return
            self.along_row(x, y, dx, g)
            self.along_column(x, y, dy, g)
            self.work += 1
            if g + octile(x - self.goal_x, y - self.goal_y) > self.most_f:
                self.relax(x, y, g)
                return

    cdef inline void along_row(
        self, Py_ssize_t x, Py_ssize_t y, Py_ssize_t dx, int64_t g
    ) noexcept nogil:
        cdef const Block* blocks = self.blocks[EAST if dx > 0 else WEST]
        cdef Py_ssize_t steps = _jump(blocks, y * self.terrain.stride + x, dx, self.goal_cell)
        if steps:
            self.relax(x + dx * steps, y, g + steps * FREE_STRAIGHT)

    cdef inline void along_column(
        self, Py_ssize_t x, Py_ssize_t y, Py_ssize_t dy, int64_t g
    ) noexcept nogil:
        cdef const Block* blocks = self.blocks[NORTH if dy > 0 else SOUTH]
        cdef Py_ssize_t steps = _jump(blocks, x * self.column_height + y, dy, self.goal_in_columns)
        if steps:
            self.relax(x, y + dy * steps, g + steps * FREE_STRAIGHT)

    cdef inline void relax(self, Py_ssize_t x, Py_ssize_t y, int64_t g) noexcept nogil:
        cdef Py_ssize_t cell = y * self.terrain.stride + x
        if g < self.heap.vertices[cell].g:
            self.heap.vertices[cell].link = self.origin
            open_cell(&self.heap, cell, g, g + octile(x - self.goal_x, y - self.goal_y))

    cdef tuple route_to(self, Py_ssize_t cell):
        """Every cell along each jump, which `Kernel` would work out one parent at a time."""
        cdef int64_t total = self.heap.vertices[cell].g - self.zero
        if total >= self.span:
            return None
        centres = np.empty((total // FREE_STRAIGHT + 1, 2))
        cdef double[:, ::1] out = centres
        cdef Py_ssize_t up = self.terrain.stride, x = cell % up, y = cell // up
        cdef Py_ssize_t row = out.shape[0] - 1, dx, dy, left, diagonals = 0
        out[row, 0], out[row, 1] = x - 0.5, y - 0.5
        while cell != self.start_cell:
            cell = self.heap.vertices[cell].link
            dx, dy = cell % up - x, cell // up - y
            diagonals += min(llabs(dx), llabs(dy))
            for left in range(max(llabs(dx), llabs(dy)), 0, -1):
                x += (left <= dx) - (left <= -dx)
                y += (left <= dy) - (left <= -dy)
                row -= 1
                out[row, 0], out[row, 1] = x - 0.5, y - 0.5
        return centres[row:], out.shape[0] - 1 - row + (M_SQRT2 - 1) * diagonals


cdef inline Py_ssize_t _jump(
    const Block* blocks, Py_ssize_t index, Py_ssize_t sense, Py_ssize_t goal
) noexcept nogil:
    """The steps to the goal or the next jump point, or 0 if a wall comes first."""
    cdef Py_ssize_t at = index + sense, block = at >> 6, end
    cdef uint64_t everything = ~(<uint64_t>0), stops
    stops = blocks[block].stops & (
        everything << (at & 63) if sense > 0 else everything >> (63 - (at & 63))
    )
    while not stops:
        block += sense
        stops = blocks[block].stops
    end = 64 * block + (trailing_zeros(stops) if sense > 0 else 63 - leading_zeros(stops))
    if 0 < (goal - index) * sense <= (end - index) * sense:
        return (goal - index) * sense
    return 0 if blocks[block].walls >> (end & 63) & 1 else (end - index) * sense


cdef inline bint _opens_up(const uint8_t* here, Py_ssize_t ahead, Py_ssize_t side) noexcept nogil:
    """Whether a wall on that side has just ended, which forces the neighbours there."""
    return (here[side] <= MAX_OPEN) & (here[side - ahead] > MAX_OPEN)


cdef inline int _is_forced(const uint8_t* here, Py_ssize_t ahead, Py_ssize_t side) noexcept nogil:
    return _opens_up(here, ahead, side) | _opens_up(here, ahead, -side)


cdef inline uint64_t _bit(int is_set, Py_ssize_t index) noexcept nogil:
    return <uint64_t>(is_set & 1) << (index & 63)
