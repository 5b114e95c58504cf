"""One robot's route on its roadmap, among the moves of all the others.

Dijkstra's search from the targets finds the way past the robots that stand. Its distances then
guide safe-interval path planning (Phillips and Likhachev, 2011) among those that move.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, atan2, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free

from astar_planner.costmap.terrain cimport Point
from astar_planner.fleet._dependency_graph cimport DependencyGraph
from astar_planner.fleet._roadmap_graph cimport RoadmapEdge, RoadmapGraph
from astar_planner.fleet.moves cimport (
    GONE, STANDING, Move, MoveIndex, add_to_index, clear_index, exclude, first_near,
)
from astar_planner.search.bounded_memory cimport BinaryHeap, heap_pop, heap_push, make_room

cdef double HEURISTIC_WEIGHT = 1.3
cdef double TURNS_WHILE_DRIVING = 0.5  # the share of a turn's time that it costs

cdef struct TimeSpan:
    double start, end

# A node during one of its safe intervals.
cdef struct Visit:
    TimeSpan safe
    double departure, arrival  # from its parent, and here
    int32_t node, parent
    bint is_last, is_closed  # of its node's intervals


@cython.final
cdef class RouteSearch:
    cdef DependencyGraph plans
    cdef RoadmapGraph graph
    cdef int robot
    cdef MoveIndex standing
    cdef double[::1] distances
    cdef int32_t[::1] onward, first_visits  # for each node: its next edge, and its first interval
    cdef BinaryHeap queue
    cdef Visit* visits
    cdef TimeSpan* taken
    cdef Py_ssize_t visit_count, visit_capacity, taken_count, taken_capacity
    cdef int64_t no_limit

    def __cinit__(self, DependencyGraph plans, RoadmapGraph graph, int robot):
        cdef int32_t number
        cdef int other
        self.plans, self.graph, self.robot, self.no_limit = plans, graph, robot, 1LL << 62
        self.standing.reach = plans.index.reach
        clear_index(&self.standing)
        for other in range(plans.firsts.shape[0]):
            number = plans.firsts[other]
            while number >= 0 and other != robot:
                if plans.moves[number].stage == STANDING or plans.immobile[other]:
                    add_to_index(&self.standing, number, plans.moves + number)
                number = plans.moves[number].next

    def __dealloc__(self):
        free(self.standing.entries)
        free(self.queue.items)
        free(self.visits)
        free(self.taken)

    def spread_from(self, const int64_t[::1] targets, double penalty):
        cdef uint8_t[::1] is_settled = np.zeros(self.graph.node_count, np.uint8)
        cdef const RoadmapEdge* edge
        cdef int32_t node, number
        cdef double through
        self.distances = np.full(self.graph.node_count, INFINITY)
        self.onward, self.queue.size = np.full(self.graph.node_count, -1, np.int32), 0
        with nogil:
            for number in range(targets.shape[0]):
                self.distances[targets[number]] = 0
                self.push(0, targets[number])
            while self.queue.size:
                node = heap_pop(&self.queue)
                number = -1 if is_settled[node] else self.graph.nodes[node].first_in
                is_settled[node] = True
                while number >= 0:
                    edge = self.graph.edges + number
                    through = self.distances[node] + edge.length
                    if through < self.distances[edge.tail] and not is_settled[edge.tail]:
                        through += self.toll(edge, penalty)
                        if through < self.distances[edge.tail]:
                            self.distances[edge.tail], self.onward[edge.tail] = through, number
                            self.push(through, edge.tail)
                    number = edge.next_in

    def route_from(self, int32_t node):
        cdef const RoadmapEdge* edge
        cdef const Move* other
        cdef Point a, b = self.graph.nodes[node].at
        cdef int32_t entry
        if self.distances[node] == INFINITY:
            return None
        points, in_the_way = [(b.x, b.y)], {}
        while self.onward[node] >= 0:
            edge = self.graph.edges + self.onward[node]
            node, a, b = edge.head, b, self.graph.nodes[edge.head].at
            points.append((b.x, b.y))
            entry = first_near(&self.standing, a, b)
            while entry:
                other = self.plans.moves + self.standing.entries[entry].move
                entry = self.standing.entries[entry].next
                if self.plans.meets(self.robot, a, b, other):
                    in_the_way[other.robot] = None
        return np.array(points), list(in_the_way)

    def timed_route_from(self, int32_t node, double now, double speed, double turn_rate):
        cdef double ready = max(self.plans.moves[self.plans.last_of(self.robot)].start, now)
        cdef int32_t found
        self.first_visits = np.full(self.graph.node_count, -1, np.int32)
        with nogil:
            found = self.search(node, ready, speed, turn_rate)
        if found < 0:
            return None
        rows = []
        while found > 0:
            at = self.graph.nodes[self.visits[found].node].at
            rows.append((at.x, at.y, self.visits[found].departure, self.visits[found].arrival))
            found = self.visits[found].parent
        return np.array(rows[::-1]).reshape(-1, 4)

    cdef inline int push(self, double key, int32_t index) except -1 nogil:
        if not heap_push(&self.queue, key, index, &self.no_limit):
            raise MemoryError
        return 0

    cdef inline double toll(self, const RoadmapEdge* edge, double penalty) noexcept nogil:
        """For the robots that stand too near it."""
        cdef Point a = self.graph.nodes[edge.tail].at, b = self.graph.nodes[edge.head].at
        cdef int32_t entry = first_near(&self.standing, a, b)
        cdef const Move* other
        cdef double total = 0
        while entry:
            other = self.plans.moves + self.standing.entries[entry].move
            entry = self.standing.entries[entry].next
            if self.plans.meets(self.robot, a, b, other):
                total += INFINITY if self.plans.immobile[other.robot] else penalty
        return total

    cdef int32_t search(
        self, int32_t start, double ready, double speed, double turn_rate
    ) except -2 nogil:
        """The visit at which it can stay on a target for good, or -1."""
        cdef int32_t index, number
        cdef const RoadmapEdge* edge
        cdef Visit visit
        self.queue.size = self.visit_count = 0
        self.add_visit(start, -INFINITY, INFINITY)  # no plan leads past a robot that stands
        self.visits[0].arrival, self.first_visits[start] = ready, 0
        self.push(0, 0)
        while self.queue.size:
            index = heap_pop(&self.queue)
            visit, self.visits[index].is_closed = self.visits[index], True
            if self.distances[visit.node] == 0 and visit.safe.end == INFINITY:
                return index
            number = -1 if visit.is_closed else self.graph.nodes[visit.node].first_out
            while number >= 0:
                edge = self.graph.edges + number
                if self.distances[edge.head] < INFINITY:
                    self.follow(index, edge, ready, speed, turn_rate)
                number = edge.next_out
        return -1

    cdef int follow(
        self, int32_t index, const RoadmapEdge* edge, double ready, double speed, double turn_rate
    ) except -1 nogil:
        """To each safe interval of the edge's head, as early as the edge is free."""
        cdef Visit here = self.visits[index]
        cdef Point a = self.graph.nodes[edge.tail].at, b = self.graph.nodes[edge.head].at
        cdef double duration = edge.length / speed, departure, left
        cdef int32_t number = self.first_visit(edge.head)
        cdef bint has_looked = False
        cdef Visit* there
        cdef Py_ssize_t i
        if here.parent >= 0:
            duration += TURNS_WHILE_DRIVING / turn_rate * _turn(
                self.graph.nodes[self.visits[here.parent].node].at, a, b
            )
        while True:
            there = self.visits + number
            departure = max(here.arrival, there.safe.start - duration)
            if not there.is_closed and departure + duration < min(there.arrival, there.safe.end):
                if not has_looked:
                    has_looked = True
                    self.find_taken(a, b)
                for i in range(self.taken_count):
                    if self.taken[i].start < departure + duration:
                        departure = max(departure, self.taken[i].end)
                if departure <= here.safe.end and departure + duration < min(
                    there.arrival, there.safe.end
                ):
                    there.departure, there.arrival = departure, departure + duration
                    there.parent, left = index, self.distances[edge.head] / speed
                    self.push(there.arrival - ready + HEURISTIC_WEIGHT * left, number)
            if there.is_last:
                return 0
            number += 1

    cdef int32_t first_visit(self, int32_t node) except -1 nogil:
        """Its safe intervals are worked out when it is first reached."""
        cdef double free_from = -INFINITY
        cdef Py_ssize_t i
        if self.first_visits[node] < 0:
            self.first_visits[node] = self.visit_count
            self.find_taken(self.graph.nodes[node].at, self.graph.nodes[node].at)
            for i in range(self.taken_count):
                if self.taken[i].start > free_from:
                    self.add_visit(node, free_from, self.taken[i].start)
                    self.visits[self.visit_count - 1].is_last = False
                free_from = max(free_from, self.taken[i].end)
            self.add_visit(node, free_from, INFINITY)
        return self.first_visits[node]

    cdef int add_visit(self, int32_t node, double start, double end) except -1 nogil:
        if not make_room(
            <void**>&self.visits, &self.visit_capacity, self.visit_count + 1, sizeof(Visit),
            &self.no_limit,
        ):
            raise MemoryError
        self.visits[self.visit_count] = Visit(
            TimeSpan(start, end), INFINITY, INFINITY, node, -1, True, False
        )
        self.visit_count += 1
        return 0

    cdef int find_taken(self, Point a, Point b) except -1 nogil:
        """When others are too near the move from a to b, by when that begins."""
        cdef int32_t entry = first_near(&self.plans.index, a, b)
        cdef const Move* other
        cdef double limit
        self.taken_count = 0
        while entry:
            other = self.plans.moves + self.plans.index.entries[entry].move
            entry = self.plans.index.entries[entry].next
            if other.stage == GONE or other.robot == self.robot:
                continue
            limit = self.plans.radii[self.robot] + self.plans.radii[other.robot]
            if not exclude(a, b, other.a, other.b, limit):
                continue
            if self.plans.immobile[other.robot]:
                self.take(-INFINITY, INFINITY)
            elif other.since < other.start and exclude(a, b, other.a, other.a, limit):
                self.take(other.since, other.end)
            else:
                self.take(other.start, other.end)
        return 0

    cdef int take(self, double start, double end) except -1 nogil:
        cdef Py_ssize_t hole = self.taken_count
        if not make_room(
            <void**>&self.taken, &self.taken_capacity, hole + 1, sizeof(TimeSpan), &self.no_limit
        ):
            raise MemoryError
        while hole and self.taken[hole - 1].start > start:
            self.taken[hole], hole = self.taken[hole - 1], hole - 1
        self.taken[hole] = TimeSpan(start, end)
        self.taken_count += 1
        return 0


cdef inline double _turn(Point before, Point at, Point after) noexcept nogil:
    cdef double x = at.x - before.x, y = at.y - before.y, u = after.x - at.x, v = after.y - at.y
    return fabs(atan2(x * v - y * u, x * u + y * v))
