"""The collision check of a whole path, with its one exception: leaving a start that overlaps.

Everything is in cells. Between two poses the robot moves in a straight line, and turns the shorter
way at an even rate. A path that never gets clear of its start is blocked at its first pose.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_PI, fabs, hypot, remainder
from libc.stdint cimport uint8_t

from astar_planner.costmap._overlap cimport (
    Contact, contact_of, deepest_corner, depth_at, is_lethal, window_side,
)
from astar_planner.costmap.collision cimport (
    Footprint, disc_is_clear, footprint_of, gap_to_obstacles, is_between_open_centres,
    motion_is_clear, place, touching,
)
from astar_planner.costmap.terrain cimport (
    MAX_OPEN, Point, Terrain, between, distance, has_line_of_sight, index_of, on_map, point,
    terrain_of,
)

cdef double STEP = 0.2  # the furthest that any part of an overlapping body moves between two looks
cdef double LEAST_STEP = 0.001
cdef double CONTACT = 0.11  # over half of that, so that no obstacle slips between them
cdef double SHALLOW_STEP = 0.025
cdef double ROUNDING = 1e-9

cdef enum:
    SPECK = 2  # cells

LARGEST_SPECK = SPECK


def first_blocked_point(const uint8_t[:, ::1] bordered, const double[::1] xs, const double[::1] ys):
    cdef Terrain terrain = terrain_of(bordered)
    cdef Point a, b = point(xs[0], ys[0])
    cdef Py_ssize_t pose
    if not (on_map(&terrain, b) and has_line_of_sight(&terrain, b, b)):
        return 0
    for pose in range(1, xs.shape[0]):
        a, b = b, point(xs[pose], ys[pose])
        if not on_map(&terrain, b):
            return pose
        if not (_is_short_and_open(&terrain, a, b) or has_line_of_sight(&terrain, a, b)):
            return pose
    return None


cdef inline bint _is_short_and_open(const Terrain* terrain, Point a, Point b) noexcept nogil:
    """Whether the line keeps within a block of up to four open cells, which saves walking it."""
    cdef Py_ssize_t dx = <Py_ssize_t>b.x - <Py_ssize_t>a.x, dy = <Py_ssize_t>b.y - <Py_ssize_t>a.y
    cdef const uint8_t* here = terrain.cells + index_of(terrain, <Py_ssize_t>a.x, <Py_ssize_t>a.y)
    if dx * dx + dy * dy > 2:
        return False
    dy *= terrain.stride
    return max(here[dx], here[dy], here[dx + dy]) <= MAX_OPEN


def check_disc(
    const uint8_t[:, ::1] bordered,
    double radius,
    double padding,
    double rounding,
    double escape_limit,
    const double[::1] xs,
    const double[::1] ys,
):
    cdef Terrain terrain = terrain_of(bordered)
    cdef Point a, b = point(xs[0], ys[0])
    cdef _DiscEscape escape = None
    cdef Py_ssize_t pose, escaped_at = 0
    radius -= rounding
    if not on_map(&terrain, b):
        return 0, escaped_at
    if not disc_is_clear(&terrain, b, b, radius):
        escape = _DiscEscape(bordered, np.zeros((1, 2)), escape_limit)
        escape.begin_disc(b, radius, padding, rounding)
    for pose in range(1, xs.shape[0]):
        a, b = b, point(xs[pose], ys[pose])
        if not on_map(&terrain, b):
            return pose, escaped_at
        if escape is not None:
            if not escape.follow(a, 0, b, 0):
                return (pose if pose > 1 else 0), escaped_at
            if not escape.is_out:
                continue
            a, escape, escaped_at = escape.at, None, pose
        if not (is_between_open_centres(&terrain, a, b) or disc_is_clear(&terrain, a, b, radius)):
            return pose, escaped_at
    return (None if escape is None else 0), escaped_at


def check_polygon(
    const uint8_t[:, ::1] bordered,
    const double[:, ::1] corners,
    double padding,
    double swing,
    double escape_limit,
    const double[::1] xs,
    const double[::1] ys,
    const double[::1] yaws,
):
    cdef Terrain terrain = terrain_of(bordered)
    cdef double[:, ::1] placed = np.empty_like(corners)
    cdef Footprint body = footprint_of(corners, placed)
    cdef Point a, b = point(xs[0], ys[0])
    cdef double a_yaw, b_yaw = remainder(yaws[0], 2 * M_PI), margin = padding
    cdef _PolygonEscape escape = None
    cdef Py_ssize_t pose, escaped_at = 0
    if not on_map(&terrain, b):
        return 0, escaped_at
    cdef bint is_too_near = not motion_is_clear(&terrain, &body, b, b_yaw, b, b_yaw, padding)
    if is_too_near:
        margin = _half_the_gap(&terrain, &body, b, b_yaw, padding)
        if margin <= touching():
            escape = _PolygonEscape(bordered, corners, escape_limit)
            escape.begin_polygon(b, b_yaw, swing)

    cdef bint has_overlapped = escape is not None
    for pose in range(1, xs.shape[0]):
        a, b = b, point(xs[pose], ys[pose])
        a_yaw, b_yaw = b_yaw, remainder(yaws[pose], 2 * M_PI)
        if not on_map(&terrain, b):
            return pose, escaped_at
        if escape is not None:
            if not escape.follow(a, a_yaw, b, b_yaw):
                return (pose if pose > 1 else 0), escaped_at
            if not escape.is_out:
                continue
            a, a_yaw, escape_limit, escape = escape.at, escape.yaw, escape.allowance, None
            is_too_near = not motion_is_clear(&terrain, &body, a, a_yaw, a, a_yaw, padding)
            margin = _half_the_gap(&terrain, &body, a, a_yaw, padding) if is_too_near else padding
        if not motion_is_clear(&terrain, &body, a, a_yaw, b, b_yaw, margin):
            return (0 if is_too_near and pose == 1 else pose), escaped_at
        if is_too_near:
            escape_limit -= distance(a, b)
            if escape_limit < 0:
                return 0, escaped_at
            if motion_is_clear(&terrain, &body, b, b_yaw, b, b_yaw, padding):
                is_too_near, margin = False, padding
        if has_overlapped and not (is_too_near or escaped_at):
            escaped_at = pose
    return (0 if is_too_near else None), escaped_at


cdef double _half_the_gap(
    const Terrain* terrain, Footprint* body, Point at, double yaw, double padding
) noexcept nogil:
    """What a polygon within its padding of an obstacle must keep, until it is clear."""
    place(body, at, yaw)
    return gap_to_obstacles(terrain, body, padding + 1) / 2


cdef class _Escape:
    """Follows an overlapping body in small steps, until it is out or a step is not allowed."""

    cdef Terrain terrain
    cdef Footprint body, before
    cdef object arrays  # that those point into
    cdef Point at
    cdef double yaw
    cdef double allowance  # how much further it may drive
    cdef double step  # to the next look
    cdef bint is_out

    def __cinit__(self, bordered, corners, double allowance):
        self.arrays = bordered, corners, np.empty_like(corners), np.empty_like(corners)
        self.terrain, self.allowance, self.step = terrain_of(bordered), allowance, STEP
        self.body = footprint_of(corners, self.arrays[2])
        self.before = footprint_of(corners, self.arrays[3])

    cdef void move_to(self, Point at, double yaw) noexcept nogil:
        self.body, self.before, self.at, self.yaw = self.before, self.body, at, yaw
        place(&self.body, at, yaw)

    cdef bint follow(self, Point a, double a_yaw, Point b, double b_yaw) noexcept:
        cdef double turn = remainder(b_yaw - a_yaw, 2 * M_PI), length = distance(a, b)
        cdef double travel = length + fabs(turn) * self.body.radius, done = 0, share
        cdef bint was_on_lethal
        if fabs(turn) >= M_PI - 1e-6:  # the robot might take either way round
            return False
        with nogil:
            while travel and done < 1 and not self.is_out:
                share = min(self.step / travel, 1 - done)
                done = done + share if share < 1 - done else 1
                was_on_lethal = is_lethal(&self.terrain, self.at.x, self.at.y)
                self.move_to(between(a, b, done), a_yaw + turn * done)
                if is_lethal(&self.terrain, self.at.x, self.at.y) and not was_on_lethal:
                    return False
                if self.allowance < 0 or not self.is_no_deeper():
                    return False
                self.allowance -= length * share
        return True

    cdef bint is_no_deeper(self) noexcept nogil:
        """Also false in another obstacle. It sets `is_out`."""
        return False


@cython.final
cdef class _DiscEscape(_Escape):
    """The centre's clearance must never fall."""

    cdef double radius, padding, rounding, clearance

    cdef void begin_disc(self, Point at, double radius, double padding, double rounding) noexcept:
        self.radius, self.padding, self.rounding = radius, padding, rounding
        self.move_to(at, 0)
        self.clearance = self.signed_clearance()
        # In one long step, its clearance could fall and rise again.
        self.step = LEAST_STEP if self.clearance <= 0 else SHALLOW_STEP

    cdef double signed_clearance(self) noexcept nogil:
        if is_lethal(&self.terrain, self.at.x, self.at.y):
            return -depth_at(&self.terrain, self.at, self.allowance + 1)
        return gap_to_obstacles(&self.terrain, &self.body, self.radius)

    cdef bint is_no_deeper(self) noexcept nogil:
        cdef double clearance = self.signed_clearance()
        cdef double bare = self.radius - self.padding, least = self.clearance - self.rounding, reach
        if clearance < least:
            return False
        if least > 0 and not disc_is_clear(&self.terrain, self.before.placed[0], self.at, least):
            return False
        # Within its padding alone, it cannot meet an obstacle without losing clearance.
        if self.clearance < bare:
            reach = hypot(bare, CONTACT)
            if contact_of(&self.terrain, &self.body, &self.before, bare, reach, NULL).is_new:
                return False
        self.clearance, self.step = max(self.clearance, clearance), min(2 * self.step, SHALLOW_STEP)
        self.is_out = clearance >= self.radius
        return True


