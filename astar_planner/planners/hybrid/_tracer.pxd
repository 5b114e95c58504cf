cimport cython

from astar_planner.costmap._collision cimport Body
from astar_planner.costmap._terrain cimport Point, Terrain
from astar_planner.planners.hybrid._curves cimport Curve
from astar_planner.planners.hybrid._segments cimport Pose, Segment, Vehicle


@cython.final
cdef class Tracer:
    cdef Vehicle vehicle
    cdef Terrain terrain, centres
    cdef Body body
    cdef object arrays  # that those point into
    cdef double price, margin
    cdef Point ends[2]
    cdef double clear_share

    cdef double exposure(self, Pose pose, Segment move) noexcept nogil
    cdef double curve_exposure(self, Pose pose, const Curve* curve, double most) noexcept nogil
    cdef double trace(self, Pose pose, Segment move, double most, bint with_body) noexcept nogil
    cdef bint body_is_clear(self, Point a, Point b, double yaw, double turn) noexcept nogil
    cdef double margin_at(self, Point at) noexcept nogil
