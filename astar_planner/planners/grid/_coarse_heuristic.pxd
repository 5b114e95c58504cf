cimport cython
from libc.stdint cimport int64_t, uint8_t

from astar_planner.costmap.terrain cimport Terrain
from astar_planner.planners.grid.steps cimport FREE_DIAGONAL, Steps, octile
from astar_planner.search.bucket_queue cimport BucketQueue

# What the search on the coarse grid has found. Its unit of length is a block's side.
cdef struct CoarseCosts:
    int64_t* g  # by corner; a block has the index of its lower left one
    Py_ssize_t stride
    int shift  # a block's side is two to this power
    int64_t zero
    int64_t least_f  # of the corners that are not settled
    int64_t start_x  # the corner that the search heads for
    int64_t start_y


@cython.final
cdef class CoarseHeuristic:
    cdef object source, memory
    cdef Terrain terrain
    cdef Steps steps
    cdef CoarseCosts costs
    cdef BucketQueue queue
    cdef uint8_t[::1] blocks, lowest_in_columns
    cdef int64_t span, expanded
    cdef Py_ssize_t left, bottom, right, top  # the blocks whose cells may have changed

    cdef void take_changes(self, box) except *
    cdef bint pool(self, int64_t* budget) noexcept nogil
    cdef void begin(self, Py_ssize_t start, Py_ssize_t goal) noexcept nogil
    cdef int settle(self, int64_t cost, int64_t* budget) noexcept nogil
    cdef int64_t settled_below(self) noexcept nogil


cdef inline int64_t coarse_bound(const CoarseCosts* costs, int64_t x, int64_t y) noexcept nogil:
    """No route from that cell to the goal costs less. x and y count from the border.

    Within a block, the cost to the goal never lies below the convex hull of that at its corners.
    """
    cdef int64_t side = 1 << costs.shift, column = x >> costs.shift, row = y >> costs.shift
    cdef const int64_t* g = costs.g + (row + 1) * costs.stride + column + 1
    # A corner that is not settled costs at least this, or the search would have come to it.
    cdef int64_t most = (
        costs.least_f - octile(column - costs.start_x, row - costs.start_y) - FREE_DIAGONAL
    )
    cdef int64_t a = min(g[0], most), b = min(g[1], most)
    cdef int64_t c = min(g[costs.stride], most), d = min(g[costs.stride + 1], most)
    cdef int64_t u = 2 * (x & side - 1) + 1, v = 2 * (y & side - 1) + 1  # in half cells
    cdef int64_t twist = (a - b) + (d - c)
    twist *= min(u, v) if twist < 0 else max(u + v - 2 * side, 0)
    return (a - costs.zero) * side + ((b - a) * u + (c - a) * v + twist >> 1)
