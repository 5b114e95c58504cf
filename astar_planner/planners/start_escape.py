"""What all planners do with a start that is too near an obstacle."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import LETHAL
from astar_planner.errors import StartOccupiedError
from astar_planner.geometry import Floats, describe
from astar_planner.planners.planner import Query

_Escape = TypeVar("_Escape")


def valid_escapes(
    costmap: Costmap,
    query: Query,
    why_blocked: str,
    candidates: Iterable[_Escape],
    poses_of: Callable[[_Escape], Floats],
) -> Iterator[_Escape]:
    """Those `candidates` that pass the collision check, in their order.

    Raises:
        StartOccupiedError: None does.
    """
    reason = f"the start {describe(query.start)} is {why_blocked}"
    if not costmap.can_be_left(query.start_cell):
        raise StartOccupiedError(reason)
    is_trapped = True
    candidates, again = itertools.tee(candidates)
    # A polygon swings deeper into a keep-out zone only if it has no room to ease out.
    for may_swing_in_zones, some in ((False, candidates), (True, again)):
        for escape in some:
            query.termination.check()
            if costmap.field.is_clear(poses_of(escape), may_swing_in_zones):
                is_trapped = False
                yield escape
        if not (is_trapped and _is_polygon_among_zones(costmap)):
            break
    if is_trapped:
        raise StartOccupiedError(
            f"{reason}, and no safe move of up to {costmap.escape_limit:.3g} m gets clear"
        )


def _is_polygon_among_zones(costmap: Costmap) -> bool:
    zones = costmap.field.layers.keep_out.least_costs
    return costmap.robot.footprint is not None and bool(zones.max() == LETHAL)
