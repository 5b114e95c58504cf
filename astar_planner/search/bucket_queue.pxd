"""A priority queue for priorities that lie close together (Dial, 1969).

Buckets form a ring. Each is a stack, so ties go to the newest entry, which dives at the goal. An
entry that lies more than a ring past the lowest comes up too early, but never too late.
"""

from libc.stdint cimport int8_t, int32_t, int64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memset

cdef struct Entry:
    int64_t g
    int32_t cell
    int32_t next  # in the same bucket, or in the list of spare entries; 0 ends a list
    int8_t dx  # the step that led here; none, if all its neighbours are to be tried
    int8_t dy

cdef struct BucketQueue:
    int32_t* heads
    int64_t mask  # the ring's size less one
    int64_t lowest  # no entry lies in an earlier bucket
    Entry* entries
    int32_t spare  # when there is none, the entries in use are the first `size`
    Py_ssize_t size
    Py_ssize_t capacity


cdef inline int queue_init(BucketQueue* queue, int64_t largest_rise) except -1:
    """`queue` must be zeroed. Its ring gets more than `largest_rise` buckets."""
    cdef int64_t buckets = 1
    while buckets <= largest_rise:
        buckets *= 2
    queue.mask = buckets - 1
    queue.heads = <int32_t*>calloc(buckets, sizeof(int32_t))
    if not queue.heads:
        raise MemoryError
    return 0


cdef inline void queue_free(BucketQueue* queue) noexcept nogil:
    free(queue.heads)
    free(queue.entries)


cdef inline bint queue_reserve(BucketQueue* queue, Py_ssize_t pushes) noexcept nogil:
    """Makes room for that many pushes. False if memory has run out."""
    if queue.size + pushes <= queue.capacity:
        return True
    cdef Py_ssize_t capacity = 2 * queue.capacity + pushes + 1024
    cdef Entry* moved = NULL
    if capacity < 0x7fffffff:
        moved = <Entry*>realloc(queue.entries, (capacity + 1) * sizeof(Entry))
    if not moved:
        return False
    queue.entries, queue.capacity = moved, capacity
    return True


cdef inline void queue_push(
    BucketQueue* queue, int64_t bucket, int32_t cell, int64_t g, int8_t dx, int8_t dy
) noexcept nogil:
    cdef int32_t* head = &queue.heads[bucket & queue.mask]
    cdef int32_t slot = queue.spare if queue.spare else queue.size + 1
    cdef Entry* entry = &queue.entries[slot]
    queue.spare = entry.next if queue.spare else 0
    entry.g, entry.cell, entry.next, entry.dx, entry.dy = g, cell, head[0], dx, dy
    head[0] = slot
    queue.size += 1
    queue.lowest = min(queue.lowest, bucket)


cdef inline Entry queue_pop(BucketQueue* queue) noexcept nogil:
    """The newest entry of the lowest bucket. The queue must not be empty."""
    while not queue.heads[queue.lowest & queue.mask]:
        queue.lowest += 1
    cdef int32_t* head = &queue.heads[queue.lowest & queue.mask]
    cdef int32_t slot = head[0]
    cdef Entry entry = queue.entries[slot]
    head[0] = entry.next
    queue.entries[slot].next = queue.spare
    queue.spare = slot
    queue.size -= 1
    return entry


cdef inline void queue_restart(BucketQueue* queue, int64_t lowest) noexcept nogil:
    if queue.size:
        memset(queue.heads, 0, (queue.mask + 1) * sizeof(int32_t))
    queue.size = queue.spare = 0
    queue.lowest = lowest
