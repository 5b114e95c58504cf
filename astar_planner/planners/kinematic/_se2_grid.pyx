"""A search over cells and 64 headings, which tells the gaps that a polygon passes from the rest.

A cell's headings are the bits of one word, so they are all searched at once, and a cell costs about
what it does in 2D. The robot may turn through any run of clear headings, and step along the digital
line of its heading. That ignores the turning radius, so this is a heuristic, and gives no path.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_PI, cos, fabs, floor, lround, sin
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport free, llabs

from astar_planner.costmap.terrain cimport MAX_OPEN, Terrain, terrain_of
from astar_planner.planners.kinematic._clear_headings cimport HEADINGS, ClearHeadings
from astar_planner.planners.kinematic._obstacle_heuristic cimport CostToGoal
from astar_planner.planners.kinematic._segments cimport CellPose
from astar_planner.search.bounded_memory cimport make_room
from astar_planner.search.bucket_queue cimport (
    BucketQueue, Entry, queue_free, queue_init, queue_pop, queue_push, queue_reserve, queue_restart,
)

cdef enum:
    STRAIGHT = 5  # a step's length; its cost is that times a weight in sixteenths
    DIAGONAL = 7
    TIGHT = 4  # weight added where the robot cannot turn all the way round
    HEAVIEST = 8  # the most cost weight that it heeds, to keep the queue small
    PHASES = 256  # cells after which the digital lines repeat

cdef uint64_t ALL = ~(<uint64_t>0)
cdef double CELLS = 1.0 / (16 * STRAIGHT)  # in one unit of cost

cdef struct SE2Node:
    uint64_t headings  # those that it was the first to reach on its cell
    float g
    int32_t earlier  # node of the same cell; 0 is none

# The headings whose line leads to each neighbour, anticlockwise from east: for those nearer the x
# axis by the column that the step leaves, and for the others by its row.
cdef uint64_t BY_COLUMN[PHASES][8]
cdef uint64_t BY_ROW[PHASES][8]
cdef int DX[8]
cdef int DY[8]
DX[:], DY[:] = [1, 1, 0, -1, -1, -1, 0, 1], [0, 1, 1, 1, 0, -1, -1, -1]


cdef void _draw_lines() noexcept:
    cdef int heading, phase, i, ahead, aside
    cdef double angle, c, s, slope
    cdef bint is_along_x
    for heading in range(HEADINGS):
        angle = 2 * M_PI * heading / <double>HEADINGS
        c, s = cos(angle), sin(angle)
        is_along_x = fabs(c) > fabs(s)
        ahead = 1 if (c if is_along_x else s) > 0 else -1
        slope = lround(PHASES * (s / c if is_along_x else c / s)) / <double>PHASES
        for phase in range(PHASES):
            aside = <int>(floor((phase + ahead) * slope) - floor(phase * slope))
            for i in range(8):
                if is_along_x and DX[i] == ahead and DY[i] == aside:
                    BY_COLUMN[phase][i] |= <uint64_t>1 << heading
                if not is_along_x and DY[i] == ahead and DX[i] == aside:
                    BY_ROW[phase][i] |= <uint64_t>1 << heading


_draw_lines()


@cython.final
cdef class SE2GridSearch(CostToGoal):
    cdef ClearHeadings clear
    cdef object source
    cdef Terrain centres
    cdef int32_t[::1] latest  # node of each cell
    cdef int weights[256]  # by a cell's cost
    cdef SE2Node* nodes
    cdef Py_ssize_t count, capacity, goal_x, goal_y
    cdef BucketQueue queue
    cdef bint allows_reverse, moves_sideways, backward
    cdef readonly bint has_reached_open_floor

    def __cinit__(
        self,
        ClearHeadings clear,
        centres,
        bint allows_reverse,
        bint moves_sideways,
        double cost_weight,
        roots,
        CellPose toward,
        bint backward,
    ):
        cdef Py_ssize_t i, x, y
        cdef CellPose root = roots[0]
        cdef uint64_t headings = 0
        self.clear, self.source, self.centres = clear, centres, terrain_of(centres)
        self.allows_reverse, self.moves_sideways = allows_reverse, moves_sideways
        self.backward = backward
        self.latest, self.count = np.zeros(centres.size, np.int32), 1
        for i in range(MAX_OPEN + 1):
            self.weights[i] = lround(16 + 16 * min(cost_weight, HEAVIEST) * i / MAX_OPEN)
        self.goal_x, self.goal_y = <Py_ssize_t>toward.x + 1, <Py_ssize_t>toward.y + 1
        queue_init(&self.queue, DIAGONAL * (HEAVIEST + 3))
        x, y = <Py_ssize_t>root.x + 1, <Py_ssize_t>root.y + 1
        queue_restart(&self.queue, self.to_goal(x, y) - DIAGONAL)
        if not self.reserve(9):
            raise MemoryError
        for root in roots:
            headings |= _near(root.yaw)
        for i in range(9):  # an exact pose lies between the grid's
            self.offer(x + i % 3 - 1, y + i // 3 - 1, headings, 0, 0)

    def __dealloc__(self):
        free(self.nodes)
        queue_free(&self.queue)

    @property
    def is_exhausted(self):
        return not self.queue.size

    @property
    def least_f(self):
        return self.queue.lowest / <double>STRAIGHT if self.queue.size else INFINITY

    def advance(self, int64_t expansions):
        with nogil:
            while self.queue.size and expansions > 0:
                if not self.reserve(8):
                    raise MemoryError
                self.expand(queue_pop(&self.queue))
                expansions -= 1

    def reached(self):
        return np.asarray(self.latest) > 0

    def has_reached(self, CellPose pose):
        return self.cost_near(pose.x, pose.y, _near(pose.yaw)) < INFINITY

    cdef double estimate(self, double x, double y, double yaw) noexcept nogil:
        """A forward search here serves a backward kinematic one, whose robot is turned round."""
        return self.cost_near(x, y, _near(yaw if self.backward else yaw + M_PI))

    cdef double cost_near(self, double x, double y, uint64_t headings) noexcept nogil:
        """In cells: that of its own cell or, failing that, by way of a neighbour."""
        cdef Py_ssize_t stride = self.centres.stride, i
        cdef Py_ssize_t cell = (<Py_ssize_t>y + 1) * stride + <Py_ssize_t>x + 1
        cdef double cost = self.cost_at(cell, headings)
        if cost == INFINITY:
            for i in range(8):
                cost = min(cost, self.cost_at(cell + DX[i] + DY[i] * stride, headings) + 3)
        return cost

    cdef inline double cost_at(self, Py_ssize_t cell, uint64_t headings) noexcept nogil:
        cdef int32_t index = self.latest[cell]
        cdef double cost = INFINITY
        while index:
            if self.nodes[index].headings & headings:
                cost = min(cost, self.nodes[index].g)
            index = self.nodes[index].earlier
        return cost

    cdef inline bint reserve(self, Py_ssize_t more) noexcept nogil:
        cdef int64_t no_limit = 1LL << 62
        return queue_reserve(&self.queue, more) and make_room(
            <void**>&self.nodes, &self.capacity, self.count + more, sizeof(SE2Node), &no_limit
        )

    cdef inline int64_t to_goal(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        cdef int64_t dx = llabs(x - self.goal_x), dy = llabs(y - self.goal_y)
        return STRAIGHT * max(dx, dy) + (DIAGONAL - STRAIGHT) * min(dx, dy)

    cdef inline void expand(self, Entry entry) noexcept nogil:
        """An entry's g holds its node's number in the low half."""
        cdef Py_ssize_t stride = self.centres.stride, y = <unsigned>entry.cell // <unsigned>stride
        cdef Py_ssize_t x = entry.cell - y * stride
        cdef uint64_t headings = self.nodes[entry.g & 0x7fffffff].headings, along
        cdef int32_t there
        cdef int i
        for i in range(8):
            there = self.latest[entry.cell + DX[i] + DY[i] * stride]
            if there and self.nodes[there].headings == ALL:
                continue
            # Opposite headings share their lines, so a step back is a step of the opposite one.
            along = BY_COLUMN[x & (PHASES - 1)][i] | BY_ROW[y & (PHASES - 1)][i]
            if self.moves_sideways:
                along |= _turned(along, HEADINGS // 4) | _turned(along, -(HEADINGS // 4))
            if self.allows_reverse:
                along |= _turned(along, HEADINGS // 2)
            elif self.backward:
                along = _turned(along, HEADINGS // 2)
            if headings & along:
                self.offer(
                    x + DX[i], y + DY[i], headings & along, entry.g >> 31,
                    DIAGONAL if i & 1 else STRAIGHT,
                )

    cdef inline void offer(
        self, Py_ssize_t x, Py_ssize_t y, uint64_t headings, int64_t g, int length
    ) noexcept nogil:
        """The first offer of a heading stands, which is near enough to the cheapest."""
        cdef Py_ssize_t cell = y * self.centres.stride + x
        cdef int32_t index = self.latest[cell]
        cdef uint64_t clear
        if self.centres.cells[cell] > MAX_OPEN:
            return
        cdef int weight = self.weights[self.centres.cells[cell]]
        if self.clear.terrain.cells[cell] <= MAX_OPEN:
            headings, self.has_reached_open_floor = ALL, True
        else:
            while index:
                headings, index = headings & ~self.nodes[index].headings, self.nodes[index].earlier
            clear = self.clear.at(x, y) if headings else 0
            if not headings & clear:
                return
            headings, weight = _whole_runs(headings, clear), weight + TIGHT
        g += length * weight
        self.nodes[self.count] = SE2Node(headings=headings, g=g * CELLS, earlier=self.latest[cell])
        self.latest[cell] = self.count
        queue_push(&self.queue, (g >> 4) + self.to_goal(x, y), cell, g << 31 | self.count, 0, 0)
        self.count += 1


cdef inline uint64_t _turned(uint64_t headings, int64_t by) noexcept nogil:
    return headings << (by & 63) | headings >> (-by & 63)


cdef inline uint64_t _near(double yaw) noexcept nogil:
    """The nearest heading, and one to each side."""
    return _turned(7, lround(yaw * HEADINGS / (2 * M_PI)) - 1)


cdef inline uint64_t _whole_runs(uint64_t headings, uint64_t clear) noexcept nogil:
    """All that the robot can turn to from those, by doubling steps (Kogge and Stone, 1973)."""
    cdef uint64_t left = headings & clear, right = left, leftward = clear, rightward = clear
    cdef int i
    for i in range(6):
        left |= leftward & _turned(left, 1 << i)
        right |= rightward & _turned(right, -(1 << i))
        leftward &= _turned(leftward, 1 << i)
        rightward &= _turned(rightward, -(1 << i))
    return left | right
