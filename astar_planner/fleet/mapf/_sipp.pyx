"""Safe interval path planning (Phillips and Likhachev, 2011): one robot's way among the others.

It is A* in space and time, with one state for each stretch of time in which a vertex is free.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport free

from astar_planner.fleet.mapf._allowance cimport grow
from astar_planner.fleet.mapf._instance cimport Instance, degree, distance
from astar_planner.fleet.mapf._random cimport random_below
from astar_planner.fleet.mapf._reservations cimport (
    Reservation,
    ReservationTable,
    StepPath,
    Timeline,
    first_after,
    safe_from,
)

cdef enum:
    NO_NODE = -1


cdef class Sipp:
    """Plans round the paths in a table, which must once have held the robot's own."""

    def __init__(self, Instance instance, ReservationTable table, uint64_t seed):
        self.instance, self.table, self.random = instance, table, seed

    def __dealloc__(self):
        free(self.nodes)
        free(self.buckets)

    cdef int find_path(
        self, int32_t robot, int32_t cost_limit, int64_t give_up_at, StepPath* path
    ) except -1 nogil:
        """The cheapest path within the limit. False if none, or `expanded` reaches `give_up_at`."""
        cdef int32_t start = self.instance.starts[robot], goal = self.instance.goals[robot], index
        cdef Py_ssize_t last_interval = self.table.timelines[goal].size - 1
        cdef SippNode node
        self.goal_free_from = safe_from(self.table.timelines + goal, last_interval)
        if self.goal_free_from > cost_limit:
            return False
        self.robot, self.cost_limit = robot, cost_limit
        self.search += 1
        self.node_count = self.bucket_count = self.lowest = 0
        _push(self, SippNode(start, 0, 0, NO_NODE, NO_NODE), distance(self.instance, robot, start))
        while self.lowest < self.bucket_count and self.expanded < give_up_at:
            index = self.buckets[self.lowest]
            if index == NO_NODE:
                self.lowest += 1
                continue
            node = self.nodes[index]
            self.buckets[self.lowest] = node.next_in_bucket
            if node.vertex == goal and node.interval == last_interval:
                _trace(self, index, path)
                return True
            _expand(self, index)
        return False


cdef inline int _expand(Sipp self, int32_t index) except -1 nogil:
    cdef SippNode node = self.nodes[index]
    cdef Reservation follower = self.table.timelines[node.vertex].items[node.interval]
    if follower.arrival < node.arrival:
        return 0
    self.expanded += 1
    cdef int32_t edges = degree(self.instance, node.vertex), _
    cdef int32_t first = self.instance.first_out[node.vertex]
    cdef int32_t edge = random_below(&self.random, edges)  # so that equal paths take turns
    for _ in range(edges):
        edge = edge + 1 if edge + 1 < edges else 0
        _step_to(self, self.instance.heads[first + edge], index, node.arrival + 1, &follower)
    return 0


cdef inline int _step_to(
    Sipp self, int32_t vertex, int32_t parent, int32_t earliest, const Reservation* follower
) except -1 nogil:
    """Opens each interval of the vertex that the robot can enter before `follower` catches it."""
    cdef int32_t to_go = distance(self.instance, self.robot, vertex), arrival
    cdef int32_t latest = min(follower.enter, self.cost_limit - to_go)
    if earliest > latest or to_go == self.instance.unreachable:
        return 0
    cdef Timeline* timeline = self.table.timelines + vertex
    cdef Reservation* closing
    cdef Py_ssize_t interval
    if not timeline.size:
        self.table.start_timeline(vertex)
    for interval in range(first_after(timeline, earliest), timeline.size):
        closing = timeline.items + interval
        arrival = max(earliest, safe_from(timeline, interval))
        if arrival > latest:
            break
        if arrival >= closing.enter:
            continue
        if closing.search == self.search and closing.arrival <= arrival:
            continue
        if arrival == follower.enter and arrival == safe_from(timeline, interval):
            if timeline.items[interval - 1].robot == follower.robot:  # the two would swap
                continue
        _push(self, SippNode(vertex, interval, arrival, parent, NO_NODE), to_go)
    return 0


cdef inline int _push(Sipp self, SippNode node, int32_t to_go) except -1 nogil:
    cdef Reservation* closing = self.table.timelines[node.vertex].items + node.interval
    closing.search, closing.arrival = self.search, node.arrival
    # No path can end before the goal is free. All that might end then tie, so the nearest leads.
    cdef int32_t priority = node.arrival + to_go
    if priority <= self.goal_free_from:
        priority = to_go
    cdef int64_t* allowance = &self.table.allowance
    grow(<void**>&self.nodes, &self.node_capacity, self.node_count + 1, sizeof(SippNode), allowance)
    grow(<void**>&self.buckets, &self.bucket_capacity, priority + 1, sizeof(int32_t), allowance)
    while self.bucket_count <= priority:
        self.buckets[self.bucket_count] = NO_NODE
        self.bucket_count += 1
    node.next_in_bucket = self.buckets[priority]
    self.nodes[self.node_count] = node
    self.buckets[priority] = self.node_count
    self.node_count += 1
    self.lowest = min(self.lowest, priority)
    return 0


cdef int _trace(Sipp self, int32_t index, StepPath* path) except -1 nogil:
    cdef int32_t step = self.nodes[index].arrival
    grow(<void**>&path.vertices, &path.capacity, step + 1, sizeof(int32_t), &self.table.allowance)
    path.cost = step
    while index != NO_NODE:
        while step >= self.nodes[index].arrival:
            path.vertices[step] = self.nodes[index].vertex
            step -= 1
        index = self.nodes[index].parent
    return 0
