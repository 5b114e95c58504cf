"""A priority queue: a 4-ary heap in which every cell knows its place."""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport realloc

cdef struct Vertex:
    int64_t g
    int32_t place  # in the heap, counted from 1; 0 if it is not queued
    int32_t link  # for the search to use: D* Lite keeps the cell's index on its last route here

# Only a queued cell's rhs differs from its g, so it is kept here and not for every cell.
# In the searches that have no rhs, it is a copy of g, to break ties by.
cdef struct Item:
    int64_t key
    int64_t rhs
    int32_t cell

cdef struct IndexedHeap:
    Item* items  # the top is items[1]
    Py_ssize_t size
    Py_ssize_t capacity
    Vertex* vertices


cdef inline bint heap_reserve(IndexedHeap* heap, Py_ssize_t pushes) noexcept nogil:
    """Makes room for that many more items. False if memory has run out."""
    if heap.size + pushes <= heap.capacity:
        return True
    cdef Py_ssize_t capacity = 2 * heap.capacity + pushes + 1024
    cdef Item* moved = <Item*>realloc(heap.items, (capacity + 1) * sizeof(Item))
    if moved:
        heap.items, heap.capacity = moved, capacity
    return moved != NULL


cdef inline void heap_put(IndexedHeap* heap, Item item) noexcept nogil:
    """Queues a cell, or moves it if it is queued."""
    cdef Py_ssize_t place = heap.vertices[item.cell].place
    if not place:
        heap.size += 1
        place = heap.size
    _settle(heap, place, item)


cdef inline void heap_remove(IndexedHeap* heap, Py_ssize_t cell) noexcept nogil:
    """Does nothing if the cell is not queued."""
    cdef Py_ssize_t place = heap.vertices[cell].place
    if place:
        heap.vertices[cell].place = 0
        heap.size -= 1
        if place <= heap.size:
            _settle(heap, place, heap.items[heap.size + 1])


cdef inline void heap_clear(IndexedHeap* heap) noexcept nogil:
    while heap.size:
        heap_remove(heap, heap.items[heap.size].cell)


cdef inline void heap_reorder(IndexedHeap* heap) noexcept nogil:
    """After keys have been changed in place (Floyd, 1964)."""
    cdef Py_ssize_t place
    for place in range((heap.size + 2) >> 2, 0, -1):
        _sink(heap, place, heap.items[place])


cdef inline bint _before(const Item* a, const Item* b) noexcept nogil:
    return (a.key < b.key) | ((a.key == b.key) & (a.rhs > b.rhs))


cdef inline void _settle(IndexedHeap* heap, Py_ssize_t hole, Item item) noexcept nogil:
    """Moves the hole up or down to where `item` belongs, and fills it."""
    cdef Py_ssize_t began = hole
    while hole > 1 and _before(&item, &heap.items[(hole + 2) >> 2]):
        _fill(heap, hole, heap.items[(hole + 2) >> 2])
        hole = (hole + 2) >> 2
    if hole == began:
        _sink(heap, hole, item)
    else:
        _fill(heap, hole, item)


cdef inline void _sink(IndexedHeap* heap, Py_ssize_t hole, Item item) noexcept nogil:
    cdef Item* items = heap.items
    cdef Py_ssize_t size = heap.size, first, child, best
    while 4 * hole - 2 <= size:
        best = first = 4 * hole - 2
        for child in range(first + 1, min(first + 4, size + 1)):
            best = child if _before(&items[child], &items[best]) else best
        if not _before(&items[best], &item):
            break
        _fill(heap, hole, items[best])
        hole = best
    _fill(heap, hole, item)


cdef inline void _fill(IndexedHeap* heap, Py_ssize_t place, Item item) noexcept nogil:
    heap.items[place] = item
    heap.vertices[item.cell].place = place
