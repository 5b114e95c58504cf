"""A robot's straight move, whether two moves exclude each other, and an index that finds those."""

from libc.math cimport floor, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from astar_planner.costmap.terrain cimport Point
from astar_planner.search.bounded_memory cimport make_room

cdef enum:
    BUCKETS_A_SIDE = 256  # the floor wraps round them, so it needs no bounds

cdef enum MoveStage:
    PLANNED, RELEASED, STANDING, GONE

# A robot's last one has no length and no end: it stands there.
cdef struct Move:
    Point a, b
    double duration
    double since, start, end  # it waits on `a` from the first time, and is on `b` by the last
    int32_t robot, next
    uint8_t stage

cdef struct IndexEntry:
    int32_t move, next

cdef struct MoveIndex:
    int32_t heads[BUCKETS_A_SIDE * BUCKETS_A_SIDE]  # each is an entry; 0 is none
    IndexEntry* entries
    Py_ssize_t count, capacity
    double reach  # from a move, of the middle of any other that it may exclude


cdef inline double longest_move() noexcept nogil:
    """In metres."""
    return 1.5


cdef inline double gap_to(Point at, Point a, Point b) noexcept nogil:
    """From a point to the segment from a to b."""
    cdef double dx = b.x - a.x, dy = b.y - a.y, x = at.x - a.x, y = at.y - a.y
    cdef double share = min(max((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-18), 0.0), 1.0)
    x, y = x - share * dx, y - share * dy
    return sqrt(x * x + y * y)


cdef inline double _side(Point at, Point a, Point b) noexcept nogil:
    return (b.x - a.x) * (at.y - a.y) - (b.y - a.y) * (at.x - a.x)


cdef inline bint _runs_into(Point at, Point a, Point b, double limit) noexcept nogil:
    """Of two robots that stand too close already, either may move away."""
    cdef bint stays = a.x == b.x and a.y == b.y
    cdef bint approaches = (at.x - a.x) * (b.x - a.x) + (at.y - a.y) * (b.y - a.y) > 0
    return (stays or approaches) and gap_to(at, a, b) < limit


cdef inline bint exclude(Point a, Point b, Point c, Point d, double limit) noexcept nogil:
    """Whether the moves from a to b and from c to d come within `limit` of each other."""
    if (
        min(a.x, b.x) - max(c.x, d.x) >= limit or min(c.x, d.x) - max(a.x, b.x) >= limit
        or min(a.y, b.y) - max(c.y, d.y) >= limit or min(c.y, d.y) - max(a.y, b.y) >= limit
    ):
        return False
    if a.x == b.x and a.y == b.y:
        return _runs_into(a, c, d, limit)
    if c.x == d.x and c.y == d.y:
        return _runs_into(c, a, b, limit)
    return (
        gap_to(a, c, d) < limit or gap_to(b, c, d) < limit
        or gap_to(c, a, b) < limit or gap_to(d, a, b) < limit
        or (_side(a, c, d) * _side(b, c, d) < 0 and _side(c, a, b) * _side(d, a, b) < 0)
    )


cdef inline void clear_index(MoveIndex* index) noexcept nogil:
    memset(index.heads, 0, sizeof(index.heads))
    index.count = 1


cdef inline int64_t _line(const MoveIndex* index, double metres) noexcept nogil:
    return <int64_t>floor(metres / index.reach)


cdef inline Py_ssize_t _bucket(int64_t column, int64_t row) noexcept nogil:
    return (row & (BUCKETS_A_SIDE - 1)) * BUCKETS_A_SIDE + (column & (BUCKETS_A_SIDE - 1))


cdef inline int add_to_index(MoveIndex* index, int32_t number, const Move* move) except -1 nogil:
    cdef int64_t no_limit = 1LL << 62, x, y
    cdef Point low = Point(min(move.a.x, move.b.x), min(move.a.y, move.b.y))
    cdef Point high = Point(max(move.a.x, move.b.x), max(move.a.y, move.b.y))
    for y in range(_line(index, low.y) - 1, _line(index, high.y) + 2):
        for x in range(_line(index, low.x) - 1, _line(index, high.x) + 2):
            if not make_room(
                <void**>&index.entries, &index.capacity, index.count + 1, sizeof(IndexEntry),
                &no_limit,
            ):
                raise MemoryError
            index.entries[index.count] = IndexEntry(number, index.heads[_bucket(x, y)])
            index.heads[_bucket(x, y)] = index.count
            index.count += 1
    return 0


cdef inline int32_t first_near(const MoveIndex* index, Point a, Point b) noexcept nogil:
    """The first entry of a list that holds every move which may exclude this one."""
    return index.heads[_bucket(_line(index, (a.x + b.x) / 2), _line(index, (a.y + b.y) / 2))]
