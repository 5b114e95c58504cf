"""Exact Euclidean distances to obstacles, and the costs that follow from them."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint32_t

from astar_planner.costmap.terrain cimport INSCRIBED, LETHAL, MAX_OPEN, NO_INFORMATION


def squared_distances(const uint8_t[:, ::1] sources, uint32_t reach):
    """Meijster, Roerdink and Hesselink's two passes (2000), skipping what is out of reach."""
    cdef Py_ssize_t height = sources.shape[0], width = sources.shape[1], row
    result = np.empty((height, width), np.uint32)
    cdef uint32_t[:, ::1] out = result
    cdef int64_t[:, ::1] scratch = np.empty((3, width), np.int64)
    with nogil:
        _vertical_distances(sources, reach + 1, out)
        for row in range(height):
            _row_distances(
                &out[row, 0], width, reach, &scratch[0, 0], &scratch[1, 0], &scratch[2, 0]
            )
    return result


cdef void _vertical_distances(
    const uint8_t[:, ::1] sources, uint32_t far, uint32_t[:, ::1] out
) noexcept nogil:
    cdef Py_ssize_t height = out.shape[0], width = out.shape[1], row, x
    cdef const uint8_t* is_source
    cdef uint32_t* here
    cdef uint32_t step
    for x in range(width):
        out[0, x] = 0 if sources[0, x] else far
    for row in range(1, height):
        is_source, here = &sources[row, 0], &out[row, 0]
        for x in range(width):
            step = min(here[x - width] + 1u, far)
            here[x] = 0 if is_source[x] else step
    for row in range(height - 2, -1, -1):
        here = &out[row, 0]
        for x in range(width):
            here[x] = min(here[x], here[x + width] + 1u)


cdef void _row_distances(
    uint32_t* row,
    Py_ssize_t width,
    int64_t reach,
    int64_t* apexes,
    int64_t* heights,
    int64_t* starts,
) noexcept nogil:
    """Replaces vertical distances with the lower envelope of one parabola for each column."""
    cdef int64_t far = reach * reach + 1, height, start, end, x
    cdef Py_ssize_t count = 0, top
    for x in range(width):
        if row[x] > reach:
            continue
        height = <int64_t>row[x] * row[x]
        start = 0
        while count:
            top = count - 1
            start = _overtakes(apexes[top], heights[top], x, height)
            if start > starts[top]:
                break
            count, start = top, 0
        if start < width:
            apexes[count], heights[count], starts[count] = x, height, start
            count += 1

    for x in range(width):
        row[x] = far
    for top in range(count):
        end = starts[top + 1] if top + 1 < count else width
        for x in range(max(starts[top], apexes[top] - reach), min(end, apexes[top] + reach + 1)):
            row[x] = min((x - apexes[top]) * (x - apexes[top]) + heights[top], far)


cdef inline int64_t _overtakes(
    int64_t left, int64_t left_height, int64_t right, int64_t right_height
) noexcept nogil:
    """The first column at which the right parabola is the lower; at most 0 if it always is."""
    cdef int64_t rise = right * right - left * left + right_height - left_height
    if rise < 0:
        return 0
    if right - left == 1:  # nearly always, and it saves a division
        return rise // 2 + 1
    return rise // (2 * (right - left)) + 1


def fill_costs(
    box,
    const uint8_t[:, ::1] occupancy,
    const uint32_t[:, ::1] squared_clearance,
    const uint8_t[::1] cost_table,
    bint allow_unknown,
    uint8_t[:, ::1] costs,
    uint8_t[:, ::1] terrain,
):
    cdef Py_ssize_t left, bottom, right, top, row, x
    left, bottom, right, top = box
    cdef const uint8_t* table = &cost_table[0]
    cdef const uint32_t* clearance
    cdef const uint8_t* value
    cdef uint8_t* cost
    cdef uint8_t* ground
    with nogil:
        for row in range(bottom, top):
            value, clearance = &occupancy[row, 0], &squared_clearance[row + 1, 1]
            cost, ground = &costs[row, 0], &terrain[row + 1, 1]
            for x in range(left, right):
                cost[x] = ground[x] = table[clearance[x]]
                if value[x] == NO_INFORMATION:
                    if cost[x] < INSCRIBED:
                        cost[x], ground[x] = NO_INFORMATION, MAX_OPEN
                    if not allow_unknown:
                        ground[x] = LETHAL
                elif value[x]:
                    cost[x] = ground[x] = max(cost[x], value[x])
