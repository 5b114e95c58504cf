"""Lazy constraints addition search (Okumura, 2023): depth first, over whole configurations.

PIBT proposes one successor at a time. Each return to a configuration dictates the moves of more of
its robots, until every successor has been tried. That is what makes the search complete.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy, memset

from astar_planner.fleet.mapf._allowance cimport grow
from astar_planner.fleet.mapf._instance cimport Instance, degree, successor
from astar_planner.fleet.mapf._pibt cimport Pibt
from astar_planner.fleet.mapf._random cimport random_below, random_bits

cdef enum:
    NO_NODE = -1
    REVISITS_PER_RESTART = 1000  # on average; a restart gets the search out of a bad corner

cdef struct LacamNode:
    # The next constraints to try: the actions of the first `depth` robots, as one number's digits.
    uint64_t actions
    int32_t depth
    int32_t parent
    uint32_t hash
    int32_t next_in_bucket


@cython.final
cdef class Lacam:
    """Finds a first solution. `by_distance` lists the robots, furthest from its goal first."""

    cdef Instance instance
    cdef Pibt pibt
    cdef const int32_t[::1] by_distance
    cdef uint64_t random
    cdef int64_t allowance
    cdef LacamNode* nodes
    cdef int32_t* rows  # for each node, its configuration and then its robots by priority
    cdef int32_t* buckets  # of the hash table of nodes
    cdef int32_t* stack
    cdef Py_ssize_t node_count, bucket_count, stack_size
    cdef Py_ssize_t node_capacity, row_capacity, bucket_capacity, stack_capacity
    cdef int32_t closest, fewest_away  # the node with the fewest robots away from their goals

    def __init__(self, Instance instance, by_distance, uint64_t seed, int64_t allowance):
        self.instance, self.by_distance = instance, by_distance
        self.random, self.allowance = seed, allowance
        self.pibt = Pibt(instance, random_bits(&self.random))
        self.fewest_away = instance.robots + 1
        self._visit(&instance.starts[0], NO_NODE)

    def __dealloc__(self):
        free(self.nodes)
        free(self.rows)
        free(self.buckets)
        free(self.stack)

    def advance(self, Py_ssize_t steps):
        """Tries that many successors. False once it has a solution, or has tried everything."""
        with nogil:
            while steps and self.stack_size and self.fewest_away:
                self._step()
                steps -= 1
        return self.stack_size > 0 and self.fewest_away > 0

    def stragglers(self):
        """The robots that are away from their goals in the best configuration so far."""
        cdef const int32_t* vertices = self._configuration(self.closest)
        return [i for i in range(self.instance.robots) if vertices[i] != self.instance.goals[i]]

    def configurations(self):
        """The vertices, [step, robot], from the starts to the best configuration so far."""
        cdef int32_t node = self.closest
        cdef Py_ssize_t step
        chain = []
        while node != NO_NODE:
            chain.append(node)
            node = self.nodes[node].parent
        cdef int32_t[:, ::1] vertices = np.empty((len(chain), self.instance.robots), np.int32)
        for step, node in enumerate(reversed(chain)):
            memcpy(&vertices[step, 0], self._configuration(node), self._row_bytes())
        return np.asarray(vertices)

    cdef inline size_t _row_bytes(self) noexcept nogil:
        return self.instance.robots * sizeof(int32_t)

    cdef inline int32_t* _configuration(self, Py_ssize_t node) noexcept nogil:
        return self.rows + 2 * node * self.instance.robots

    cdef inline int32_t* _order(self, Py_ssize_t node) noexcept nogil:
        return self._configuration(node) + self.instance.robots

    cdef int _step(self) except -1 nogil:
        cdef int32_t node = self.stack[self.stack_size - 1]
        if self.nodes[node].depth > self.instance.robots:
            self.stack_size -= 1
            return 0
        self.pibt.begin(self._configuration(node))
        cdef bint is_found = self._constrain(node) and self.pibt.complete(self._order(node))
        self.pibt.end()
        return self._visit(&self.pibt.next[0], node) if is_found else 0

    cdef bint _constrain(self, int32_t index) noexcept nogil:
        """Gives PIBT the node's next constraints, and counts on. False if they conflict."""
        cdef LacamNode* node = self.nodes + index
        cdef uint64_t digits = node.actions, combinations = 1
        cdef uint64_t shuffle = node.hash + index  # so that no direction is always tried first
        cdef int32_t i, robot, vertex, base, action
        cdef bint is_possible = True
        for i in range(node.depth):
            robot = self._order(index)[i]
            vertex = self._configuration(index)[robot]
            base = degree(self.instance, vertex) + 1
            action = (digits + random_below(&shuffle, base)) % base
            digits, combinations = digits // base, combinations * base
            if is_possible:
                is_possible = self.pibt.constrain(robot, successor(self.instance, vertex, action))
        node.actions += 1
        if node.actions == combinations:
            node.actions, node.depth = 0, node.depth + 1
        return is_possible

    cdef int _visit(self, const int32_t* configuration, int32_t parent) except -1 nogil:
        """Puts the configuration's node on top of the stack."""
        cdef uint32_t hash = _hash_of(configuration, self.instance.robots)
        cdef int32_t node = self._find(configuration, hash)
        if node == NO_NODE:
            node = self._add(configuration, hash, parent)
        elif not random_below(&self.random, REVISITS_PER_RESTART):
            node = 0
        if node != parent and self.nodes[node].depth <= self.instance.robots:
            grow(
                <void**>&self.stack, &self.stack_capacity, self.stack_size + 1,
                sizeof(int32_t), &self.allowance,
            )
            self.stack[self.stack_size] = node
            self.stack_size += 1
        return 0

    cdef int32_t _find(self, const int32_t* configuration, uint32_t hash) noexcept nogil:
        cdef int32_t node = self.buckets[hash % self.bucket_count] if self.node_count else NO_NODE
        while node != NO_NODE and (
            self.nodes[node].hash != hash
            or memcmp(self._configuration(node), configuration, self._row_bytes())
        ):
            node = self.nodes[node].next_in_bucket
        return node

    cdef int32_t _add(
        self, const int32_t* configuration, uint32_t hash, int32_t parent
    ) except -1 nogil:
        cdef int32_t node = self.node_count
        grow(<void**>&self.nodes, &self.node_capacity, node + 1, sizeof(LacamNode), &self.allowance)
        grow(
            <void**>&self.rows, &self.row_capacity, node + 1, 2 * self._row_bytes(), &self.allowance
        )
        if node == self.bucket_count:
            self._rehash(4 * self.bucket_count + 255)
        self.nodes[node] = LacamNode(0, 0, parent, hash, NO_NODE)
        self.node_count += 1
        self._link(node)
        memcpy(self._configuration(node), configuration, self._row_bytes())
        cdef int32_t away = self._prioritise(node, parent)
        if away < self.fewest_away:
            self.closest, self.fewest_away = node, away
        return node

    cdef int32_t _prioritise(self, int32_t node, int32_t parent) noexcept nogil:
        """Orders the robots, longest away from its goal first, and counts those that are away.

        They keep the order that they had in the parent, so there is nothing to sort.
        """
        cdef const int32_t* before = &self.by_distance[0]
        cdef const int32_t* vertices = self._configuration(node)
        cdef int32_t* order = self._order(node)
        cdef int32_t i, robot, away = 0
        if parent != NO_NODE:
            before = self._order(parent)
        for i in range(self.instance.robots):
            if vertices[before[i]] != self.instance.goals[before[i]]:
                order[away] = before[i]
                away += 1
        order += away
        for i in range(self.instance.robots):
            robot = self.by_distance[i]
            if vertices[robot] == self.instance.goals[robot]:
                order[0] = robot
                order += 1
        return away

    cdef int _rehash(self, Py_ssize_t count) except -1 nogil:
        cdef int32_t node
        grow(<void**>&self.buckets, &self.bucket_capacity, count, sizeof(int32_t), &self.allowance)
        self.bucket_count = count
        memset(self.buckets, NO_NODE, count * sizeof(int32_t))
        for node in range(self.node_count):
            self._link(node)
        return 0

    cdef inline void _link(self, int32_t node) noexcept nogil:
        cdef int32_t* bucket = self.buckets + self.nodes[node].hash % self.bucket_count
        self.nodes[node].next_in_bucket = bucket[0]
        bucket[0] = node


cdef inline uint32_t _hash_of(const int32_t* configuration, int32_t robots) noexcept nogil:
    cdef uint64_t state = 0
    cdef int32_t robot
    for robot in range(robots):
        state = (state + configuration[robot]) * 0x9E3779B97F4A7C15ULL
    return random_bits(&state)
