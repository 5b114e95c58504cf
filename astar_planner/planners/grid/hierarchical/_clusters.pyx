"""Squares of the map, the entrances on their sides, and the least costs between those.

Every open stretch of a side has an entrance, so cells are joined here just if they are on the grid.
"""

cimport cython
from libc.stdlib cimport calloc, free, llabs, malloc
from libc.string cimport memcmp, memcpy, memset

from astar_planner.costmap.terrain cimport LETHAL, MAX_OPEN, terrain_of
from astar_planner.planners.grid.frontier cimport expand_entry, frontier_init
from astar_planner.planners.grid.steps cimport BUCKET_BITS, blocked, fill_step_costs
from astar_planner.search.bucket_queue cimport (
    Entry, queue_free, queue_pop, queue_reserve, queue_restart,
)

cdef enum:
    WIDEST_STRETCH = 32  # cells of a side that one entrance serves

cdef int64_t ZERO = -(1LL << 50)  # g counts up from here, so that 0 is unreached


@cython.final
cdef class Clusters:
    def __cinit__(self, bordered, double cost_weight):
        self.source, self.known = bordered, bordered.copy()
        self.terrain = terrain_of(self.known)
        fill_step_costs(&self.steps, cost_weight)
        self.columns = (self.terrain.width + SIDE - 1) // SIDE
        cdef Py_ssize_t count = self.columns * ((self.terrain.height + SIDE - 1) // SIDE)
        self.clusters = <Cluster*>calloc(count, sizeof(Cluster))
        if not self.clusters:
            raise MemoryError
        self.count = count
        cdef Terrain tile
        tile.cells, tile.stride = &self.tile[0], FRAMED
        frontier_init(&self.frontier, &tile, &self.steps, self.tile_g, 0)
        self.frontier.heuristic_mask = 0

    def __dealloc__(self):
        for index in range(self.count):
            free(self.clusters[index].costs)
        free(self.clusters)
        queue_free(&self.frontier.queue)

    def prepare(self, Py_ssize_t first, Py_ssize_t count):
        cdef Py_ssize_t index
        with nogil:
            for index in range(first, min(first + count, self.count)):
                self.precompute(index)

    def take_changes(self, box):
        cdef Terrain live = terrain_of(self.source)
        cdef Py_ssize_t left, bottom, right, top, row, column, y, first, length
        left, bottom, right, top = box
        with nogil:
            # A cluster's entrances depend on the cells just beyond it too.
            for row in range(max(bottom - 1, 0) // SIDE, min(top, live.height - 1) // SIDE + 1):
                for column in range(max(left - 1, 0) // SIDE, min(right // SIDE + 1, self.columns)):
                    length = min(FRAMED, live.stride - column * SIDE)
                    for y in range(row * SIDE, min(row * SIDE + FRAMED, live.height + 2)):
                        first = y * live.stride + column * SIDE
                        if memcmp(live.cells + first, self.terrain.cells + first, length):
                            self.clusters[row * self.columns + column].is_current = False
        cells = box.shifted(1, 1).slices
        self.known[cells] = self.source[cells]

    cdef Py_ssize_t holding(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        return (y - 1) // SIDE * self.columns + (x - 1) // SIDE

    cdef int precompute(self, Py_ssize_t index) except -1 nogil:
        """Unless it is up to date. Returns roughly the work, in cells expanded."""
        cdef Cluster* cluster = self.clusters + index
        cdef Entrance found[MOST_ENTRANCES]
        cdef int count = 0, side, a, b
        cdef int64_t cost
        if cluster.is_current:
            return 0
        for side in range(4):
            cluster.firsts[side] = count
            count = self.add_entrances(index, side, found, count)
        free(cluster.costs)
        cluster.costs = <int64_t*>malloc(count * (count * sizeof(int64_t) + sizeof(Entrance)) + 1)
        if not cluster.costs:
            raise MemoryError
        cluster.count, cluster.entrances = count, <Entrance*>(cluster.costs + count * count)
        memcpy(cluster.entrances, found, count * sizeof(Entrance))

        cdef bint is_uniform = self.load_tile(index)
        for a in range(count):
            cluster.costs[a * count + a] = 0
            if a and not is_uniform:
                self.spread_from(found[a].x, found[a].y)
            for b in range(a):
                if is_uniform:
                    cost = _uniform_cost(&self.steps, self.tile[FRAMED + 1], found[a], found[b])
                else:
                    cost = self.cost_to(found[b].x, found[b].y)
                cluster.costs[a * count + b] = cluster.costs[b * count + a] = cost
        cluster.is_current = True
        return SIDE * SIDE * (1 if is_uniform else count)

    cdef int add_entrances(
        self, Py_ssize_t index, int side, Entrance* found, int count
    ) noexcept nogil:
        """In each open stretch, the cheapest way over, and of those the nearest to its middle."""
        cdef Py_ssize_t x = index % self.columns * SIDE + 1, y = index // self.columns * SIDE + 1
        cdef Py_ssize_t width = min(SIDE, self.terrain.width + 1 - x), stride = self.terrain.stride
        cdef Py_ssize_t height = min(SIDE, self.terrain.height + 1 - y)
        cdef int dx = side % 2, dy = 1 - dx, length = width if dx else height
        x, y = x + (width - 1) * (side == 0), y + (height - 1) * (side == 1)
        cdef const uint8_t* near = self.terrain.cells + y * stride + x
        cdef const uint8_t* far = near + step_x(side) + step_y(side) * stride
        cdef Py_ssize_t along = dx + dy * stride
        cdef int first = 0, end, rank = 0, i, score, best
        while first < length:
            end = first
            while end < min(length, first + WIDEST_STRETCH):
                if max(near[end * along], far[end * along]) > MAX_OPEN:
                    break
                end += 1
            best = -1
            for i in range(first, end):
                score = 2 * SIDE * (near[i * along] + far[i * along]) + abs(2 * i + 1 - first - end)
                if best < 0 or score < best:
                    best = score
                    found[count + rank] = Entrance(x=x + i * dx, y=y + i * dy, side=side, rank=rank)
            rank += end > first
            first = max(end, first + 1)
        return count + rank

    cdef bint load_tile(self, Py_ssize_t index) noexcept nogil:
        """Returns whether all the cluster's cells are alike."""
        cdef Py_ssize_t x = index % self.columns * SIDE, y = index // self.columns * SIDE, row
        cdef Py_ssize_t width = min(SIDE, self.terrain.width - x)
        cdef const uint8_t* first = self.terrain.cells + (y + 1) * self.terrain.stride + x + 1
        cdef bint is_uniform = not memcmp(first, first + 1, width - 1)
        memset(self.tile, LETHAL, sizeof(self.tile))
        for row in range(min(SIDE, self.terrain.height - y)):
            memcpy(&self.tile[(row + 1) * FRAMED + 1], first + row * self.terrain.stride, width)
            is_uniform = is_uniform and not memcmp(first, first + row * self.terrain.stride, width)
        return is_uniform

    cdef int spread_from(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil:
        """Dijkstra's algorithm on the tile, from a cell of the terrain."""
        cdef Entry entry = Entry(g=ZERO, cell=_in_tile(x, y), next=0, dx=0, dy=0)
        memset(self.tile_g, 0, sizeof(self.tile_g))
        self.tile_g[entry.cell] = ZERO
        queue_restart(&self.frontier.queue, ZERO >> BUCKET_BITS)
        while True:
            if not queue_reserve(&self.frontier.queue, 8):
                raise MemoryError
            if entry.g == self.tile_g[entry.cell]:
                expand_entry(&self.frontier, entry, 0, 0)  # with no goal, its place is of no use
            if not self.frontier.queue.size:
                return 0
            entry = queue_pop(&self.frontier.queue)

    cdef int64_t cost_to(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        """After `spread_from`."""
        cdef int64_t g = self.tile_g[_in_tile(x, y)]
        return g - ZERO if g else blocked()


cdef inline int _in_tile(Py_ssize_t x, Py_ssize_t y) noexcept nogil:
    return ((y - 1) % SIDE + 1) * FRAMED + (x - 1) % SIDE + 1


cdef inline int64_t _uniform_cost(
    const Steps* steps, int cost, Entrance a, Entrance b
) noexcept nogil:
    cdef int64_t dx = llabs(a.x - b.x), dy = llabs(a.y - b.y)
    cdef int64_t straights = llabs(dx - dy), diagonals = min(dx, dy)
    return 2 * (straights * steps.half_straight[cost] + diagonals * steps.half_diagonal[cost])
