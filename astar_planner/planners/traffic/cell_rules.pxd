"""The traffic rules of each cell of the terrain, and what they add to the cost of a line."""

from libc.math cimport INFINITY
from libc.stdint cimport int8_t, uint8_t

from astar_planner.costmap.terrain cimport Point, Terrain, Walk, start_walk, step

cdef enum:
    FLOW_LENGTH = 127
    PENALTY_UNITS = 16  # that double the cost
    FORBIDDEN = 255
    FULL_SPEED = 250  # so the lowest speed costs that many times as much

# As `CELL_RULE` in rules.py. All zero is no rule.
cdef packed struct CellRule:
    uint8_t slowing  # `FULL_SPEED` less the speed limit
    int8_t flow_x  # the direction that tells the two penalties apart
    int8_t flow_y
    uint8_t along
    uint8_t against


cdef inline const CellRule* rules_of(const uint8_t[::1] raw) noexcept:
    if raw is None:
        return NULL
    return <const CellRule*>&raw[0]


cdef inline double surcharge(const CellRule* rule, double dx, double dy) noexcept nogil:
    """For each unit of length in that direction. (dx, dy) must be about one cell long."""
    cdef uint8_t penalty = rule.along
    if rule.flow_x * dx + rule.flow_y * dy < -0.01:  # any more, and a path could tack upstream
        penalty = rule.against
    if penalty == FORBIDDEN:
        return INFINITY
    cdef double pace = <double>FULL_SPEED / (FULL_SPEED - rule.slowing)
    return min(pace * (1 + penalty / <double>PENALTY_UNITS), FULL_SPEED) - 1


cdef inline double surcharge_along(
    const Terrain* terrain, const CellRule* rules, Point a, Point b
) noexcept nogil:
    """Summed from a to b, which must be on the map."""
    cdef Walk walk = start_walk(terrain, a, b)
    cdef double total = 0, since, rate
    cdef bint goes_on = walk.length > 1e-6
    while goes_on:
        rate = surcharge(rules + walk.index, (b.x - a.x) / walk.length, (b.y - a.y) / walk.length)
        since, goes_on = walk.entered, step(&walk)
        if rate == INFINITY:
            return INFINITY
        total += rate * ((walk.entered if goes_on else walk.length) - since)
    return total
