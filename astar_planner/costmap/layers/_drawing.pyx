"""Drawing on a costmap's layers, and merging them. Positions are in cells."""

import numpy as np

from libc.math cimport INFINITY, cos, fabs, sin
from libc.stdint cimport int8_t, int64_t, uint8_t
from libc.string cimport memcmp, memcpy

from astar_planner.costmap.terrain cimport (
    LETHAL, MAX_OPEN, NO_INFORMATION, Point, between, distance, point,
)

cdef double SLIVER = 0.01  # of a cell; masks and maps that line up overlap by rounding alone
cdef double CORNER = 1e-6  # cells; a line that passes a corner this near goes through it
cdef double WIDEST_WEDGE_COSINE = 0.978  # 12 degrees
cdef double STEEPEST_SLANT = 3, LONGEST_OVERHANG = 4  # depth for each width; cells
cdef double LONGEST_GRAZE = 16  # cells that a beam may run in the row of a door, and not hit it

cdef enum:
    FIXED_BITS = 34  # of a fixed-point number of cells

cdef struct Canvas:
    uint8_t* cells
    Py_ssize_t width
    Py_ssize_t height
    Py_ssize_t stride
    const uint8_t* new_values

cdef struct Walls:
    const int8_t* cells  # the map, under the canvas
    Py_ssize_t stride
    int8_t lethal_threshold
    double tolerance


def in_cells(const double[:, :] points, origin, double cell_size):
    cdef double x = origin.x, y = origin.y, c = cos(origin.yaw), s = sin(origin.yaw), dx, dy
    cdef Py_ssize_t i
    cells = np.empty((points.shape[0], 2))
    cdef double[:, ::1] out = cells
    for i in range(points.shape[0]):
        dx, dy = points[i, 0] - x, points[i, 1] - y
        out[i, 0], out[i, 1] = (c * dx + s * dy) / cell_size, (c * dy - s * dx) / cell_size
    return cells


def box_around(const double[:, :] cells, double width, double height):
    cdef Point low = point(INFINITY, INFINITY), high = point(-INFINITY, -INFINITY)
    cdef Py_ssize_t i
    if not cells.shape[0]:
        return 0, 0, 0, 0
    for i in range(cells.shape[0]):
        low = point(min(low.x, cells[i, 0]), min(low.y, cells[i, 1]))
        high = point(max(high.x, cells[i, 0]), max(high.y, cells[i, 1]))
    return (
        _cell(low.x - 1, width + 1), _cell(low.y - 1, height + 1),
        _cell(high.x + 2, width + 1), _cell(high.y + 2, height + 1),
    )


def rewrite_lines(uint8_t[:, :] sensed, const double[:, :, :] lines, const uint8_t[::1] new_values):
    cdef Canvas canvas = _canvas(sensed, new_values)
    cdef Py_ssize_t i
    cdef Point a, b
    with nogil:
        for i in range(lines.shape[0]):
            a, b = point(lines[i, 0, 0], lines[i, 0, 1]), point(lines[i, 1, 0], lines[i, 1, 1])
            _rewrite(&canvas, a, b)


def rewrite_boundary(
    uint8_t[:, :] sensed,
    const double[:, :] fan,
    const double[:, :, :] surfaces,
    const int8_t[:, :] static,
    int8_t lethal_threshold,
    double wall_tolerance,
    const uint8_t[::1] new_values,
):
    cdef Canvas canvas = _canvas(sensed, new_values)
    cdef Py_ssize_t beams = fan.shape[0] - 1, i
    cdef Point origin = point(fan[0, 0], fan[0, 1]), a, b = point(fan[beams, 0], fan[beams, 1])
    cdef bint was_swept = False, is_swept
    cdef double reach = 0
    cdef Walls walls = Walls(&static[0, 0], static.strides[0], lethal_threshold, wall_tolerance)
    with nogil:
        for i in range(surfaces.shape[0]):
            _rewrite_surface(
                &canvas,
                &walls,
                point(surfaces[i, 0, 0], surfaces[i, 0, 1]),
                point(surfaces[i, 1, 0], surfaces[i, 1, 1]),
            )
        for i in range(1, beams + 1):
            reach = max(reach, distance(origin, point(fan[i, 0], fan[i, 1])))
        # The first wedge comes twice, to compare it with the last.
        for i in range(beams + 1 if beams else 0):
            a, b = b, point(fan[1 + i % beams, 0], fan[1 + i % beams, 1])
            is_swept = _rewrite_far_side(&canvas, &walls, origin, a, b, reach)
            if i and is_swept != was_swept:  # an edge of the field of view
                _rewrite(&canvas, origin, a)
            was_swept = is_swept


cdef Canvas _canvas(uint8_t[:, :] sensed, const uint8_t[::1] new_values) noexcept:
    return Canvas(
        &sensed[0, 0], sensed.shape[1], sensed.shape[0], sensed.strides[0], &new_values[0]
    )


