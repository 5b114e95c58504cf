"""The nodes of a lattice search, and the hash table that finds one by its state."""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free

from astar_planner.search.bounded_memory cimport make_room

cdef enum Stage:
    ESTIMATED, EVALUATED, CLOSED

# How the robot arrived is part of it, as the change penalty depends on that.
cdef struct State:
    int32_t x, y
    uint8_t heading
    int8_t gear, steering

cdef struct LatticeNode:
    double g
    float h
    int32_t parent  # -1 if a curve leads to it from the start
    State state
    int16_t control  # from its parent
    uint8_t stage

cdef struct NodeTable:
    LatticeNode* nodes
    Py_ssize_t count, capacity
    int32_t* slots  # a node's index plus 1
    Py_ssize_t slot_count


cdef inline int32_t* slot_of(const NodeTable* table, State state) noexcept nogil:
    """It holds 0 if there is no such node. The table must have had room reserved."""
    cdef uint64_t index = <uint64_t>state.y << 40 | <uint64_t>state.x << 12 | state.heading << 4
    cdef uint64_t mask = table.slot_count - 1
    cdef const State* other
    index = (index + 3 * state.gear + state.steering + 4) * 0x9E3779B97F4A7C15ULL
    index = (index ^ index >> 29) * 0x9E3779B97F4A7C15ULL >> 32
    while table.slots[index & mask]:
        other = &table.nodes[table.slots[index & mask] - 1].state
        if (
            other.x == state.x and other.y == state.y and other.heading == state.heading
            and other.gear == state.gear and other.steering == state.steering
        ):
            break
        index += 1
    return table.slots + (index & mask)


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
