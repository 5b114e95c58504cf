import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

def overlap_table(corners: Floats, margin: float, is_to_centres: bool) -> NDArray[np.uint64]:
    """For each offset from a cell, the headings at which the polygon is within `margin` of it.

    If that is measured to the cell's centre and not to its square, the margin may be negative.
    """

class ClearHeadings:
    """For one terrain and one table. It does not follow the terrain's changes."""

    def __init__(self, terrain: NDArray[np.uint8], table: NDArray[np.uint64]) -> None: ...
