cimport cython

from astar_planner.costmap.collision cimport Footprint
from astar_planner.costmap.terrain cimport Point, Terrain
from astar_planner.planners.kinematic._curves cimport Curve
from astar_planner.planners.kinematic._segments cimport CellPose, MotionRules, Segment
from astar_planner.planners.traffic.cell_rules cimport CellRule


@cython.final
cdef class MotionChecker:
    cdef MotionRules model
    cdef Terrain terrain, centres
    cdef Footprint body
    cdef const CellRule* rules
    cdef bint is_backward  # the robot will drive each move from its end
    cdef object arrays  # that those point into
    cdef double cost_factor, margin
    cdef Point ends[2]
    cdef double clear_share
    cdef bint was_on_free_floor  # all of the last move that it traced

    cdef double cell_cost(self, CellPose pose, Segment move) noexcept nogil
    cdef double curve_cell_cost(self, CellPose pose, const Curve* curve, double most) noexcept nogil
    cdef double trace(self, CellPose pose, Segment move, double most, bint with_body) noexcept nogil
    cdef double surcharge(self, Point a, Point b) noexcept nogil
    cdef bint is_plainly_blocked(self, Point at, Point facing) noexcept nogil
    cdef bint body_is_clear(self, Point a, Point b, double yaw, double turn) noexcept nogil
    cdef double margin_at(self, Point at) noexcept nogil
