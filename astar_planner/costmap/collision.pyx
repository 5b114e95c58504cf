"""The collision check of a whole path, for a circle or a polygon. Everything is in cells.

Between two poses the robot moves in a straight line, and turns the shorter way at an even rate.
"""

import numpy as np

from libc.math cimport INFINITY, M_PI, cos, fabs, floor, isfinite, remainder, sin, sqrt
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memchr

from astar_planner.costmap.terrain cimport (
    INSCRIBED, LETHAL, MAX_OPEN, Point, Terrain, Walk, advance, between, distance,
    has_line_of_sight, index_of, on_map, point, start_walk, terrain_of,
)

cdef double TOUCHING = 0.005  # a polygon closer than this to an obstacle counts as touching it
cdef double LOOK_AHEAD = 2.0  # gaps are measured up to this size


def circle_is_clear(
    const uint8_t[:, ::1] bordered,
    const uint32_t[:, ::1] squared_clearance,
    double escape_limit,
    const double[::1] xs,
    const double[::1] ys,
):
    cdef Terrain terrain = terrain_of(bordered)
    cdef const uint32_t* clearance = &squared_clearance[0, 0]
    cdef Point a = point(xs[0], ys[0]), b
    cdef Py_ssize_t pose, previous
    cdef Walk walk
    cdef bint escaping
    if not on_map(&terrain, a):
        return False
    walk = start_walk(&terrain, a, a)
    if walk.worst == LETHAL:
        return False
    escaping = walk.worst == INSCRIBED

    for pose in range(1, xs.shape[0]):
        b = point(xs[pose], ys[pose])
        if not on_map(&terrain, b):
            return False
        if not escaping and _is_short_and_open(&terrain, a, b):
            a = b
            continue
        walk = start_walk(&terrain, a, b)
        previous = walk.index
        while advance(&terrain, &walk):
            if escaping:
                if walk.worst == LETHAL or walk.entered > escape_limit:
                    return False
                if clearance[walk.index] < clearance[previous]:
                    return False
                escaping = terrain.cells[walk.index] == INSCRIBED
                previous = walk.index
            elif walk.worst > MAX_OPEN:
                return False
        escape_limit -= walk.length
        a = b
    return not escaping


cdef inline bint _is_short_and_open(const Terrain* terrain, Point a, Point b) noexcept nogil:
    """Whether the line keeps within a block of up to four open cells, which saves walking it."""
    cdef Py_ssize_t dx = <Py_ssize_t>b.x - <Py_ssize_t>a.x, dy = <Py_ssize_t>b.y - <Py_ssize_t>a.y
    cdef const uint8_t* here = terrain.cells + index_of(terrain, <Py_ssize_t>a.x, <Py_ssize_t>a.y)
    if dx * dx + dy * dy > 2:
        return False
    dy *= terrain.stride
    return max(here[dx], here[dy], here[dx + dy]) <= MAX_OPEN


cdef Footprint footprint_of(const double[:, ::1] corners, double[:, ::1] placed) noexcept:
    """`placed` is room for a copy of the corners. Both arrays must outlive the body."""
    cdef Footprint body
    cdef Py_ssize_t corner
    body.corners, body.placed = <const Point*>&corners[0, 0], <Point*>&placed[0, 0]
    body.count, body.radius = corners.shape[0], 0
    for corner in range(body.count):
        body.radius = max(body.radius, distance(point(0, 0), body.corners[corner]))
    return body


cdef double sure_margin(double padding) noexcept:
    """A motion that is clear with this margin is clear with `padding`, however it is cut up."""
    return padding + TOUCHING + 0.002


def polygon_is_clear(
    const uint8_t[:, ::1] bordered,
    const double[:, ::1] corners,
    double padding,
    double escape_limit,
    const double[::1] xs,
    const double[::1] ys,
    const double[::1] yaws,
):
    cdef Terrain terrain = terrain_of(bordered)
    cdef double[:, ::1] placed = np.empty_like(corners)
    cdef Footprint body = footprint_of(corners, placed)
    cdef bint clear
    with nogil:
        clear = _path_is_clear(&terrain, &body, padding, escape_limit, xs, ys, yaws)
    return clear


