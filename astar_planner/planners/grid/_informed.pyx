"""A*, optimal or weighted, that changes to the coarse heuristic once its search grows long.

With a weight, it is ARA* (Likhachev, Gordon and Thrun, "ARA*: Anytime A* with Provable Bounds on
Sub-Optimality", 2003): a cell is expanded once in a round, and waits for the next if it is reached
more cheaply. Their bound needs a consistent heuristic, which the coarse one is not. So a round's
route is held to a lower bound, and plain A* goes on until that proves it good enough (Thayer and
Ruml, "Faster than Weighted A*: An Optimistic Approach to Bounded Suboptimal Search", 2008).
"""

import numpy as np

cimport cython
from libc.stdint cimport INT64_MAX, int64_t, uint8_t, uint32_t
from libc.string cimport memset

from astar_planner.planners.grid._astar cimport AStarSearch
from astar_planner.planners.grid._coarse_heuristic cimport CoarseHeuristic
from astar_planner.planners.grid._kernel cimport FINISHED, OUT_OF_MEMORY, UNFINISHED, KernelStatus
from astar_planner.planners.grid.frontier cimport (
    WEIGHT_BITS, Frontier, estimate, expand_entry, least_queued, lower_bound,
)
from astar_planner.planners.grid.steps cimport BUCKET_BITS, FREE_STRAIGHT
from astar_planner.search.bucket_queue cimport (
    BucketQueue, Entry, queue_free, queue_init, queue_pop, queue_push, queue_reserve, queue_restart,
)

MAX_WEIGHT = 4.0
# The coarse heuristic is so close that more weight only leads into expensive cells, and is slower.
cdef double COARSE_WEIGHT = 1.2

cdef enum:
    BUCKETS = 1 << 13  # weighted keys, and those of a new heuristic, lie far apart
    LEAD = 4  # blocks of cost by which the coarse search is kept ahead
    # It takes this many cells off the queue before it asks for the coarse heuristic. It takes more
    # for each cell of distance, and the more so with small blocks, whose search is longer.
    LEAST_PATIENCE = 150
    PATIENCE_A_CELL = 256  # over the cube of a block's side

cdef enum HeuristicStage:
    OCTILE, POOLING, LOCATING_START, COARSE


