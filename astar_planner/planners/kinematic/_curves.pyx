"""The curves of the analytic expansion: every short way between two poses on a free floor.

Dubins (1957) gives the words of a car that only drives forwards, and Reeds and Shepp (1990) those
of one that reverses too; the numbers in the comments are their formulas. All are solved alike. On
circles of radius 1, a word's middle part carries the first circle's centre to the last one's by
some vector, which the first arc then rotates. So the distance between the centres fixes the middle
part, their direction fixes the first arc, and the goal's heading fixes the last.
"""

import numpy as np

from libc.math cimport (
    INFINITY, M_PI, M_PI_2, M_PI_4, acos, asin, atan2, copysign, cos, fabs, sin, sqrt,
)

from astar_planner.planners.kinematic._segments cimport (
    motion_cost_of, part_of, penalty_factor, rows_of, segment, slide, wrapped,
)

cdef enum:
    LEFT = 1
    RIGHT = -1

cdef double ROUNDING = 1e-9
cdef double ROUGH = 0.005  # radians
cdef double SQUARE = 0.005  # radians, as a quarter turn is typed as 1.57

cdef struct CurveProblem:
    const MotionRules* model
    Segment before
    Curve* best  # the least motion cost first
    int count
    int room
    double most  # motion cost that a curve may take, to be of use
    # Words are written for a first arc to the left. These say how to read them.
    int mirror
    bint is_inverted  # they lead from the goal to the start
    bint forwards_only
    double x, y, yaw, distance  # the goal as they see it, in radii
    double sin_yaw, cos_yaw
    bint has_heading
    bint avoids_loops  # the goal is near, and turning on the spot is not made expensive

# From the first circle's centre to the last one's.
cdef struct Span:
    double length
    double x, y
    int side  # to which the last arc steers


def all_curves(MotionRules model, CellPose start, CurveTarget target):
    cdef Curve found[256]
    cdef int i
    return [
        np.array(rows_of(found[i].segments, found[i].count)).reshape(-1, 3)
        for i in range(best_curves(&model, segment(0, 0), start, target, INFINITY, found, 256))
    ]


cdef int best_curves(
    const MotionRules* model,
    Segment before,
    CellPose start,
    CurveTarget target,
    double most,
    Curve* best,
    int room,
) noexcept nogil:
    """Fills `best` with the curves of least motion cost, all under `most`. Returns their number."""
    cdef CurveProblem problem
    cdef double dx = target.pose.x - start.x, dy = target.pose.y - start.y
    cdef double x = cos(start.yaw) * dx + sin(start.yaw) * dy
    cdef double y = cos(start.yaw) * dy - sin(start.yaw) * dx
    problem.model, problem.before = model, before
    problem.best, problem.count, problem.room, problem.most = best, 0, room, most
    problem.avoids_loops = (
        model.turns_in_place
        and model.rotation_cost < 4 * model.radius
        and x * x + y * y < 4 * model.radius * model.radius
    )
    problem.has_heading = target.headings != ANY
    _solve(&problem, x, y, target.pose.yaw - start.yaw)
    if target.headings == EITHER_WAY:
        _solve(&problem, x, y, target.pose.yaw - start.yaw + M_PI)
    return problem.count


cdef void _solve(CurveProblem* problem, double x, double y, double yaw) noexcept nogil:
    cdef const MotionRules* model = problem.model
    cdef double radius = model.radius
    cdef double sine = sin(yaw), cosine = cos(yaw)
    cdef double back_x = -cosine * x - sine * y, back_y = sine * x - cosine * y
    cdef int mirror
    problem.cos_yaw = cosine
    if model.turns_in_place or not (problem.has_heading or x or y):
        _look(problem, 1, False, x, y, yaw, sine)
        _spin_straight_spin(problem)
        if model.moves_sideways and problem.distance > 1e-3:
            _slide_and_spin(problem)
    if not radius:
        return
    for mirror in range(-1, 2, 2):
        _look(problem, mirror, False, x / radius, y / radius, yaw, sine)
        if model.turns_in_place or not problem.has_heading:
            _arc_straight_spin(problem)
        if not problem.has_heading:
            continue
        _whole_words(problem, _span(problem, LEFT), _span(problem, RIGHT))
        if model.turns_in_place or model.allows_reverse:
            _look(problem, mirror, True, back_x / radius, back_y / radius, -yaw, -sine)
        if model.turns_in_place:
            _arc_straight_spin(problem)
        if model.allows_reverse:
            _quarter_turn_words(problem, _span(problem, LEFT), _span(problem, RIGHT))


