from astar_planner.costmap.terrain cimport Point, Terrain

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
