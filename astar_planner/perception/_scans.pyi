import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

def sees_through(
    x: float,
    y: float,
    bearings: Floats,
    ranges: Floats,
    points: Floats,
    margin: float,
    widest_wedge: float,
) -> NDArray[np.bool_]:
    """Whether all the beams within `margin` of each point go on for `margin` beyond it.

    The bearings must be sorted. Beams over `widest_wedge` apart there say nothing.
    """

def near_occupied(
    cells: NDArray[np.int8], threshold: int, xs: Floats, ys: Floats, tolerances: Floats
) -> NDArray[np.bool_]:
    """Whether a cell of at least `threshold` is that near each position. All is in cells."""

def find_objects(
    offsets: Floats, ranges: Floats, is_candidate: NDArray[np.uint8]
) -> tuple[Floats, NDArray[np.int32]]:
    """Each object among the candidates, and for each beam its object or -1.

    An object is its x, y and radius, and the standard deviation of its centre.

    `offsets` lead from the lidar to the end of each beam, in order, and the x and y are likewise.
    """
