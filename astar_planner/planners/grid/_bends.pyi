import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.planners.traffic.rules import CellRules

def widen(
    bordered: NDArray[np.uint8],
    cell_rules: CellRules | None,
    corners: Floats,
    body_radius: float,
    bend_radius: float,
    only: int = -1,
    must_pass: bool = False,
) -> Floats:
    """The polyline, with no bend tighter than `bend_radius` where there is room.

    `only` names the one inner corner to treat. With `must_pass`, the curve goes through it.
    """
