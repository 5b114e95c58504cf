"""Pulls a grid route taut and rounds its corners, without trading clearance for length.

Two local moves do it all: drop a corner, or cut it off. Each is made only if the new line is
open, keeps a margin from blocked cells, and costs no more than the two that it replaces.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint8_t
from libc.stdlib cimport free, realloc

from astar_planner.costmap.collision cimport disc_is_clear, is_shortcut_clear
from astar_planner.costmap.terrain cimport (
    MAX_OPEN, Point, Terrain, between, cost_along, distance, terrain_of,
)
from astar_planner.planners.traffic.cell_rules cimport CellRule, rules_of, surcharge_along

# Lengths are in cells.
cdef double MAX_TRADE = 0.5  # the most length saved that one move may spend on more expensive cells
cdef double ROUNDING_ALLOWANCE = 0.5  # what rounding may add to the cost of a corner
cdef double MIDDLE = 6  # the length of a line that is looked at first
cdef double SHORTEST_CUT = 0.3
cdef double SLIGHTEST_TURN = 0.03  # sine of the angle below which a corner is not worth cutting

cdef enum:
    TIGHTENING_ROUNDS = 4
    ROUNDING_ROUNDS = 3
    MAX_DROPPING_PASSES = 32

cdef struct Corner:
    Point at
    double cell_cost  # what its cells add to the length of the leg that leads here
    bint stays  # dropping it failed, and its neighbours have not changed since


def smooth(
    const uint8_t[:, ::1] bordered,
    const uint8_t[::1] cell_rules,
    const double[:, ::1] points,
    double cost_weight,
    double radius,
):
    cdef _LineSmoother smoother = _LineSmoother()
    cdef Py_ssize_t i
    smoother.terrain, smoother.radius = terrain_of(bordered), radius
    smoother.cost_factor, smoother.rules = cost_weight / MAX_OPEN, rules_of(cell_rules)
    with nogil:
        smoother.take_turning_points(<const Point*>&points[0, 0], points.shape[0])
        smoother.drop_corners()
        for _ in range(TIGHTENING_ROUNDS):
            smoother.cut_corners(0.5, 0)
            smoother.drop_corners()
        for _ in range(ROUNDING_ROUNDS):
            smoother.cut_corners(0.3, ROUNDING_ALLOWANCE)

    corners = np.empty((smoother.count, 2))
    cdef double[:, ::1] out = corners
    for i in range(smoother.count):
        out[i, 0], out[i, 1] = smoother.corners[i].at.x, smoother.corners[i].at.y
    return corners


@cython.final
cdef class _LineSmoother:
    cdef Terrain terrain
    cdef const CellRule* rules
    cdef double cost_factor  # of one unit of cell cost, in cells of length
    cdef double radius  # of a round robot, or 0
    cdef Point start, end
    cdef Corner* corners
    cdef Py_ssize_t count

    def __dealloc__(self):
        free(self.corners)

    cdef int reserve(self, Py_ssize_t capacity) except -1 nogil:
        cdef Corner* moved = <Corner*>realloc(self.corners, capacity * sizeof(Corner))
        if not moved:
            raise MemoryError
        self.corners = moved
        return 0

    cdef void append(self, Point at, double cell_cost, bint stays) noexcept nogil:
        self.corners[self.count].at = at
        self.corners[self.count].cell_cost = cell_cost
        self.corners[self.count].stays = stays
        self.count += 1

    cdef int take_turning_points(self, const Point* points, Py_ssize_t count) except -1 nogil:
        """The exact ends replace their cells' centres, wherever the body still fits."""
        cdef Py_ssize_t i, last = 0
        self.reserve(count)
        self.start, self.end = points[0], points[count - 1]
        self.append(self.start, 0, False)
        for i in range(2, count - 2):
            if i == 2 or i == count - 3 or _turn(points[i - 1], points[i], points[i + 1]):
                self.take_leg(points, last, i, not last)
                last = i
        self.take_leg(points, last, count - 1, True)
        return 0

    cdef void take_leg(
        self, const Point* points, Py_ssize_t first, Py_ssize_t last, bint is_at_an_end
    ) noexcept nogil:
        cdef Py_ssize_t i
        if is_at_an_end and self.radius and not disc_is_clear(
            &self.terrain, points[first], points[last], self.radius
        ):
            for i in range(first + 1, last):
                self.append(points[i], self.cell_cost(points[i - 1], points[i], 0), False)
            first = last - 1
        self.append(points[last], self.cell_cost(points[first], points[last], 0), False)

    cdef void drop_corners(self) noexcept nogil:
        """A pass joins legs in pairs only, so that it walks the path's length just once."""
        cdef Py_ssize_t before, i
        cdef Corner corner, after
        cdef Corner* kept
        cdef double cell_cost
        for _ in range(MAX_DROPPING_PASSES):
            before, self.count, i = self.count, 1, 1
            while i < before:
                corner, kept = self.corners[i], &self.corners[self.count - 1]
                i += 1
                cell_cost = INFINITY
                if i < before and not corner.stays:
                    after = self.corners[i]
                    cell_cost = self.shortcut(
                        kept.at, corner.at, after.at, corner.cell_cost + after.cell_cost, 0
                    )
                if cell_cost < INFINITY:
                    kept.stays = False
                    self.append(after.at, cell_cost, False)
                    i += 1
                else:
                    self.append(corner.at, corner.cell_cost, True)
            if self.count == before:
                return

    cdef int cut_corners(self, double share, double allowance) except -1 nogil:
        """Cuts as deep as it may at each corner, taking up to `share` of either leg."""
        cdef Py_ssize_t before = self.count, i
        cdef Corner* old
        self.reserve(3 * before)
        old = self.corners + 2 * before
        for i in range(before):
            old[i] = self.corners[i]
        self.count = 1
        for i in range(1, before):
            if i == before - 1 or not self.cut_corner(&old[i], share, allowance):
                self.append(old[i].at, old[i].cell_cost, old[i].stays)
        return 0

    cdef bint cut_corner(self, Corner* corner, double share, double allowance) noexcept nogil:
        cdef Corner* kept = &self.corners[self.count - 1]
        cdef Corner* after = corner + 1
        cdef double leg_in = distance(kept.at, corner.at), leg_out = distance(corner.at, after.at)
        cdef double reach = share * max(leg_in, leg_out), lost_in, lost_out, cell_cost
        cdef Point a, b
        if share * min(leg_in, leg_out) < SHORTEST_CUT:
            return False
        if fabs(_turn(kept.at, corner.at, after.at)) < SLIGHTEST_TURN * leg_in * leg_out:
            return False
        while reach >= SHORTEST_CUT:
            a = between(corner.at, kept.at, min(share, reach / leg_in))
            b = between(corner.at, after.at, min(share, reach / leg_out))
            lost_in = self.cell_cost(a, corner.at, 0) if corner.cell_cost else 0
            lost_out = self.cell_cost(corner.at, b, 0) if after.cell_cost else 0
            cell_cost = self.shortcut(a, corner.at, b, lost_in + lost_out, allowance)
            if cell_cost < INFINITY:
                kept.stays = after.stays = False
                self.append(a, corner.cell_cost - lost_in, False)
                self.append(b, cell_cost, False)
                after.cell_cost -= lost_out
                return True
            reach /= 2
        return False

    cdef double shortcut(
        self, Point a, Point via, Point b, double old_cell_cost, double allowance
    ) noexcept nogil:
        """The cell cost of the line a-b if it should replace a-via-b, or else infinity."""
        cdef double saved = distance(a, via) + distance(via, b) - distance(a, b)
        # Uncapped, the length saved on a long leg would pay for brushing past an obstacle.
        cdef double most = old_cell_cost + min(saved, MAX_TRADE) + allowance + 1e-6
        if self.is_plainly_worse(a, b, most):
            return INFINITY
        cdef double cell_cost = self.cell_cost(a, b, INFINITY)
        return cell_cost if cell_cost <= most and self.keeps_margin(a, b) else INFINITY

    cdef bint is_plainly_worse(self, Point a, Point b, double most) noexcept nogil:
        """Whether the middle of a long line costs more than that, as it does for most that fail."""
        cdef double share = MIDDLE / distance(a, b)
        if not share < 0.2:
            return False
        a, b = between(a, b, 0.5 - share / 2), between(a, b, 0.5 + share / 2)
        cdef double cost = cost_along(&self.terrain, a, b)
        return cost == INFINITY or self.cost_factor * cost > most

    cdef double cell_cost(self, Point a, Point b, double if_forbidden) noexcept nogil:
        """A leg that is there already may run a little against a one-way zone, at an exact end."""
        cdef double cost = cost_along(&self.terrain, a, b), surcharge = 0
        if cost == INFINITY:
            return INFINITY
        if self.rules:
            surcharge = surcharge_along(&self.terrain, self.rules, a, b)
        return self.cost_factor * cost + (surcharge if surcharge < INFINITY else if_forbidden)

    cdef bint keeps_margin(self, Point a, Point b) noexcept nogil:
        # The path's own ends lie wherever they were asked to, so the first cell there is exempt.
        cdef double cell = 1 / max(distance(a, b), 1.0)
        cdef double first = cell if distance(a, self.start) == 0 else 0
        cdef double last = cell if distance(b, self.end) == 0 else 0
        return is_shortcut_clear(&self.terrain, a, b, first, last, self.radius)


cdef inline double _turn(Point a, Point via, Point b) noexcept nogil:
    return (via.x - a.x) * (b.y - via.y) - (via.y - a.y) * (b.x - via.x)
