"""The travelling salesman's round from stop 0, where a leg may cost more one way than the other."""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    LONGEST_KICK = 30  # stops in each of the three stretches that a kick reorders


def exact_order(const double[:, ::1] costs):
    """Held and Karp, "A dynamic programming approach to sequencing problems", 1962."""
    cdef Py_ssize_t others = costs.shape[0] - 1, visited, last, before
    # [visited, last]: of the cheapest way from stop 0 through that set of the others.
    cdef double[:, ::1] least = np.full((1 << others, others), INFINITY)
    cdef int32_t[:, ::1] previous = np.full((1 << others, others), -1, np.int32)
    cdef double cost
    for visited in range(1, 1 << others):
        for last in range(others):
            if visited == 1 << last:
                least[visited, last] = costs[0, last + 1]
            elif visited >> last & 1:
                for before in range(others):
                    cost = least[visited ^ 1 << last, before] + costs[before + 1, last + 1]
                    if cost < least[visited, last]:
                        least[visited, last], previous[visited, last] = cost, before
    visited = (1 << others) - 1
    last = np.argmin(np.add(least[visited], costs[1:, 0]))
    order = []
    while last >= 0:
        order.append(last + 1)
        visited, last = visited ^ 1 << last, previous[visited, last]
    return [0, *reversed(order)]


