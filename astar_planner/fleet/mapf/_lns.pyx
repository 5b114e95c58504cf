"""Large-neighbourhood search: plans a few robots again, and keeps their paths if they are no worse.

Each thread works on its own copy of the solution. It locks the incumbent only to fetch what the
other has changed, and to hand in new paths that still fit after that.
"""

import numpy as np

cimport cython
from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from astar_planner.fleet.mapf._allowance cimport grow, zeroed
from astar_planner.fleet.mapf._instance cimport Instance
from astar_planner.fleet.mapf._neighbourhoods cimport MOST_MEMBERS, Neighbourhood
from astar_planner.fleet.mapf._random cimport random_bits
from astar_planner.fleet.mapf._reservations cimport ReservationTable, StepPath
from astar_planner.fleet.mapf._sipp cimport Sipp

cdef enum:
    MOST_EXPANSIONS = 1 << 18  # for one neighbourhood, so that a cancel is soon noticed
    LONGEST_PATH = 1 << 28


@cython.final
cdef class PathSet:
    """Owns some paths."""

    cdef StepPath* items
    cdef int32_t size

    def __init__(self, int32_t size):
        self.items = <StepPath*>zeroed(size, sizeof(StepPath))
        self.size = size

    def __dealloc__(self):
        cdef int32_t i
        for i in range(self.size):
            free(self.items[i].vertices)
        free(self.items)

    cdef int make_room(self, int32_t index, int32_t cost, int64_t* allowance) except -1 nogil:
        cdef StepPath* path = self.items + index
        return grow(<void**>&path.vertices, &path.capacity, cost + 1, sizeof(int32_t), allowance)

    cdef int assign(self, int32_t index, const StepPath* path, int64_t* allowance) except -1 nogil:
        self.make_room(index, path.cost, allowance)
        memcpy(self.items[index].vertices, path.vertices, (path.cost + 1) * sizeof(int32_t))
        self.items[index].cost = path.cost
        return 0


@cython.final
cdef class Incumbent:
    """The best solution so far, which the threads share."""

    cdef readonly int64_t sum_of_costs
    cdef PathSet paths
    cdef int64_t revision
    cdef int64_t[::1] changed_in  # the revision, for each robot
    cdef PyThread_type_lock lock

    def __init__(self, const int32_t[:, ::1] vertices, const int32_t[::1] costs, int64_t allowance):
        cdef int32_t robot, step
        self.lock = PyThread_allocate_lock()
        if not self.lock:
            raise MemoryError
        self.paths, self.changed_in = PathSet(len(costs)), np.zeros(len(costs), np.int64)
        with nogil:
            for robot in range(self.paths.size):
                self.paths.make_room(robot, costs[robot], &allowance)
                self.paths.items[robot].cost = costs[robot]
                self.sum_of_costs += costs[robot]
                for step in range(costs[robot] + 1):
                    self.paths.items[robot].vertices[step] = vertices[step, robot]

    def __dealloc__(self):
        if self.lock:
            PyThread_free_lock(self.lock)

    def configurations(self):
        """The vertices, [step, robot]. No thread may be at work."""
        cdef const StepPath* paths = self.paths.items
        cdef int32_t robot, step, makespan = 0
        for robot in range(self.paths.size):
            makespan = max(makespan, paths[robot].cost)
        cdef int32_t[:, ::1] vertices = np.empty((makespan + 1, self.paths.size), np.int32)
        with nogil:
            for step in range(makespan + 1):
                for robot in range(self.paths.size):
                    vertices[step, robot] = paths[robot].vertices[min(step, paths[robot].cost)]
        return np.asarray(vertices)


