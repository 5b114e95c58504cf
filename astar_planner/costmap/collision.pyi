import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

def circle_is_clear(
    bordered: NDArray[np.uint8],
    squared_clearance: NDArray[np.uint32],
    escape_limit: float,
    xs: Floats,
    ys: Floats,
) -> bool:
    """Whether the centre keeps to open cells, once it has left any band that it starts in."""

def polygon_is_clear(
    bordered: NDArray[np.uint8],
    corners: Floats,
    padding: float,
    escape_limit: float,
    xs: Floats,
    ys: Floats,
    yaws: Floats,
) -> bool:
    """Whether the filled polygon keeps `padding` from lethal cells, once it has got that far."""
