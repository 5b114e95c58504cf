"""Optimal A* on the bordered terrain.

For speed, the open list is sorted only down to a bucket. A cell may therefore be reached again more
cheaply and expanded twice, and the search ends only when no bucket left can beat the goal.
"""

from libc.stdint cimport int64_t, uint32_t

from astar_planner.planners.grid._kernel cimport (
    FINISHED, OUT_OF_MEMORY, UNFINISHED, Kernel, KernelStatus,
)
from astar_planner.planners.grid.frontier cimport (
    Frontier, expand_entry, frontier_init, least_queued, to_goal,
)
from astar_planner.planners.grid.steps cimport BUCKET_BITS, FREE_STRAIGHT
from astar_planner.search.bucket_queue cimport (
    BucketQueue, Entry, queue_free, queue_pop, queue_push, queue_reserve, queue_restart,
)


cdef class AStarSearch(Kernel):
    def __init__(self, bordered, double cost_weight, bint use_heuristic=True, int64_t buckets=0):
        self.prepare(bordered, cost_weight, 1)
        frontier_init(&self.frontier, &self.terrain, &self.steps, &self.records[0, 0], buckets)
        self.frontier.heuristic_mask = -1 if use_heuristic else 0

    def __dealloc__(self):
        queue_free(&self.frontier.queue)

    def least_f(self):
        return (least_queued(&self.frontier) - self.zero) / <double>FREE_STRAIGHT

    cdef int64_t settled_below(self) noexcept nogil:
        """A cell whose g + h is less than this has been expanded at its least cost."""
        cdef int64_t limit = min(self.frontier.g[self.goal_cell], self.zero + self.span)
        if self.frontier.queue.size:
            limit = min(limit, least_queued(&self.frontier))
        return limit

    cdef int open_start(self) except -1:
        self.frontier.goal_x, self.frontier.goal_y = self.goal_x, self.goal_y
        cdef Py_ssize_t cell = self.start_cell, stride = self.terrain.stride
        cdef int64_t f = self.zero + to_goal(&self.frontier, cell % stride, cell // stride)
        queue_restart(&self.frontier.queue, f >> BUCKET_BITS)
        if not queue_reserve(&self.frontier.queue, 1):
            raise MemoryError
        queue_push(&self.frontier.queue, f >> BUCKET_BITS, cell, self.zero, 0, 0)
        return 0

    cdef KernelStatus expand(self, int64_t budget) noexcept nogil:
        cdef Frontier frontier = self.frontier  # a local copy can live in registers
        cdef BucketQueue* queue = &frontier.queue
        cdef const int64_t* best = frontier.g + self.goal_cell
        cdef int64_t expanded = 0, x, y
        cdef Entry entry
        cdef KernelStatus progress = FINISHED
        frontier.coarse, frontier.extra_weight = NULL, 0  # as they are, but now the compiler knows

        while queue.size:
            if expanded >= budget or not queue_reserve(queue, 8):
                progress = UNFINISHED if expanded >= budget else OUT_OF_MEMORY
                break
            entry = queue_pop(queue)
            if entry.g != frontier.g[entry.cell]:  # a cheaper way here was found since
                continue
            y = <uint32_t>entry.cell // <uint32_t>frontier.stride
            x = entry.cell - y * frontier.stride
            if entry.g + to_goal(&frontier, x, y) < best[0]:
                expanded += expand_entry(&frontier, entry, x, y)
            elif queue.lowest > best[0] >> BUCKET_BITS:
                break

        self.frontier = frontier
        self.expanded += expanded
        return progress
