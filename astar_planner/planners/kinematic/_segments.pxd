"""The moves that a robot can drive, and what they cost on a free floor."""

from libc.math cimport M_PI, ceil, cos, fabs, nearbyint, sin

cdef struct CellPose:
    double x
    double y
    double yaw

# An arc; a straight if it does not turn; a turn on the spot if it has no length.
cdef struct Segment:
    double length  # negative in reverse
    double turn  # of the body, anticlockwise
    double slip  # from the body's axis to its line of travel; 0 unless it moves sideways

cdef struct MotionRules:
    double radius  # of its arcs; 0 if it has none
    bint allows_reverse
    bint turns_in_place
    bint moves_sideways
    double reverse_penalty
    double non_straight_penalty
    double change_penalty  # in cells
    double rotation_cost  # in cells a radian


cdef inline Segment segment(double length, double turn) noexcept nogil:
    return Segment(length, turn, 0)


cdef inline Segment slide(double length, double slip) noexcept nogil:
    return Segment(length, 0, slip)


cdef inline Segment move_at(const double[:, :] moves, Py_ssize_t index) noexcept nogil:
    return Segment(moves[index, 0], moves[index, 1], moves[index, 2])


cdef inline list rows_of(const Segment* moves, Py_ssize_t count):
    return [(moves[i].length, moves[i].turn, moves[i].slip) for i in range(count)]


cdef inline Segment part_of(Segment whole, double share) noexcept nogil:
    return Segment(share * whole.length, share * whole.turn, whole.slip)


cdef inline double wrapped(double angle) noexcept nogil:
    return angle - 2 * M_PI * nearbyint(angle * (0.5 / M_PI))


cdef inline double chord_of(Segment move) noexcept nogil:
    return move.length * sin(move.turn / 2) / (move.turn / 2) if move.turn else move.length


cdef inline CellPose moved(CellPose pose, Segment move) noexcept nogil:
    cdef double chord = chord_of(move), direction = pose.yaw + move.slip + move.turn / 2
    pose.x += chord * cos(direction)
    pose.y += chord * sin(direction)
    pose.yaw += move.turn
    return pose


cdef inline int steps_in(Segment move) noexcept nogil:
    """How many poses the path gives it. An arc is checked for collisions at the same ones."""
    return <int>ceil(max(fabs(move.length) / 1.4, fabs(move.turn) / 0.15, 1.0) - 1e-9)


cdef inline bint is_negligible(Segment move) noexcept nogil:
    """Too small to have a pose of its own, whose direction would be lost in rounding."""
    return fabs(move.length) < 1e-3 and fabs(move.turn) < 1e-4


cdef inline double change_cost(const MotionRules* model, Segment a, Segment b) noexcept nogil:
    """For a cusp, or for steering from one lock straight to the other."""
    cdef double gears = a.length * b.length
    cdef bint changes = gears < 0 or (gears > 0 and a.turn * b.turn < 0)
    return model.change_penalty if changes and not (is_negligible(a) or is_negligible(b)) else 0


cdef inline double penalty_factor(const MotionRules* model, Segment move) noexcept nogil:
    return (
        (model.non_straight_penalty if move.turn or move.slip else 1.0)
        * (model.reverse_penalty if move.length < 0 else 1.0)
    )


cdef inline double motion_cost_of(
    const MotionRules* model, Segment before, Segment move
) noexcept nogil:
    if not move.length:
        return model.rotation_cost * fabs(move.turn)
    return fabs(move.length) * penalty_factor(model, move) + change_cost(model, before, move)
