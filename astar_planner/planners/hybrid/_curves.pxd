from astar_planner.planners.hybrid._segments cimport Pose, Segment, Vehicle

cdef enum:
    SHORTLIST = 5

cdef enum Headings:
    EXACT, EITHER_WAY, ANY

cdef struct Target:
    Pose pose
    Headings headings

cdef struct Curve:
    Segment segments[5]
    int count
    double effort


cdef int best_curves(
    const Vehicle* vehicle,
    Segment before,
    Pose start,
    Target target,
    double most,
    Curve* best,
    int room,
) noexcept nogil
