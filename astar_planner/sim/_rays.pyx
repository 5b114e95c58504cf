"""Ray casting for the simulated lidar."""

import numpy as np

from libc.math cimport INFINITY, cos, fabs, sin, sqrt

from astar_planner.costmap.terrain cimport Point, Walk, point, start_walk_on, step


def cast(
    const unsigned char[:, ::1] walls,
    double x,
    double y,
    const double[::1] angles,
    double max_range,
):
    ranges = np.full(angles.shape[0], INFINITY)
    cdef double[::1] out = ranges
    cdef Py_ssize_t height = walls.shape[0], width = walls.shape[1], i
    cdef const unsigned char* cells = &walls[0, 0]
    cdef double dx, dy, length
    cdef Point end
    cdef Walk walk
    if not (0 <= x < width and 0 <= y < height):
        return ranges
    with nogil:
        for i in range(angles.shape[0]):
            dx, dy = cos(angles[i]), sin(angles[i])
            length = min(max_range, _to_edge(x, dx, width), _to_edge(y, dy, height)) * (1 - 1e-9)
            end = point(_clamp(x + length * dx, width), _clamp(y + length * dy, height))
            walk = start_walk_on(width, <Py_ssize_t>y * width + <Py_ssize_t>x, point(x, y), end)
            while not cells[walk.index] and step(&walk):
                pass
            if cells[walk.index]:
                out[i] = walk.entered
    return ranges


def stop_at_discs(double[::1] ranges, const double[::1] angles, const double[:, ::1] discs):
    cdef Py_ssize_t i, j
    cdef double dx, dy, ahead, aside, radius
    with nogil:
        for i in range(angles.shape[0]):
            dx, dy = cos(angles[i]), sin(angles[i])
            for j in range(discs.shape[0]):
                aside, radius = discs[j, 1] * dx - discs[j, 0] * dy, discs[j, 2]
                if fabs(aside) < radius:
                    ahead = discs[j, 0] * dx + discs[j, 1] * dy
                    if ahead > 0:
                        ranges[i] = min(ranges[i], ahead - sqrt(radius * radius - aside * aside))


cdef inline double _to_edge(double position, double rate, double size) noexcept nogil:
    return ((size if rate > 0 else 0) - position) / rate if rate else INFINITY


cdef inline double _clamp(double position, double size) noexcept nogil:
    return min(max(position, 0.0), size - 1e-6)
