import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.planners.traffic.rules import CellRules

def smooth(
    bordered: NDArray[np.uint8],
    cell_rules: CellRules | None,
    points: Floats,
    cost_weight: float,
    radius: float,
) -> Floats:
    """Corners of the smoothed path. `points` is the start, the route's cell centres, the end."""
