"""The grid that kernels read, and the walk along a straight line across it.

Terrain is one byte a cell: a cost up to MAX_OPEN, or INSCRIBED, or LETHAL. A border of LETHAL cells
surrounds the map, so a cell's neighbours need no range test. Positions are in cells from the
map's origin, not from the border.
"""

from libc.math cimport INFINITY, copysign, fabs, sqrt
from libc.stdint cimport uint8_t

cdef enum:
    MAX_OPEN = 252
    INSCRIBED = 253  # too close to an obstacle for the robot's centre
    LETHAL = 254  # an obstacle, the border, or unknown space where that is forbidden
    NO_INFORMATION = 255  # in costs and occupancy; never in the terrain

cdef struct Point:
    double x
    double y

cdef struct Terrain:
    const uint8_t* cells
    Py_ssize_t width  # without the border
    Py_ssize_t height
    Py_ssize_t stride

cdef struct Axis:
    Py_ssize_t crossings_left
    Py_ssize_t step  # change of index at a crossing
    double next  # distance along the line to the next crossing
    double spacing

cdef struct Walk:
    Py_ssize_t index  # the cell that the walk has reached
    uint8_t worst  # that cell's terrain, or a worse one whose corner was touched on entering
    double entered  # distance along the line at which it was entered
    double length
    Axis x
    Axis y


cdef inline Terrain terrain_of(const uint8_t[:, ::1] bordered) noexcept nogil:
    cdef Terrain terrain
    terrain.cells = &bordered[0, 0]
    terrain.width = bordered.shape[1] - 2
    terrain.height = bordered.shape[0] - 2
    terrain.stride = bordered.shape[1]
    return terrain


cdef inline Point point(double x, double y) noexcept nogil:
    cdef Point made
    made.x = x
    made.y = y
    return made


cdef inline Point between(Point a, Point b, double fraction) noexcept nogil:
    return point(a.x + fraction * (b.x - a.x), a.y + fraction * (b.y - a.y))


cdef inline double distance(Point a, Point b) noexcept nogil:
    return sqrt((b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y))


cdef inline bint on_map(const Terrain* terrain, Point at) noexcept nogil:
    """False for NaN too."""
    return 0 <= at.x < terrain.width and 0 <= at.y < terrain.height


cdef inline Py_ssize_t index_of(
    const Terrain* terrain, Py_ssize_t column, Py_ssize_t row
) noexcept nogil:
    return (row + 1) * terrain.stride + column + 1


cdef inline Axis _axis(double a, double b, double length, Py_ssize_t step) noexcept nogil:
    cdef Axis axis
    cdef Py_ssize_t first = <Py_ssize_t>a, last = <Py_ssize_t>b
    axis.crossings_left = last - first if last > first else first - last
    axis.step = step if last > first else -step
    axis.spacing = axis.next = INFINITY
    if axis.crossings_left:
        axis.spacing = length / fabs(b - a)
        axis.next = axis.spacing * (first + 1 - a if last > first else a - first)
    return axis


cdef inline Py_ssize_t _cross(Axis* axis) noexcept nogil:
    axis.crossings_left -= 1
    axis.next = axis.next + axis.spacing if axis.crossings_left else INFINITY
    return axis.step


cdef inline Walk start_walk_on(
    Py_ssize_t stride, Py_ssize_t index, Point a, Point b
) noexcept nogil:
    """A walk over every cell from a, at `index`, to b (Amanatides and Woo, 1987)."""
    cdef Walk walk
    walk.index, walk.worst, walk.entered = index, 0, 0
    walk.length = distance(a, b)
    walk.x = _axis(a.x, b.x, walk.length, 1)
    walk.y = _axis(a.y, b.y, walk.length, stride)
    return walk


cdef inline bint _at_corner(const Walk* walk) noexcept nogil:
    return fabs(walk.x.next - walk.y.next) < 1e-6


cdef inline bint step(Walk* walk) noexcept nogil:
    """Enters the next cell. False at the end of the line."""
    if not (walk.x.crossings_left or walk.y.crossings_left):
        return False
    walk.entered = min(walk.x.next, walk.y.next)
    if _at_corner(walk):
        walk.index += _cross(&walk.x) + _cross(&walk.y)
    elif walk.x.next < walk.y.next:
        walk.index += _cross(&walk.x)
    else:
        walk.index += _cross(&walk.y)
    return True


cdef inline Walk start_walk(const Terrain* terrain, Point a, Point b) noexcept nogil:
    """A walk that reads the terrain. Both ends must be on the map."""
    cdef Py_ssize_t index = index_of(terrain, <Py_ssize_t>a.x, <Py_ssize_t>a.y)
    cdef Walk walk = start_walk_on(terrain.stride, index, a, b)
    walk.worst = terrain.cells[index]
    return walk


cdef inline bint advance(const Terrain* terrain, Walk* walk) noexcept nogil:
    """A `step` that keeps `walk.worst` up to date."""
    cdef uint8_t beside = 0
    if _at_corner(walk):  # as for a diagonal step, both cells beside it count
        beside = max(
            terrain.cells[walk.index + walk.x.step], terrain.cells[walk.index + walk.y.step]
        )
    if not step(walk):
        return False
    walk.worst = max(beside, terrain.cells[walk.index])
    return True


cdef inline double cost_along(const Terrain* terrain, Point a, Point b) noexcept nogil:
    """Cell cost times distance, summed from a to b. Infinite if the line meets a blocked cell."""
    cdef Walk walk = start_walk(terrain, a, b)
    cdef double total = 0, since
    cdef uint8_t cost
    while walk.worst <= MAX_OPEN:
        cost, since = terrain.cells[walk.index], walk.entered
        if not advance(terrain, &walk):
            return total + cost * (walk.length - since)
        total += cost * (walk.entered - since)
    return INFINITY


cdef inline bint has_line_of_sight(const Terrain* terrain, Point a, Point b) noexcept nogil:
    return cost_along(terrain, a, b) < INFINITY


cdef inline bint sides_are_open(
    const Terrain* terrain, Point a, double a_margin, Point b, double b_margin
) noexcept nogil:
    """Walks the two outer edges of a square that slides from a to b."""
    cdef Point side = point(copysign(1, a.y - b.y), copysign(1, b.x - a.x))
    return has_line_of_sight(
        terrain, _shifted(terrain, a, side, a_margin), _shifted(terrain, b, side, b_margin)
    ) and has_line_of_sight(
        terrain, _shifted(terrain, a, side, -a_margin), _shifted(terrain, b, side, -b_margin)
    )


cdef inline Point _shifted(const Terrain* terrain, Point at, Point by, double times) noexcept nogil:
    """Held on the map, whose edge needs no margin."""
    return point(
        min(max(at.x + times * by.x, 0.01), terrain.width - 0.01),
        min(max(at.y + times * by.y, 0.01), terrain.height - 0.01),
    )
