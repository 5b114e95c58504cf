"""Exact Euclidean distances to obstacles, and the costs that follow from them."""

import numpy as np

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from astar_planner.costmap.terrain cimport INSCRIBED, LETHAL, MAX_OPEN, NO_INFORMATION

cdef enum:
    # Up to this many cells, it is quicker to try every column in reach, as vector instructions
    # try eight at once.
    SHORT_REACH = 32


def squared_distances(const uint8_t[:, ::1] sources, int16_t reach):
    """Meijster, Roerdink and Hesselink's two passes (2000), skipping what is out of reach."""
    cdef Py_ssize_t height = sources.shape[0], width = sources.shape[1], row
    result = np.empty((height, width), np.uint32)
    cdef uint32_t[:, ::1] out = result
    cdef int16_t[:, ::1] rows_apart = np.empty((height, width), np.int16)
    cdef int64_t[:, ::1] scratch = np.empty((3, width + SHORT_REACH), np.int64)
    with nogil:
        _vertical_distances(sources, reach + 1, rows_apart)
        for row in range(height):
            if reach <= SHORT_REACH:
                _short_row_distances(
                    &rows_apart[row, 0], width, reach, <int16_t*>&scratch[0, 0], &out[row, 0]
                )
            else:
                _row_distances(
                    &rows_apart[row, 0], width, reach,
                    &scratch[0, 0], &scratch[1, 0], &scratch[2, 0], &out[row, 0],
                )
    return result


cdef void _vertical_distances(
    const uint8_t[:, ::1] sources, int16_t far, int16_t[:, ::1] out
) noexcept nogil:
    cdef Py_ssize_t height = out.shape[0], width = out.shape[1], row, x
    cdef const uint8_t* is_source
    cdef int16_t* here
    cdef int16_t step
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


cdef void _short_row_distances(
    int16_t* apart, Py_ssize_t width, int16_t reach, int16_t* scratch, uint32_t* out
) noexcept nogil:
    """It overwrites `apart`."""
    cdef int16_t far = reach * reach + 1, across, through
    cdef int16_t* heights = _with_margins(scratch, width, far)
    cdef Py_ssize_t x, dx
    for x in range(width):
        heights[x] = apart[x] * apart[x]
        apart[x] = min(heights[x], far)
    for dx in range(1, reach + 1):
        across = dx * dx
        for x in range(width):
            through = min(heights[x - dx], heights[x + dx]) + across
            apart[x] = min(apart[x], through)
    for x in range(width):
        out[x] = apart[x]


cdef inline int16_t* _with_margins(int16_t* scratch, Py_ssize_t width, int16_t far) noexcept nogil:
    """Room for a row, beyond each end of which nothing is near."""
    cdef Py_ssize_t x
    for x in range(SHORT_REACH):
        scratch[x] = scratch[SHORT_REACH + width + x] = far
    return scratch + SHORT_REACH


cdef void _row_distances(
    const int16_t* apart,
    Py_ssize_t width,
    int64_t reach,
    int64_t* apexes,
    int64_t* heights,
    int64_t* starts,
    uint32_t* row,
) noexcept nogil:
    """The lower envelope of one parabola for each column."""
    cdef int64_t far = reach * reach + 1, height, start, end, x
    cdef Py_ssize_t count = 0, top
    for x in range(width):
        if apart[x] > reach:
            continue
        height = <int64_t>apart[x] * apart[x]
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
    cdef Py_ssize_t height = sources.shape[0], width = sources.shape[1], row
    cdef int16_t far = half_widths.shape[0] - 1
    result = np.zeros((height, width), np.uint8)
    cdef uint8_t[:, ::1] out = result
    cdef int16_t[:, ::1] rows_apart = np.empty((height, width), np.int16)
    cdef int16_t[::1] scratch = np.empty(width + 2 * SHORT_REACH, np.int16)
    cdef int16_t* apart = _with_margins(&scratch[0], width, far)
    with nogil:
        _vertical_distances(sources, far, rows_apart)
        for row in range(height):
            memcpy(apart, &rows_apart[row, 0], width * sizeof(int16_t))
            if half_widths[0] <= SHORT_REACH // 2:
                _dilate_a_little(apart, width, &half_widths[0], far, &out[row, 0])
            else:
                _dilate_row(apart, width, &half_widths[0], &out[row, 0])
    return result


cdef void _dilate_a_little(
    const int16_t* apart, Py_ssize_t width, const int32_t* half_widths, int16_t rows, uint8_t* out
) noexcept nogil:
    cdef Py_ssize_t x, dx
    for dx in range(half_widths[0] + 1):
        while half_widths[rows] < dx:
            rows -= 1
        for x in range(width):
            out[x] |= INSCRIBED if min(apart[x - dx], apart[x + dx]) <= rows else 0


cdef void _dilate_row(
    const int16_t* apart, Py_ssize_t width, const int32_t* half_widths, uint8_t* out
) noexcept nogil:
    cdef int32_t rightward = -1, leftward = -1  # how many more cells the last source covers
    cdef Py_ssize_t x
    for x in range(width):
        rightward = max(rightward - 1, half_widths[apart[x]])
        leftward = max(leftward - 1, half_widths[apart[width - 1 - x]])
        out[x] |= rightward >= 0
        out[width - 1 - x] |= leftward >= 0
    for x in range(width):
        out[x] *= INSCRIBED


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
