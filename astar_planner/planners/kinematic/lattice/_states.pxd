"""The nodes of a lattice search, and the hash table that finds one by its state."""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free

from astar_planner.search.bounded_memory cimport make_room

cdef enum Stage:
    ESTIMATED, EVALUATED, CLOSED

# How the robot arrived is part of it, as the change penalty depends on that.
cdef struct LatticeState:
    int32_t x, y
    uint8_t heading
    int8_t gear, steer

cdef struct LatticeNode:
    double g
    float h
    int32_t parent  # -1 if a curve leads to it from the start
    LatticeState state
    int16_t control  # from its parent
    uint8_t stage

cdef struct NodeTable:
    LatticeNode* nodes
    Py_ssize_t count, capacity
    int32_t* slots  # a node's index plus 1
    Py_ssize_t slot_count


cdef inline uint64_t _first_slot(LatticeState state) noexcept nogil:
    """The same for all arrivals at one pose, so that they lie in one run of slots."""
    cdef uint64_t key = <uint64_t>state.y << 36 | <uint64_t>state.x << 8 | state.heading
    key *= 0x9E3779B97F4A7C15ULL
    return (key ^ key >> 29) * 0x9E3779B97F4A7C15ULL >> 32


cdef inline bint _is_same_pose(LatticeState a, LatticeState b) noexcept nogil:
    return a.x == b.x and a.y == b.y and a.heading == b.heading


cdef inline int32_t* slot_of(const NodeTable* table, LatticeState state) noexcept nogil:
    """It holds 0 if there is no such node. The table must have had room reserved."""
    cdef uint64_t index = _first_slot(state), mask = table.slot_count - 1
    cdef LatticeState other
    while table.slots[index & mask]:
        other = table.nodes[table.slots[index & mask] - 1].state
        if _is_same_pose(other, state) and other.gear == state.gear and other.steer == state.steer:
            break
        index += 1
    return table.slots + (index & mask)


cdef inline bint is_reached_below(
    const NodeTable* table, LatticeState state, double g
) noexcept nogil:
    """Whether any arrival at its pose costs less than `g`."""
    cdef uint64_t index = _first_slot(state), mask = table.slot_count - 1
    cdef const LatticeNode* other
    while table.slots[index & mask]:
        other = table.nodes + table.slots[index & mask] - 1
        if other.g < g and _is_same_pose(other.state, state):
            return True
        index += 1
    return False


cdef inline bint reserve_node(NodeTable* table, int64_t* allowance) noexcept nogil:
    """Makes room for one more. False if the allowance or the memory has run out."""
    cdef Py_ssize_t slot_count = max(4 * table.slot_count, 8192), i
    cdef int32_t* slots = NULL
    if 2 * table.count >= table.slot_count:
        if slot_count * <int64_t>sizeof(int32_t) <= allowance[0]:
            slots = <int32_t*>calloc(slot_count, sizeof(int32_t))
        if not slots:
            return False
        allowance[0] -= (slot_count - table.slot_count) * sizeof(int32_t)
        free(table.slots)
        table.slots, table.slot_count = slots, slot_count
        for i in range(table.count):
            slot_of(table, table.nodes[i].state)[0] = i + 1
    return make_room(
        <void**>&table.nodes, &table.capacity, table.count + 1, sizeof(LatticeNode), allowance
    )
