"""Measuring polylines, and filling them with poses."""

import numpy as np

from libc.math cimport M_PI, atan2, fabs, sqrt

from astar_planner.costmap._terrain cimport Point, between, distance

cdef double MAX_SPACING = 1.45  # cells: over a diagonal step, so those stay whole
cdef double SAME_PLACE = 0.01  # cells


def length_of(const double[:, :] poses):
    cdef double length = 0, dx, dy
    cdef Py_ssize_t i
    for i in range(1, poses.shape[0]):
        dx, dy = poses[i, 0] - poses[i - 1, 0], poses[i, 1] - poses[i - 1, 1]
        length += sqrt(dx * dx + dy * dy)
    return length


def densify(const double[:, ::1] corners, double map_yaw):
    cdef const Point* points = <const Point*>&corners[0, 0]
    cdef Py_ssize_t count = corners.shape[0], filled = 0, i, step, steps
    cdef Point a = points[0], b, end = points[count - 1], at
    cdef double yaw
    poses = np.empty((count + int(length_of(corners)) + 1, 3))
    cdef double[:, ::1] out = poses
    for i in range(1, count):
        b = points[i]
        if i < count - 1 and (distance(a, b) < SAME_PLACE or distance(b, end) < SAME_PLACE):
            continue
        yaw = atan2(b.y - a.y, b.x - a.x) + map_yaw
        if fabs(yaw) > M_PI:
            yaw -= 2 * M_PI if yaw > 0 else -2 * M_PI
        steps = 1 if distance(a, b) <= MAX_SPACING else <Py_ssize_t>(distance(a, b) + 0.999)
        for step in range(steps):
            at = between(a, b, <double>step / steps)
            out[filled, 0], out[filled, 1], out[filled, 2] = at.x, at.y, yaw
            filled += 1
        a = b
    out[filled, 0], out[filled, 1], out[filled, 2] = end.x, end.y, out[filled - 1, 2]
    return poses[:filled + 1]
