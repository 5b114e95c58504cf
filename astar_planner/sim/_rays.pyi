import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

def cast(walls: NDArray[np.uint8], x: float, y: float, angles: Floats, max_range: float) -> Floats:
    """In cells. Infinity for a ray that meets nothing within `max_range`, or leaves the map."""

def stop_at_discs(ranges: Floats, angles: Floats, discs: Floats) -> None:
    """Shortens the rays that meet a disc: a row of x and y from their origin, and a radius."""
