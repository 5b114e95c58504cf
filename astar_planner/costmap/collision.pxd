from astar_planner.costmap.terrain cimport Point, Terrain

cdef struct Footprint:
    const Point* corners
    Point* placed  # the corners at the pose being tested
    Py_ssize_t count
    double radius  # of the furthest corner


cdef Footprint footprint_of(const double[:, ::1] corners, double[:, ::1] placed) noexcept
cdef double sure_margin(double padding) noexcept
cdef bint motion_is_clear(
    const Terrain* terrain,
    Footprint* body,
    Point a,
    double a_yaw,
    Point b,
    double b_yaw,
    double margin,
) noexcept nogil
