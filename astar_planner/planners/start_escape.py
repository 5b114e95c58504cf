"""What all planners do with a start that is too near an obstacle."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from astar_planner.costmap.costmap import Costmap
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
    for escape in candidates:
        query.termination.check()
        if costmap.is_path_valid(poses_of(escape)):
            is_trapped = False
            yield escape
    if is_trapped:
        raise StartOccupiedError(
            f"{reason}, and no safe move of up to {costmap.escape_limit:.3g} m gets clear"
        )
