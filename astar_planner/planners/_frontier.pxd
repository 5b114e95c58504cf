"""The inner loop of A* on the bordered terrain."""

from libc.stdint cimport int64_t, uint8_t

from astar_planner.costmap._terrain cimport MAX_OPEN, Terrain
from astar_planner.planners._bucket_queue cimport BucketQueue, Entry, queue_init, queue_push
from astar_planner.planners._steps cimport Steps, octile

cdef enum:
    BUCKET_BITS = 20  # a quarter of a step; finer buckets save under 1% of expansions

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


cdef inline int frontier_init(
    Frontier* frontier, const Terrain* terrain, const Steps* steps, int64_t* g, int64_t buckets
) except -1:
    """`frontier` must be zeroed. Its queue gets `buckets` more than a search needs."""
    frontier.g, frontier.cells, frontier.stride = g, terrain.cells, terrain.stride
    frontier.heuristic_mask = -1
    frontier.half_straight = &steps.half_straight[0]
    frontier.half_diagonal = &steps.half_diagonal[0]
    return queue_init(&frontier.queue, (steps.largest_rise >> BUCKET_BITS) + 1 + buckets)


cdef inline int64_t to_goal(const Frontier* frontier, int64_t x, int64_t y) noexcept nogil:
    return octile(x - frontier.goal_x, y - frontier.goal_y) & frontier.heuristic_mask


cdef inline void relax_neighbours(
    Frontier* frontier, Entry entry, int64_t x, int64_t y
) noexcept nogil:
    cdef const uint8_t* cells = frontier.cells
    cdef Py_ssize_t cell = entry.cell, up = frontier.stride
    cdef uint8_t east = cells[cell + 1], north = cells[cell + up]
    cdef uint8_t west = cells[cell - 1], south = cells[cell - up]
    cdef const int64_t* half = frontier.half_straight
    cdef int64_t g = entry.g + half[cells[cell]]
    cdef int64_t g_diagonal = entry.g + frontier.half_diagonal[cells[cell]]
    relax(frontier, cell + 1, x + 1, y, g + half[east])
    relax(frontier, cell - 1, x - 1, y, g + half[west])
    relax(frontier, cell + up, x, y + 1, g + half[north])
    relax(frontier, cell - up, x, y - 1, g + half[south])

    g, half = g_diagonal, frontier.half_diagonal
    if north <= MAX_OPEN and east <= MAX_OPEN:
        relax(frontier, cell + up + 1, x + 1, y + 1, g + half[cells[cell + up + 1]])
    if north <= MAX_OPEN and west <= MAX_OPEN:
        relax(frontier, cell + up - 1, x - 1, y + 1, g + half[cells[cell + up - 1]])
    if south <= MAX_OPEN and east <= MAX_OPEN:
        relax(frontier, cell - up + 1, x + 1, y - 1, g + half[cells[cell - up + 1]])
    if south <= MAX_OPEN and west <= MAX_OPEN:
        relax(frontier, cell - up - 1, x - 1, y - 1, g + half[cells[cell - up - 1]])


cdef inline void relax(
    Frontier* frontier, Py_ssize_t cell, int64_t x, int64_t y, int64_t g
) noexcept nogil:
    if g < frontier.g[cell]:
        frontier.g[cell] = g
        queue_push(&frontier.queue, (g + to_goal(frontier, x, y)) >> BUCKET_BITS, cell, g)
