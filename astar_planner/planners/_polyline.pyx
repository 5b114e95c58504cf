"""Measuring polylines, and filling them with poses."""

import numpy as np

from libc.math cimport INFINITY, M_PI, atan2, fabs, sqrt

from astar_planner.costmap.terrain cimport Point, between, distance, point

cdef double MAX_SPACING = 1.45  # cells: over a diagonal step, so those stay whole


def length_of(const double[:, :] poses):
    cdef double length = 0, dx, dy
    cdef Py_ssize_t i
    for i in range(1, poses.shape[0]):
        dx, dy = poses[i, 0] - poses[i - 1, 0], poses[i, 1] - poses[i - 1, 1]
        length += sqrt(dx * dx + dy * dy)
    return length


def densify(const double[:, ::1] corners, double map_yaw, double same_place):
    cdef const Point* points = <const Point*>&corners[0, 0]
    cdef Py_ssize_t count = corners.shape[0], filled = 0, i, step, steps
    cdef Point a = points[0], b, end = points[count - 1], at
    cdef Point leg = point(INFINITY, 0)
    cdef double yaw = 0, length = 0
    poses = np.empty((count + int(length_of(corners)) + 1, 3))
    cdef double[:, ::1] out = poses
    for i in range(1, count):
        b = points[i]
        if i < count - 1 and (_is_near(a, b, same_place) or _is_near(b, end, same_place)):
            continue
        if b.x - a.x != leg.x or b.y - a.y != leg.y:  # a route of cells mostly repeats its step
            leg, length = point(b.x - a.x, b.y - a.y), distance(a, b)
            yaw = atan2(leg.y, leg.x) + map_yaw
            if fabs(yaw) > M_PI:
                yaw -= 2 * M_PI if yaw > 0 else -2 * M_PI
        steps = 1 if length <= MAX_SPACING else <Py_ssize_t>(length + 0.999)
        for step in range(steps):
            at = between(a, b, <double>step / steps) if step else a
            out[filled, 0], out[filled, 1], out[filled, 2] = at.x, at.y, yaw
            filled += 1
        a = b
    out[filled, 0], out[filled, 1], out[filled, 2] = end.x, end.y, out[filled - 1, 2]
    return poses[:filled + 1]


cdef inline bint _is_near(Point a, Point b, double limit) noexcept:
    return fabs(a.x - b.x) < limit and distance(a, b) < limit
