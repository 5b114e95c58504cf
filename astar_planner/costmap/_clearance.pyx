"""Where a path takes the body nearest to a lethal cell or the map's edge. All is in cells."""

import numpy as np

from libc.math cimport INFINITY, M_PI, fabs, remainder
from libc.stdint cimport uint8_t

from astar_planner.costmap.collision cimport Footprint, footprint_of, gap_to_obstacles, place
from astar_planner.costmap.terrain cimport Point, Terrain, between, distance, point, terrain_of

cdef double LEAST_STEP = 0.2  # that any part of the body travels between two measurements
cdef double LONGEST_STEP = 16


def least_gap(
    const uint8_t[:, ::1] bordered,
    const double[:, ::1] corners,
    const double[::1] xs,
    const double[::1] ys,
    const double[::1] yaws,
):
    cdef Terrain terrain = terrain_of(bordered)
    cdef double[:, ::1] placed = np.empty_like(corners)
    cdef Footprint body = footprint_of(corners, placed)
    cdef Point a, b, at, where = point(xs[0], ys[0])
    cdef double least = INFINITY, done = 0, gap, turn, travel, share
    cdef Py_ssize_t i, following
    with nogil:
        for i in range(xs.shape[0]):
            following = min(i + 1, xs.shape[0] - 1)
            a, b = point(xs[i], ys[i]), point(xs[following], ys[following])
            turn = remainder(yaws[following] - yaws[i], 2 * M_PI)
            travel = distance(a, b) + fabs(turn) * body.radius
            if following == i:
                done = 0  # the last pose is always measured
            while done <= travel and least > 0:
                share = done / travel if travel else 0
                at = between(a, b, share)
                place(&body, at, yaws[i] + share * turn)
                gap = gap_to_obstacles(&terrain, &body, least + LONGEST_STEP)
                if gap < least:
                    least, where = gap, at
                done += max(gap - least, LEAST_STEP)  # no nearer place can lie before that
            done -= travel
    return least, where.x, where.y


def gaps(
    const uint8_t[:, ::1] bordered,
    const double[:, ::1] corners,
    const double[::1] xs,
    const double[::1] ys,
    const double[::1] yaws,
    double limit,
):
    cdef Terrain terrain = terrain_of(bordered)
    cdef double[:, ::1] placed = np.empty_like(corners)
    cdef Footprint body = footprint_of(corners, placed)
    cdef Py_ssize_t i
    result = np.empty(xs.shape[0])
    cdef double[::1] out = result
    with nogil:
        for i in range(xs.shape[0]):
            place(&body, point(xs[i], ys[i]), yaws[i])
            out[i] = gap_to_obstacles(&terrain, &body, limit)
    return result
