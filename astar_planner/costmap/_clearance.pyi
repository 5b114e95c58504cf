import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

def least_gap(
    bordered: NDArray[np.uint8], corners: Floats, xs: Floats, ys: Floats, yaws: Floats
) -> tuple[float, float, float]:
    """The polygon's least gap along at least one pose, and the x and y of its origin there."""

def gaps(
    bordered: NDArray[np.uint8], corners: Floats, xs: Floats, ys: Floats, yaws: Floats, limit: float
) -> Floats:
    """Its gap at each pose, up to `limit`."""
