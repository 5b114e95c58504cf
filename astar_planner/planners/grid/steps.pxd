"""What a step on the grid costs, in whole numbers so that equal routes tie exactly."""

from libc.math cimport M_SQRT2, llround
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport llabs

from astar_planner.costmap.terrain cimport MAX_OPEN, Terrain

cdef extern from *:
    int lowest_bit "__builtin_ctz" (unsigned) nogil

cdef enum:
    BUCKET_BITS = 20  # a queue's bucket is a quarter of a step; finer ones save under 1%
    FREE_STRAIGHT = 1 << 22  # the unit of g, in which each step is exact to 3e-7
    FREE_DIAGONAL = 5931642  # the nearest even number to sqrt(2) times that

cdef struct Steps:
    int64_t half_straight[256]  # by terrain: the cost of the half step that lies in a cell
    int64_t half_diagonal[256]
    int64_t largest_rise  # of g + h in one step
    double cost_weight

cdef struct Edges:
    Py_ssize_t cells[8]
    int64_t costs[8]  # more than `blocked()` for a step that may not be taken


cdef inline int64_t blocked() noexcept nogil:
    """The cost of entering a blocked cell, and the range of g."""
    return 1LL << 62


cdef inline void fill_step_costs(Steps* steps, double cost_weight) noexcept nogil:
    cdef double half
    cdef int cost
    for cost in range(256):
        half = (1 + cost_weight * cost / <double>MAX_OPEN) * (FREE_STRAIGHT // 2)
        steps.half_straight[cost] = llround(half) if cost <= MAX_OPEN else blocked()
        steps.half_diagonal[cost] = llround(half * M_SQRT2) if cost <= MAX_OPEN else blocked()
    steps.largest_rise = 2 * steps.half_diagonal[MAX_OPEN] + FREE_DIAGONAL
    steps.cost_weight = cost_weight


cdef inline int64_t span_of(const Terrain* terrain, const Steps* steps) noexcept nogil:
    """More than any g + h of one search."""
    cdef int64_t span = steps.largest_rise * (terrain.width * terrain.height + 1)
    # In whole steps, or each search would cut its buckets elsewhere, and break ties otherwise.
    return span + FREE_STRAIGHT - span % FREE_STRAIGHT


cdef inline int64_t next_zero(
    int64_t zero, int64_t span, int64_t* g, Py_ssize_t cells, Py_ssize_t words_a_cell
) noexcept nogil:
    """Where the next search counts its g from: so low that all earlier values look unreached.

    So `g` has to be cleared only when its range has run out.
    """
    cdef Py_ssize_t cell
    if zero - span >= -blocked():
        return zero - span
    for cell in range(cells):
        g[cell * words_a_cell] = 0
    return -span


cdef inline Edges edges_of(
    const Terrain* terrain, const Steps* steps, Py_ssize_t cell
) noexcept nogil:
    """The steps from an open cell, worked out without a branch."""
    cdef const uint8_t* here = terrain.cells + cell
    cdef Py_ssize_t sides[4]
    cdef Py_ssize_t side, next_side
    cdef uint8_t corner
    cdef Edges edges
    cdef int i
    sides[:] = [1, terrain.stride, -1, -terrain.stride]
    for i in range(4):
        side, next_side = sides[i], sides[(i + 1) % 4]
        corner = here[side + next_side] if max(here[side], here[next_side]) <= MAX_OPEN else 255
        edges.cells[i], edges.cells[4 + i] = cell + side, cell + side + next_side
        edges.costs[i] = steps.half_straight[here[0]] + steps.half_straight[here[side]]
        edges.costs[4 + i] = steps.half_diagonal[here[0]] + steps.half_diagonal[corner]
    return edges


cdef inline int64_t octile(int64_t dx, int64_t dy) noexcept nogil:
    """The cost of going that far if all the way were free."""
    dx, dy = llabs(dx), llabs(dy)
    return FREE_STRAIGHT * max(dx, dy) + (FREE_DIAGONAL - FREE_STRAIGHT) * min(dx, dy)


cdef inline double exact_cost(const Steps* steps, bint diagonal, int both_cells) noexcept nogil:
    """A step's cost in cells, unrounded, from the sum of its two cells' terrain."""
    cdef double weight = 1 + steps.cost_weight * both_cells * (0.5 / MAX_OPEN)
    return M_SQRT2 * weight if diagonal else weight
