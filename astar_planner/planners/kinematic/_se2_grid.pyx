"""A search over cells and 64 headings, which tells the gaps that a polygon passes from the rest.

A cell's headings are the bits of one word, so they are all searched at once, and a cell costs about
what it does in 2D. The robot may turn through any run of clear headings, and step to a neighbour
that lies less than 45 degrees from its heading. That ignores the turning radius, so the route is
a guide for a kinematic search, and not a path.
"""

import numpy as np

cimport cython
from libc.math cimport M_PI, ceil, hypot, lround
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, llabs

from astar_planner.costmap.collision cimport Footprint, distance_to_cell, footprint_of, place
from astar_planner.costmap.terrain cimport LETHAL, MAX_OPEN, Terrain, index_of, point, terrain_of
from astar_planner.planners.kinematic._segments cimport CellPose
from astar_planner.search.bounded_memory cimport make_room
from astar_planner.search.bucket_queue cimport (
    BucketQueue, Entry, queue_free, queue_init, queue_pop, queue_push, queue_reserve, queue_restart,
)

cdef enum:
    HEADINGS = 64
    TILE_BITS = 4  # overlaps are worked out for 16 x 16 cells at a time, when first needed
    NEARBY = 2  # cells and headings by which an exact pose may differ from the grid's
    STRAIGHT = 5  # the costs of steps on a free floor
    DIAGONAL = 7
    HEAVIEST = 4  # the most cost weight that it heeds, to keep the queue small

cdef uint64_t ALL = ~(<uint64_t>0)

cdef struct SE2Node:
    uint64_t headings  # those that it was the first to reach on its cell
    int32_t cell
    int32_t parent


