from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.planners.traffic.rules import CellRules

class MotionChecker:
    """One robot on one costmap, for the other kernels. All lengths are in cells.

    `margin` is a polygon's padding or, without `corners`, the radius of a disc.
    """

    def __init__(
        self,
        model: Mapping[str, float],
        terrain: NDArray[np.uint8],
        centres: NDArray[np.uint8],
        corners: Floats | None,
        margin: float,
        cost_weight: float,
        ends: Sequence[tuple[float, float]],
    ) -> None: ...
    def obey(self, cell_rules: CellRules, is_backward: bool) -> None:
        """Adds their costs. If `is_backward`, the robot will drive each move from its end."""