@cython.final
cdef class TourSearch:
    """Iterated local search (Martin, Otto and Felten, 1991).

    A kick reorders three stretches of the round. Two moves then improve it: reversing a stretch
    (2-opt), and swapping two that follow each other (3-opt), which suits one-way costs.
    """

    cdef const double[:, ::1] costs
    cdef const int32_t[:, ::1] nearest
    cdef int32_t[::1] tour, place, scratch, accepted, best, pending
    cdef uint8_t[::1] is_pending
    cdef double[::1] forwards, backwards  # the cost of the tour up to each place, each way
    cdef Py_ssize_t size, waiting
    cdef double accepted_cost, best_cost, least_gain
    cdef uint64_t random

    def __cinit__(self, costs, nearest, first_tour, double least_gain):
        self.costs, self.nearest, self.size = costs, nearest, len(costs)
        self.tour, self.place, self.scratch, self.accepted, self.best, self.pending = (
            np.tile(np.int32(first_tour), (6, 1))
        )
        self.is_pending, self.waiting = np.ones(self.size, np.uint8), self.size
        self.forwards, self.backwards = np.zeros((2, self.size + 1))
        self.accepted_cost = self.best_cost = INFINITY
        self.least_gain, self.random = least_gain, 88172645463325252ULL
        self.measure()

    def advance(self, Py_ssize_t kicks, double threshold):
        cdef size_t size = self.size * sizeof(int32_t)
        cdef double cost
        with nogil:
            for _ in range(kicks):
                self.descend()
                cost = self.forwards[self.size]
                if cost < self.best_cost:
                    self.best_cost = cost
                    memcpy(&self.best[0], &self.tour[0], size)
                if cost < self.accepted_cost + threshold * self.draw(1000) / 1000:
                    self.accepted_cost = cost
                    memcpy(&self.accepted[0], &self.tour[0], size)
                else:
                    memcpy(&self.tour[0], &self.accepted[0], size)
                self.kick()

    def order(self):
        tour = np.asarray(self.best)
        return np.roll(tour, -tour.argmin()).tolist()

    cdef Py_ssize_t draw(self, Py_ssize_t below) noexcept nogil:
        """Marsaglia's xorshift, so that the same costs always give the same order."""
        self.random ^= self.random << 13
        self.random ^= self.random >> 7
        self.random ^= self.random << 17
        return (self.random >> 20) % below

    cdef inline int32_t at(self, Py_ssize_t place) noexcept nogil:
        """`place` may go round the tour once."""
        return self.tour[place - self.size if place >= self.size else place]

    cdef inline Py_ssize_t ahead(self, Py_ssize_t place, int32_t stop) noexcept nogil:
        """How many places after that one the stop comes."""
        cdef Py_ssize_t steps = self.place[stop] - place
        return steps + self.size if steps < 0 else steps

    cdef void measure(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef int32_t a, b
        for i in range(self.size):
            a, b = self.tour[i], self.at(i + 1)
            self.place[a] = i
            self.forwards[i + 1] = self.forwards[i] + self.costs[a, b]
            self.backwards[i + 1] = self.backwards[i] + self.costs[b, a]

    cdef inline double reversal_cost(self, Py_ssize_t place) noexcept nogil:
        """What driving the tour backwards up to that place adds."""
        if place <= self.size:
            return self.backwards[place] - self.forwards[place]
        return self.reversal_cost(self.size) + self.reversal_cost(place - self.size)

    cdef void descend(self) noexcept nogil:
        cdef int32_t stop
        while self.waiting:
            self.waiting -= 1
            stop = self.pending[self.waiting]
            self.is_pending[stop] = False
            if self.improve(self.place[stop]):
                self.measure()

    cdef bint improve(self, Py_ssize_t i) noexcept nogil:
        """Makes the first move that pays, among those that give that stop a nearer successor."""
        cdef int32_t a = self.tour[i], after_a = self.at(i + 1), b, before_b, c, before_c
        cdef Py_ssize_t near, other, j, k
        cdef double gain, more
        for near in range(self.nearest.shape[1]):
            b = self.nearest[a, near]
            gain = self.costs[a, after_a] - self.costs[a, b]
            if gain <= 0:
                break
            j = self.ahead(i, b)
            more = self.costs[b, self.at(i + j + 1)] - self.costs[after_a, self.at(i + j + 1)]
            more -= self.reversal_cost(i + j) - self.reversal_cost(i + 1)
            if gain + more > self.least_gain:
                self.reverse(i, j)
                return True
            before_b = self.at(i + j - 1)
            for other in range(self.nearest.shape[1]):
                c = self.nearest[before_b, other]
                more = self.costs[before_b, b] - self.costs[before_b, c]
                if gain + more <= 0:
                    break
                k = self.ahead(i, c) or self.size
                if k > j:
                    before_c = self.at(i + k - 1)
                    more += self.costs[before_c, c] - self.costs[before_c, after_a]
                    if gain + more > self.least_gain:
                        self.swap(i, j, k)
                        return True
        return False

    cdef void reverse(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        """The j stops after place i."""
        cdef Py_ssize_t n
        self.wake(i)
        self.wake(i + j)
        for n in range(j):
            self.scratch[n] = self.at(i + j - n)
        self.write_after(i, j)

    cdef void swap(self, Py_ssize_t i, Py_ssize_t j, Py_ssize_t k) noexcept nogil:
        """The stops from 1 up to j places after place i, and those from j up to k."""
        cdef Py_ssize_t n
        self.wake(i)
        self.wake(i + j - 1)
        self.wake(i + k - 1)
        for n in range(k - 1):
            self.scratch[n] = self.at(i + j + n if j + n < k else i + 1 + j + n - k)
        self.write_after(i, k - 1)

    cdef void kick(self) noexcept nogil:
        """A double bridge, which no single move undoes."""
        cdef Py_ssize_t longest = min(LONGEST_KICK, (self.size - 1) // 3), i = self.draw(self.size)
        cdef Py_ssize_t a = 1 + self.draw(longest), b = 1 + self.draw(longest)
        cdef Py_ssize_t c = 1 + self.draw(longest)
        self.swap(i, 1 + a, 1 + a + b + c)
        self.swap(i, 1 + b, 1 + b + c)
        self.measure()

    cdef void write_after(self, Py_ssize_t i, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t n
        for n in range(count):
            i = i + 1 if i + 1 < self.size else 0
            self.tour[i] = self.scratch[n]

    cdef void wake(self, Py_ssize_t place) noexcept nogil:
        """Has both ends of the leg from that place looked at again."""
        cdef Py_ssize_t end
        cdef int32_t stop
        for end in range(2):
            stop = self.at(place + end)
            if not self.is_pending[stop]:
                self.is_pending[stop], self.pending[self.waiting] = True, stop
                self.waiting += 1
