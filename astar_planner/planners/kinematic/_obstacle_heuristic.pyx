"""The obstacle heuristic: the 2D cost from a cell to a goal, worked out only when asked for.

It is an A* from the goal toward the robot that can be resumed (Silver, "Cooperative Pathfinding",
2005). When costs change, it keeps all that lies nearer the goal than the change.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY

from astar_planner.costmap.terrain cimport index_of, terrain_of
from astar_planner.planners.grid.frontier cimport expand_entry, frontier_init, least_queued, to_goal
from astar_planner.planners.grid.steps cimport (
    BUCKET_BITS, FREE_STRAIGHT, blocked, fill_step_costs, next_zero, octile, span_of,
)
from astar_planner.search.bucket_queue cimport (
    Entry, queue_free, queue_init, queue_pop, queue_push, queue_reserve, queue_restart,
)

cdef enum:
    EXTRA_BUCKETS = 30_000  # after a change, the queue holds cells from all over the search


cdef class CostToGoal:
    """What a kinematic search asks of its heuristic. Positions must be on the map."""

    cdef double estimate(self, double x, double y, double yaw) noexcept nogil:
        return 0

    cdef double lower_bound(self, double x, double y) noexcept nogil:
        """For a search that proves a bound. Under traffic rules it is only the estimate."""
        return self.estimate(x, y, 0)

    cdef int settle(self, double x, double y, int64_t budget, bint exactly) noexcept nogil:
        return 1


cdef class ResumableHeuristic(CostToGoal):
    def cost_from(self, cell, int64_t expansions):
        cdef double x = cell[0], y = cell[1]
        cdef int settled
        with nogil:
            settled = self.settle(x, y, expansions, False)
        if settled < 0:
            raise MemoryError
        return self.estimate(x, y, 0) if settled else None


@cython.final
cdef class ObstacleHeuristicSearch(ResumableHeuristic):
    def __cinit__(self, bordered, double cost_weight):
        self.source, self.terrain = bordered, terrain_of(bordered)
        fill_step_costs(&self.steps, cost_weight)
        self.span = span_of(&self.terrain, &self.steps)
        self.g = np.zeros(bordered.size, np.int64)
        frontier_init(&self.frontier, &self.terrain, &self.steps, &self.g[0], EXTRA_BUCKETS)
        queue_init(&self.spare_queue, self.frontier.queue.mask)

    def __dealloc__(self):
        queue_free(&self.frontier.queue)
        queue_free(&self.spare_queue)

    def begin(self, goal, start):
        self.zero = next_zero(self.zero, self.span, &self.g[0], self.g.shape[0], 1)
        self.goal = goal
        self.left = self.right = self.goal_x = goal[0] + 1
        self.bottom = self.top = self.goal_y = goal[1] + 1
        self.frontier.goal_x, self.frontier.goal_y = start[0] + 1, start[1] + 1
        cdef int64_t cell = index_of(&self.terrain, goal[0], goal[1])
        self.g[cell] = self.zero
        queue_restart(&self.frontier.queue, blocked())
        self.requeue(cell)

    def take_changes(self, boxes, start):
        cdef int64_t stride = self.terrain.stride, level = self.zero + self.span, x, y, cell
        cdef int64_t left, bottom, right, top, highest = -blocked()
        cdef Entry entry
        for left, bottom, right, top in boxes:
            for y in range(max(bottom, self.bottom - 1), min(top + 2, self.top + 2)):
                for x in range(max(left, self.left - 1), min(right + 2, self.right + 2)):
                    level = min(level, self.g[y * stride + x])
        if level == self.zero:
            self.begin(self.goal, start)
            return

        # No route that costs less than `level` comes near a change.
        self.frontier.goal_x, self.frontier.goal_y = start[0] + 1, start[1] + 1
        self.frontier.queue, self.spare_queue = self.spare_queue, self.frontier.queue
        queue_restart(&self.frontier.queue, blocked())
        while self.spare_queue.size:
            entry = queue_pop(&self.spare_queue)
            if entry.g == self.g[entry.cell] and entry.g < level:
                highest = max(highest, entry.g)
                self.requeue(entry.cell)
        for y in range(self.bottom - 1, self.top + 2):
            for cell in range(y * stride + self.left - 1, y * stride + self.right + 2):
                if level - self.steps.largest_rise <= self.g[cell] < self.zero + self.span:
                    if self.g[cell] >= level:
                        self.g[cell] = 0
                    else:
                        highest = max(highest, self.g[cell])
                        self.requeue(cell)
        highest += octile(self.terrain.width, self.terrain.height) + self.steps.largest_rise
        if (highest >> BUCKET_BITS) - self.frontier.queue.lowest > self.frontier.queue.mask:
            self.begin(self.goal, start)

    def reached(self):
        return np.asarray(self.g) < self.zero + self.span

    cdef int requeue(self, int64_t cell) except -1:
        cdef int64_t stride = self.terrain.stride
        cdef int64_t f = self.g[cell] + to_goal(&self.frontier, cell % stride, cell // stride)
        if not queue_reserve(&self.frontier.queue, 1):
            raise MemoryError
        queue_push(&self.frontier.queue, f >> BUCKET_BITS, cell, self.g[cell], 0, 0)
        return 0

    cdef double estimate(self, double x, double y, double yaw) noexcept nogil:
        return self.cost_of(x, y, False)

    cdef double lower_bound(self, double x, double y) noexcept nogil:
        return self.cost_of(x, y, True)

    cdef inline double cost_of(self, double x, double y, bint exactly) noexcept nogil:
        """In cells: the cost itself once the cell is settled."""
        cdef int64_t column = <int64_t>x + 1, row = <int64_t>y + 1
        cdef int64_t cost = self.g[row * self.terrain.stride + column] - self.zero
        if not self.is_settled(column, row, exactly):
            cost = least_queued(&self.frontier) - self.zero
            cost -= to_goal(&self.frontier, column, row)
            cost = max(cost, octile(column - self.goal_x, row - self.goal_y))
            cost += 0 if exactly else UNSETTLED_PENALTY * FREE_STRAIGHT
        elif cost >= self.span:
            return INFINITY
        return cost * (1.0 / FREE_STRAIGHT)

    cdef inline bint is_settled(self, int64_t x, int64_t y, bint exactly) noexcept nogil:
        """Exactly, or to within a bucket. x and y include the border."""
        cdef int64_t f = self.g[y * self.terrain.stride + x] + to_goal(&self.frontier, x, y)
        cdef const BucketQueue* queue = &self.frontier.queue
        return (f >> BUCKET_BITS) + exactly <= queue.lowest or not queue.size

    cdef int settle(self, double x, double y, int64_t budget, bint exactly) noexcept nogil:
        """1 when the cell is settled, 0 when the budget is spent, -1 when memory is."""
        cdef int64_t column = <int64_t>x + 1, row = <int64_t>y + 1, u, v, count
        cdef Entry entry
        while not self.is_settled(column, row, exactly):
            if not (budget > 0 and queue_reserve(&self.frontier.queue, 8)):
                return -1 if budget > 0 else 0
            entry = queue_pop(&self.frontier.queue)
            if entry.g == self.frontier.g[entry.cell]:
                v = <unsigned>entry.cell // <unsigned>self.frontier.stride
                u = entry.cell - v * self.frontier.stride
                count = expand_entry(&self.frontier, entry, u, v)
                u, v = u + (count - 1) * entry.dx, v + (count - 1) * entry.dy  # where a run ended
                self.left, self.right = min(self.left, u), max(self.right, u)
                self.bottom, self.top = min(self.bottom, v), max(self.top, v)
                self.expanded += count
                budget -= count
        return 1
