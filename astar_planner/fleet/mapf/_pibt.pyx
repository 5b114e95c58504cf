"""Priority inheritance with backtracking (Okumura et al., 2022): one step for all the robots.

Each robot takes its best free vertex, and pushes on whoever stands there. Pushing cannot get two
robots past each other in a corridor, so there one backs out to a junction and pulls the other
after it: the swap technique (Okumura, 2023).
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint64_t

from astar_planner.fleet.mapf._instance cimport (
    NOBODY,
    NOWHERE,
    Instance,
    degree,
    distance,
    successor,
)
from astar_planner.fleet.mapf._random cimport random_bits

cdef enum:
    LONGEST_PUSH = 1000  # robots in a chain, each of which takes a frame of the C stack
    LOOK_AHEAD = 256  # vertices of a corridor; with no limit, a long one takes quadratic time


cdef class Pibt:
    """A step is `begin`, any `constrain`s, `complete` and `end`. It leaves its result in `next`."""

    def __init__(self, Instance instance, uint64_t seed):
        self.instance, self.random = instance, seed
        self.next = np.empty(instance.robots, np.int32)
        self.occupant = np.full(instance.vertices, NOBODY, np.int32)
        self.claimant = np.full(instance.vertices, NOBODY, np.int32)
        self.choices = np.empty(len(instance.heads) + instance.vertices, np.int32)
        self.ranks = np.empty(np.diff(instance.first_out).max() + 1, np.int64)

    cdef void begin(self, const int32_t* configuration) noexcept nogil:
        cdef int32_t robot
        self.now = configuration
        for robot in range(self.instance.robots):
            self.occupant[configuration[robot]] = robot
            self.next[robot] = NOWHERE

    cdef bint constrain(self, int32_t robot, int32_t vertex) noexcept nogil:
        """Decides a robot's move. False if it conflicts with an earlier one."""
        if not _is_available(self, robot, vertex):
            return False
        _claim(self, robot, vertex)
        return True

    cdef bint complete(self, const int32_t* order) noexcept nogil:
        """Moves the other robots, in that order. False if the constraints leave one no room."""
        cdef int32_t i
        for i in range(self.instance.robots):
            if self.next[order[i]] == NOWHERE and not _move(self, order[i], 0):
                return False
        return True

    cdef void end(self) noexcept nogil:
        cdef int32_t robot
        for robot in range(self.instance.robots):
            self.occupant[self.now[robot]] = NOBODY
            if self.next[robot] != NOWHERE:
                self.claimant[self.next[robot]] = NOBODY


cdef inline void _claim(Pibt self, int32_t robot, int32_t vertex) noexcept nogil:
    self.next[robot], self.claimant[vertex] = vertex, robot


cdef inline bint _is_available(Pibt self, int32_t robot, int32_t vertex) noexcept nogil:
    cdef int32_t other = self.occupant[vertex]
    return (
        self.claimant[vertex] == NOBODY
        and (other == NOBODY or self.next[other] != self.now[robot])
        and distance(self.instance, robot, vertex) != self.instance.unreachable
    )


cdef bint _move(Pibt self, int32_t robot, int32_t depth) noexcept nogil:
    """Finds the robot a vertex. If there is none it stays, and whoever pushed it must try again."""
    cdef int32_t here = self.now[robot], i, vertex, other
    if here == self.instance.goals[robot] and self.claimant[here] == NOBODY:
        _claim(self, robot, here)
        return True
    cdef int32_t* choices = &self.choices[self.instance.first_out[here] + here]
    _rank_choices(self, robot, choices, 1)
    cdef int32_t partner = _swap_partner(self, robot, choices[0])
    if partner != NOBODY:
        _rank_choices(self, robot, choices, -1)
    for i in range(degree(self.instance, here) + 1 if depth < LONGEST_PUSH else 0):
        vertex = choices[i]
        if not _is_available(self, robot, vertex):
            continue
        _claim(self, robot, vertex)
        other = self.occupant[vertex]
        if other != NOBODY and self.next[other] == NOWHERE and not _move(self, other, depth + 1):
            continue
        if i == 0 and partner != NOBODY and self.next[partner] == NOWHERE:
            if _has_edge(self, self.now[partner], here) and _is_available(self, partner, here):
                _claim(self, partner, here)
        return True
    _claim(self, robot, here)
    return False