cdef inline void _look(
    CurveProblem* problem, int mirror, bint is_inverted, double x, double y, double yaw, double sine
) noexcept nogil:
    problem.mirror, problem.is_inverted, problem.forwards_only = mirror, is_inverted, False
    problem.x, problem.y, problem.yaw = x, mirror * y, mirror * yaw
    problem.distance = sqrt(x * x + y * y)
    problem.sin_yaw = mirror * sine


cdef Span _span(const CurveProblem* problem, int side) noexcept nogil:
    cdef Span span
    span.x, span.y = problem.x - side * problem.sin_yaw, problem.y + side * problem.cos_yaw - 1
    span.length, span.side = sqrt(span.x * span.x + span.y * span.y), side
    return span


cdef void _whole_words(CurveProblem* problem, Span left, Span right) noexcept nogil:
    problem.forwards_only = True
    _three_part_words(problem, left, right, 1)
    problem.forwards_only = False
    if problem.model.allows_reverse:
        _three_part_words(problem, left, right, 1)
        _three_part_words(problem, left, right, -1)
        _four_arc_words(problem, right)
        _quarter_turn_words(problem, left, right)


cdef void _three_part_words(CurveProblem* problem, Span left, Span right, int gear) noexcept nogil:
    cdef Segment middle = segment(gear * left.length, 0)
    cdef double straight = _other_side(right.length, 2), half, x, y
    cdef int way
    _close(problem, left, gear, 0, &middle, 1)  # 8.1: LSL
    if straight >= 0:
        middle = segment(gear * straight, 0)
        _close(problem, right, middle.length, -2, &middle, 1)  # 8.2: LSR
    if left.length <= 4 + ROUNDING:
        half = gear * asin(min(left.length / 4, 1.0))
        for way in range(2 if problem.forwards_only else 1):  # forwards, the long way round too
            middle = _arc(RIGHT, 2 * way * M_PI + (-2 if way else 2) * half)
            x, y = gear * cos(middle.turn / 2), gear * sin(middle.turn / 2)
            _close(problem, left, x, y, &middle, 1)  # 8.3 and 8.4: LRL


cdef void _four_arc_words(CurveProblem* problem, Span right) noexcept nogil:
    cdef Segment middle[2]
    cdef double cusp_between = (2 + right.length) / 4, u
    cdef double cusps_around = (20 - right.length * right.length) / 16
    cdef int gear
    for gear in range(-1, 2, 2):
        if cusp_between <= 1:  # 8.7: CCu|CuC
            u = gear * acos(cusp_between)
            middle[0], middle[1] = _arc(RIGHT, u), _arc(LEFT, -u)
            _close(problem, right, -sin(u), -cos(u), middle, 2)
        if 0 <= cusps_around <= 1:  # 8.8: C|CuCu|C
            u = gear * acos(cusps_around)
            middle[0], middle[1] = _arc(RIGHT, u), _arc(LEFT, u)
            _close(problem, right, sin(u), cos(u) - 2, middle, 2)


