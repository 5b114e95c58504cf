"""Prepares a contraction hierarchy: contracts the nodes one by one, and adds shortcuts.

Geisberger, Sanders, Schultes and Delling, "Contraction Hierarchies: Faster and Simpler
Hierarchical Routing in Road Networks", 2008.

Unlike roads, a grid grows dense as it is contracted. The last nodes are then left as they are, and
form a core (Bauer and others, "Combining Hierarchical and Goal-Directed Speed-Up Techniques for
Dijkstra's Algorithm", 2010).
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t

from astar_planner.graphs._frontier cimport GraphFrontier, g_of, least_key, pop, reach
from astar_planner.search.indexed_heap cimport Item, heap_put

cdef enum:
    OUT, IN
    NONE = -1
    WITNESS_LIMIT = 200  # nodes; giving up sooner only adds a shortcut that is not needed
    MOST_LINKS = 48  # of the next node to contract; the work grows as the cube of this

# An edge of the graph, or a shortcut for two links.
cdef struct HierarchyLink:
    double cost
    int32_t ends[2]  # the node that it leads to, and the one that it comes from
    int32_t next[2]  # in the list of those out of its tail, and of those into its head
    int32_t parts[2]  # two links, or an edge and NONE

LINK = np.dtype([("cost", "f8"), ("ends", "i4", 2), ("next", "i4", 2), ("parts", "i4", 2)])


@cython.final
cdef class Contraction:
    cdef object memory
    cdef HierarchyLink* links
    cdef Py_ssize_t count
    cdef int32_t[:, ::1] lists  # for each node, its first link out and in
    cdef int32_t[::1] ranks, depths  # a node's rank is NONE until it has been contracted
    cdef int32_t contracted
    cdef GraphFrontier witnesses, queue

    def __cinit__(
        self, Py_ssize_t nodes, const int32_t[::1] tails, const int32_t[::1] heads,
        const double[::1] costs,
    ):
        cdef int32_t edge, node
        self.memory, self.lists = np.empty(0, LINK), np.full((nodes, 2), NONE, np.int32)
        self.ranks, self.depths = np.full(nodes, NONE, np.int32), np.zeros(nodes, np.int32)
        self.witnesses, self.queue = GraphFrontier(nodes), GraphFrontier(nodes)
        for edge in range(tails.shape[0]):
            if tails[edge] != heads[edge]:
                self.connect(tails[edge], heads[edge], costs[edge], edge, NONE)
        for node in range(nodes):
            self.enqueue(node, self.importance(node))

    def advance(self, Py_ssize_t nodes):
        cdef int32_t node
        cdef int importance
        for _ in range(min(nodes, self.queue.heap.size)):
            node = pop(self.queue)
            if self.links_of(node) > MOST_LINKS:
                return True
            importance = self.importance(node)  # contracting its neighbours may have raised it
            if self.queue.heap.size and importance > self.queue.heap.items[1].key:
                self.enqueue(node, importance)
            else:
                self.contract(node)
        return not self.queue.heap.size

    def result(self):
        ranks = np.asarray(self.ranks)
        return np.where(ranks == NONE, self.contracted, ranks), self.memory[:self.count]

    cdef void enqueue(self, int32_t node, int importance) noexcept:
        cdef Item item
        item.key, item.cell = importance, node
        item.rhs = node * 2654435761U  # scatters ties, which keeps a chain's hierarchy shallow
        heap_put(&self.queue.heap, item)

    cdef int importance(self, int32_t node) except? -1:
        """The edge difference (shortcuts added less links removed), plus the node's depth."""
        return 2 * (self.add_shortcuts(node, False) - self.links_of(node)) + self.depths[node]

    cdef int links_of(self, int32_t node) noexcept:
        cdef int links = 0, side
        cdef int32_t link
        for side in (OUT, IN):
            link = self.lists[node, side]
            while link != NONE:
                link, links = self.links[link].next[side], links + 1
        return links

    cdef int contract(self, int32_t node) except -1:
        cdef int32_t link, other
        cdef int32_t* pointer
        cdef int side
        self.add_shortcuts(node, True)
        self.ranks[node], self.contracted = self.contracted, self.contracted + 1
        for side in (OUT, IN):
            link = self.lists[node, side]
            while link != NONE:
                other = self.links[link].ends[side]
                self.depths[other] = max(self.depths[other], self.depths[node] + 1)
                pointer = &self.lists[other, 1 - side]
                while pointer[0] != link:
                    pointer = &self.links[pointer[0]].next[1 - side]
                pointer[0] = self.links[link].next[1 - side]
                link = self.links[link].next[side]
        return 0

    cdef int add_shortcuts(self, int32_t node, bint commit) except -1:
        """Counts the paths through `node` that have no witness. `commit` adds their shortcuts."""
        cdef int32_t inward = self.lists[node, IN], outward, tail, head
        cdef int needed = 0
        cdef double cost
        while inward != NONE:
            tail, outward = self.links[inward].ends[IN], self.lists[node, OUT]
            self.witnesses.clear()
            reach(self.witnesses, tail, NONE, 0, 0)
            while outward != NONE:
                head = self.links[outward].ends[OUT]
                cost = self.links[inward].cost + self.links[outward].cost
                if not self.has_witness(node, head, cost):
                    needed += 1
                    if commit:
                        self.connect(tail, head, cost, inward, outward)
                outward = self.links[outward].next[OUT]
            inward = self.links[inward].next[IN]
        return needed

    cdef bint has_witness(self, int32_t avoided, int32_t head, double cost) noexcept:
        """Whether a path round `avoided` is as cheap. It resumes the search from the tail."""
        cdef int32_t node, link, other
        cdef double g
        while g_of(self.witnesses, head) > cost:
            if least_key(self.witnesses) > cost or self.witnesses.count > WITNESS_LIMIT:
                return False
            node = pop(self.witnesses)
            link = self.lists[node, OUT]
            while link != NONE:
                other = self.links[link].ends[OUT]
                g = g_of(self.witnesses, node) + self.links[link].cost
                if other != avoided and g < g_of(self.witnesses, other):
                    reach(self.witnesses, other, link, g, 0)
                link = self.links[link].next[OUT]
        return True

    cdef int connect(
        self, int32_t tail, int32_t head, double cost, int32_t first, int32_t second
    ) except -1:
        """Of two links between the same nodes, it keeps the cheaper."""
        cdef int32_t index = self.lists[tail, OUT]
        while index != NONE and self.links[index].ends[OUT] != head:
            index = self.links[index].next[OUT]
        if index == NONE:
            index = self.new_link()
            self.links[index].ends[:] = [head, tail]
            self.links[index].next[:] = [self.lists[tail, OUT], self.lists[head, IN]]
            self.lists[tail, OUT] = self.lists[head, IN] = index
        elif self.links[index].cost <= cost:
            return 0
        self.links[index].cost = cost
        self.links[index].parts[:] = [first, second]
        return 0

    cdef int32_t new_link(self) except -1:
        cdef unsigned char[::1] raw
        if self.count == len(self.memory):
            if self.count >= 1 << 30:
                raise MemoryError
            self.memory = np.concatenate([self.memory, np.empty(self.count + 1024, LINK)])
            raw = self.memory.view(np.uint8)
            self.links = <HierarchyLink*>&raw[0]
        self.count += 1
        return self.count - 1