cdef bint _path_is_clear(
    const Terrain* terrain,
    Footprint* body,
    double padding,
    double escape_limit,
    const double[::1] xs,
    const double[::1] ys,
    const double[::1] yaws,
) noexcept nogil:
    cdef Point a, b = point(xs[0], ys[0])
    cdef double a_yaw, b_yaw = remainder(yaws[0], 2 * M_PI), margin = padding
    cdef Py_ssize_t pose
    if not (on_map(terrain, b) and isfinite(b_yaw)):
        return False
    cdef bint escaping = not motion_is_clear(terrain, body, b, b_yaw, b, b_yaw, padding)
    if escaping:
        _place(body, b, b_yaw)
        margin = _gap_to_obstacles(terrain, body, padding) / 2

    for pose in range(1, xs.shape[0]):
        a, b = b, point(xs[pose], ys[pose])
        a_yaw, b_yaw = b_yaw, remainder(yaws[pose], 2 * M_PI)
        if not motion_is_clear(terrain, body, a, a_yaw, b, b_yaw, margin):
            return False
        if escaping:
            escape_limit -= distance(a, b)
            if escape_limit < 0:
                return False
            if motion_is_clear(terrain, body, b, b_yaw, b, b_yaw, padding):
                escaping, margin = False, padding
    return not escaping


cdef bint motion_is_clear(
    const Terrain* terrain,
    Footprint* body,
    Point a,
    double a_yaw,
    Point b,
    double b_yaw,
    double margin,
) noexcept nogil:
    cdef double turn = remainder(b_yaw - a_yaw, 2 * M_PI)
    if not (on_map(terrain, a) and on_map(terrain, b) and isfinite(turn)):
        return False
    if has_line_of_sight(terrain, a, b):  # open cells have room for every heading
        return True
    if not _sweep_is_clear(terrain, body, a, b, a_yaw, turn, margin):
        return False
    # A half turn has no shorter way, so the robot may take either.
    return fabs(turn) < M_PI - 1e-6 or _sweep_is_clear(terrain, body, a, b, a_yaw, -turn, margin)


cdef bint _sweep_is_clear(
    const Terrain* terrain,
    Footprint* body,
    Point a,
    Point b,
    double yaw,
    double turn,
    double margin,
) noexcept nogil:
    """Conservative advancement: no point of the body moves further than the gap just measured."""
    cdef double furthest_travel = distance(a, b) + fabs(turn) * body.radius
    cdef double done = 0, spare
    while True:
        _place(body, between(a, b, done), yaw + done * turn)
        spare = _gap_to_obstacles(terrain, body, margin + LOOK_AHEAD) - margin
        if spare < TOUCHING:
            return False
        if spare > (1 - done) * furthest_travel:
            return True
        done += spare / furthest_travel


cdef void _place(Footprint* body, Point at, double yaw) noexcept nogil:
    cdef double c = cos(yaw), s = sin(yaw)
    cdef Point corner
    cdef Py_ssize_t i
    for i in range(body.count):
        corner = body.corners[i]
        body.placed[i] = point(
            at.x + c * corner.x - s * corner.y, at.y + s * corner.x + c * corner.y
        )