def overlap_table(corners, double margin, double cell_size):
    # Scaling all else up makes the unit square that small.
    cdef double[:, ::1] scaled = corners / cell_size, placed = np.empty_like(corners)
    cdef Footprint body = footprint_of(scaled, placed)
    cdef double furthest = body.radius * cell_size + margin + 0.71
    cdef Py_ssize_t reach = <Py_ssize_t>ceil(furthest), x, y
    cdef int heading
    table = np.zeros((2 * reach + 1, 2 * reach + 1), np.uint64)
    cdef uint64_t[:, ::1] out = table
    cdef uint64_t bit
    with nogil:
        for heading in range(HEADINGS // 4):  # the grid looks the same after a quarter turn
            place(&body, point(0, 0), 2 * M_PI * heading / <double>HEADINGS)
            bit = <uint64_t>1 << heading
            for y in range(-reach, reach + 1):
                for x in range(-reach, reach + 1):
                    if hypot(x, y) <= furthest and margin >= cell_size * distance_to_cell(
                        &body, point(-x / cell_size, -y / cell_size)
                    ):
                        out[reach + y, reach + x] |= bit
                        out[reach + x, reach - y] |= bit << 16
                        out[reach - y, reach - x] |= bit << 32
                        out[reach - x, reach + y] |= bit << 48
    return table


@cython.final
cdef class SE2GridSearch:
    cdef object arrays  # that the terrains point into
    cdef Terrain terrain, centres
    cdef const uint64_t[:, ::1] table
    cdef uint64_t[::1] overlapping, reached  # headings, for each cell
    cdef uint8_t[:, ::1] is_complete, is_stamped  # for each tile
    cdef uint64_t may_step[8]  # the headings at which it may go to each neighbour
    cdef int weights[256]  # by a cell's cost, in sixteenths
    cdef SE2Node* nodes
    cdef Py_ssize_t count, capacity, goal_x, goal_y
    cdef BucketQueue queue
    cdef readonly bint has_reached_open_floor

    def __cinit__(
        self, terrain, centres, table, bint allows_reverse, double cost_weight,
        CellPose start, CellPose toward,
    ):
        cdef Py_ssize_t i, x, y
        self.arrays, self.table = (terrain, centres), table
        self.terrain, self.centres = terrain_of(terrain), terrain_of(centres)
        self.overlapping, self.reached = np.zeros((2, terrain.size), np.uint64)
        tiles = [(size >> TILE_BITS) + 1 for size in terrain.shape]
        self.is_complete, self.is_stamped = np.zeros((2, *tiles), np.uint8)
        for i in range(8):
            self.may_step[i] = _around(8 * i, 7) | (_around(8 * i + 32, 7) if allows_reverse else 0)
        for i in range(MAX_OPEN + 1):
            self.weights[i] = lround(16 + 16 * min(cost_weight, HEAVIEST) * i / MAX_OPEN)
        self.goal_x, self.goal_y = <Py_ssize_t>toward.x + 1, <Py_ssize_t>toward.y + 1
        queue_init(&self.queue, DIAGONAL * (HEAVIEST + 3 + 2 * NEARBY))
        x, y = <Py_ssize_t>start.x + 1, <Py_ssize_t>start.y + 1
        queue_restart(&self.queue, self.to_goal(x, y) - DIAGONAL * NEARBY)
        if not self.reserve((2 * NEARBY + 1) ** 2):
            raise MemoryError
        for cell in self.cells_near(start):
            y, x = divmod(cell, self.terrain.stride)
            self.offer(x, y, _near(start), -1, 0, 0)

    def __dealloc__(self):
        free(self.nodes)
        queue_free(&self.queue)

    @property
    def is_exhausted(self):
        return not self.queue.size

    def advance(self, int64_t expansions):
        cdef Entry entry
        cdef SE2Node node
        cdef Py_ssize_t x, y
        cdef int i, dx, dy
        with nogil:
            while self.queue.size and expansions > 0:
                if not self.reserve(8):
                    raise MemoryError
                entry, expansions = queue_pop(&self.queue), expansions - 1
                node = self.nodes[entry.cell]
                y = <unsigned>node.cell // <unsigned>self.terrain.stride
                x = node.cell - y * self.terrain.stride
                for i in range(8):  # anticlockwise from east
                    dx, dy = (i < 2 or i == 7) - (2 < i < 6), (0 < i < 4) - (i > 4)
                    self.offer(
                        x + dx, y + dy, node.headings & self.may_step[i], entry.cell, entry.g,
                        DIAGONAL if i & 1 else STRAIGHT,
                    )

    def has_reached(self, CellPose goal):
        cdef Py_ssize_t cell
        for cell in self.cells_near(goal):
            if self.reached[cell] & _near(goal):
                return True
        return False

    def corridor_to(self, CellPose goal, Py_ssize_t half_width, Py_ssize_t at_ends):
        terrain, centres = self.arrays
        corridor = np.where(terrain > MAX_OPEN, terrain, centres)
        cdef uint8_t[:, ::1] out = corridor
        cdef Py_ssize_t stride = self.terrain.stride, last = self.last_node(goal), index = last
        cdef Py_ssize_t x, y, row, column, side
        while index >= 0:
            y, x = self.nodes[index].cell // stride, self.nodes[index].cell % stride
            side = at_ends if index == last or self.nodes[index].parent < 0 else half_width
            for row in range(max(y - side, 0), min(y + side + 1, out.shape[0])):
                for column in range(max(x - side, 0), min(x + side + 1, stride)):
                    out[row, column] = self.centres.cells[row * stride + column]
            index = self.nodes[index].parent
        return corridor

    cdef Py_ssize_t last_node(self, CellPose goal) noexcept:
        cdef Py_ssize_t stride = self.terrain.stride, index, offset
        cdef Py_ssize_t cell = index_of(&self.terrain, <Py_ssize_t>goal.x, <Py_ssize_t>goal.y)
        for index in range(self.count):
            offset = llabs(self.nodes[index].cell - cell)
            if offset <= NEARBY * (stride + 1) and self.nodes[index].headings & _near(goal):
                if llabs(self.nodes[index].cell % stride - cell % stride) <= NEARBY:
                    return index
        return -1

    cdef list cells_near(self, CellPose pose):
        cdef Py_ssize_t x = <Py_ssize_t>pose.x, y = <Py_ssize_t>pose.y
        return [
            index_of(&self.terrain, column, row)
            for row in range(max(y - NEARBY, 0), min(y + NEARBY + 1, self.terrain.height))
            for column in range(max(x - NEARBY, 0), min(x + NEARBY + 1, self.terrain.width))
        ]

    cdef inline bint reserve(self, Py_ssize_t more) noexcept nogil:
        cdef int64_t no_limit = 1LL << 62
        return queue_reserve(&self.queue, more) and make_room(
            <void**>&self.nodes, &self.capacity, self.count + more, sizeof(SE2Node), &no_limit
        )

    cdef inline int64_t to_goal(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        cdef int64_t dx = llabs(x - self.goal_x), dy = llabs(y - self.goal_y)
        return STRAIGHT * max(dx, dy) + (DIAGONAL - STRAIGHT) * min(dx, dy)

    cdef inline void offer(
        self, Py_ssize_t x, Py_ssize_t y, uint64_t headings, int32_t parent, int64_t g, int length
    ) noexcept nogil:
        """The first offer of a heading stands, which is near enough to the cheapest for a guide."""
        cdef Py_ssize_t cell = y * self.terrain.stride + x
        headings &= ~self.reached[cell]
        if not headings or self.centres.cells[cell] > MAX_OPEN:
            return
        cdef int weight = self.weights[self.centres.cells[cell]]
        if self.terrain.cells[cell] <= MAX_OPEN:
            headings, self.has_reached_open_floor = ALL, True
        else:
            if not self.is_complete[y >> TILE_BITS, x >> TILE_BITS]:
                self.complete(x >> TILE_BITS, y >> TILE_BITS)
            if not headings & ~self.overlapping[cell]:
                return
            headings, weight = _whole_runs(headings, ~self.overlapping[cell]), weight + 16
        self.reached[cell] |= headings
        self.nodes[self.count] = SE2Node(headings=headings, cell=cell, parent=parent)
        g += length * weight >> 4
        queue_push(&self.queue, g + self.to_goal(x, y), self.count, g, 0, 0)
        self.count += 1

    cdef void complete(self, Py_ssize_t tile_x, Py_ssize_t tile_y) noexcept nogil:
        """Stamps the obstacles of every tile that is within the footprint's reach of this one."""
        cdef Py_ssize_t tiles = ((self.table.shape[0] // 2 - 1) >> TILE_BITS) + 1, u, v
        for v in range(max(tile_y - tiles, 0), min(tile_y + tiles + 1, self.is_stamped.shape[0])):
            for u in range(
                max(tile_x - tiles, 0), min(tile_x + tiles + 1, self.is_stamped.shape[1])
            ):
                if not self.is_stamped[v, u]:
                    self.is_stamped[v, u] = True
                    self.stamp_tile(u << TILE_BITS, v << TILE_BITS)
        self.is_complete[tile_y, tile_x] = True

    cdef void stamp_tile(self, Py_ssize_t left, Py_ssize_t bottom) noexcept nogil:
        """Only the rim of an obstacle, as the body cannot get further in without crossing it."""
        cdef Py_ssize_t stride = self.terrain.stride, rows = self.terrain.height + 2, x, y
        cdef const uint8_t* here
        for y in range(bottom, min(bottom + (1 << TILE_BITS), rows)):
            for x in range(left, min(left + (1 << TILE_BITS), stride)):
                here = self.terrain.cells + y * stride + x
                if here[0] == LETHAL and (
                    (x and (here - 1)[0] != LETHAL) or (x + 1 < stride and here[1] != LETHAL)
                    or (y and here[-stride] != LETHAL) or (y + 1 < rows and here[stride] != LETHAL)
                ):
                    self.stamp(x, y)

    cdef inline void stamp(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        cdef Py_ssize_t reach = self.table.shape[0] // 2, stride = self.terrain.stride, row, i
        cdef Py_ssize_t left = max(x - reach, 0), count = min(x + reach + 1, stride) - left
        cdef const uint64_t* source
        cdef uint64_t* target
        for row in range(max(y - reach, 0), min(y + reach + 1, self.terrain.height + 2)):
            source = &self.table[row - y + reach, left - x + reach]
            target = &self.overlapping[row * stride + left]
            for i in range(count):
                target[i] |= source[i]


cdef inline uint64_t _turned(uint64_t headings, int64_t by) noexcept nogil:
    return headings << (by & 63) | headings >> (-by & 63)


cdef inline uint64_t _around(int64_t heading, int each_side) noexcept nogil:
    return _turned((<uint64_t>1 << (2 * each_side + 1)) - 1, heading - each_side)


cdef inline uint64_t _near(CellPose pose) noexcept nogil:
    return _around(lround(pose.yaw * HEADINGS / (2 * M_PI)), NEARBY)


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