cdef bint _rewrite_far_side(
    const Canvas* canvas, const Walls* walls, Point origin, Point a, Point b, double reach
) noexcept nogil:
    """Of the wedge between two beams. False if they are too far apart to have swept it.

    `reach` is the length of the longest beams, which may have met nothing.
    """
    cdef double near = distance(origin, a), far = distance(origin, b)
    cdef double dot = (a.x - origin.x) * (b.x - origin.x) + (a.y - origin.y) * (b.y - origin.y)
    if not dot > WIDEST_WEDGE_COSINE * near * far:
        return False
    if near > far + SLIVER:
        a, b, near, far = b, a, far, near
    if far - near > LONGEST_GRAZE and _is_on_a_wall(canvas, walls, a, 0.5):
        # The map shows where this surface ends. Without this, a doorway's sides would never clear.
        _rewrite(canvas, between(b, origin, LONGEST_GRAZE / far), b)
        return True
    # Where the depth jumps, the surface that stops the shorter beam may reach right up to the
    # longer one. So the boundary crosses over at the shorter depth, and follows the longer beam.
    cdef Point corner = b
    cdef double overhang
    if far - near > 1:
        corner = between(origin, b, near / far)
        _rewrite(canvas, corner, b)
    if far - near > 1 or near > reach - SLIVER:
        # The end of a slanting surface can lie between the two, nearer than either beam's end.
        overhang = min(STEEPEST_SLANT * distance(a, corner), LONGEST_OVERHANG, near)
        _rewrite(canvas, between(a, origin, overhang / near), a)
    _rewrite_surface(canvas, walls, a, corner)
    return True


cdef void _rewrite_surface(
    const Canvas* canvas, const Walls* walls, Point a, Point b
) noexcept nogil:
    """Skips a mapped wall's dense returns, whose noise would cross the cells before it."""
    if not (
        walls.tolerance
        and distance(a, b) < 1
        and _is_on_a_wall(canvas, walls, a, walls.tolerance)
        and _is_on_a_wall(canvas, walls, b, walls.tolerance)
    ):
        _rewrite(canvas, a, b)


cdef bint _is_on_a_wall(
    const Canvas* canvas, const Walls* walls, Point at, double within
) noexcept nogil:
    cdef double width = canvas.width, height = canvas.height
    cdef Py_ssize_t row, column
    if not (0 <= at.x < width and 0 <= at.y < height):
        return False
    for row in range(_cell(at.y - within, height), _cell(at.y + within, height) + 1):
        for column in range(_cell(at.x - within, width), _cell(at.x + within, width) + 1):
            if walls.cells[row * walls.stride + column] >= walls.lethal_threshold:
                return True
    return False


cdef inline void _rewrite(const Canvas* canvas, Point a, Point b) noexcept nogil:
    """Every cell that the line crosses, but none of which it only touches a corner."""
    if not _clip(&a, &b, canvas.width, canvas.height):
        return
    if fabs(b.x - a.x) >= fabs(b.y - a.y):
        _rewrite_along_x(canvas, a, b, 1, canvas.stride)
    else:
        _rewrite_along_x(canvas, point(a.y, a.x), point(b.y, b.x), canvas.stride, 1)


cdef inline void _rewrite_along_x(
    const Canvas* canvas, Point a, Point b, Py_ssize_t x_stride, Py_ssize_t y_stride
) noexcept nogil:
    """Rewrites the cells by which it enters and leaves each column. Mostly they are the same one,
    but doing it twice is quicker than asking.
    """
    if a.x > b.x:
        a, b = b, a
    cdef const uint8_t* new_values = canvas.new_values
    cdef Py_ssize_t first = <Py_ssize_t>a.x, columns = <Py_ssize_t>b.x - first
    cdef Py_ssize_t row = <Py_ssize_t>a.y, last_row = <Py_ssize_t>b.y
    cdef Py_ssize_t low = min(row, last_row), high = max(row, last_row)
    cdef double slope = (b.y - a.y) / (b.x - a.x) if columns else 0
    cdef int64_t y = _fixed(a.y + slope * (first + 1 - a.x)), rise = _fixed(slope)
    cdef int64_t corner = _fixed(CORNER * slope)
    cdef uint8_t* cells = canvas.cells + first * x_stride
    cdef uint8_t* entered
    cdef uint8_t* left
    for _ in range(columns):
        entered = cells + row * y_stride
        left = cells + min(max(y - corner >> FIXED_BITS, low), high) * y_stride
        entered[0], left[0] = new_values[entered[0]], new_values[left[0]]
        row = min(max(y + corner >> FIXED_BITS, low), high)
        cells, y = cells + x_stride, y + rise
    entered, left = cells + row * y_stride, cells + last_row * y_stride
    entered[0], left[0] = new_values[entered[0]], new_values[left[0]]


cdef inline int64_t _fixed(double cells) noexcept nogil:
    return <int64_t>(cells * (1LL << FIXED_BITS))


