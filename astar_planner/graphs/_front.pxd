"""One front of Dijkstra's algorithm or A*, over arcs that are grouped by their tails."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from astar_planner.search.indexed_heap cimport IndexedHeap, Item, Vertex, heap_put, heap_remove

cdef struct Arc:
    double cost
    int32_t head
    int32_t edge  # what it stands for

cdef struct Arcs:
    const int32_t* firsts  # those from a node lie between its entry here and the next
    const Arc* arcs


cdef class Front:
    cdef IndexedHeap heap  # a vertex's link is the edge that it was reached by, or -1 at a source
    cdef int32_t* reached
    cdef Py_ssize_t count  # of those reached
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


cdef inline double g_of(Front front, int32_t node) noexcept nogil:
    return number_of(front.heap.vertices[node].g)


cdef inline double least_key(Front front) noexcept nogil:
    return number_of(front.heap.items[1].key) if front.heap.size else INFINITY


cdef inline int32_t pop(Front front) noexcept nogil:
    cdef int32_t node = front.heap.items[1].cell
    heap_remove(&front.heap, node)
    return node


cdef inline void reach(Front front, int32_t node, int32_t edge, double g, double h) noexcept nogil:
    """`g` must be below what the node has."""
    cdef Vertex* vertex = &front.heap.vertices[node]
    cdef Item item
    if vertex.g == bits_of(INFINITY):
        front.reached[front.count] = node
        front.count += 1
    vertex.g, vertex.link = bits_of(g), edge
    item.key, item.rhs, item.cell = bits_of(g + h), vertex.g, node
    heap_put(&front.heap, item)
