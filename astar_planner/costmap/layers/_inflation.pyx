"""Exact Euclidean distances to obstacles, and the costs that follow from them."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t

from astar_planner.costmap.terrain cimport INSCRIBED, LETHAL, MAX_OPEN, NO_INFORMATION

ctypedef fused Rows:
    uint16_t
    uint32_t


def squared_distances(const uint8_t[:, ::1] sources, uint32_t reach):
    """Meijster, Roerdink and Hesselink's two passes (2000), skipping what is out of reach."""
    cdef Py_ssize_t height = sources.shape[0], width = sources.shape[1], row
    result = np.empty((height, width), np.uint32)
    cdef uint32_t[:, ::1] out = result
    cdef int64_t[:, ::1] scratch = np.empty((3, width), np.int64)
    with nogil:
        _vertical_distances[uint32_t](sources, reach + 1, out)
        for row in range(height):
            _row_distances(
                &out[row, 0], width, reach, &scratch[0, 0], &scratch[1, 0], &scratch[2, 0]
            )
    return result


cdef void _vertical_distances(
    const uint8_t[:, ::1] sources, Rows far, Rows[:, ::1] out
) noexcept nogil:
    cdef Py_ssize_t height = out.shape[0], width = out.shape[1], row, x
    cdef const uint8_t* is_source
    cdef Rows* here
    cdef Rows step
    for x in range(width):
        out[0, x] = 0 if sources[0, x] else far
    for row in range(1, height):
        is_source, here = &sources[row, 0], &out[row, 0]
        for x in range(width):
            step = here[x - width] + 1
            step = min(step, far)
            here[x] = 0 if is_source[x] else step
    for row in range(height - 2, -1, -1):
        here = &out[row, 0]
        for x in range(width):
            step = here[x + width] + 1
            here[x] = min(here[x], step)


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


def dilate(const uint8_t[:, ::1] sources, const int32_t[::1] half_widths):
    cdef Py_ssize_t height = sources.shape[0], width = sources.shape[1], row, x
    cdef uint16_t far = half_widths.shape[0] - 1
    result = np.zeros((height, width), np.uint8)
    cdef uint8_t[:, ::1] out = result
    cdef uint16_t[:, ::1] rows_apart = np.empty((height, width), np.uint16)
    cdef const uint16_t* apart
    cdef const int32_t* table = &half_widths[0]
    cdef uint8_t* cells
    cdef int32_t rightward, leftward  # how many more cells the last source covers
    with nogil:
        _vertical_distances[uint16_t](sources, far, rows_apart)
        for row in range(height):
            apart, cells, rightward, leftward = &rows_apart[row, 0], &out[row, 0], -1, -1
            for x in range(width):
                rightward = max(rightward - 1, table[apart[x]])
                leftward = max(leftward - 1, table[apart[width - 1 - x]])
                cells[x] |= rightward >= 0
                cells[width - 1 - x] |= leftward >= 0
            for x in range(width):
                cells[x] *= INSCRIBED
    return result


def fill_terrain(
    const uint8_t[:, :] occupancy,
    const uint32_t[:, :] squared_clearance,
    const uint8_t[::1] cost_table,
    const uint8_t[:, :] blocked,
    bint allow_unknown,
    uint8_t[:, :] terrain,
):
    cdef Py_ssize_t width = terrain.shape[1], row, x
    cdef uint8_t unknown = MAX_OPEN if allow_unknown else LETHAL, least
    cdef const uint8_t* table = &cost_table[0]
    cdef const uint32_t* clearance
    cdef const uint8_t* value
    cdef const uint8_t* band
    cdef uint8_t* out
    with nogil:
        for row in range(terrain.shape[0]):
            value, clearance = &occupancy[row, 0], &squared_clearance[row, 0]
            band, out = &blocked[row, 0], &terrain[row, 0]
            for x in range(width):
                out[x] = table[clearance[x]]
            for x in range(width):  # a loop of its own, so that the compiler vectorises it
                least = unknown if value[x] == NO_INFORMATION else value[x]
                out[x] = max(out[x], band[x], least)


def fill_costs(const uint8_t[:, :] occupancy, const uint8_t[:, :] terrain, uint8_t[:, :] costs):
    cdef Py_ssize_t width = terrain.shape[1], row, x
    cdef const uint8_t* value
    cdef const uint8_t* cost
    cdef uint8_t* out
    with nogil:
        for row in range(terrain.shape[0]):
            value, cost, out = &occupancy[row, 0], &terrain[row, 0], &costs[row, 0]
            for x in range(width):
                out[x] = (
                    NO_INFORMATION if (value[x] == NO_INFORMATION) & (cost[x] != INSCRIBED)
                    else cost[x]
                )
