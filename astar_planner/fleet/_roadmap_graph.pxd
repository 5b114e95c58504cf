cimport cython
from libc.stdint cimport int32_t

from astar_planner.costmap.terrain cimport Point

cdef struct RoadmapNode:
    Point at
    double weight
    int32_t first_out, first_in  # edges; -1 is none

cdef struct RoadmapEdge:
    int32_t tail, head, next_out, next_in
    double length  # times the mean weight of its ends, plus what traffic rules add


@cython.final
cdef class RoadmapGraph:
    cdef RoadmapNode* nodes
    cdef RoadmapEdge* edges
    cdef readonly Py_ssize_t node_count, edge_count
    cdef Py_ssize_t node_capacity, edge_capacity