cdef bint _clip(Point* a, Point* b, double width, double height) noexcept nogil:
    """Cuts the line down to its part on the map (Liang and Barsky, 1984). False if it has none."""
    cdef double first = 0, last = 1
    if 0 <= a.x < width and 0 <= b.x < width and 0 <= a.y < height and 0 <= b.y < height:
        return True
    if not (_narrow(a.x, b.x, width, &first, &last) and _narrow(a.y, b.y, height, &first, &last)):
        return False
    cdef Point start = between(a[0], b[0], first), end = between(a[0], b[0], last)
    a[0] = point(_inside(start.x, width), _inside(start.y, height))
    b[0] = point(_inside(end.x, width), _inside(end.y, height))
    return True


cdef bint _narrow(double a, double b, double size, double* first, double* last) noexcept nogil:
    if not (max(a, b) >= 0 and min(a, b) < size and fabs(b - a) < 1e300):
        return False
    if a != b:
        first[0] = max(first[0], min(-a / (b - a), (size - a) / (b - a)))
        last[0] = min(last[0], max(-a / (b - a), (size - a) / (b - a)))
    return first[0] < last[0]


cdef inline double _inside(double position, double size) noexcept nogil:
    return min(max(position, 0.0), size - 1e-6)


def paint(
    const int8_t[:, ::1] mask,
    double corner_x,
    double corner_y,
    double side_x,
    double side_y,
    uint8_t[:, ::1] out,
):
    cdef double half = (fabs(side_x) + fabs(side_y)) / 2, x, y, dx, dy
    cdef double height = out.shape[0], width = out.shape[1]
    cdef Py_ssize_t row, column, u, v
    cdef uint8_t cost
    cdef bint is_turned = min(fabs(side_x), fabs(side_y)) > 1e-6 * half
    # Along a turned square's own axes, times its side: how near a cell's centre must be to overlap.
    cdef double reach = (side_x * side_x + side_y * side_y) / 2 + half
    if not is_turned:
        half -= SLIVER * min(half, 1.0)
    with nogil:
        for row in range(mask.shape[0]):
            for column in range(mask.shape[1]):
                if mask[row, column] <= 0:
                    continue
                x = corner_x + (column + 0.5) * side_x - (row + 0.5) * side_y
                y = corner_y + (column + 0.5) * side_y + (row + 0.5) * side_x
                if not (-half < x < width + half and -half < y < height + half):
                    continue
                cost = (mask[row, column] * LETHAL + 50) // 100
                for v in range(_cell(y - half, height), _cell(y + half, height) + 1):
                    for u in range(_cell(x - half, width), _cell(x + half, width) + 1):
                        dx, dy = u + 0.5 - x, v + 0.5 - y
                        if not is_turned or reach > max(
                            fabs(dx * side_x + dy * side_y), fabs(dy * side_x - dx * side_y)
                        ):
                            out[v, u] = max(out[v, u], cost)


cdef inline Py_ssize_t _cell(double position, double size) noexcept nogil:
    return <Py_ssize_t>_inside(position, size)


def merge(
    box,
    const int8_t[:, ::1] static,
    const uint8_t[:, ::1] sensed,
    const uint8_t[:, ::1] least_costs,
    const uint8_t[:, ::1] uncertain,
    int8_t lethal_threshold,
    uint8_t[:, ::1] occupancy,
):
    cdef Py_ssize_t left, bottom, right, top, row
    left, bottom, right, top = box
    cdef Py_ssize_t low_x = right, high_x = left, low_row = top, high_row = bottom, first, end
    cdef uint8_t[::1] merged = np.empty(right + 1, np.uint8)
    with nogil:
        for row in range(bottom, top):
            _merge_row(
                &static[row, 0], &sensed[row, 0], &least_costs[row, 0], &uncertain[row, 0],
                lethal_threshold, left, right, &merged[0],
            )
            if not memcmp(&merged[left], &occupancy[row, left], right - left):
                continue
            first, end = left, right
            while first < low_x and merged[first] == occupancy[row, first]:
                first += 1
            while end > high_x and merged[end - 1] == occupancy[row, end - 1]:
                end -= 1
            low_x, high_x, low_row, high_row = first, end, min(low_row, row), row + 1
            memcpy(&occupancy[row, left], &merged[left], right - left)
    return (low_x, low_row, high_x, high_row) if low_row < high_row else None


cdef void _merge_row(
    const int8_t* static,
    const uint8_t* sensed,
    const uint8_t* least_costs,
    const uint8_t* uncertain,
    int8_t lethal_threshold,
    Py_ssize_t left,
    Py_ssize_t right,
    uint8_t* merged,
) noexcept nogil:
    cdef Py_ssize_t x
    cdef uint8_t value, is_sensed
    for x in range(left, right):  # without branches, so that the compiler vectorises it
        value = max(least_costs[x], min(uncertain[x], <uint8_t>MAX_OPEN))
        is_sensed = (sensed[x] > 1) & (uncertain[x] <= MAX_OPEN)  # and not stale
        value = NO_INFORMATION if (static[x] < 0) & (sensed[x] == 0) & (value < LETHAL) else value
        merged[x] = LETHAL if (static[x] >= lethal_threshold) | is_sensed else value
