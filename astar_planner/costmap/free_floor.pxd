"""Finds the parts of a long line that have any cost, so that the rest need not be walked.

The line is cut into pieces. One is on free floor if all costs nothing within half a cell of it,
which leaves room for any robot that the terrain is made for.
"""

from libc.math cimport fabs
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from astar_planner.costmap.terrain cimport Point, Terrain, point

cdef enum:
    WORD = 8  # cells that one load reads
    PIECE = 6  # so that its margin fits in those too

cdef struct Pieces:
    Point start
    Point end
    Point step
    Py_ssize_t count
    Py_ssize_t next


cdef inline Pieces pieces_of(Point a, Point b) noexcept nogil:
    """Both ends must be on the map."""
    cdef Py_ssize_t count = <Py_ssize_t>(max(fabs(b.x - a.x), fabs(b.y - a.y)) * (1.0 / PIECE)) + 1
    return Pieces(a, b, point((b.x - a.x) / count, (b.y - a.y) / count), count, 0)


cdef inline bint next_with_cost(
    const Terrain* terrain, Pieces* pieces, Point* first, Point* last
) noexcept nogil:
    """Sets the ends of the next part that may not be on free floor. False if none is left."""
    while pieces.next < pieces.count and _is_free(terrain, pieces):
        pieces.next += 1
    if pieces.next >= pieces.count:
        return False
    first[0] = _joint(pieces)
    pieces.next += 1
    while pieces.next < pieces.count and not _is_free(terrain, pieces):
        pieces.next += 1
    last[0] = _joint(pieces) if pieces.next < pieces.count else pieces.end
    pieces.next += 1
    return True


cdef inline Point _joint(const Pieces* pieces) noexcept nogil:
    return point(
        pieces.start.x + pieces.next * pieces.step.x, pieces.start.y + pieces.next * pieces.step.y
    )


cdef inline bint _is_free(const Terrain* terrain, const Pieces* pieces) noexcept nogil:
    return is_on_free_floor(terrain, _joint(pieces), pieces.step)


cdef inline bint is_on_free_floor(const Terrain* terrain, Point at, Point step) noexcept nogil:
    """For a piece on the map. It may be False for one that is, as it looks at whole words."""
    # Half a cell less, and one more for the border.
    cdef Py_ssize_t left = <Py_ssize_t>(at.x + (min(step.x, 0.0) + 0.5))
    cdef Py_ssize_t bottom = <Py_ssize_t>(at.y + (min(step.y, 0.0) + 0.5))
    cdef Py_ssize_t rows = <Py_ssize_t>fabs(step.y) + 3, row  # the same for each, so no surprise
    cdef const uint8_t* cells = terrain.cells + bottom * terrain.stride + left
    cdef uint64_t word, any_cost = 0
    if left + WORD > terrain.stride or bottom + rows > terrain.height + 2 or cells[0]:
        return False
    for row in range(rows):
        memcpy(&word, cells + row * terrain.stride, WORD)
        any_cost |= word
    return not any_cost
