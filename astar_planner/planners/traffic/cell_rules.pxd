"""The traffic rules of each cell of the terrain, and what they add to the cost of a line."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int8_t, uint8_t

from astar_planner.costmap.terrain cimport Point, Terrain, Walk, start_walk, step

cdef enum:
    FLOW_LENGTH = 127
    PENALTY_UNITS = 16  # that double the cost
    CROSSING = 254  # the wrong way is allowed on a slant, and costs as far as it leads upstream
    FORBIDDEN = 255
    UPSTREAM_COST = 8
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


cdef inline double surcharge(
    const CellRule* rule, double dx, double dy, double slack
) noexcept nogil:
    """For each unit of length in that direction. (dx, dy) must be about one cell long.

    A search gets no `slack` in what counts as the wrong way, or it could tack upstream.
    """
    cdef double penalty = rule.along
    cdef double upstream = (rule.flow_x * dx + rule.flow_y * dy) / -<double>FLOW_LENGTH
    if upstream > slack + 1e-4:
        penalty = rule.against
        if rule.against == CROSSING:
            upstream /= sqrt(dx * dx + dy * dy)
            penalty = PENALTY_UNITS * UPSTREAM_COST * upstream if upstream < 0.72 else FORBIDDEN
    if penalty == FORBIDDEN:
        return INFINITY
    cdef double pace = <double>FULL_SPEED / (FULL_SPEED - rule.slowing)
    return min(pace * (1 + penalty / <double>PENALTY_UNITS), FULL_SPEED) - 1


cdef inline double surcharge_along(
    const Terrain* terrain, const CellRule* rules, Point a, Point b
) noexcept nogil:
    return surcharge_with_slack(terrain, rules, a, b, 0)


cdef inline double surcharge_with_slack(
    const Terrain* terrain, const CellRule* rules, Point a, Point b, double slack
) noexcept nogil:
    """Summed from a to b, which must be on the map."""
    cdef Walk walk = start_walk(terrain, a, b)
    cdef double total = 0, since, rate
    cdef bint goes_on = walk.length > 1e-6
    while goes_on:
        rate = surcharge(
            rules + walk.index, (b.x - a.x) / walk.length, (b.y - a.y) / walk.length, slack
        )
        since, goes_on = walk.entered, step(&walk)
        if rate == INFINITY:
            return INFINITY
        total += rate * ((walk.entered if goes_on else walk.length) - since)
    return total