cdef void _quarter_turn_words(CurveProblem* problem, Span left, Span right) noexcept nogil:
    cdef Segment middle[3]
    cdef double to_left = _other_side(left.length, 2), to_right = _other_side(right.length, 2)
    cdef int gear
    for gear in range(-1, 2, 2):
        middle[0], middle[2] = _arc(RIGHT, gear * M_PI_2), _arc(LEFT, gear * M_PI_2)
        if to_left >= 2:  # 8.9: C|C(pi/2)SL
            middle[1] = segment(gear * (to_left - 2), 0)
            _close(problem, left, 2 * gear, -to_left, middle, 2)
        if right.length >= 2:  # 8.10: C|C(pi/2)SR
            middle[1] = segment(gear * (right.length - 2), 0)
            _close(problem, right, 0, -1, middle, 2)
        if to_right >= 4 and not problem.is_inverted:  # 8.11: C|C(pi/2)SC(pi/2)|C
            middle[1] = segment(gear * (to_right - 4), 0)
            _close(problem, right, 2 * gear, -to_right, middle, 3)


cdef void _close(
    CurveProblem* problem, Span span, double x, double y, const Segment* middle, int count
) noexcept nogil:
    """Offers the word, given the direction (x, y) in which its middle part carries the centre."""
    cdef Segment word[5]
    cdef double motion_cost = 0, length = 0, last = problem.yaw
    cdef int i
    for i in range(count):
        word[1 + i] = middle[i]
        last -= middle[i].turn
        length += fabs(middle[i].length)
        motion_cost += fabs(middle[i].length) * penalty_factor(
            problem.model, part_of(middle[i], -1 if problem.is_inverted else 1)
        )
    # Most words cost too much, which two lower bounds show before the expensive part.
    if (motion_cost + max(problem.distance - length, 0.0)) * problem.model.radius >= problem.most:
        return
    x, y = x * span.x + y * span.y, x * span.y - y * span.x
    cdef double first = _rough_atan2(y, x)
    motion_cost += _least_arc_cost(problem, first)
    motion_cost += _least_arc_cost(problem, span.side * (last - first))
    if motion_cost * problem.model.radius >= problem.most:
        return
    first = atan2(y, x)
    last -= first
    word[0] = _arc(LEFT, _arc_length(first, problem.forwards_only))
    word[1 + count] = _arc(span.side, _arc_length(span.side * last, problem.forwards_only))
    _offer(problem, word, count + 2, problem.model.radius)


cdef inline double _rough_atan2(double y, double x) noexcept nogil:
    """Within `ROUGH` (Rajan, Wang, Inkol and Joyal, 2006); NaN if both are 0."""
    cdef double slope = min(fabs(x), fabs(y)) / max(fabs(x), fabs(y))
    cdef double angle = slope * (M_PI_4 + 0.273 * (1 - slope))
    angle = angle if fabs(y) < fabs(x) else M_PI_2 - angle
    return copysign(angle if x > 0 else M_PI - angle, y)


cdef inline double _least_arc_cost(const CurveProblem* problem, double angle) noexcept nogil:
    """In radii, for an angle that is only known roughly."""
    angle = wrapped(angle)
    if problem.forwards_only and angle < -ROUGH:
        angle += 2 * M_PI
    elif fabs(angle) > M_PI - ROUGH:  # it might be driven in either gear
        return 0
    cdef Segment arc = _arc(LEFT, -angle if problem.is_inverted else angle)
    return max(fabs(angle) - ROUGH, 0.0) * penalty_factor(problem.model, arc)


cdef void _arc_straight_spin(CurveProblem* problem) noexcept nogil:
    cdef double dy = problem.y - 1, turn
    cdef double straight = _other_side(sqrt(problem.x * problem.x + dy * dy), 1)
    cdef int gear, driven
    cdef Segment word[3]
    for gear in range(-1, 2, 2):
        driven = -gear if problem.is_inverted else gear
        if straight >= 0 and (driven > 0 or problem.model.allows_reverse):
            turn = atan2(dy, problem.x) - atan2(-1, gear * straight)
            word[0] = _arc(LEFT, gear * _arc_length(gear * turn, True))
            word[1], word[2] = segment(gear * straight, 0), segment(0, wrapped(problem.yaw - turn))
            _offer(problem, word, 2 + problem.has_heading, problem.model.radius)


