"""The motion checker: whether a move collides, and what the cells under it cost."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, cos, fabs, sin

from astar_planner.costmap.collision cimport (
    disc_is_clear, footprint_of, motion_is_clear, sure_margin,
)
from astar_planner.costmap.free_floor cimport PIECE, is_on_free_floor
from astar_planner.costmap.terrain cimport (
    LETHAL, MAX_OPEN, cost_along, distance, index_of, on_map, point, sides_are_open,
    terrain_of,
)
from astar_planner.planners.kinematic._segments cimport moved, part_of, steps_in
from astar_planner.planners.traffic.cell_rules cimport rules_of, surcharge_along

# A point keeps a margin from blocked cells, in cells.
cdef double POINT_MARGIN = 0.002  # so that rounding to metres cannot carry it over an edge
cdef double MARGIN_SLOPE = 0.04  # it narrows to nothing at the ends, which lie wherever they lie


@cython.final
cdef class MotionChecker:
    def __init__(
        self, MotionRules model, terrain, centres, corners, double margin, double cost_weight, ends
    ):
        self.model, self.cost_factor = model, cost_weight / MAX_OPEN
        self.terrain, self.centres = terrain_of(terrain), terrain_of(centres)
        self.ends[0], self.ends[1] = point(ends[0][0], ends[0][1]), point(ends[1][0], ends[1][1])
        self.arrays = [terrain, centres]
        if corners is None:
            self.margin = margin
        else:
            self.arrays += [corners, np.empty_like(corners)]
            self.body, self.margin = footprint_of(corners, self.arrays[3]), sure_margin(margin)

    def obey(self, cell_rules, bint is_backward):
        self.arrays.append(cell_rules)
        self.rules, self.is_backward = rules_of(cell_rules), is_backward

    cdef double cell_cost(self, CellPose pose, Segment move) noexcept nogil:
        """The cost of the cells under a move. If it collides: infinity, and sets `clear_share`."""
        return self.trace(pose, move, INFINITY, True)

    cdef double curve_cell_cost(
        self, CellPose pose, const Curve* curve, double most
    ) noexcept nogil:
        """Infinite if the curve collides, or would cost more than `most`."""
        cdef CellPose starts[5]
        cdef bint is_clear[5]
        cdef double total = 0
        cdef int i
        for i in range(curve.count):  # the centre and corners are cheap, and refuse most curves
            starts[i] = moved(starts[i - 1], curve.segments[i - 1]) if i else pose
            total += self.trace(starts[i], curve.segments[i], most - total, False)
            is_clear[i] = self.was_on_free_floor
            if total > most or total == INFINITY:
                return INFINITY
        for i in reversed(range(curve.count)):  # the tight spot is usually the goal
            if not is_clear[i] and self.cell_cost(starts[i], curve.segments[i]) == INFINITY:
                return INFINITY
        return total

    cdef double trace(
        self, CellPose pose, Segment move, double most, bint with_body
    ) noexcept nogil:
        cdef int steps = steps_in(move), done
        if not move.turn:  # on a straight, longer steps meet the same cells
            steps = min(steps, max(4, <int>(fabs(move.length) / PIECE) + 1))
        cdef Segment step = part_of(move, 1.0 / steps)
        cdef double chord = step.length, turn_cos = 1, turn_sin = 0, total = 0, surcharge = 0
        if step.turn:
            turn_cos, turn_sin = cos(step.turn / 2), sin(step.turn / 2)
            chord = step.length * turn_sin / (step.turn / 2)
            turn_cos, turn_sin = 1 - 2 * turn_sin * turn_sin, 2 * turn_sin * turn_cos
        cdef double direction = pose.yaw + step.slip + step.turn / 2
        cdef double dx = chord * cos(direction), dy = chord * sin(direction)
        cdef Point ahead, a, b = point(pose.x, pose.y)
        cdef Point facing = point(cos(pose.yaw), sin(pose.yaw)) if self.body.count else b
        self.clear_share, self.was_on_free_floor = 0, True
        if not on_map(&self.centres, b):
            return INFINITY
        for done in range(steps):
            a, b = b, point(b.x + dx, b.y + dy)
            ahead = point(dx, dy)
            dx, dy = turn_cos * dx - turn_sin * dy, turn_sin * dx + turn_cos * dy
            facing = point(
                turn_cos * facing.x - turn_sin * facing.y, turn_sin * facing.x + turn_cos * facing.y
            )
            if self.rules and on_map(&self.centres, b):
                surcharge += self.surcharge(a, b)
            if not on_map(&self.centres, b) or surcharge > most or surcharge == INFINITY:
                total = INFINITY
            elif is_on_free_floor(&self.terrain, a, ahead) and (
                not self.body.count or is_on_free_floor(&self.centres, a, ahead)  # corners add cost
            ):
                continue
            else:
                self.was_on_free_floor = False
                total += cost_along(&self.centres, a, b)
            if total == INFINITY or self.cost_factor * total + surcharge > most or (
                self.is_plainly_blocked(b, facing)
                or with_body
                and not self.body_is_clear(a, b, pose.yaw + done * step.turn, step.turn)
            ):
                self.clear_share = <double>done / steps
                return INFINITY
        return self.cost_factor * total + surcharge

    cdef double surcharge(self, Point a, Point b) noexcept nogil:
        if self.is_backward:
            a, b = b, a
        return surcharge_along(&self.centres, self.rules, a, b)

    cdef bint is_plainly_blocked(self, Point at, Point facing) noexcept nogil:
        """Whether a corner lies on a lethal cell, which is far quicker to see than the gap."""
        cdef Point corner
        cdef Py_ssize_t i
        for i in range(self.body.count):
            corner = self.body.corners[i]
            corner = point(
                at.x + facing.x * corner.x - facing.y * corner.y,
                at.y + facing.y * corner.x + facing.x * corner.y,
            )
            if not on_map(&self.terrain, corner) or LETHAL == self.terrain.cells[
                index_of(&self.terrain, <Py_ssize_t>corner.x, <Py_ssize_t>corner.y)
            ]:
                return True
        return False

    cdef bint body_is_clear(self, Point a, Point b, double yaw, double turn) noexcept nogil:
        if self.body.count:
            return motion_is_clear(&self.terrain, &self.body, a, yaw, b, yaw + turn, self.margin)
        if self.margin:
            return disc_is_clear(&self.terrain, a, b, self.margin)
        if a.x == b.x and a.y == b.y:
            return True
        return sides_are_open(&self.terrain, a, self.margin_at(a), b, self.margin_at(b))

    cdef double margin_at(self, Point at) noexcept nogil:
        cdef double to_end = min(distance(at, self.ends[0]), distance(at, self.ends[1]))
        return min(POINT_MARGIN, MARGIN_SLOPE * to_end)