@cython.final
cdef class InformedSearch(AStarSearch):
    cdef CoarseHeuristic coarse
    cdef HeuristicStage stage
    cdef int64_t patience
    cdef bint is_looking_ahead
    cdef int64_t last_bucket  # that the coarse search has looked far enough ahead for
    cdef BucketQueue waiting  # for the next round, all in one bucket
    cdef uint8_t[::1] rounds  # the last weighted one in which each cell was expanded
    cdef public uint8_t round
    cdef double weight, allowed  # of this round, and as it was asked for
    cdef int64_t proving_bucket  # plain A* has proven the route good enough once it is past this
    cdef int64_t slack
    cdef int64_t least_cost  # proven, of any route

    def __init__(self, bordered, double cost_weight, double robot_radius, double slack=0):
        AStarSearch.__init__(self, bordered, cost_weight, True, BUCKETS)
        self.slack = <int64_t>(slack * FREE_STRAIGHT)
        queue_init(&self.waiting, 0)
        self.rounds = np.zeros(bordered.size, np.uint8)
        # Walls grow by the robot's radius on each side, and must be thicker than a block to count.
        if robot_radius >= 2:
            self.coarse = CoarseHeuristic(bordered, cost_weight, 3 if robot_radius >= 7 else 2)

    def __dealloc__(self):
        queue_free(&self.waiting)

    def take_changes(self, box):
        if self.coarse is not None:
            self.coarse.take_changes(box)

    def set_weight(self, double weight):
        self.allowed, self.proving_bucket = min(weight, MAX_WEIGHT), INT64_MAX
        if self.start_round(self.allowed) == OUT_OF_MEMORY:
            raise MemoryError

    def bound(self):
        cdef int64_t cost = self.frontier.g[self.goal_cell] - self.zero
        return 1.0 if cost <= self.least_cost else min(self.allowed, <double>cost / self.least_cost)

    cdef int open_start(self) except -1:
        self.stage, self.weight, self.allowed = OCTILE, 1, 1
        self.last_bucket = self.proving_bucket = INT64_MAX
        self.is_looking_ahead = False
        self.frontier.coarse, self.frontier.extra_weight = NULL, 0
        AStarSearch.open_start(self)
        queue_restart(&self.waiting, 0)
        self.least_cost, self.patience = self.start_bound(), INT64_MAX
        if self.coarse is not None:
            self.patience = PATIENCE_A_CELL * (self.least_cost // FREE_STRAIGHT)
            self.patience = LEAST_PATIENCE + (self.patience >> 3 * self.coarse.costs.shift)
        return 0

    cdef KernelStatus expand(self, int64_t budget) noexcept nogil:
        cdef KernelStatus progress = UNFINISHED
        while progress == UNFINISHED and budget > 0:
            if self.stage == POOLING:
                if self.coarse.pool(&budget):
                    self.coarse.begin(self.start_cell, self.goal_cell)
                    self.frontier.coarse, self.stage = &self.coarse.costs, LOCATING_START
            elif self.stage == LOCATING_START:
                progress = self.locate_start(&budget)
            elif self.is_round_over(&self.frontier):
                progress = self.end_round()
            elif self.frontier.queue.lowest > self.last_bucket:
                progress = self.look_ahead(
                    <int64_t>((least_queued(&self.frontier) - self.zero) / self.weight), &budget
                )
            elif self.patience:
                progress = self.expand_cells(&budget)
            else:
                self.stage, self.patience = POOLING, INT64_MAX
        return progress

    cdef KernelStatus expand_cells(self, int64_t* budget) noexcept nogil:
        cdef Frontier frontier = self.frontier  # a local copy can live in registers
        cdef BucketQueue* queue = &frontier.queue
        cdef const int64_t* best = frontier.g + self.goal_cell
        cdef int64_t unreached = self.zero + self.span, last_bucket = self.last_bucket
        cdef int64_t expanded = 0, most = budget[0], patience = self.patience, x, y
        cdef KernelStatus progress = UNFINISHED
        cdef Entry entry
        cdef bint is_too_expensive
        while expanded < most and patience and queue.lowest <= last_bucket:
            if self.is_round_over(&frontier):
                break
            if not queue_reserve(queue, 8):
                progress = OUT_OF_MEMORY
                break
            entry, patience = queue_pop(queue), patience - 1
            if entry.g != frontier.g[entry.cell]:  # a cheaper way here was found since
                continue
            y = <uint32_t>entry.cell // <uint32_t>frontier.stride
            x = entry.cell - y * frontier.stride
            is_too_expensive = best[0] < unreached and (
                entry.g + estimate(&frontier, x, y) >= best[0] + self.slack
            )
            if is_too_expensive or (frontier.extra_weight and not self.close(entry.cell)):
                if not self.set_aside(entry):
                    progress = OUT_OF_MEMORY
                    break
            else:
                expanded += expand_entry(&frontier, entry, x, y)
        self.frontier, self.patience, budget[0] = frontier, patience, most - expanded
        self.expanded += expanded
        return progress

    cdef inline bint close(self, Py_ssize_t cell) noexcept nogil:
        """False if it has been expanded in this round already."""
        cdef bint was_open = self.rounds[cell] != self.round
        self.rounds[cell] = self.round
        return was_open

    cdef inline bint is_round_over(self, const Frontier* frontier) noexcept nogil:
        cdef int64_t best = frontier.g[self.goal_cell]
        if not frontier.queue.size or frontier.queue.lowest > self.proving_bucket:
            return True
        return (
            best < self.zero + self.span
            and frontier.queue.lowest > best + self.slack >> BUCKET_BITS
        )

    cdef KernelStatus end_round(self) noexcept nogil:
        cdef int64_t cost = self.frontier.g[self.goal_cell] - self.zero
        if self.weight == 1:
            self.least_cost = cost
            if self.frontier.queue.size:
                self.least_cost = least_queued(&self.frontier) - self.zero
            return FINISHED
        if cost < self.span:
            if cost <= self.allowed * self.least_cost:
                return FINISHED
            self.proving_bucket = self.zero + <int64_t>(cost / self.allowed) >> BUCKET_BITS
        return self.start_round(1)

    cdef KernelStatus start_round(self, double weight) noexcept nogil:
        """Also when the heuristic has changed, as it gives every open cell its key anew."""
        self.weight = min(weight, COARSE_WEIGHT) if self.stage == COARSE else weight
        self.frontier.extra_weight = <int64_t>((self.weight - 1) * (1 << WEIGHT_BITS))
        if self.frontier.extra_weight:
            if self.round == 255:
                memset(&self.rounds[0], 0, self.rounds.shape[0])
            self.round = self.round % 255 + 1
        if self.stage == COARSE:
            self.set_last_bucket()
        cdef BucketQueue* queue = &self.frontier.queue
        cdef int64_t x, y
        cdef Entry entry
        while queue.size:
            if not self.set_aside(queue_pop(queue)):
                return OUT_OF_MEMORY
        queue_restart(queue, INT64_MAX)
        if not queue_reserve(queue, self.waiting.size):
            return OUT_OF_MEMORY
        while self.waiting.size:
            entry = queue_pop(&self.waiting)
            if entry.g == self.frontier.g[entry.cell]:
                y = <uint32_t>entry.cell // <uint32_t>self.terrain.stride
                x = entry.cell - y * self.terrain.stride
                queue_push(
                    queue, entry.g + estimate(&self.frontier, x, y) >> BUCKET_BITS, entry.cell,
                    entry.g, entry.dx, entry.dy,
                )
        return UNFINISHED

    cdef inline bint set_aside(self, Entry entry) noexcept nogil:
        """For the next round. False if memory has run out."""
        if not queue_reserve(&self.waiting, 1):
            return False
        queue_push(&self.waiting, 0, entry.cell, entry.g, entry.dx, entry.dy)
        return True

    cdef KernelStatus locate_start(self, int64_t* budget) noexcept nogil:
        """Grows the coarse search until it knows the start's cost, and then takes it into use."""
        if self.is_looking_ahead:  # or its steps would depend on where the slices end
            return self.look_ahead(self.least_cost, budget)
        self.least_cost = self.start_bound()
        if self.least_cost + self.lead() <= self.coarse.settled_below():
            self.stage = COARSE
            return self.start_round(self.weight)
        if not self.coarse.queue.size:  # the goal is cut off
            return FINISHED
        return self.look_ahead(self.least_cost, budget)

    cdef KernelStatus look_ahead(self, int64_t cost, int64_t* budget) noexcept nogil:
        """Lets the search go on to routes of that cost, and a little beyond."""
        cdef int64_t before = self.coarse.expanded
        cdef int outcome = self.coarse.settle(cost + 5 * self.lead() // 4, budget)
        self.expanded += self.coarse.expanded - before
        self.is_looking_ahead = outcome == 0
        if outcome > 0:
            self.set_last_bucket()
        return OUT_OF_MEMORY if outcome < 0 else UNFINISHED

    cdef void set_last_bucket(self) noexcept nogil:
        cdef int64_t key = <int64_t>(self.weight * (self.coarse.settled_below() - self.lead()))
        self.last_bucket = self.zero + key >> BUCKET_BITS if self.coarse.queue.size else INT64_MAX

    cdef inline int64_t lead(self) noexcept nogil:
        return LEAD * FREE_STRAIGHT << self.coarse.costs.shift

    cdef int64_t start_bound(self) noexcept nogil:
        cdef Py_ssize_t stride = self.terrain.stride
        return lower_bound(&self.frontier, self.start_cell % stride, self.start_cell // stride)