@cython.final
cdef class LnsWorker:
    """One thread's search. All must be made before any runs. An error leaves it unusable."""

    cdef Incumbent incumbent
    cdef ReservationTable table
    cdef Sipp sipp
    cdef Neighbourhood neighbourhood
    cdef PathSet paths  # the incumbent's, as of `revision`
    cdef PathSet drafts  # for the neighbourhood's members
    cdef int64_t revision
    cdef int32_t loaded  # how many of the paths have been put in the table

    def __init__(
        self, Instance instance, Incumbent incumbent, shortest, uint64_t seed, int64_t allowance
    ):
        cdef int32_t robot
        self.incumbent, self.revision = incumbent, incumbent.revision
        self.table = ReservationTable(instance.vertices, allowance)
        self.sipp = Sipp(instance, self.table, random_bits(&seed))
        self.neighbourhood = Neighbourhood(instance, self.table, shortest, random_bits(&seed))
        self.paths, self.drafts = PathSet(instance.robots), PathSet(MOST_MEMBERS)
        for robot in range(instance.robots):
            self.paths.assign(robot, incumbent.paths.items + robot, &self.table.allowance)

    def advance(self, int64_t effort):
        """Works for about as long as that many expansions take."""
        with nogil:
            while effort > 0 and self.loaded < self.paths.size:
                self.table.reserve(self.loaded, self.paths.items + self.loaded)
                effort -= self.paths.items[self.loaded].cost
                self.loaded += 1
            while effort > 0:
                effort -= self._try_neighbourhood()

    cdef int64_t _try_neighbourhood(self) except -1 nogil:
        """Returns the effort that it took."""
        cdef int64_t expanded_before = self.sipp.expanded, old_cost = 0, gain = 0
        cdef int32_t i, robot
        self.neighbourhood.choose(self.paths.items)
        for i in range(self.neighbourhood.size):
            robot = self.neighbourhood.members[i]
            self.table.release(self.paths.items + robot)
            old_cost += self.paths.items[robot].cost
        cdef bint is_drafted = self._draft(old_cost)

        PyThread_acquire_lock(self.incumbent.lock, WAIT_LOCK)
        try:
            self._catch_up()
            if is_drafted:
                gain = self._hand_in()
        finally:
            PyThread_release_lock(self.incumbent.lock)

        for i in range(self.neighbourhood.size):
            robot = self.neighbourhood.members[i]
            self.table.reserve(robot, self.paths.items + robot)
        cdef int64_t effort = 10 + old_cost // 2 + self.sipp.expanded - expanded_before
        self.neighbourhood.reward(gain, effort)
        return effort

    cdef int _draft(self, int64_t budget) except -1 nogil:
        """Plans the members one by one. False if they cannot all arrive within the budget."""
        cdef int64_t give_up_at = self.sipp.expanded + MOST_EXPANSIONS
        cdef int32_t i, robot, planned = 0
        for i in range(self.neighbourhood.size):
            budget -= self.neighbourhood.shortest[self.neighbourhood.members[i]]
        for i in range(self.neighbourhood.size):
            robot = self.neighbourhood.members[i]
            budget += self.neighbourhood.shortest[robot]
            if not self.sipp.find_path(
                robot, min(budget, <int64_t>LONGEST_PATH), give_up_at, self.drafts.items + i
            ):
                break
            self.table.reserve(robot, self.drafts.items + i)
            budget -= self.drafts.items[i].cost
            planned += 1
        for i in range(planned):
            self.table.release(self.drafts.items + i)
        return planned == self.neighbourhood.size

    cdef int _catch_up(self) except -1 nogil:
        """Copies the paths that the other thread has changed. The members stay out of the table."""
        cdef int32_t robot
        if self.revision == self.incumbent.revision:
            return 0
        # All the old ones go first, since a new path may conflict with any of them.
        for robot in range(self.paths.size):
            if self._is_stale(robot) and not self.neighbourhood.is_member[robot]:
                self.table.release(self.paths.items + robot)
        for robot in range(self.paths.size):
            if self._is_stale(robot):
                self.paths.assign(robot, self.incumbent.paths.items + robot, &self.table.allowance)
                if not self.neighbourhood.is_member[robot]:
                    self.table.reserve(robot, self.paths.items + robot)
        self.revision = self.incumbent.revision
        return 0

    cdef inline bint _is_stale(self, int32_t robot) noexcept nogil:
        return self.incumbent.changed_in[robot] > self.revision

    cdef int64_t _hand_in(self) except -1 nogil:
        """Puts the drafts in the incumbent, if they fit and are no worse. Returns the gain."""
        cdef int64_t* allowance = &self.table.allowance
        cdef int64_t gain = 0
        cdef int32_t i, robot
        for i in range(self.neighbourhood.size):
            robot = self.neighbourhood.members[i]
            if not self.table.admits(self.drafts.items + i):
                return 0
            gain += self.paths.items[robot].cost - self.drafts.items[i].cost
            # Room is made first, so that a lack of it cannot leave the incumbent half changed.
            self.incumbent.paths.make_room(robot, self.drafts.items[i].cost, allowance)
            self.paths.make_room(robot, self.drafts.items[i].cost, allowance)
        if gain < 0:
            return 0
        self.revision += 1
        for i in range(self.neighbourhood.size):
            robot = self.neighbourhood.members[i]
            self.paths.assign(robot, self.drafts.items + i, allowance)
            self.incumbent.paths.assign(robot, self.drafts.items + i, allowance)
            self.incumbent.changed_in[robot] = self.revision
        self.incumbent.revision = self.revision
        self.incumbent.sum_of_costs = self.incumbent.sum_of_costs - gain
        return gain
