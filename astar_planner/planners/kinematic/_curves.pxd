from astar_planner.planners.kinematic._segments cimport CellPose, MotionRules, Segment

cdef enum:
    CURVES_TRIED = 5

cdef enum GoalHeadings:
    EXACT, EITHER_WAY, ANY

cdef struct CurveTarget:
    CellPose pose
    GoalHeadings headings

cdef struct Curve:
    Segment segments[5]
    int count
    double motion_cost


cdef int best_curves(
    const MotionRules* model,
    Segment before,
    CellPose start,
    CurveTarget target,
    double most,
    Curve* best,
    int room,
) noexcept nogil