cdef inline void _rank_choices(
    Pibt self, int32_t robot, int32_t* choices, int64_t sign
) noexcept nogil:
    """By distance to the goal, times `sign`; then least in the neighbours' way; then by lot."""
    cdef int32_t here = self.now[robot], action, vertex, place
    cdef int64_t rank
    for action in range(degree(self.instance, here) + 1):
        vertex = successor(self.instance, here, action)
        rank = (
            sign * distance(self.instance, robot, vertex) * 0x100000000LL
            + (min(_hindrance(self, here, vertex), 255) << 16)
            + (random_bits(&self.random) >> 16)
        )
        place = action
        while place and self.ranks[place - 1] > rank:
            self.ranks[place], choices[place] = self.ranks[place - 1], choices[place - 1]
            place -= 1
        self.ranks[place], choices[place] = rank, vertex


cdef inline int32_t _hindrance(Pibt self, int32_t here, int32_t vertex) noexcept nogil:
    """How many of the robots next to `here` would find `vertex` on their way."""
    cdef int32_t edge, beside, other, count = 0
    for edge in range(self.instance.first_in[here], self.instance.first_in[here + 1]):
        beside = self.instance.tails[edge]
        other = self.occupant[beside]
        if other != NOBODY:
            count += _is_progress(self, other, beside, vertex)
    return count


cdef inline bint _is_progress(Pibt self, int32_t robot, int32_t tail, int32_t head) noexcept nogil:
    return distance(self.instance, robot, head) < distance(self.instance, robot, tail)


cdef inline bint _has_edge(Pibt self, int32_t tail, int32_t head) noexcept nogil:
    cdef int32_t edge
    for edge in range(self.instance.first_out[tail], self.instance.first_out[tail + 1]):
        if self.instance.heads[edge] == head:
            return True
    return False


cdef int32_t _swap_partner(Pibt self, int32_t robot, int32_t wanted) noexcept nogil:
    """The robot, if any, that this one should back away from `wanted` to change places with."""
    cdef int32_t here = self.now[robot], other = self.occupant[wanted], edge
    if wanted == here:
        return NOBODY
    if other != NOBODY and self.next[other] == NOWHERE:
        if _must_swap(self, robot, other, here, wanted) and _can_back_out(self, wanted, here):
            return other
    # At a junction, it lets by a neighbour that it would block if it went in first.
    for edge in range(self.instance.first_in[here], self.instance.first_in[here + 1]):
        other = self.occupant[self.instance.tails[edge]]
        if other != NOBODY and self.now[other] != wanted:
            if _must_swap(self, other, robot, here, wanted):
                return other if _can_back_out(self, wanted, here) else NOBODY
    return NOBODY


cdef bint _must_swap(
    Pibt self, int32_t pusher, int32_t pushed, int32_t behind, int32_t ahead
) noexcept nogil:
    """Whether pushing passes no junction, and ends with the pushed robot wanting to come back."""
    cdef int32_t onward = NOWHERE, exits, _
    for _ in range(LOOK_AHEAD):
        if not _is_progress(self, pusher, behind, ahead):
            break
        exits = _count_exits(self, behind, ahead, &onward)
        if exits > 1:
            return False
        if exits == 0:
            break
        behind, ahead = ahead, onward
    return _is_progress(self, pushed, ahead, behind) and (
        behind == self.instance.goals[pusher] or _is_progress(self, pusher, behind, ahead)
    )


cdef bint _can_back_out(Pibt self, int32_t behind, int32_t ahead) noexcept nogil:
    """Whether the corridor that leads on from that step reaches a junction."""
    cdef int32_t origin = behind, onward = NOWHERE, exits, _
    for _ in range(self.instance.vertices):  # one-way edges can lead into a loop
        exits = _count_exits(self, behind, ahead, &onward)
        if exits != 1 or onward == origin:
            return exits > 1
        behind, ahead = ahead, onward
    return False


cdef inline int32_t _count_exits(
    Pibt self, int32_t behind, int32_t vertex, int32_t* onward
) noexcept nogil:
    """The ways on from a vertex, one of which it stores. A bay with a robot at home is none."""
    cdef int32_t edge, head, other, exits = 0
    for edge in range(self.instance.first_out[vertex], self.instance.first_out[vertex + 1]):
        head = self.instance.heads[edge]
        other = self.occupant[head]
        if head == behind or (
            other != NOBODY
            and self.instance.goals[other] == head
            and degree(self.instance, head) <= 1
        ):
            continue
        onward[0] = head
        exits += 1
    return exits
