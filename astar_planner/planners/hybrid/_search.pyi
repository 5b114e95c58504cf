import enum
from collections.abc import Sequence

from astar_planner.planners.hybrid._cost_to_go import CostToGo
from astar_planner.planners.hybrid._tracer import Tracer
from astar_planner.planners.hybrid.vehicle import CellPose, Moves, Target

class Status(enum.IntEnum):
    SEARCHING = 0
    FOUND = 1
    EXHAUSTED = 2
    OUT_OF_MEMORY = 3

class Search:
    """From any of `roots` to `target`, in at most `allowance` bytes."""

    expanded: int
    stalled: int  # expansions since it last came nearer
    status: Status

    def __init__(
        self,
        tracer: Tracer,
        field: CostToGo,
        roots: Sequence[CellPose],
        target: Target,
        allowance: int,
    ) -> None: ...
    def advance(self, steps: int) -> None:
        """Deals with about that many nodes, without the GIL."""
    def path(self) -> Moves:
        """Once it has found one."""