cdef void _spin_straight_spin(CurveProblem* problem) noexcept nogil:
    cdef double length = problem.distance, turn
    cdef Segment word[3]
    cdef int gear
    for gear in range(-1 if problem.model.allows_reverse else 1, 2, 2):
        turn = atan2(gear * problem.y, gear * problem.x) if length > 1e-3 else 0
        word[0], word[1] = segment(0, turn), segment(gear * length if length > 1e-3 else 0, 0)
        word[2] = segment(0, wrapped(problem.yaw - turn))
        _offer(problem, word, 2 + problem.has_heading, 1)


cdef void _slide_and_spin(CurveProblem* problem) noexcept nogil:
    """In either order. A slide that leads behind the robot counts as reversing."""
    cdef Segment word[2]
    cdef double turn = wrapped(problem.yaw) if problem.has_heading else 0, slip
    cdef int spins_first, gear
    for spins_first in range(2 if turn else 1):
        slip = wrapped(atan2(problem.y, problem.x) - spins_first * turn)
        gear = 1 if fabs(slip) <= M_PI_2 + SQUARE else -1
        if gear > 0 or problem.model.allows_reverse:
            slip = slip if gear > 0 else wrapped(slip + M_PI)
            word[spins_first] = slide(gear * problem.distance, slip if fabs(slip) > ROUNDING else 0)
            word[1 - spins_first] = segment(0, turn)
            _offer(problem, word, 2, 1)


cdef inline Segment _arc(int side, double length) noexcept nogil:
    return segment(length, side * length)


cdef inline double _arc_length(double angle, bint forwards_only) noexcept nogil:
    angle = wrapped(angle)
    return angle + 2 * M_PI if forwards_only and angle < -ROUNDING else angle


cdef inline double _other_side(double hypotenuse, double side) noexcept nogil:
    """Of a right triangle; -1 if there is none."""
    cdef double squared = hypotenuse * hypotenuse - side * side
    return sqrt(squared) if squared > ROUNDING else 0 if squared > -ROUNDING else -1


cdef void _offer(
    CurveProblem* problem, const Segment* word, int count, double scale
) noexcept nogil:
    cdef int sign = -1 if problem.is_inverted else 1, i, place
    cdef Segment move, before = problem.before
    cdef double arcs = 0
    cdef Curve curve
    curve.count, curve.motion_cost = 0, 0
    for i in range(count):
        move = word[i if sign > 0 else count - 1 - i]
        if max(fabs(move.length), fabs(move.turn)) > ROUNDING:
            move.length, move.turn = sign * scale * move.length, sign * problem.mirror * move.turn
            arcs += fabs(move.turn) if move.length else 0
            curve.motion_cost += motion_cost_of(problem.model, before, move)
            curve.segments[curve.count] = before = move
            curve.count += 1

    if problem.avoids_loops and arcs > M_PI + 0.1:
        return
    place = problem.count
    while place and curve.motion_cost < problem.best[place - 1].motion_cost:
        place -= 1
    if curve.motion_cost >= problem.most:
        return
    if place and _are_alike(&curve, &problem.best[place - 1]):
        return
    problem.count = min(problem.count + 1, problem.room)
    for i in range(problem.count - 1, place, -1):
        problem.best[i] = problem.best[i - 1]
    problem.best[place] = curve
    if problem.count == problem.room:
        problem.most = problem.best[problem.room - 1].motion_cost


cdef inline bint _are_alike(const Curve* a, const Curve* b) noexcept nogil:
    """Several words can give one curve."""
    return (
        a.count == b.count
        and fabs(a.motion_cost - b.motion_cost) < ROUNDING
        and (not a.count or fabs(a.segments[0].turn - b.segments[0].turn) < ROUNDING)
    )
