"""The open list and g values of one graph search, and the adjacency array that it reads."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from astar_planner.search.indexed_heap cimport IndexedHeap, Item, Vertex, heap_put, heap_remove

cdef struct Arc:
    double cost
    int32_t head
    int32_t edge  # its index among the graph's edges, or among the hierarchy's links

cdef struct Arcs:
    const int32_t* firsts  # a node's arcs run from firsts[node] up to firsts[node + 1]
    const Arc* arcs


cdef class GraphFrontier:
    cdef IndexedHeap heap  # a vertex's link is the edge that it was reached by, or -1 at a source
    cdef int32_t* reached
    cdef Py_ssize_t count  # of the nodes reached
    cdef list memory

    cdef void clear(self) noexcept nogil


cdef class Adjacency:
    cdef Arcs view
    cdef list memory


# The heap holds whole numbers. Doubles that are not negative sort as their bits do.
cdef inline int64_t bits_of(double number) noexcept nogil:
    cdef int64_t bits
    memcpy(&bits, &number, 8)
    return bits


cdef inline double number_of(int64_t bits) noexcept nogil:
    cdef double number
    memcpy(&number, &bits, 8)
    return number


cdef inline double g_of(GraphFrontier frontier, int32_t node) noexcept nogil:
    return number_of(frontier.heap.vertices[node].g)


cdef inline double least_key(GraphFrontier frontier) noexcept nogil:
    return number_of(frontier.heap.items[1].key) if frontier.heap.size else INFINITY


cdef inline int32_t pop(GraphFrontier frontier) noexcept nogil:
    cdef int32_t node = frontier.heap.items[1].cell
    heap_remove(&frontier.heap, node)
    return node


cdef inline void reach(
    GraphFrontier frontier, int32_t node, int32_t edge, double g, double h
) noexcept nogil:
    """Queues the node with a new `g`, which must be lower than its present one."""
    cdef Vertex* vertex = &frontier.heap.vertices[node]
    cdef Item item
    if vertex.g == bits_of(INFINITY):
        frontier.reached[frontier.count] = node
        frontier.count += 1
    vertex.g, vertex.link = bits_of(g), edge
    item.key, item.rhs, item.cell = bits_of(g + h), vertex.g, node
    heap_put(&frontier.heap, item)
