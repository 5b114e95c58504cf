from libc.stdint cimport uint8_t

from astar_planner.costmap.terrain cimport (
    MAX_OPEN, Point, Terrain, between, distance, sides_are_open,
)

# A round robot has one corner, its centre, and its radius is a margin round that.
cdef struct Footprint:
    const Point* corners
    Point* placed  # the corners at the pose being tested
    Py_ssize_t count
    double radius  # of the furthest corner


cdef inline double touching() noexcept nogil:
    """A polygon that is nearer an obstacle than this counts as overlapping it."""
    return 0.005


cdef Footprint footprint_of(const double[:, ::1] corners, double[:, ::1] placed) noexcept
cdef double sure_margin(double padding) noexcept
cdef void place(Footprint* body, Point at, double yaw) noexcept nogil
cdef double distance_to_cell(const Footprint* body, Point centre) noexcept nogil
cdef double signed_distance(const Footprint* body, Point at) noexcept nogil
cdef double gap_to_obstacles(
    const Terrain* terrain, const Footprint* body, double limit
) noexcept nogil
cdef bint disc_is_clear(const Terrain* terrain, Point a, Point b, double radius) noexcept nogil
cdef bint motion_is_clear(
    const Terrain* terrain,
    Footprint* body,
    Point a,
    double a_yaw,
    Point b,
    double b_yaw,
    double margin,
) noexcept nogil


cdef inline bint is_between_open_centres(const Terrain* terrain, Point a, Point b) noexcept nogil:
    """Then a disc is clear: in a block of centres, the point nearest any square is one of those."""
    # Half a cell less, and one more for the border.
    cdef Py_ssize_t left = <Py_ssize_t>(min(a.x, b.x) + 0.5 + 1e-11)
    cdef Py_ssize_t right = <Py_ssize_t>(max(a.x, b.x) + 1.5 - 1e-11)
    cdef Py_ssize_t bottom = <Py_ssize_t>(min(a.y, b.y) + 0.5 + 1e-11)
    cdef Py_ssize_t top = <Py_ssize_t>(max(a.y, b.y) + 1.5 - 1e-11), row
    cdef Py_ssize_t second = (left + right) >> 1, third = (left + right + 1) >> 1
    cdef const uint8_t* cells
    cdef uint8_t worst = 0
    if right - left > 3 or top - bottom > 3:
        return False
    for row in range(bottom, top + 1):
        cells = terrain.cells + row * terrain.stride
        worst = max(worst, cells[left], cells[second], cells[third], cells[right])
    return worst <= MAX_OPEN


cdef inline bint is_shortcut_clear(
    const Terrain* terrain, Point a, Point b, double spared_at_a, double spared_at_b, double radius
) noexcept nogil:
    """For a line between open cells: whether it keeps a margin from the blocked ones.

    That share of its length needs no margin at each end, and a disc then needs none at all.
    `radius` is 0 unless the robot is a disc.
    """
    if not radius:
        return spared_at_a + spared_at_b >= 1 or sides_are_open(
            terrain, between(a, b, spared_at_a), 0.35, between(a, b, 1 - spared_at_b), 0.35
        )
    if spared_at_a or spared_at_b:
        return disc_is_clear(terrain, a, b, radius)
    # Half a cell is enough for a disc, but the line's two outer edges miss a little at each end.
    cdef double share = 1 / max(distance(a, b), 1.0)
    return (
        sides_are_open(terrain, a, 0.4999, b, 0.4999)
        and disc_is_clear(terrain, a, between(a, b, share), radius)
        and disc_is_clear(terrain, between(a, b, 1 - share), b, radius)
    )
