from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from astar_planner.planners.kinematic._clear_headings import ClearHeadings
from astar_planner.planners.kinematic._obstacle_heuristic import CostToGoal
from astar_planner.planners.kinematic.motion_model import CellPoseDict

class SE2GridSearch(CostToGoal):
    """From `roots`, which are goals if it runs `backward`. It heads for `toward`.

    As a heuristic it serves the kinematic search that runs the other way, and is infinite where
    this one has not been.
    """

    is_exhausted: bool
    least_f: float  # in cells, of all that it has yet to expand
    has_reached_open_floor: bool  # a cell on which the robot can turn all the way round

    def __init__(
        self,
        headings: ClearHeadings,
        centres: NDArray[np.uint8],
        allows_reverse: bool,
        moves_sideways: bool,
        cost_weight: float,
        roots: Sequence[CellPoseDict],
        toward: CellPoseDict,
        backward: bool,
    ) -> None: ...
    def advance(self, expansions: int) -> None:
        """Expands up to that many cells, without the GIL."""
    def reached(self) -> NDArray[np.bool_]:
        """For each cell of the terrain, whether it has been there at any heading."""
    def has_reached(self, pose: CellPoseDict) -> bool:
        """To within one cell and one heading."""
