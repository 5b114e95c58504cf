"""The action dependency graph (Hönig, Kiesel, Tinka, Durham and Ayanian, 2019) of a fleet's moves.

Of two moves that exclude each other, the one that the timetable has first goes first, whenever that
turns out to be. All such edges point forwards in the timetable, so they form no cycle, and no robot
waits for ever. The edges are not stored: an index of the moves finds them.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.stdlib cimport free

from astar_planner.costmap.terrain cimport distance
from astar_planner.fleet.moves cimport (
    GONE, PLANNED, RELEASED, STANDING, add_to_index, clear_index, exclude, first_near, gap_to,
    longest_move,
)
from astar_planner.search.bounded_memory cimport make_room

LONGEST_MOVE = longest_move()


@cython.final
cdef class DependencyGraph:
    def __cinit__(self, radii):
        self.radii, self.firsts = np.array(radii, float), np.full(len(radii), -1, np.int32)
        self.is_immobile = np.zeros(len(radii), bool)
        self.immobile = self.is_immobile.view(np.uint8)
        self.index.reach = 2 * max(radii) + longest_move() / 2
        clear_index(&self.index)

    def __dealloc__(self):
        free(self.moves)
        free(self.index.entries)

    def stand(self, int robot, double x, double y):
        self.drop_from(self.firsts[robot])
        self.stand_after(-1, robot, Point(x, y))

    def remove(self, int robot):
        self.drop_from(self.firsts[robot])
        self.firsts[robot] = -1

    def extend(self, int robot, const double[:, :] timed_points):
        cdef int32_t number = self.last_of(robot), previous = -1, at = self.firsts[robot]
        cdef Move move = self.moves[number]
        cdef Py_ssize_t i
        while at != number:
            previous, at = at, self.moves[at].next
        self.drop_from(number)
        move.end = move.start
        for i in range(timed_points.shape[0]):
            move.a, move.b = move.b, Point(timed_points[i, 0], timed_points[i, 1])
            move.since = move.end if previous >= 0 else -INFINITY
            move.start, move.end = timed_points[i, 2], timed_points[i, 3]
            move.duration, move.stage = move.end - move.start, PLANNED
            previous = self.add_after(previous, move)
        self.stand_after(previous, robot, move.b)

    def keep(self, int robot, Py_ssize_t count):
        cdef int32_t previous = -1, number = self.firsts[robot]
        while self.moves[number].stage == RELEASED or (
            count > 0 and self.moves[number].stage == PLANNED
        ):
            previous, number, count = number, self.moves[number].next, count - 1
        if self.moves[number].stage == PLANNED:
            self.drop_from(number)
            self.stand_after(previous, robot, self.moves[number].a)

    def points(self, int robot, bint only_released=False):
        cdef const Move* move = self.moves + self.firsts[robot]
        points = [(move.a.x, move.a.y)]
        while move.stage == RELEASED or (move.stage == PLANNED and not only_released):
            points.append((move.b.x, move.b.y))
            move = self.moves + move.next
        return points

    def advance(self, int robot, double x, double y, double tolerance):
        cdef int32_t number = self.firsts[robot]
        cdef const Move* move = self.moves + number
        cdef Point at = Point(x, y)
        cdef int finished = 0
        while move.stage == RELEASED and (
            gap_to(at, move.a, move.b) > tolerance or distance(at, move.b) <= tolerance
        ):
            number, finished = move.next, finished + 1
            move = self.moves + number
        if move.stage != RELEASED and distance(at, move.a) > tolerance:
            return None
        while self.firsts[robot] != number:
            self.moves[self.firsts[robot]].stage = GONE
            self.firsts[robot] = self.moves[self.firsts[robot]].next
        return finished

    def release(self, int robot, double metres, Py_ssize_t most_moves):
        cdef Move* move = self.moves + self.firsts[robot]
        cdef const Move* before = NULL
        cdef bint has_more = False
        while move.stage != STANDING and metres > 0 and most_moves > 0:
            if move.stage == PLANNED:
                if (before and _turns_back(before, move)) or self.must_wait(move):
                    break
                move.stage, move.start, has_more = RELEASED, -INFINITY, True
            metres, most_moves = metres - distance(move.a, move.b), most_moves - 1
            before, move = move, self.moves + move.next
        return has_more

    def robots_at(self, int robot, points, bint only_released):
        cdef const Move* other
        cdef Point a, b
        cdef int32_t entry
        found = set()
        for (a.x, a.y), (b.x, b.y) in zip(points, points[1:] or points):
            entry = first_near(&self.index, a, b)
            while entry:
                other = self.moves + self.index.entries[entry].move
                entry = self.index.entries[entry].next
                if (
                    other.stage == RELEASED or (other.stage == PLANNED and not only_released)
                ) and self.meets(robot, a, b, other):
                    found.add(other.robot)
        return sorted(found)

    def retime(self, double now):
        cdef Py_ssize_t count = 0, robot, i
        cdef int32_t number, entry
        cdef double[::1] room = np.empty((self.count + 1) * sizeof(Move) // sizeof(double))
        cdef Move* live = <Move*>&room[0]
        cdef double[::1] starts = np.empty(self.count), clocks = np.full(len(self.radii), now)
        cdef Move* move
        cdef const Move* other
        for robot in range(self.firsts.shape[0]):  # this also frees the moves that are gone
            number = self.firsts[robot]
            self.firsts[robot] = count if number >= 0 else -1
            while number >= 0:
                live[count], starts[count] = self.moves[number], self.moves[number].start
                number = live[count].next
                live[count].next = count + 1 if number >= 0 else -1
                count += 1
        for i in range(count):
            self.moves[i] = live[i]
        self.count = count
        cdef const Py_ssize_t[::1] order = np.argsort(starts[:count], kind="stable")
        with nogil:
            clear_index(&self.index)
            for i in range(count):
                move = self.moves + order[i]
                move.start = clocks[move.robot]
                move.since = -INFINITY if order[i] == self.firsts[move.robot] else move.start
                entry = first_near(&self.index, move.a, move.b) if move.stage == PLANNED else 0
                while entry:
                    other = self.moves + self.index.entries[entry].move
                    entry = self.index.entries[entry].next
                    if move.start < other.end < INFINITY and self.meets(
                        move.robot, move.a, move.b, other
                    ):
                        move.start = other.end
                move.end = clocks[move.robot] = move.start + move.duration
                if move.stage == RELEASED:
                    move.start = -INFINITY
                add_to_index(&self.index, order[i], move)

    cdef int32_t last_of(self, int robot) noexcept nogil:
        cdef int32_t number = self.firsts[robot]
        while self.moves[number].next >= 0:
            number = self.moves[number].next
        return number

    cdef inline bint meets(self, int robot, Point a, Point b, const Move* other) noexcept nogil:
        return other.robot != robot and other.stage != GONE and exclude(
            a, b, other.a, other.b, self.radii[robot] + self.radii[other.robot]
        )

    cdef bint must_wait(self, const Move* move) noexcept nogil:
        cdef int32_t entry = first_near(&self.index, move.a, move.b), number
        cdef const Move* other
        cdef bint is_before
        while entry:
            number, entry = self.index.entries[entry].move, self.index.entries[entry].next
            other = self.moves + number
            is_before = other.start < move.start
            if other.stage == STANDING:
                is_before = number == self.firsts[other.robot]
            if is_before and self.meets(move.robot, move.a, move.b, other):
                return True
        return False

    cdef int32_t add_after(self, int32_t previous, Move move) except -1:
        """As its robot's first, if `previous` is -1."""
        cdef int64_t no_limit = 1LL << 62
        if not make_room(
            <void**>&self.moves, &self.capacity, self.count + 1, sizeof(Move), &no_limit
        ):
            raise MemoryError
        self.moves[self.count] = move
        add_to_index(&self.index, self.count, &move)
        if previous < 0:
            self.firsts[move.robot] = self.count
        else:
            self.moves[previous].next = self.count
        self.count += 1
        return self.count - 1

    cdef int stand_after(self, int32_t previous, int robot, Point at) except -1:
        cdef double since = self.moves[previous].end if previous >= 0 else -INFINITY
        cdef Move move = Move(at, at, INFINITY, since, since, INFINITY, robot, -1, STANDING)
        self.add_after(previous, move)
        return 0

    cdef void drop_from(self, int32_t number) noexcept nogil:
        while number >= 0:
            self.moves[number].stage, number = GONE, self.moves[number].next


cdef inline bint _turns_back(const Move* before, const Move* move) noexcept nogil:
    """Its pose would not tell which of the two moves the robot is on."""
    return (
        (before.b.x - before.a.x) * (move.b.x - move.a.x)
        + (before.b.y - before.a.y) * (move.b.y - move.a.y)
    ) < -0.4 * distance(before.a, before.b) * distance(move.a, move.b)
