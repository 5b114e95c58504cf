"""Replaces the kinks of a polyline with curves that a robot can take at speed. All is in cells.

A curve is cubic, and leaves and rejoins the line along it. It either cuts inside the kink, or
swings wide and passes through it, which keeps the clearance where the kink lies in a doorway.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, atan2, ceil, fabs
from libc.stdint cimport uint8_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memmove

from astar_planner.costmap.collision cimport is_shortcut_clear
from astar_planner.costmap.terrain cimport (
    MAX_OPEN, Point, Terrain, between, cost_along, distance, index_of, on_map, point, terrain_of,
)
from astar_planner.planners.traffic.cell_rules cimport CellRule, rules_of, surcharge_along

cdef double WINDOW = 2.0  # the length over which turns count as one kink
cdef double COST_SLACK = 14  # by which a curve's worst cell may exceed the line's: about 2 cm
cdef double SHORTEST_REACH = 1.5

cdef enum:
    MOST_POINTS = 64  # of each half of a curve
    REACHES = 10

# Of a curve's reach: longer ones first. Where there is little room, shorter ones and those between.
cdef double SCALES[REACHES]
SCALES[:] = [1, 1.7, 2.9, 4.9, 8.4, 0.6, 0.36, 1.3, 2.2, 3.8]

cdef struct Bend:
    Point points[2 * MOST_POINTS + 1]
    int count
    Py_ssize_t before, after  # the corners of the line that stay on each side

# A place on the line.
cdef struct Station:
    Point at
    Point along
    Py_ssize_t leg  # it lies between this corner and the next


def widen(
    const uint8_t[:, ::1] bordered,
    const uint8_t[::1] cell_rules,
    const double[:, ::1] corners,
    double body_radius,
    double bend_radius,
    Py_ssize_t only=-1,
    bint must_pass=False,
):
    cdef _Widener widener = _Widener()
    cdef Py_ssize_t i = 1
    widener.terrain, widener.rules = terrain_of(bordered), rules_of(cell_rules)
    widener.body_radius, widener.bend_radius = body_radius, bend_radius
    with nogil:
        widener.reserve(corners.shape[0])
        widener.count = corners.shape[0]
        memcpy(widener.line, &corners[0, 0], widener.count * sizeof(Point))
        if only >= 0:
            widener.widen_at(only, must_pass)
        while only < 0 and i < widener.count - 1:
            i = widener.widen_at(i, False)
    widened = np.empty((widener.count, 2))
    cdef double[:, ::1] out = widened
    memcpy(&out[0, 0], widener.line, widener.count * sizeof(Point))
    return widened


@cython.final
cdef class _Widener:
    cdef Terrain terrain
    cdef const CellRule* rules
    cdef double body_radius, bend_radius
    cdef Point* line
    cdef Py_ssize_t count
    cdef Py_ssize_t untouched  # the first corner after the last curve

    def __dealloc__(self):
        free(self.line)

    cdef int reserve(self, Py_ssize_t capacity) except -1 nogil:
        cdef Point* moved = <Point*>realloc(self.line, capacity * sizeof(Point))
        if not moved:
            raise MemoryError
        self.line = moved
        return 0

    cdef Py_ssize_t widen_at(self, Py_ssize_t corner, bint must_pass) except -1 nogil:
        """Takes the first curve that is gentle enough, or the gentlest. Returns the next corner."""
        cdef double enough = 1 / self.bend_radius, curvature, reach
        cdef double least = _curvature(self.line, self.count, corner, corner + 1)
        if least <= enough:
            return corner + 1
        cdef Bend bend, best
        cdef double turn = fabs(
            _angle(self.station(corner, -2).along, self.station(corner, 2).along)
        )
        cdef int attempt
        best.count = 0
        least *= 0.9  # a curve must be clearly better
        reach = max(0.7 * max(turn, least * WINDOW) * self.bend_radius, SHORTEST_REACH)
        for attempt in range(2 * REACHES):
            if (attempt % 2 or not must_pass) and self.draw(
                &bend, corner, reach * SCALES[attempt // 2], attempt % 2
            ):
                curvature = self.curvature_of(&bend)
                if curvature < least and self.is_as_safe(&bend):
                    best, least = bend, curvature
                    if least <= enough:
                        break
        return self.splice(&best) if best.count else corner + 1

    cdef Station station(self, Py_ssize_t corner, double ahead) noexcept nogil:
        """That far along the line from an inner corner, or at the line's end."""
        cdef Py_ssize_t sense = 1 if ahead > 0 else -1
        cdef double left = fabs(ahead)
        cdef double length = distance(self.line[corner], self.line[corner + sense])
        while left > length and 0 < corner + sense < self.count - 1:
            left, corner = left - length, corner + sense
            length = distance(self.line[corner], self.line[corner + sense])
        cdef Station found
        cdef Point a = self.line[corner], b = self.line[corner + sense]
        found.at = between(a, b, left / length) if left < length - 0.05 else b
        found.along = _unit(a, b) if sense > 0 else _unit(b, a)
        found.leg = min(corner, corner + sense)
        return found

    cdef bint draw(self, Bend* bend, Py_ssize_t corner, double reach, bint passes) noexcept nogil:
        cdef Station first = self.station(corner, -reach), last = self.station(corner, reach)
        cdef Point apex = self.line[corner], across
        if min(distance(first.at, apex), distance(apex, last.at)) < 0.3:
            return False
        bend.points[0], bend.count = first.at, 1
        if passes:
            across = _unit(_unit(apex, first.at), _unit(apex, last.at))
            _add_cubic(bend, first.along, apex, across)
            _add_cubic(bend, across, last.at, last.along)
        else:
            _add_cubic(bend, first.along, last.at, last.along)
        # A corner on which the curve begins or ends is replaced.
        bend.before = first.leg - (distance(first.at, self.line[first.leg]) == 0)
        bend.after = last.leg + 1 + (distance(last.at, self.line[last.leg + 1]) == 0)
        return True

    cdef double curvature_of(self, const Bend* bend) noexcept nogil:
        """With the corners at which it joins the line."""
        cdef Point joined[2 * MOST_POINTS + 3]
        cdef Py_ssize_t count = bend.before >= 0
        joined[0] = self.line[max(bend.before, 0)]
        memcpy(joined + count, bend.points, bend.count * sizeof(Point))
        count += bend.count
        if bend.after < self.count:
            joined[count] = self.line[bend.after]
            count += 1
        return _curvature(joined, count, 1, count - 1)

    cdef bint is_as_safe(self, const Bend* bend) noexcept nogil:
        cdef const Point* points = &bend.points[0]
        cdef double worst = 0, surcharge = 0
        cdef Point a = points[0], b
        cdef Py_ssize_t i
        for i in range(bend.before + 1, bend.after + 1):
            b = self.line[i] if i < bend.after else points[bend.count - 1]
            if i > bend.before + 1 or distance(a, b) > 0:
                worst = max(worst, self.worst_between(a, b) + COST_SLACK * (i > self.untouched))
                if self.rules:
                    surcharge += min(surcharge_along(&self.terrain, self.rules, a, b), 1e3)
            a = b
        surcharge = 1.2 * surcharge + 0.1 * bend.count
        for i in range(1, bend.count):
            a, b = points[i - 1], points[i]
            if not on_map(&self.terrain, b) or self.cost_at(b) > max(worst, COST_SLACK):
                return False
        for i in range(1, bend.count):
            a, b = points[i - 1], points[i]
            if self.rules:
                surcharge -= surcharge_along(&self.terrain, self.rules, a, b)
            if surcharge < 0 or cost_along(&self.terrain, a, b) == INFINITY:
                return False
            if not is_shortcut_clear(&self.terrain, a, b, 0, 0, self.body_radius):
                return False
        return True

    cdef double worst_between(self, Point a, Point b) noexcept nogil:
        cdef int steps = <int>distance(a, b) + 1, i
        cdef double worst = 0
        for i in range(steps + 1):
            worst = max(worst, self.cost_at(between(a, b, <double>i / steps)))
        return min(worst, MAX_OPEN)

    cdef inline uint8_t cost_at(self, Point at) noexcept nogil:
        return self.terrain.cells[index_of(&self.terrain, <Py_ssize_t>at.x, <Py_ssize_t>at.y)]

    cdef Py_ssize_t splice(self, const Bend* bend) except -1 nogil:
        """Returns the corner after the curve."""
        cdef Py_ssize_t first = bend.before + 1, rest = self.count - bend.after
        self.reserve(self.count + bend.count)
        memmove(self.line + first + bend.count, self.line + bend.after, rest * sizeof(Point))
        memcpy(self.line + first, bend.points, bend.count * sizeof(Point))
        self.count = first + bend.count + rest
        self.untouched = first + bend.count
        return self.untouched