cdef double _gap_to_obstacles(
    const Terrain* terrain, const Footprint* body, double limit
) noexcept nogil:
    """Distance from the placed body to the nearest lethal cell, up to `limit`."""
    cdef Point low = body.placed[0], high = low
    cdef double nearest = limit, left, right
    cdef const uint8_t* cells
    cdef const uint8_t* found
    cdef Py_ssize_t i, column, row
    for i in range(1, body.count):
        low = point(min(low.x, body.placed[i].x), min(low.y, body.placed[i].y))
        high = point(max(high.x, body.placed[i].x), max(high.y, body.placed[i].y))
    nearest = min(nearest, low.x, low.y, terrain.width - high.x, terrain.height - high.y)
    if nearest <= 0:
        return 0

    # A cell is measured only if it lies within `nearest` of what the body covers of its row.
    for row in range(<Py_ssize_t>floor(low.y - nearest), <Py_ssize_t>(high.y + nearest) + 1):
        if not _extent(body, row - nearest, row + 1 + nearest, &left, &right):
            continue
        cells = terrain.cells + index_of(terrain, 0, row)
        column = <Py_ssize_t>floor(left - nearest)
        while column <= right + nearest:
            found = <const uint8_t*>memchr(
                cells + column, LETHAL, <Py_ssize_t>(right + nearest) - column + 1
            )
            if not found:
                break
            column = found - cells + 1
            nearest = min(nearest, _distance_to_cell(body, point(column - 0.5, row + 0.5)))
            if nearest == 0:
                return 0
    return nearest


cdef inline bint _extent(
    const Footprint* body, double bottom, double top, double* left, double* right
) noexcept nogil:
    """The range of x that the placed body covers between two heights. False if it covers none."""
    cdef Point a, b = body.placed[body.count - 1]
    cdef double first, last
    cdef Py_ssize_t i
    left[0], right[0] = INFINITY, -INFINITY
    for i in range(body.count):
        a, b = b, body.placed[i]
        if max(a.y, b.y) < bottom or min(a.y, b.y) > top:
            continue
        first, last = a.x, b.x
        if a.y != b.y:
            first = between(a, b, (min(max(a.y, bottom), top) - a.y) / (b.y - a.y)).x
            last = between(a, b, (min(max(b.y, bottom), top) - a.y) / (b.y - a.y)).x
        left[0], right[0] = min(left[0], first, last), max(right[0], first, last)
    return left[0] <= right[0]


cdef double _distance_to_cell(const Footprint* body, Point centre) noexcept nogil:
    cdef double nearest = INFINITY
    cdef bint inside = False
    cdef Point a, b = body.placed[body.count - 1]
    cdef Py_ssize_t i
    b = point(b.x - centre.x, b.y - centre.y)
    for i in range(body.count):
        a, b = b, point(body.placed[i].x - centre.x, body.placed[i].y - centre.y)
        if (a.y > 0) != (b.y > 0) and between(a, b, a.y / (a.y - b.y)).x > 0:
            inside = not inside
        nearest = min(nearest, _squared_distance_to_square(a, b))
    return 0 if inside else sqrt(nearest)


cdef double _squared_distance_to_square(Point a, Point b) noexcept nogil:
    """From the edge a-b to the unit square about (0, 0)."""
    cdef double dx = b.x - a.x, dy = b.y - a.y, along, nearest
    cdef Point corner, foot
    cdef int i
    if (
        fabs(a.x + b.x) <= 1 + fabs(dx)
        and fabs(a.y + b.y) <= 1 + fabs(dy)
        and 2 * fabs(a.x * dy - a.y * dx) <= fabs(dx) + fabs(dy)
    ):
        return 0  # no axis separates them
    # The nearest pair includes a corner of one of them. The next edge sees to b.
    nearest = _squared(max(fabs(a.x) - 0.5, 0.0), max(fabs(a.y) - 0.5, 0.0))
    for i in range(4):
        corner = point(i % 2 - 0.5, i // 2 - 0.5)
        along = ((corner.x - a.x) * dx + (corner.y - a.y) * dy) / _squared(dx, dy)
        if 0 < along < 1:
            foot = between(a, b, along)
            nearest = min(nearest, _squared(foot.x - corner.x, foot.y - corner.y))
    return nearest


cdef inline double _squared(double x, double y) noexcept nogil:
    return x * x + y * y
