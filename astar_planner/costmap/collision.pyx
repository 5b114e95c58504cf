"""Whether one motion of a disc or a polygon overlaps a lethal cell's square or the map's edge.

Everything is in cells. The robot moves straight, and turns the shorter way at an even rate.
"""

from libc.math cimport INFINITY, M_PI, cos, fabs, floor, isfinite, remainder, sin, sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memchr

from astar_planner.costmap.terrain cimport (
    LETHAL, Point, Terrain, between, distance, has_line_of_sight, index_of, on_map, point,
    terrain_of,
)

cdef double LOOK_AHEAD = 2.0  # gaps are measured up to this size
cdef double LONGEST_PIECE = 1.5  # of a disc's motion that is checked at once


def disc_can_move(const uint8_t[:, ::1] bordered, a, b, double radius):
    cdef Terrain terrain = terrain_of(bordered)
    return disc_is_clear(&terrain, point(a[0], a[1]), point(b[0], b[1]), radius)


cdef bint disc_is_clear(const Terrain* terrain, Point a, Point b, double radius) noexcept nogil:
    """Both ends must be on the map, and the terrain must be that of a disc at least this large."""
    cdef Py_ssize_t pieces = 1, piece
    cdef Point first = a, last
    if max(fabs(b.x - a.x), fabs(b.y - a.y)) > LONGEST_PIECE:
        pieces += <Py_ssize_t>(distance(a, b) / LONGEST_PIECE)
    for piece in range(1, pieces + 1):
        last = between(a, b, <double>piece / pieces) if piece < pieces else b
        if not (
            is_between_open_centres(terrain, first, last)
            or _capsule_is_clear(terrain, first, last, radius)
        ):
            return False
        first = last
    return True


cdef bint _capsule_is_clear(const Terrain* terrain, Point a, Point b, double radius) noexcept nogil:
    cdef Point low = point(min(a.x, b.x), min(a.y, b.y)), high = point(max(a.x, b.x), max(a.y, b.y))
    cdef Py_ssize_t row, column, last
    cdef const uint8_t* cells
    cdef double half_width
    cdef Point first, second
    if min(low.x, low.y, terrain.width - high.x, terrain.height - high.y) < radius:
        return False
    for row in range(<Py_ssize_t>(low.y - radius), <Py_ssize_t>(high.y + radius) + 1):
        half_width = radius * radius - _squared(0, max(row - high.y, low.y - row - 1, 0.0))
        if half_width <= 0:
            continue
        half_width, cells = sqrt(half_width), terrain.cells + index_of(terrain, 0, row)
        last = <Py_ssize_t>(high.x + half_width)
        column = _next_lethal(cells, <Py_ssize_t>(low.x - half_width), last)
        while column <= last:
            first = point(a.x - column - 0.5, a.y - row - 0.5)
            second = point(b.x - column - 0.5, b.y - row - 0.5)
            if min(
                _squared_distance_to_square(first, second), _squared_from_point(second)
            ) < radius * radius:
                return False
            column = _next_lethal(cells, column + 1, last)
    return True


cdef inline Py_ssize_t _next_lethal(
    const uint8_t* cells, Py_ssize_t column, Py_ssize_t last
) noexcept nogil:
    """Its column, or one past `last`."""
    cdef const uint8_t* found = NULL
    if column <= last:
        found = <const uint8_t*>memchr(cells + column, LETHAL, last - column + 1)
    return found - cells if found else last + 1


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
    return padding + touching() + 0.002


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
    cdef double done = 0, spare = _spare_at(terrain, body, b, yaw + turn, margin)
    # The end comes first. A motion that collides mostly does so there, and advancing toward a
    # collision takes ever smaller steps.
    cdef double left = furthest_travel - spare
    while spare >= touching() and done < left:
        spare = _spare_at(
            terrain, body, between(a, b, done / furthest_travel),
            yaw + turn * done / furthest_travel, margin,
        )
        done += spare
    return spare >= touching()


cdef inline double _spare_at(
    const Terrain* terrain, Footprint* body, Point at, double yaw, double margin
) noexcept nogil:
    place(body, at, yaw)
    return gap_to_obstacles(terrain, body, margin + LOOK_AHEAD) - margin


cdef void place(Footprint* body, Point at, double yaw) noexcept nogil:
    cdef double c = cos(yaw), s = sin(yaw)
    cdef Point corner
    cdef Py_ssize_t i
    for i in range(body.count):
        corner = body.corners[i]
        body.placed[i] = point(
            at.x + c * corner.x - s * corner.y, at.y + s * corner.x + c * corner.y
        )


cdef double gap_to_obstacles(
    const Terrain* terrain, const Footprint* body, double limit
) noexcept nogil:
    """Distance from the placed body to the nearest lethal cell, up to `limit`."""
    cdef Point low = body.placed[0], high = low
    cdef double nearest = limit, left, right
    cdef const uint8_t* cells
    cdef Py_ssize_t i, column, last, row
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
        last = <Py_ssize_t>(right + nearest)
        column = _next_lethal(cells, <Py_ssize_t>floor(left - nearest), last)
        while column <= last:
            nearest = min(nearest, distance_to_cell(body, point(column + 0.5, row + 0.5)))
            if nearest == 0:
                return 0
            column = _next_lethal(cells, column + 1, last)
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


cdef double distance_to_cell(const Footprint* body, Point centre) noexcept nogil:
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


cdef double signed_distance(const Footprint* body, Point at) noexcept nogil:
    """From a point to the placed polygon's edge, and negative within it."""
    cdef Point a, b = body.placed[body.count - 1]
    cdef double nearest = INFINITY, along, sign = 1
    cdef Py_ssize_t i
    for i in range(body.count):
        a, b = b, body.placed[i]
        if (a.y > at.y) != (b.y > at.y) and between(a, b, (at.y - a.y) / (b.y - a.y)).x > at.x:
            sign = -sign
        along = ((at.x - a.x) * (b.x - a.x) + (at.y - a.y) * (b.y - a.y)) / distance(a, b)
        along = min(max(along / distance(a, b), 0.0), 1.0)
        nearest = min(nearest, distance(at, between(a, b, along)))
    return sign * nearest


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
    nearest = _squared_from_point(a)
    for i in range(4):
        corner = point(i % 2 - 0.5, i // 2 - 0.5)
        along = ((corner.x - a.x) * dx + (corner.y - a.y) * dy) / _squared(dx, dy)
        if 0 < along < 1:
            foot = between(a, b, along)
            nearest = min(nearest, _squared(foot.x - corner.x, foot.y - corner.y))
    return nearest


cdef inline double _squared_from_point(Point at) noexcept nogil:
    """To the unit square about (0, 0)."""
    return _squared(max(fabs(at.x) - 0.5, 0.0), max(fabs(at.y) - 0.5, 0.0))


cdef inline double _squared(double x, double y) noexcept nogil:
    return x * x + y * y
