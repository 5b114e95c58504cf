from libc.stdint cimport int32_t, int64_t

from astar_planner.costmap.terrain cimport Terrain
from astar_planner.planners.grid.steps cimport Steps
from astar_planner.search.indexed_heap cimport IndexedHeap, Item, heap_put

cdef enum KernelStatus:
    OUT_OF_MEMORY = -1
    UNFINISHED = 0
    FINISHED = 1


cdef class Kernel:
    cdef object source
    cdef readonly int64_t expanded
    cdef public int64_t zero
    cdef Terrain terrain
    cdef Steps steps
    cdef int64_t[:, ::1] records  # one a cell, which begins with its g
    cdef int64_t span  # more than any g + h of one search
    cdef Py_ssize_t start_cell, goal_cell, goal_x, goal_y  # x and y count from the border
    cdef bint has_diagonals

    cdef int prepare(self, bordered, double cost_weight, Py_ssize_t words_a_cell) except -1
    cdef int open_start(self) except -1
    cdef KernelStatus expand(self, int64_t budget) noexcept nogil
    cdef Py_ssize_t parent(self, Py_ssize_t cell) noexcept nogil
    cdef double step_cost(self, Py_ssize_t cell, Py_ssize_t before) noexcept nogil
    cdef tuple route_to(self, Py_ssize_t cell)


cdef class HeapKernel(Kernel):
    cdef IndexedHeap heap

    cdef int prepare_heap(self, bordered, double cost_weight) except -1


cdef inline void open_cell(
    IndexedHeap* heap, Py_ssize_t cell, int64_t g, int64_t key
) noexcept nogil:
    """Among equal keys, the larger g comes first."""
    cdef Item item
    item.key, item.rhs, item.cell = key, g, <int32_t>cell
    heap.vertices[cell].g = g
    heap_put(heap, item)