@cython.final
cdef class _PolygonEscape(_Escape):
    """The overlapping area must not grow, and no corner, of the body or a cell, may go deeper."""

    cdef double area  # the least so far
    cdef double most_depth, last_depth, swing
    cdef uint8_t[::1] scratch
    cdef uint8_t* seen

    cdef void begin_polygon(self, Point at, double yaw, double swing) except *:
        self.scratch = np.empty(window_side(&self.body) ** 2, np.uint8)
        self.seen = &self.scratch[0]
        self.move_to(at, yaw)
        cdef Contact contact = self.contact(&self.body)
        self.area, self.last_depth, self.swing = contact.area, contact.depth, swing
        cdef double deepest = deepest_corner(&self.terrain, &self.body, self.allowance)
        self.most_depth = swing + max(contact.depth, deepest)
        # A speck that lies wholly under the body is no deeper in one place than in another.
        if 0 < contact.cells <= SPECK and contact.area > contact.cells - 1e-6:
            self.most_depth = 2 * self.body.radius
        self.choose_step(contact, deepest)

    cdef bint is_no_deeper(self) noexcept nogil:
        cdef Contact contact = self.contact(&self.before)
        cdef double depth = deepest_corner(&self.terrain, &self.body, self.most_depth + 1)
        cdef double slack = self.swing * self.body.radius if self.area > ROUNDING else ROUNDING
        if contact.is_new or max(depth, contact.depth) > self.most_depth:
            return False
        if contact.area > self.area + slack:
            return False
        # A body that only touches could take in a corner by too little to show in the area.
        if self.area <= ROUNDING and contact.depth > self.last_depth + ROUNDING:
            return False
        self.area, self.is_out = min(self.area, contact.area), contact.gap == INFINITY
        self.last_depth = contact.depth
        self.choose_step(contact, depth)
        return True

    cdef Contact contact(self, const Footprint* before) noexcept nogil:
        return contact_of(&self.terrain, &self.body, before, ROUNDING, CONTACT, self.seen)

    cdef void choose_step(self, Contact contact, double corner_depth) noexcept nogil:
        if self.area > ROUNDING:  # a shallow overlap could double between two long steps
            self.step = min(max(self.most_depth / 4, SHALLOW_STEP), STEP)
            # Nor may it get clear and overlap again within one step.
            self.step = min(self.step, max(corner_depth, contact.depth, LEAST_STEP))
        else:  # by its gap, so that no corner clips an obstacle
            self.step = min(max(contact.gap, LEAST_STEP), STEP)