cdef void _add_cubic(Bend* bend, Point leaving, Point end, Point arriving) noexcept nogil:
    """A Hermite curve, whose tangents are as long as makes it nearly an arc if it is symmetric."""
    cdef Point start = bend.points[bend.count - 1]
    cdef double turn = _angle(leaving, arriving), t, u
    cdef double length = distance(start, end) * (1 + turn * turn / 14)
    cdef int steps = min(max(<int>ceil(length), 2), MOST_POINTS), i
    for i in range(1, steps):
        t = <double>i / steps
        u = 1 - t
        bend.points[bend.count] = between(start, end, t * t * (3 - 2 * t))
        bend.points[bend.count].x += length * t * u * (u * leaving.x - t * arriving.x)
        bend.points[bend.count].y += length * t * u * (u * leaving.y - t * arriving.y)
        bend.count += 1
    bend.points[bend.count] = end
    bend.count += 1


cdef double _curvature(
    const Point* line, Py_ssize_t count, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    """The most that it turns within a `WINDOW` from any of those corners, for each cell."""
    cdef double length, least_cosine = 2
    cdef Point arriving, leaving, turn, sharpest = point(1, 0)
    cdef Py_ssize_t corner, last
    for corner in range(first, end):
        arriving, last, length = _unit(line[corner - 1], line[corner]), corner, 0
        while last < count - 1 and length < 0.9 * WINDOW:
            leaving = _unit(line[last], line[last + 1])
            turn = _turn(arriving, leaving)
            if turn.x < least_cosine and (turn.x or turn.y):
                sharpest, least_cosine = turn, turn.x
            length += distance(line[last], line[last + 1])
            last += 1
    return fabs(atan2(sharpest.y, sharpest.x)) / WINDOW


cdef inline Point _unit(Point a, Point b) noexcept nogil:
    cdef double length = max(distance(a, b), 1e-12)
    return point((b.x - a.x) / length, (b.y - a.y) / length)


cdef inline double _angle(Point a, Point b) noexcept nogil:
    return atan2(_turn(a, b).y, _turn(a, b).x)


cdef inline Point _turn(Point a, Point b) noexcept nogil:
    """The cosine and the sine of the angle from one unit vector to another."""
    return point(a.x * b.x + a.y * b.y, a.x * b.y - a.y * b.x)
