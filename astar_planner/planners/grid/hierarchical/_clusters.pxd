cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from astar_planner.costmap.terrain cimport Terrain
from astar_planner.planners.grid.frontier cimport Frontier
from astar_planner.planners.grid.steps cimport Steps

cdef enum:
    SIDE = 64  # of a cluster, in cells
    FRAMED = SIDE + 2
    MOST_ENTRANCES = 2 * SIDE  # every other cell of four sides

cdef struct Entrance:
    int32_t x  # its cell on this side, counted from the terrain's border
    int32_t y
    uint8_t side  # east, north, west or south
    uint8_t rank  # along that side; the cluster beyond gives it the same

cdef struct Cluster:
    bint is_current
    int count
    int firsts[4]  # each side's first entrance
    Entrance* entrances
    int64_t* costs  # [from * count + to], within the cluster; `blocked()` where there is no way


@cython.final
cdef class Clusters:
    cdef object source
    cdef readonly Py_ssize_t count
    cdef object known  # the terrain as the costs have it
    cdef Terrain terrain
    cdef Steps steps
    cdef Py_ssize_t columns
    cdef Cluster* clusters
    # One cluster in a solid frame, and a search of it.
    cdef uint8_t tile[FRAMED * FRAMED]
    cdef int64_t tile_g[FRAMED * FRAMED]
    cdef Frontier frontier

    cdef Py_ssize_t holding(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil
    cdef int precompute(self, Py_ssize_t index) except -1 nogil
    cdef int add_entrances(
        self, Py_ssize_t index, int side, Entrance* found, int count
    ) noexcept nogil
    cdef bint load_tile(self, Py_ssize_t index) noexcept nogil
    cdef int spread_from(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil
    cdef int64_t cost_to(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil


cdef inline int step_x(int side) noexcept nogil:
    return (side == 0) - (side == 2)


cdef inline int step_y(int side) noexcept nogil:
    return (side == 1) - (side == 3)
