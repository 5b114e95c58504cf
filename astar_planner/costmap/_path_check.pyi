import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

LARGEST_SPECK: int  # cells, of an obstacle under the robot that is taken for an error of the map

def first_blocked_point(bordered: NDArray[np.uint8], xs: Floats, ys: Floats) -> int | None:
    """The first pose that a point cannot reach over open cells."""

def check_disc(
    bordered: NDArray[np.uint8],
    radius: float,
    padding: float,
    rounding: float,
    escape_limit: float,
    xs: Floats,
    ys: Floats,
) -> tuple[int | None, int]:
    """The same for a disc, and the pose by which it has left an overlap at its start, or 0.

    `radius` includes `padding`. Positions may be off by `rounding`.
    """

def check_polygon(
    bordered: NDArray[np.uint8],
    corners: Floats,
    padding: float,
    swing: float,
    escape_limit: float,
    xs: Floats,
    ys: Floats,
    yaws: Floats,
) -> tuple[int | None, int]:
    """The same for a filled polygon, whose corners may go `swing` deeper than at the start."""
