import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

def cast(walls: NDArray[np.uint8], x: float, y: float, angles: Floats, reach: float) -> Floats:
    """Infinity for a ray that meets nothing within `reach`, or leaves the map."""
