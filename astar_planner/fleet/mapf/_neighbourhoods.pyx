"""Chooses the robots to plan again together, after MAPF-LNS (Li et al., 2021).

Which heuristic and size pay best depends on the map and changes as the solution improves, so a
bandit draws them by their recent gain for the effort.
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint64_t

from astar_planner.fleet.mapf._instance cimport NOBODY, Instance, degree, distance, successor
from astar_planner.fleet.mapf._random cimport random_below, random_fraction
from astar_planner.fleet.mapf._reservations cimport (
    ReservationTable,
    StepPath,
    Timeline,
    first_after,
)

cdef enum:
    ARMS = HEURISTICS * SIZES
    ATTEMPTS = 10  # to fill a neighbourhood

cdef double MEMORY = 0.99  # what remains of an arm's record each time that it is drawn
cdef double EXPLORATION = 0.02  # the least effort that an arm gets, against the best arm's


cdef class Neighbourhood:
    """A few robots that are likely to be in each other's way."""

    def __init__(self, Instance instance, ReservationTable table, shortest, uint64_t seed):
        self.instance, self.table, self.shortest, self.random = instance, table, shortest, seed
        self.members = np.empty(MOST_MEMBERS, np.int32)
        self.is_member = np.zeros(instance.robots, np.uint8)
        self.gains, self.efforts, self.draws = np.ones(ARMS), np.ones(ARMS), np.ones(ARMS)

    cdef void choose(self, const StepPath* paths) noexcept nogil:
        """Replaces the members. The paths are those in the table."""
        cdef int32_t i, robot, other, _
        for i in range(self.size):
            self.is_member[self.members[i]] = False
        self.paths, self.size, self.arm = paths, 0, _draw_arm(self)
        self.wanted_size = min(1 << self.arm % SIZES, self.instance.robots)
        robot = _delayed_robot(self)
        _add(self, robot)
        for _ in range(ATTEMPTS):
            _add_near(self, robot, <DestroyHeuristic>(self.arm // SIZES))
            if _is_full(self):
                break
            robot = self.members[random_below(&self.random, self.size)]
        # The delayed robot mostly goes first, since the others were chosen to make way for it.
        cdef int32_t kept = random_below(&self.random, 4) > 0
        for i in range(kept + 1, self.size):
            other = kept + random_below(&self.random, i + 1 - kept)
            self.members[i], self.members[other] = self.members[other], self.members[i]

    cdef void reward(self, int64_t gain, int64_t effort) noexcept nogil:
        """Records what came of the last choice."""
        self.gains[self.arm] = MEMORY * self.gains[self.arm] + gain
        self.efforts[self.arm] = MEMORY * self.efforts[self.arm] + effort
        self.draws[self.arm] = MEMORY * self.draws[self.arm] + 1


cdef int32_t _draw_arm(Neighbourhood self) noexcept nogil:
    """Shares out the effort, and not the draws, since some arms cost far more than others."""
    cdef double[ARMS] weights
    cdef double best = 1e-100, total = 0, merit
    cdef int32_t arm
    for arm in range(ARMS):
        best = max(best, self.gains[arm] / self.efforts[arm])
    for arm in range(ARMS):
        merit = self.gains[arm] / self.efforts[arm] / best
        weights[arm] = (merit * merit + EXPLORATION) * self.draws[arm] / self.efforts[arm]
        total += weights[arm]
    total *= random_fraction(&self.random)
    for arm in range(ARMS - 1):
        total -= weights[arm]
        if total < 0:
            return arm
    return ARMS - 1


cdef int32_t _delayed_robot(Neighbourhood self) noexcept nogil:
    """The more delayed of the first two that are found at random."""
    cdef int32_t robot, delay, chosen = 0, longest = 0, found = 0, _
    for _ in range(2 * self.instance.robots):
        robot = random_below(&self.random, self.instance.robots)
        delay = self.paths[robot].cost - self.shortest[robot]
        if delay > longest:
            chosen, longest = robot, delay
        found += delay > 0
        if found == 2:
            break
    return chosen


cdef inline bint _is_full(Neighbourhood self) noexcept nogil:
    return self.size == self.wanted_size


cdef inline void _add(Neighbourhood self, int32_t robot) noexcept nogil:
    if robot != NOBODY and not self.is_member[robot] and not _is_full(self):
        self.is_member[robot] = True
        self.members[self.size] = robot
        self.size += 1


cdef void _add_near(Neighbourhood self, int32_t robot, DestroyHeuristic heuristic) noexcept nogil:
    cdef int32_t step = random_below(&self.random, self.paths[robot].cost + 1), _
    if heuristic == RANDOM_WALK:
        _add_met_on_walk(self, robot, step, False)
    elif heuristic == SHORTEST_WALK:
        _add_goal_crossers(self, robot)
        _add_met_on_walk(self, robot, step * random_below(&self.random, 2), True)
    elif heuristic == SAME_PLACE:
        _add_passers(self, self.paths[robot].vertices[step], step)
    else:
        for _ in range(self.wanted_size):
            _add(self, random_below(&self.random, self.instance.robots))


cdef void _add_met_on_walk(
    Neighbourhood self, int32_t robot, int32_t step, bint is_direct
) noexcept nogil:
    """Those in the way of a random walk that leaves the robot's path, and could arrive sooner."""
    cdef int32_t here = self.paths[robot].vertices[step], onward = here
    cdef int32_t action, vertex, options, to_go_limit, oncoming
    while not _is_full(self):
        step += 1
        to_go_limit = self.paths[robot].cost - step
        if is_direct:
            to_go_limit = distance(self.instance, robot, here)
        options = 0
        for action in range(degree(self.instance, here) + 1):
            vertex = successor(self.instance, here, action)
            if distance(self.instance, robot, vertex) < to_go_limit:
                options += 1
                if not random_below(&self.random, options):
                    onward = vertex
        if not options:
            return
        _add(self, self.table.occupant(onward, step))
        oncoming = self.table.occupant(here, step)
        if oncoming != NOBODY and oncoming == self.table.occupant(onward, step - 1):
            _add(self, oncoming)
        here = onward


cdef void _add_goal_crossers(Neighbourhood self, int32_t robot) noexcept nogil:
    """Those that cross the robot's goal when it could be resting there, the last first."""
    cdef const Timeline* timeline = self.table.timelines + self.instance.goals[robot]
    cdef Py_ssize_t index = timeline.size - 1
    while index >= 0 and timeline.items[index].leave > self.shortest[robot]:
        _add(self, timeline.items[index].robot)
        index -= 1


cdef void _add_passers(Neighbourhood self, int32_t vertex, int32_t step) noexcept nogil:
    """Those that pass the vertex just before and just after that step."""
    cdef const Timeline* timeline = self.table.timelines + vertex
    cdef Py_ssize_t middle = first_after(timeline, step) - 1, offset
    for offset in range(1, self.wanted_size // 2 + 1):
        if middle - offset >= 0:
            _add(self, timeline.items[middle - offset].robot)
        if middle + offset < timeline.size:
            _add(self, timeline.items[middle + offset].robot)
