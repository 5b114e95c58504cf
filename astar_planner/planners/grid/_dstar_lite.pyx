"""D* Lite in its optimised form: figure 4 of Koenig and Likhachev, "D* Lite", AAAI 2002.

It departs from the paper in five ways, all for speed:

- Keys tie differently. Cells whose g must rise go first, as they have to. Of the rest, the one
  furthest from the goal goes first, so that on open floor the search dives at the start instead
  of visiting every route of equal cost.
- A new tree begins as the cells that an A* from the goal has settled, which is far quicker.
- When the start has moved so that many keys are old, one pass renews them all.
- It starts afresh when a repair has torn down much of the tree, or when changes that never came
  to matter clog the queue.
- As in `_kernel.pyx`, g counts up from a `zero` that falls with each fresh start, so that what
  the last tree left behind looks infinite.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport free, llabs, malloc
from libc.string cimport memcmp, memcpy

from astar_planner.costmap.terrain cimport MAX_OPEN, Terrain, index_of, terrain_of
from astar_planner.planners.grid._astar cimport AStarSearch
from astar_planner.planners.grid._last_route cimport (
    LastRoute, RouteCell, route_holds, route_reserve,
)
from astar_planner.planners.grid.frontier cimport to_goal
from astar_planner.planners.grid.steps cimport (
    Edges, Steps, blocked, edges_of, exact_cost, fill_step_costs, next_zero, octile, span_of,
)
from astar_planner.search.indexed_heap cimport (
    IndexedHeap, Item, Vertex, heap_clear, heap_put, heap_remove, heap_reorder, heap_reserve,
)

cdef enum:
    BUDGET_SHARE = 4  # a repair may undo one cell in this many, and ...
    LEAST_BUDGET = 1024  # ... this many in any case
    BACKLOG_SHARE = 32  # likewise for the cells that changes may leave in the queue
    LEAST_BACKLOG = 8192
    REKEYING_SHARE = 32  # once one key in this many has proved old, all are renewed together
    # Work is counted in A* expansions, as they cost among obstacles.
    REKEYING_WORK = 5
    LOWERING_WORK = 6
    RAISING_WORK = 20

cdef enum TreeStage:
    EMPTY, FIRST_SEARCH, GROWN


@cython.final
cdef class DStarLiteSearch:
    cdef const uint8_t[:, ::1] live  # the costmap's terrain
    cdef uint8_t[:, ::1] known  # that terrain as the tree last saw it
    cdef uint8_t[::1] is_stale  # which cells `copy_terrain` has listed
    cdef Terrain terrain
    cdef Steps steps
    cdef int64_t[:, ::1] memory  # of the vertices
    cdef Vertex* vertices
    cdef IndexedHeap queue
    cdef LastRoute last_route
    cdef AStarSearch first_search  # the A* from the goal
    cdef TreeStage stage
    cdef object centres  # of the route's cells
    cdef double[:, ::1] centre_rows
    cdef int64_t span  # more than any g + h
    cdef int64_t infinity
    cdef public int64_t zero, km
    cdef Py_ssize_t start, goal
    cdef int64_t start_x, start_y
    cdef int64_t size  # cells with a finite g
    cdef int64_t undone  # cells whose g has risen since the last search ended
    cdef int64_t backlog  # cells that changes have queued, and that may still be there
    cdef int64_t rekeyed  # since the start last moved
    cdef readonly int64_t expanded

    def __cinit__(self, bordered, double cost_weight):
        self.live, self.known = bordered, bordered.copy()
        self.is_stale = np.zeros(bordered.size, np.uint8)
        self.terrain = terrain_of(self.known)
        self.first_search = AStarSearch(self.known.base, cost_weight)
        fill_step_costs(&self.steps, cost_weight)
        self.span = span_of(&self.terrain, &self.steps)
        self.memory = np.zeros((bordered.size, sizeof(Vertex) // sizeof(int64_t)), np.int64)
        self.vertices = self.queue.vertices = <Vertex*>&self.memory[0, 0]
        self.centre_rows = self.centres = np.empty((1, 2))
        if not heap_reserve(&self.queue, 1):
            raise MemoryError

    def __dealloc__(self):
        free(self.queue.items)
        free(self.last_route.steps)

    def set_goal(self, goal):
        self.goal = index_of(&self.terrain, goal[0], goal[1])
        self.initialize()

    def move_start(self, start):
        cdef int64_t x = start[0] + 1, y = start[1] + 1
        self.km += octile(x - self.start_x, y - self.start_y)
        self.start_x, self.start_y, self.start = x, y, y * self.terrain.stride + x
        self.expanded = self.rekeyed = 0
        if self.km > blocked() // 4:  # keys would overflow
            self.initialize()

    def take_changes(self, box):
        cdef Py_ssize_t left, bottom, right, top, count, i
        left, bottom, right, top = box
        if self.stage == FIRST_SEARCH:
            self.adopt_settled_cells()
        # Past this many, working out each rhs would take longer than growing a new tree.
        cdef Py_ssize_t room = 4 * (self.size + LEAST_BUDGET)
        room = min(room, (right - left + 2) * (top - bottom + 2) + 1)
        cdef int32_t* stale = NULL
        if heap_reserve(&self.queue, room):
            stale = <int32_t*>malloc(room * sizeof(int32_t))
        if not stale:
            raise MemoryError
        with nogil:
            count = self.copy_terrain(left + 1, bottom + 1, right + 1, top + 1, stale, room)
            self.backlog = min(self.backlog, self.queue.size) - self.queue.size
            for i in range(count):
                self.is_stale[stale[i]] = False
                if count < room:
                    self.reconsider(stale[i])
            self.backlog += self.queue.size
            if count == room or self.backlog > LEAST_BACKLOG + self.size // BACKLOG_SHARE:
                self.initialize()
        free(stale)

    def advance(self, int64_t work):
        cdef int finished = 0
        while work > 0 and not finished:
            if self.stage == GROWN:
                with nogil:
                    finished = self.compute_shortest_path(&work)
            else:
                work -= self.run_first_search(work)
        if finished < 0:
            raise MemoryError
        return finished == 1

    def reached(self):
        if self.stage == FIRST_SEARCH:
            return self.first_search.reached()
        return np.asarray(self.memory)[:, 0] < self.infinity

    def route(self):
        if self.rhs(self.start) == self.infinity:
            return None
        cdef Py_ssize_t kept = self.trace_route(), length = self.last_route.length, i
        if length > self.centre_rows.shape[0]:
            self.centres, kept = np.empty((2 * length, 2)), 0
            self.centre_rows = self.centres
        for i in range(kept, length):
            self.centre_rows[i, 0] = self.last_route.steps[i].cell % self.terrain.stride - 0.5
            self.centre_rows[i, 1] = self.last_route.steps[i].cell // self.terrain.stride - 0.5
        return self.centres[length - 1::-1], self.last_route.steps[length - 1].cost

    cdef int64_t run_first_search(self, int64_t work) except -1:
        """Returns the work done."""
        cdef Py_ssize_t stride = self.terrain.stride
        if self.stage == EMPTY:
            goal = self.goal % stride - 1, self.goal // stride - 1
            self.first_search.begin(goal, (self.start_x - 1, self.start_y - 1))
            self.stage = FIRST_SEARCH
        cdef int64_t before = self.first_search.expanded
        if self.first_search.advance(work):
            self.adopt_settled_cells()
        self.expanded += self.first_search.expanded - before
        return self.first_search.expanded - before

    cdef int adopt_settled_cells(self) except -1:
        """Floods them from the goal, a row's stretch at a time, and queues their rim."""
        cdef int64_t limit = self.first_search.settled_below()
        cdef int32_t[:, ::1] stack = np.empty((self.first_search.expanded + 1, 2), np.int32)
        cdef Py_ssize_t stacked = 0, first, last, cell, rise
        cdef int side
        self.stage = GROWN
        if not self.is_settled(self.goal, limit):
            return 0
        with nogil:
            heap_remove(&self.queue, self.goal)
            self.adopt_stretch(self.goal, limit, &stack[0, 0])
            stacked = 1
            while stacked:
                stacked -= 1
                first, last = stack[stacked, 0] - 1, stack[stacked, 1] + 1
                if not heap_reserve(&self.queue, 3 * (last - first + 1)):
                    raise MemoryError
                self.reconsider(first)
                self.reconsider(last)
                for side in range(-1, 2, 2):
                    rise = side * self.terrain.stride
                    for cell in range(first + rise, last + rise + 1):
                        if self.vertices[cell].g < self.infinity:
                            continue
                        if self.is_settled(cell, limit):
                            self.adopt_stretch(cell, limit, &stack[stacked, 0])
                            stacked += 1
                        else:
                            self.reconsider(cell)
        return 0

    cdef void adopt_stretch(self, Py_ssize_t cell, int64_t limit, int32_t* ends) noexcept nogil:
        while self.is_settled(cell - 1, limit):
            cell -= 1
        ends[0] = cell
        cdef int64_t shift = self.zero - self.first_search.zero
        while self.is_settled(cell, limit):
            self.vertices[cell].g = self.first_search.frontier.g[cell] + shift
            cell += 1
        ends[1] = cell - 1
        self.size += cell - ends[0]

    cdef inline bint is_settled(self, Py_ssize_t cell, int64_t limit) noexcept nogil:
        cdef int64_t y = <uint32_t>cell // <uint32_t>self.terrain.stride
        cdef int64_t h = to_goal(&self.first_search.frontier, cell - y * self.terrain.stride, y)
        return self.first_search.frontier.g[cell] + h < limit

    cdef Py_ssize_t trace_route(self) except -1 nogil:
        """Follows the best neighbours until the old route is as good; returns the length kept."""
        cdef LastRoute* last_route = &self.last_route
        cdef Py_ssize_t cell = self.start, first = last_route.length, count = 0, i
        cdef int32_t index
        while True:  # the new cells wait beyond the route's end
            index = self.vertices[cell].link
            if route_holds(last_route, index, cell) and last_route.steps[index].g == self.rhs(cell):
                last_route.length = index + 1
                break
            route_reserve(last_route, first + 2 * count + 2)
            last_route.steps[first + count].cell = cell
            count += 1
            if cell == self.goal:
                last_route.length = 0
                break
            cell = self.best_neighbour(cell)
        for i in range(count):
            last_route.steps[first + 2 * count - 1 - i].cell = last_route.steps[first + i].cell
        for i in range(count):
            self.extend_route(last_route.steps[first + count + i].cell)
        return last_route.length - count

    cdef void extend_route(self, int32_t cell) noexcept nogil:
        cdef RouteCell* added = self.last_route.steps + self.last_route.length
        cdef const RouteCell* last = added - 1
        cdef const uint8_t* cells = self.terrain.cells
        cdef bint diagonal
        added.cell, added.g, added.cost = cell, self.rhs(cell), 0
        if self.last_route.length:
            diagonal = llabs(cell - last.cell) not in (1, self.terrain.stride)
            added.cost = exact_cost(&self.steps, diagonal, cells[cell] + cells[last.cell])
            added.cost += last.cost
        self.vertices[cell].link = self.last_route.length
        self.last_route.length += 1

    cdef inline void reconsider(self, Py_ssize_t cell) noexcept nogil:
        """After a change to the cost of its edges."""
        if route_holds(&self.last_route, self.vertices[cell].link, cell):
            self.last_route.length = self.vertices[cell].link
        if cell != self.goal:
            self.update_vertex(cell, self.best_rhs(cell))

    cdef void initialize(self) noexcept nogil:
        heap_clear(&self.queue)
        self.zero = next_zero(
            self.zero, self.span, &self.memory[0, 0], self.memory.shape[0], self.memory.shape[1]
        )
        self.infinity = self.zero + self.span
        self.km = self.size = self.undone = self.backlog = self.last_route.length = 0
        self.stage = EMPTY
        self.update_vertex(self.goal, self.zero)

    cdef inline int64_t g(self, Py_ssize_t cell) noexcept nogil:
        return min(self.vertices[cell].g, self.infinity)

    cdef inline int64_t rhs(self, Py_ssize_t cell) noexcept nogil:
        cdef int32_t place = self.vertices[cell].place
        return self.queue.items[place].rhs if place else self.g(cell)

    cdef inline int64_t calculate_key(self, Py_ssize_t cell, int64_t rhs) noexcept nogil:
        return self.key_for(cell, rhs, self.g(cell))

    cdef inline int64_t key_for(self, Py_ssize_t cell, int64_t rhs, int64_t g) noexcept nogil:
        """The paper's first key, doubled, and one more unless the cell's g has to rise."""
        cdef int64_t y = <uint32_t>cell // <uint32_t>self.terrain.stride
        cdef int64_t h = octile(cell - y * self.terrain.stride - self.start_x, y - self.start_y)
        return 2 * (min(g, rhs) - self.zero + h + self.km) + (g >= rhs)

    cdef inline void update_vertex(self, Py_ssize_t cell, int64_t rhs) noexcept nogil:
        cdef Item item
        if rhs == self.g(cell):
            heap_remove(&self.queue, cell)
        else:
            item.key, item.rhs, item.cell = self.calculate_key(cell, rhs), rhs, cell
            heap_put(&self.queue, item)

    cdef int compute_shortest_path(self, int64_t* budget) noexcept nogil:
        """1 when the start's cost is known, -1 when memory is spent, and 0 to be called again."""
        cdef Item top
        while self.queue.size:
            top = self.queue.items[1]
            if top.key >= self.calculate_key(self.start, self.rhs(self.start)) | 1:
                break
            if budget[0] <= 0:
                return 0
            if not heap_reserve(&self.queue, 8):
                return -1
            if top.key < self.calculate_key(top.cell, top.rhs):
                budget[0] -= self.rekey(top)
                continue
            self.expanded += 1
            if self.g(top.cell) > top.rhs:
                self.lower_g(top.cell, top.rhs)
                budget[0] -= LOWERING_WORK
            elif self.undone < LEAST_BUDGET + self.size // BUDGET_SHARE:
                self.raise_g(top.cell, top.rhs)
                budget[0] -= RAISING_WORK
            else:
                self.initialize()
                return 0
        self.undone = 0
        return 1

    cdef int64_t rekey(self, Item top) noexcept nogil:
        """Brings an old key up to date and, if there have been many, all. Returns the work."""
        cdef Py_ssize_t place
        cdef Item* item
        cdef int64_t g
        self.rekeyed += 1
        if self.rekeyed * REKEYING_SHARE < self.queue.size:
            self.update_vertex(top.cell, top.rhs)
            return REKEYING_WORK
        for place in range(1, self.queue.size + 1):
            item = self.queue.items + place
            # An odd key says that rhs is the lower, which saves fetching g.
            g = item.rhs if item.key & 1 else self.g(item.cell)
            item.key = self.key_for(item.cell, item.rhs, g)
        heap_reorder(&self.queue)
        return self.queue.size // 2

    cdef inline void lower_g(self, Py_ssize_t cell, int64_t rhs) noexcept nogil:
        cdef Edges edges = edges_of(&self.terrain, &self.steps, cell)
        cdef int i
        self.size += self.g(cell) == self.infinity
        self.vertices[cell].g = rhs
        heap_remove(&self.queue, cell)
        for i in range(8):
            if edges.costs[i] + rhs < self.rhs(edges.cells[i]):
                self.update_vertex(edges.cells[i], edges.costs[i] + rhs)

    cdef inline void raise_g(self, Py_ssize_t cell, int64_t rhs) noexcept nogil:
        cdef int64_t g_old = self.g(cell)
        cdef Edges edges
        cdef int i
        self.size, self.undone = self.size - 1, self.undone + 1
        self.vertices[cell].g = self.infinity
        self.update_vertex(cell, rhs)
        if self.terrain.cells[cell] > MAX_OPEN:  # its neighbours have done without it already
            return
        edges = edges_of(&self.terrain, &self.steps, cell)
        for i in range(8):
            if self.rhs(edges.cells[i]) == edges.costs[i] + g_old:
                self.update_vertex(edges.cells[i], self.best_rhs(edges.cells[i]))

    cdef inline int64_t best_rhs(self, Py_ssize_t cell) noexcept nogil:
        """The least cost to the goal by way of a neighbour."""
        cdef int64_t best = self.infinity
        cdef Edges edges
        cdef int i
        if self.terrain.cells[cell] <= MAX_OPEN:
            edges = edges_of(&self.terrain, &self.steps, cell)
            for i in range(8):
                best = min(best, edges.costs[i] + self.vertices[edges.cells[i]].g)
        return best

    cdef Py_ssize_t best_neighbour(self, Py_ssize_t cell) noexcept nogil:
        cdef Edges edges = edges_of(&self.terrain, &self.steps, cell)
        cdef int64_t rhs = self.rhs(cell)
        cdef int i = 0
        while i < 7 and edges.costs[i] + self.vertices[edges.cells[i]].g != rhs:
            i += 1
        return edges.cells[i]

    cdef Py_ssize_t copy_terrain(
        self,
        Py_ssize_t left,
        Py_ssize_t bottom,
        Py_ssize_t right,
        Py_ssize_t top,
        int32_t* stale,
        Py_ssize_t room,
    ) noexcept nogil:
        """Brings `known` up to date, and lists up to `room` cells whose edges have changed."""
        cdef Py_ssize_t count = 0, stride = self.terrain.stride, y, x, row, cell
        for y in range(bottom, top):
            if not memcmp(&self.known[y, left], &self.live[y, left], right - left):
                continue
            for x in range(left, right):
                if self.known[y, x] == self.live[y, x] or count == room:
                    continue
                for row in range(y - 1, y + 2):
                    for cell in range(row * stride + x - 1, row * stride + x + 2):
                        if count < room and not self.is_stale[cell]:
                            self.is_stale[cell] = True
                            stale[count] = cell
                            count += 1
            memcpy(&self.known[y, left], &self.live[y, left], right - left)
        return count
