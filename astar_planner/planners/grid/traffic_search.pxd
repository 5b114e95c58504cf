from libc.stdint cimport int64_t

from astar_planner.planners.grid._kernel cimport HeapKernel
from astar_planner.planners.traffic.cell_rules cimport CellRule


cdef class TrafficSearch(HeapKernel):
    cdef readonly object cell_rules
    cdef const CellRule* rules
    cdef int sense  # -1 if the robot will drive towards the search's start
    cdef int64_t heuristic_mask  # all ones, or 0 for Dijkstra's algorithm

    cdef bint expand_top(self) noexcept nogil
    cdef bint is_settled(self, Py_ssize_t cell) noexcept nogil
    cdef int64_t h(self, Py_ssize_t cell) noexcept nogil
    cdef double surcharge_of(self, Py_ssize_t cell, Py_ssize_t to) noexcept nogil
