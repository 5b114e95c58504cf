import enum
from collections.abc import Sequence

from astar_planner.planners.kinematic._motion_checker import MotionChecker
from astar_planner.planners.kinematic._obstacle_heuristic import CostToGoal
from astar_planner.planners.kinematic.motion_model import CellPoseDict, CurveTargetDict, Moves

class SearchStatus(enum.IntEnum):
    SEARCHING = 0
    FOUND = 1
    EXHAUSTED = 2
    OUT_OF_MEMORY = 3

class HybridSearch:
    """From any of `roots` to `target`, in at most `allowance` bytes."""

    expanded: int
    stalled: int  # expansions since it last came nearer
    nearest: CellPoseDict  # where it last did
    is_finishing: bool  # it has a path, and only looks for a cheaper one
    status: SearchStatus

    def __init__(
        self,
        checker: MotionChecker,
        heuristic: CostToGoal,
        roots: Sequence[CellPoseDict],
        target: CurveTargetDict,
        allowance: int,
    ) -> None: ...
    def advance(self, steps: int) -> None:
        """Deals with about that many nodes, without the GIL."""
    def path(self) -> Moves:
        """Once it has found one."""
