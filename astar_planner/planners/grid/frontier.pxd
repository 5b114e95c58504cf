"""The inner loop of A* on the bordered terrain.

Most of a map has uniform cost: a cell costs what its eight neighbours cost. Routes that differ only
in the order of their steps tie there, so just the one that takes its diagonals first is followed
(Sturtevant and Rabin, "Canonical Orderings on Grids", 2016). Such a cell that was entered straight
then has one successor, and a whole run of them is filled in without the queue.
"""

from libc.stdint cimport int64_t, uint8_t

from astar_planner.costmap.terrain cimport MAX_OPEN, Terrain
from astar_planner.planners.grid._coarse_heuristic cimport CoarseCosts, coarse_bound
from astar_planner.planners.grid.steps cimport BUCKET_BITS, Steps, lowest_bit, octile
from astar_planner.search.bucket_queue cimport BucketQueue, Entry, queue_init, queue_push

cdef enum:
    WEIGHT_BITS = 8
    LONGEST_RUN = 24  # cells; a run may lead away from the goal, so it goes back to the queue
    ALL_NEIGHBOURS = -1

# All that the inner loop touches. Its x and y count from the border.
cdef struct Frontier:
    BucketQueue queue
    int64_t* g
    const uint8_t* cells
    Py_ssize_t stride
    const int64_t* half_straight
    const int64_t* half_diagonal
    int64_t goal_x
    int64_t goal_y
    int64_t heuristic_mask  # all ones, or 0 for Dijkstra's algorithm
    const CoarseCosts* coarse  # a better heuristic, if there is one
    int64_t extra_weight  # the heuristic's weight less one, times 2 ** WEIGHT_BITS


cdef inline int frontier_init(
    Frontier* frontier, const Terrain* terrain, const Steps* steps, int64_t* g, int64_t buckets
) except -1:
    """`frontier` must be zeroed. Its queue gets `buckets` more than a search needs."""
    frontier.g, frontier.cells, frontier.stride = g, terrain.cells, terrain.stride
    frontier.heuristic_mask = -1
    frontier.half_straight = &steps.half_straight[0]
    frontier.half_diagonal = &steps.half_diagonal[0]
    buckets += (LONGEST_RUN * steps.largest_rise >> BUCKET_BITS) + 1
    return queue_init(&frontier.queue, buckets)


cdef inline int64_t to_goal(const Frontier* frontier, int64_t x, int64_t y) noexcept nogil:
    return octile(x - frontier.goal_x, y - frontier.goal_y) & frontier.heuristic_mask


cdef inline int64_t lower_bound(const Frontier* frontier, int64_t x, int64_t y) noexcept nogil:
    cdef int64_t h = to_goal(frontier, x, y)
    return max(h, coarse_bound(frontier.coarse, x, y)) if frontier.coarse else h


cdef inline int64_t estimate(const Frontier* frontier, int64_t x, int64_t y) noexcept nogil:
    cdef int64_t h = lower_bound(frontier, x, y)
    return h + (h >> WEIGHT_BITS) * frontier.extra_weight


cdef inline int64_t least_queued(const Frontier* frontier) noexcept nogil:
    """No entry in the queue has a lower g + h."""
    return frontier.queue.lowest * (1 << BUCKET_BITS)


cdef inline int64_t expand_entry(
    Frontier* frontier, Entry entry, int64_t x, int64_t y
) noexcept nogil:
    """Expands its cell and any run from there. Returns the number of cells."""
    cdef int successors = ALL_NEIGHBOURS
    if (entry.dx or entry.dy) and _is_uniform(frontier, entry.cell):
        if not (entry.dx and entry.dy):
            return _run(frontier, entry, x, y)
        successors = 1 << _bit(entry.dx, entry.dy) | 1 << _bit(entry.dx, 0) | 1 << _bit(0, entry.dy)
    relax(frontier, entry, x, y, successors)
    return 1


cdef inline void relax(
    Frontier* frontier, Entry entry, int64_t x, int64_t y, int neighbours
) noexcept nogil:
    """Compares all eight without a branch, as which of them improve is hard to predict."""
    cdef const uint8_t* here = frontier.cells + entry.cell
    cdef int64_t* g = frontier.g + entry.cell
    cdef int64_t straight = entry.g + frontier.half_straight[here[0]]
    cdef int64_t diagonal = entry.g + frontier.half_diagonal[here[0]]
    cdef int64_t offers[27]
    cdef Py_ssize_t up = frontier.stride, step
    cdef unsigned improved = 0
    cdef bint is_open
    cdef int dx, dy, bit
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            bit, step = _bit(dx, dy), dx + dy * up
            if dx and dy:
                offers[bit] = diagonal + frontier.half_diagonal[here[step]]
                is_open = (here[dx] <= MAX_OPEN) & (here[dy * up] <= MAX_OPEN)
                improved |= ((offers[bit] < g[step]) & is_open) << bit
            elif dx or dy:
                offers[bit] = straight + frontier.half_straight[here[step]]
                improved |= (offers[bit] < g[step]) << bit

    improved &= neighbours
    while improved:
        bit = lowest_bit(improved)
        improved &= improved - 1
        dx, dy = (bit & 3) - 1, (bit >> 2 & 3) - 1
        step = dx + dy * up
        g[step] = offers[bit]
        queue_push(
            &frontier.queue,
            (offers[bit] + estimate(frontier, x + dx, y + dy)) >> BUCKET_BITS,
            entry.cell + step,
            offers[bit],
            dx,
            dy,
        )


cdef inline int64_t _run(Frontier* frontier, Entry entry, int64_t x, int64_t y) noexcept nogil:
    """Goes straight on while the cost stays uniform, and queues the cell where it stops."""
    cdef Py_ssize_t cell = entry.cell, step = entry.dx + entry.dy * frontier.stride
    cdef Py_ssize_t side = frontier.stride if entry.dx else 1
    cdef int cost = frontier.cells[cell]
    cdef int64_t step_cost = 2 * frontier.half_straight[cost], g = entry.g, length
    for length in range(1, LONGEST_RUN + 1):
        cell, g = cell + step, g + step_cost
        if g >= frontier.g[cell]:
            return length
        frontier.g[cell] = g
        if _differs(frontier.cells + cell + step, side, cost):
            break
    cdef int64_t f = g + estimate(frontier, x + length * entry.dx, y + length * entry.dy)
    queue_push(&frontier.queue, f >> BUCKET_BITS, cell, g, entry.dx, entry.dy)
    return length


cdef inline int _bit(int dx, int dy) noexcept nogil:
    """A neighbour's place in a set of them. Diagonals are queued last, and so taken first."""
    return 16 * (dx & dy & 1) + 4 * (dy + 1) + dx + 1


cdef inline bint _is_uniform(const Frontier* frontier, Py_ssize_t cell) noexcept nogil:
    cdef const uint8_t* here = frontier.cells + cell
    return not (
        _differs(here, 1, here[0])
        or _differs(here - frontier.stride, 1, here[0])
        | _differs(here + frontier.stride, 1, here[0])
    )


cdef inline int _differs(const uint8_t* middle, Py_ssize_t side, int cost) noexcept nogil:
    """Whether any of three cells in a line has another cost."""
    return (middle[-side] ^ cost) | (middle[0] ^ cost) | (middle[side] ^ cost)
