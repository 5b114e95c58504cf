"""The containers of a kinematic search. All draw on one allowance of memory."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy

# A binary heap. Each item is a key's bits above an index, so that it compares as an integer.
cdef struct BinaryHeap:
    uint64_t* items
    Py_ssize_t size
    Py_ssize_t capacity

# An open-addressed set of non-zero numbers.
cdef struct HashSet:
    uint64_t* slots
    Py_ssize_t size
    Py_ssize_t capacity


cdef inline bint make_room(
    void** items, Py_ssize_t* capacity, Py_ssize_t needed, size_t item_size, int64_t* allowance
) noexcept nogil:
    """Grows an array by a quarter or so. False if the allowance or the memory has run out."""
    if needed <= capacity[0]:
        return True
    cdef Py_ssize_t larger = needed + needed // 4 + 256
    cdef int64_t extra = (larger - capacity[0]) * item_size
    cdef void* moved = realloc(items[0], larger * item_size) if extra <= allowance[0] else NULL
    if moved:
        items[0], capacity[0], allowance[0] = moved, larger, allowance[0] - extra
    return moved != NULL


cdef inline bint heap_push(
    BinaryHeap* heap, float key, int32_t index, int64_t* allowance
) noexcept nogil:
    """`key` must not be negative."""
    cdef uint32_t bits
    cdef Py_ssize_t hole = heap.size
    if not make_room(<void**>&heap.items, &heap.capacity, hole + 1, sizeof(uint64_t), allowance):
        return False
    memcpy(&bits, &key, sizeof(float))
    cdef uint64_t item = <uint64_t>bits << 32 | <uint32_t>index
    while hole and item < heap.items[(hole - 1) // 2]:
        heap.items[hole] = heap.items[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap.items[hole] = item
    heap.size += 1
    return True


cdef inline float least_key(const BinaryHeap* heap) noexcept nogil:
    cdef uint32_t bits = heap.items[0] >> 32
    cdef float key
    memcpy(&key, &bits, sizeof(float))
    return key


cdef inline int32_t heap_pop(BinaryHeap* heap) noexcept nogil:
    cdef uint64_t top = heap.items[0], item = heap.items[heap.size - 1]
    cdef Py_ssize_t hole = 0, child = 1
    heap.size -= 1
    while child < heap.size:
        child += heap.items[child + 1] < heap.items[child]
        if item <= heap.items[child]:
            break
        heap.items[hole] = heap.items[child]
        hole, child = child, 2 * child + 1
    heap.items[hole] = item
    return <int32_t>(top & 0x7fffffff)


cdef inline uint64_t* _slot(const HashSet* numbers, uint64_t number) noexcept nogil:
    cdef uint64_t index = (number * 0x9E3779B97F4A7C15ULL) >> 32, mask = numbers.capacity - 1
    while numbers.slots[index & mask] and numbers.slots[index & mask] != number:
        index += 1
    return numbers.slots + (index & mask)


cdef inline bint set_has(const HashSet* numbers, uint64_t number) noexcept nogil:
    return numbers.size and _slot(numbers, number)[0]


cdef inline bint set_add(HashSet* numbers, uint64_t number, int64_t* allowance) noexcept nogil:
    """`number` must be new."""
    cdef HashSet old = numbers[0]
    cdef Py_ssize_t capacity = max(2 * old.capacity, 1024), i
    cdef uint64_t* slots = NULL
    if 2 * old.size >= old.capacity:
        if capacity * <int64_t>sizeof(uint64_t) <= allowance[0]:
            slots = <uint64_t*>calloc(capacity, sizeof(uint64_t))
        if not slots:
            return False
        numbers.slots, numbers.capacity = slots, capacity
        allowance[0] -= (capacity - old.capacity) * sizeof(uint64_t)
        for i in range(old.capacity):
            if old.slots[i]:
                _slot(numbers, old.slots[i])[0] = old.slots[i]
        free(old.slots)
    _slot(numbers, number)[0] = number
    numbers.size += 1
    return True
