import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

def first_blocked_point(bordered: NDArray[np.uint8], xs: Floats, ys: Floats) -> int | None:
    """The first pose that a point cannot reach over open cells."""

def first_blocked_disc(
    bordered: NDArray[np.uint8],
    radius: float,
    padding: float,
    rounding: float,
    escape_limit: float,
    xs: Floats,
    ys: Floats,
) -> int | None:
    """The same for a disc. `radius` includes `padding`; positions may be off by `rounding`."""

def first_blocked_polygon(
    bordered: NDArray[np.uint8],
    corners: Floats,
    padding: float,
    escape_limit: float,
    xs: Floats,
    ys: Floats,
    yaws: Floats,
) -> int | None:
    """The same for a filled polygon, which must keep `padding` from lethal cells."""
