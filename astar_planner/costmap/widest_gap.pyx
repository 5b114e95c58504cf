"""The narrowest place on the widest way between two cells, exactly, between the cells' squares.

A disc cannot get from one to the other if a closed chain of obstacles, with no gap as wide as the
disc, goes round just one of them. So gaps are joined from the narrowest up, as in Kruskal's
algorithm, until such a chain closes. A chain goes round a cell if it crosses the ray upwards from
that cell an odd number of times.

Two squares are nearest at their corners, so the nodes are the corners of lethal cells. The gaps
worth trying are those between corners whose Voronoi regions meet, which a brushfire finds.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport free

from astar_planner.costmap.terrain cimport LETHAL
from astar_planner.search.bounded_memory cimport make_room

cdef struct CellCorner:
    int32_t x
    int32_t y

cdef struct Gap:
    CellCorner a
    CellCorner b


def widest_gap(const uint8_t[:, ::1] bordered, start, goal, double limit):
    cdef ObstacleChains chains = ObstacleChains(bordered, start, goal)
    cdef const int64_t[::1] order
    cdef Gap gap
    cdef Py_ssize_t i
    with nogil:
        chains.join_outlines()
        if not chains.is_closed:
            chains.find_gaps(limit)
    if chains.is_closed:
        return ()
    cdef int64_t[::1] widths = np.empty(chains.gap_count, np.int64)
    for i in range(chains.gap_count):
        widths[i] = _squared_distance(chains.gaps[i].a, chains.gaps[i].b)
    order = np.argsort(widths, kind="stable").astype(np.int64)
    for i in range(chains.gap_count):
        gap = chains.gaps[order[i]]
        chains.join(gap.a, gap.b)
        if chains.is_closed:
            return (gap.a.x, gap.a.y), (gap.b.x, gap.b.y)
    return None


@cython.final
cdef class ObstacleChains:
    """Union-find over corners, which also keeps the parity of each link's crossings of the rays."""

    cdef const uint8_t[:, ::1] bordered
    cdef CellCorner start, goal
    cdef Py_ssize_t stride
    cdef uint32_t[::1] links  # 2 * (parent + 1) + parity; 0 for a root
    cdef int32_t[::1] nearest  # for each corner, the place in `front` of its obstacle, + 1
    cdef CellCorner* front
    cdef Gap* gaps
    cdef Py_ssize_t front_count, front_capacity, gap_count, gap_capacity
    cdef bint is_closed

    def __cinit__(self, const uint8_t[:, ::1] bordered, start, goal):
        self.bordered, self.stride = bordered, bordered.shape[1] - 1
        self.start, self.goal = _corner(start[0], start[1]), _corner(goal[0], goal[1])
        self.links = np.zeros((bordered.shape[0] - 1) * self.stride, np.uint32)
        self.nearest = np.zeros(self.links.shape[0], np.int32)

    def __dealloc__(self):
        free(self.front)
        free(self.gaps)

    cdef int join_outlines(self) except -1 nogil:
        """Joins the ends of each side that a lethal cell shares with another kind."""
        cdef const uint8_t* below
        cdef const uint8_t* above
        cdef bint is_lethal
        cdef int32_t x, y
        for y in range(self.bordered.shape[0] - 1):
            below, above = &self.bordered[y, 0], &self.bordered[y + 1, 0]
            for x in range(self.stride):
                is_lethal = above[x + 1] == LETHAL
                if is_lethal != (below[x + 1] == LETHAL):
                    self.add_side(_corner(x, y), _corner(x + 1, y))
                if is_lethal != (above[x] == LETHAL):
                    self.add_side(_corner(x, y), _corner(x, y + 1))
        return 0

    cdef int add_side(self, CellCorner a, CellCorner b) except -1 nogil:
        self.join(a, b)
        if not self.nearest[self.index(a)]:
            self.reach(a, self.front_count + 1)
        if not self.nearest[self.index(b)]:
            self.reach(b, self.front_count + 1)
        return 0

    cdef int find_gaps(self, double limit) except -1 nogil:
        """Spreads from the outlines to half of `limit`, and notes where two fronts meet."""
        cdef Py_ssize_t done = 0, outline = self.front_count, height = self.bordered.shape[0] - 1
        cdef double reach = (limit / 2 + 1.5) * (limit / 2 + 1.5)
        cdef CellCorner here, there, source, other
        cdef int32_t mine, theirs
        cdef int side
        while done < self.front_count:
            here, done = self.front[done], done + 1
            mine = self.nearest[self.index(here)]
            source = self.front[mine - 1]
            for side in range(4):
                there.x = here.x + (side == 0) - (side == 1)
                there.y = here.y + (side == 2) - (side == 3)
                if not (0 <= there.x < self.stride and 0 <= there.y < height):
                    continue
                theirs = self.nearest[self.index(there)]
                if not theirs:
                    if _squared_distance(there, source) <= reach:
                        self.reach(there, mine)
                elif theirs != mine:
                    other = self.front[theirs - 1]
                    if _squared_distance(there, source) < _squared_distance(there, other):
                        self.reach(there, mine)
                    # Neighbouring corners were tried when the outline itself spread.
                    if done <= outline or _squared_distance(source, other) > 1:
                        self.add_gap(source, other, limit)
        return 0

    cdef inline int reach(self, CellCorner corner, int32_t source) except -1 nogil:
        _reserve(<void**>&self.front, &self.front_capacity, self.front_count, sizeof(CellCorner))
        self.front[self.front_count], self.nearest[self.index(corner)] = corner, source
        self.front_count += 1
        return 0

    cdef inline int add_gap(self, CellCorner a, CellCorner b, double limit) except -1 nogil:
        """Leaves out one that would change nothing, as in the corner of a room."""
        cdef bint is_narrow = _squared_distance(a, b) <= limit * limit
        if is_narrow and self.root(a) ^ self.root(b) != self.parity(a, b):
            _reserve(<void**>&self.gaps, &self.gap_capacity, self.gap_count, sizeof(Gap))
            self.gaps[self.gap_count].a, self.gaps[self.gap_count].b = a, b
            self.gap_count += 1
        return 0

    cdef void join(self, CellCorner a, CellCorner b) noexcept nogil:
        cdef uint32_t first = self.root(a), second = self.root(b)
        cdef uint32_t parity = (first ^ second) & 1 ^ self.parity(a, b)
        if first >> 1 == second >> 1:
            self.is_closed |= parity
        else:
            self.links[max(first, second) >> 1] = (min(first, second) | 1) + 1 + parity

    cdef inline uint32_t root(self, CellCorner corner) noexcept nogil:
        """Twice its index, plus the parity of the way there. It halves that way as it goes."""
        cdef uint32_t node = self.index(corner), parity = 0, onward
        while self.links[node]:
            onward = self.links[(self.links[node] >> 1) - 1]
            if onward:
                self.links[node] = onward ^ self.links[node] & 1
            parity ^= self.links[node] & 1
            node = (self.links[node] >> 1) - 1
        return 2 * node + parity

    cdef inline uint32_t parity(self, CellCorner a, CellCorner b) noexcept nogil:
        return _passes_above(a, b, self.start) != _passes_above(a, b, self.goal)

    cdef inline Py_ssize_t index(self, CellCorner corner) noexcept nogil:
        return corner.y * self.stride + corner.x


cdef inline CellCorner _corner(int32_t x, int32_t y) noexcept nogil:
    cdef CellCorner made
    made.x, made.y = x, y
    return made


cdef inline bint _passes_above(CellCorner a, CellCorner b, CellCorner cell) noexcept nogil:
    """Whether the line from a to b crosses the ray upwards from the cell's centre."""
    if a.x > b.x:
        a, b = b, a
    return a.x <= cell.x < b.x and (
        <int64_t>(b.y - a.y) * (2 * (cell.x - a.x) + 1)
        > <int64_t>(b.x - a.x) * (2 * (cell.y - a.y) + 1)
    )


cdef inline int64_t _squared_distance(CellCorner a, CellCorner b) noexcept nogil:
    return <int64_t>(a.x - b.x) * (a.x - b.x) + <int64_t>(a.y - b.y) * (a.y - b.y)


cdef inline int _reserve(
    void** items, Py_ssize_t* capacity, Py_ssize_t count, size_t size
) except -1 nogil:
    cdef int64_t no_limit = 1LL << 62
    if count == capacity[0] and not make_room(items, capacity, count + 1, size, &no_limit):
        raise MemoryError
    return 0
