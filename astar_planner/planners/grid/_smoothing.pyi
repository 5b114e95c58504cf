import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

def smooth(
    bordered: NDArray[np.uint8], points: Floats, cost_weight: float, radius: float
) -> Floats:
    """Corners of the smoothed path. `points` is the start, the route's cell centres, the end."""
