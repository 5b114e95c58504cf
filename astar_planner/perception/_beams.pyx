"""The geometry of a sensor's beams. Offsets are from the sensor, along the map frame's axes."""

import numpy as np

from libc.math cimport M_PI, cos, fabs, remainder, sin, sqrt
from libc.stdint cimport uint8_t

cdef double WIDEST_SURFACE = 1.0  # metres between the returns of neighbouring beams

cdef enum:
    MOST_RAYS_A_WEDGE = 16


def ray_ends(
    const double[:] bearings,
    const double[:] distances,
    const double[:, :] placement,
    double widest_wedge,
    double ray_range,
    double cell_size,
):
    cdef Py_ssize_t beams = bearings.shape[0], filled = beams, beam, following, count, ray
    cdef double gap, depth
    ends = np.empty((beams * (MOST_RAYS_A_WEDGE + 1), 3))
    cdef double[:, ::1] out = ends
    with nogil:
        for beam in range(beams):
            _place(placement, bearings[beam], distances[beam], &out[beam, 0])
            following = beam + 1 if beam + 1 < beams else 0
            gap = _gap(bearings[beam], bearings[following])
            if fabs(gap) > widest_wedge:
                continue
            depth = min(distances[beam], distances[following])
            count = <Py_ssize_t>min(
                fabs(gap) * min(depth, ray_range) / cell_size, <double>MOST_RAYS_A_WEDGE
            )
            for ray in range(1, count + 1):
                _place(placement, bearings[beam] + gap * ray / (count + 1), depth, &out[filled, 0])
                filled += 1
    return ends[:filled]


def surfaces(
    const double[:] bearings,
    const double[:, :] ends,
    const uint8_t[:] returned,
    double widest_wedge,
):
    cdef Py_ssize_t beams = bearings.shape[0], filled = 0, beam, other, axis
    lines = np.empty((beams, 2, 2))
    cdef double[:, :, ::1] out = lines
    for beam in range(beams):
        if not returned[beam]:
            continue
        other = beam + 1 if beam + 1 < beams else 0
        if not (
            returned[other]
            and fabs(_gap(bearings[beam], bearings[other])) <= widest_wedge
            and _length(ends[other, 0] - ends[beam, 0], ends[other, 1] - ends[beam, 1])
            < WIDEST_SURFACE
        ):
            other = beam
        for axis in range(2):
            out[filled, 0, axis], out[filled, 1, axis] = ends[beam, axis], ends[other, axis]
        filled += 1
    return lines[:filled]


def rays(const double[:] origin, const double[:, :] ends, double nearest, double furthest):
    cdef Py_ssize_t filled = 0, ray, axis
    cdef double length
    lines = np.empty((ends.shape[0], 2, 2))
    cdef double[:, :, ::1] out = lines
    for ray in range(ends.shape[0]):
        length = _length(ends[ray, 0], ends[ray, 1])
        if length > nearest:
            for axis in range(2):
                out[filled, 0, axis] = origin[axis] + nearest / length * ends[ray, axis]
                out[filled, 1, axis] = origin[axis] + min(furthest / length, 1.0) * ends[ray, axis]
            filled += 1
    return lines[:filled]


cdef inline void _place(
    const double[:, :] placement, double bearing, double distance, double* offset
) noexcept nogil:
    cdef double x = distance * cos(bearing), y = distance * sin(bearing)
    cdef int axis
    for axis in range(3):
        offset[axis] = placement[axis, 0] * x + placement[axis, 1] * y


cdef inline double _gap(double bearing, double following) noexcept nogil:
    cdef double gap = following - bearing
    return gap if fabs(gap) < M_PI else remainder(gap, 2 * M_PI)


cdef inline double _length(double x, double y) noexcept nogil:
    return sqrt(x * x + y * y)
