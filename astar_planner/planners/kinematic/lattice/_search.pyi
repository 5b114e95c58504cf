from astar_planner.planners.kinematic._motion_checker import MotionChecker
from astar_planner.planners.kinematic._obstacle_heuristic import CostToGoal
from astar_planner.planners.kinematic.lattice._control_set import ControlSet
from astar_planner.planners.kinematic.motion_model import CellPoseDict, CurveTargetDict, Moves

class LatticeSearch:
    """From `start` to `target`, in at most `allowance` bytes.

    Curves lead to the goal from within `analytic_range` cells. If that is 0, it takes primitives
    alone, and both ends must be states of the lattice.
    """

    cost: float  # of the best path so far, in cells
    bound: float  # `cost` is proven to be at most this times the least
    expanded: int
    stalled: int  # expansions since it last came nearer
    is_finished: bool  # `bound` is within the weight, or there is no path
    is_out_of_memory: bool

    def __init__(
        self,
        checker: MotionChecker,
        controls: ControlSet,
        heuristic: CostToGoal,
        start: CellPoseDict,
        target: CurveTargetDict,
        weight: float,
        analytic_range: float,
        allowance: int,
    ) -> None: ...
    def beat(self, cost: float) -> None:
        """Takes note of a path that was found by other means."""
    def advance(self, steps: int) -> None:
        """Deals with about that many nodes, without the GIL."""
    def path(self) -> Moves:
        """The best that it has found itself."""
