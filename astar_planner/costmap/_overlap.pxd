"""How far a body lies within lethal cells, to tell whether it is getting out or going deeper.

All that lies off the map counts as lethal.
"""

from libc.math cimport INFINITY, fabs, floor, sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memset

from astar_planner.costmap.collision cimport Footprint, distance_to_cell, signed_distance
from astar_planner.costmap.terrain cimport LETHAL, Point, Terrain, between, index_of, point

cdef struct Contact:
    double gap  # to the nearest lethal cell within reach of the body, or infinity
    bint is_new  # one of them belongs to an obstacle that it did not touch a moment ago
    Py_ssize_t cells  # that a polygon overlaps
    double area  # that it shares with them
    double depth  # of their deepest corner within it


cdef inline bint is_lethal(const Terrain* terrain, double x, double y) noexcept nogil:
    if not (0 <= x < terrain.width and 0 <= y < terrain.height):
        return True
    return terrain.cells[index_of(terrain, <Py_ssize_t>x, <Py_ssize_t>y)] == LETHAL


cdef inline double depth_at(const Terrain* terrain, Point at, double limit) noexcept nogil:
    """The distance from a point to the nearest cell that is not lethal, up to `limit`."""
    cdef double nearest = limit, x = floor(at.x) + 0.5, y = floor(at.y) + 0.5, dx, dy
    cdef Py_ssize_t ring = 0, row, column
    while ring - 1 < nearest:
        for row in range(-ring, ring + 1):
            column = -ring
            while column <= ring:
                if not is_lethal(terrain, x + column, y + row):
                    dx = max(fabs(x + column - at.x) - 0.5, 0.0)
                    dy = max(fabs(y + row - at.y) - 0.5, 0.0)
                    nearest = min(nearest, sqrt(dx * dx + dy * dy))
                column += 1 if row == ring or row == -ring else 2 * ring
        ring += 1
    return nearest


cdef inline double deepest_corner(
    const Terrain* terrain, const Footprint* body, double limit
) noexcept nogil:
    cdef double deepest = 0
    cdef Py_ssize_t i
    for i in range(body.count):
        deepest = max(deepest, depth_at(terrain, body.placed[i], limit))
    return deepest


cdef inline Contact contact_of(
    const Terrain* terrain,
    const Footprint* body,
    const Footprint* before,
    double radius,
    double reach,
    uint8_t* seen,
) noexcept nogil:
    """Looks at the lethal cells within `reach` of the body. Those within `radius` overlap it.

    `before` is where it just was. With `seen`, a square of `window_side` bytes, a cell is not new
    if a wall along the body joins it to an overlapped one, as the steps of a slanted wall are.
    """
    cdef Contact contact = Contact(gap=INFINITY, is_new=False, cells=0, area=0, depth=0)
    cdef Point low = point(INFINITY, INFINITY), high = point(-INFINITY, -INFINITY), centre
    cdef Py_ssize_t i, row, column
    cdef double gap, within
    for i in range(body.count):
        low = point(min(low.x, body.placed[i].x), min(low.y, body.placed[i].y))
        high = point(max(high.x, body.placed[i].x), max(high.y, body.placed[i].y))
    for row in range(<Py_ssize_t>floor(low.y - reach), <Py_ssize_t>floor(high.y + reach) + 1):
        for column in range(
            <Py_ssize_t>floor(low.x - reach), <Py_ssize_t>floor(high.x + reach) + 1
        ):
            centre = point(column + 0.5, row + 0.5)
            gap = distance_to_cell(body, centre) if is_lethal(terrain, column, row) else INFINITY
            if gap < reach:
                contact.gap = min(contact.gap, gap)
                within = radius if gap < radius else reach
                if not (contact.is_new or _was_in_contact(terrain, before, centre, within)):
                    if seen:
                        memset(seen, 0, window_side(body) * window_side(body))
                    contact.is_new = not (
                        seen and _leads_to_overlap(terrain, before, centre, low, seen)
                    )
            if gap == 0 and body.count > 1:
                contact.cells += 1
                contact.area += _area_within(body, column, row)
                for i in range(4):
                    gap = signed_distance(body, point(column + i % 2, row + i // 2))
                    contact.depth = max(contact.depth, -gap)
    return contact


cdef inline bint _was_in_contact(
    const Terrain* terrain, const Footprint* body, Point centre, double reach
) noexcept nogil:
    """With that cell, or with a lethal one beside it: sliding along a wall meets no new one."""
    cdef Point other
    cdef int i
    for i in range(4, 13):  # the cell itself comes first
        other = point(centre.x + i % 3 - 1, centre.y + i // 3 % 3 - 1)
        if is_lethal(terrain, other.x, other.y) and distance_to_cell(body, other) < reach:
            return True
    return False


cdef inline Py_ssize_t window_side(const Footprint* body) noexcept nogil:
    return <Py_ssize_t>(2 * body.radius) + 12


cdef inline bint _leads_to_overlap(
    const Terrain* terrain, const Footprint* body, Point centre, Point low, uint8_t* seen
) noexcept nogil:
    """A flood fill through the lethal cells beside the body, whose least x and y are `low`."""
    cdef double gap = distance_to_cell(body, centre)
    cdef Py_ssize_t index, i
    if gap > 1.5 or not is_lethal(terrain, centre.x, centre.y):
        return False
    if gap == 0:
        return True
    index = <Py_ssize_t>(centre.y - low.y + 5) * window_side(body)
    index += <Py_ssize_t>(centre.x - low.x + 5)
    if seen[index]:
        return False
    seen[index] = True
    for i in range(9):
        if _leads_to_overlap(
            terrain, body, point(centre.x + i % 3 - 1, centre.y + i // 3 - 1), low, seen
        ):
            return True
    return False


cdef inline double _area_within(const Footprint* body, double column, double row) noexcept nogil:
    """Of the polygon within one cell: the signed areas under its edges, summed (Green)."""
    cdef Point a, b = body.placed[body.count - 1]
    cdef double area = 0, left, right, first, last
    cdef Py_ssize_t i
    for i in range(body.count):
        a, b = b, body.placed[i]
        left, right = min(max(a.x, column), column + 1), min(max(b.x, column), column + 1)
        if left != right:
            first = between(a, b, (left - a.x) / (b.x - a.x)).y - row
            last = between(a, b, (right - a.x) / (b.x - a.x)).y - row
            area += (right - left) * _mean_height(first, last)
    return fabs(area)


cdef inline double _mean_height(double first, double last) noexcept nogil:
    """Of a line that is cut off below 0 and above 1."""
    if fabs(last - first) < 1e-6:
        return min(max((first + last) / 2, 0.0), 1.0)
    return (_integral(last) - _integral(first)) / (last - first)


cdef inline double _integral(double height) noexcept nogil:
    return 0 if height <= 0 else height * height / 2 if height <= 1 else height - 0.5
