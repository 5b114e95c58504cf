"""Finds the corridors of a map, and reads the rules along lines. All is in cells."""

import numpy as np

from libc.math cimport M_SQRT2, fabs, lround
from libc.stdint cimport uint8_t, uint16_t

from astar_planner.costmap.terrain cimport Point, Terrain, on_map, point, terrain_of
from astar_planner.planners.traffic.cell_rules cimport (
    CROSSING, FLOW_LENGTH, FORBIDDEN, FULL_SPEED, PENALTY_UNITS, CellRule, rules_of,
    surcharge_with_slack,
)

SCALES = FLOW_LENGTH, PENALTY_UNITS, CROSSING, FORBIDDEN, FULL_SPEED

cdef double DRAWING_SLACK = 0.17  # a lane that is drawn up to 10 degrees off square still crosses

cdef double PENALTY = 3.0  # for a robot that is a corridor's whole width from its place
cdef double SLANT = 1.09  # the most by which the nearest of the four axes overstates a width
cdef int AXIS_X[4]
cdef int AXIS_Y[4]
AXIS_X[:] = [1, 1, 0, -1]
AXIS_Y[:] = [0, 1, 1, 1]


def keep_to_side(
    const uint8_t[:, ::1] walls, uint8_t[::1] raw, double widest, double least_gap, int side
):
    cdef uint16_t[:, :, ::1] runs = np.zeros((walls.shape[0], walls.shape[1], 8), np.uint16)
    cdef CellRule* rules = <CellRule*>&raw[0]
    cdef Py_ssize_t x, y
    with nogil:
        _measure_runs(walls, runs)
        for y in range(walls.shape[0]):
            for x in range(walls.shape[1]):
                if not walls[y, x]:
                    _set_rule(
                        rules + y * walls.shape[1] + x, &runs[y, x, 0], widest, least_gap, side
                    )


cdef void _measure_runs(const uint8_t[:, ::1] walls, uint16_t[:, :, ::1] runs) noexcept nogil:
    """The steps from each cell to a wall: along each of the axes, and then against each."""
    cdef Py_ssize_t height = walls.shape[0], width = walls.shape[1], x, y, u, v
    cdef int axis
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            u, v = width - 1 - x, height - 1 - y
            for axis in range(4):
                if not walls[v, u]:
                    runs[v, u, axis] = min(
                        runs[v + AXIS_Y[axis], u + AXIS_X[axis], axis] + 1, 60000
                    )
                if not walls[y, x]:
                    runs[y, x, 4 + axis] = min(
                        runs[y - AXIS_Y[axis], x - AXIS_X[axis], 4 + axis] + 1, 60000
                    )


cdef void _set_rule(
    CellRule* rule, const uint16_t* runs, double widest, double least_gap, int side
) noexcept nogil:
    """The shortest chord through a cell of a corridor runs across it."""
    cdef double chords[4]
    cdef int axis, across = 0
    for axis in range(4):
        chords[axis] = (runs[axis] + runs[4 + axis] - 1) * (M_SQRT2 if axis % 2 else 1)
        if chords[axis] < chords[across]:
            across = axis
    cdef double width = chords[across]
    # The corner of a hall has a short chord too, but between parallel walls the next is as well.
    if width > SLANT * widest or (
        min(chords[(across + 1) % 4], chords[(across + 3) % 4]) > 1.5 * width + 2
    ):
        return
    # The axis points to the right of the flow. These are shares of the width, from that wall.
    cdef double place = (runs[across] - 0.5) / (runs[across] + runs[4 + across] - 1)
    cdef double wanted = 0.5 - side * max(0.5 - max(0.25, least_gap / width), 0)
    rule.flow_x, rule.flow_y = -FLOW_LENGTH * AXIS_Y[across], FLOW_LENGTH * AXIS_X[across]
    rule.along = lround(PENALTY * PENALTY_UNITS * fabs(place - wanted))
    rule.against = lround(PENALTY * PENALTY_UNITS * fabs(1 - place - wanted))


def surcharges(
    const uint8_t[:, ::1] bordered,
    const uint8_t[::1] raw,
    const double[:, ::1] tails,
    const double[:, ::1] heads,
):
    cdef Terrain terrain = terrain_of(bordered)
    cdef const CellRule* rules = rules_of(raw)
    cdef Py_ssize_t i
    cdef Point a, b
    result = np.zeros(tails.shape[0])
    cdef double[::1] out = result
    for i in range(tails.shape[0]):
        a, b = point(tails[i, 0], tails[i, 1]), point(heads[i, 0], heads[i, 1])
        if on_map(&terrain, a) and on_map(&terrain, b):
            out[i] = surcharge_with_slack(&terrain, rules, a, b, DRAWING_SLACK)
    return result
