import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

def cast(walls: NDArray[np.uint8], x: float, y: float, angles: Floats, max_range: float) -> Floats:
    """Infinity for a ray that meets nothing within `max_range`, or leaves the map."""
