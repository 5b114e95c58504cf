import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.grid_map import Cell

def widest_gap(
    bordered: NDArray[np.uint8], start: Cell, goal: Cell, limit: float
) -> tuple[Cell, ...] | None:
    """The two corners of lethal cells between which the widest way is narrowest.

    There are none if lethal cells cut every way. It is None if a way is over `limit` cells wide.
    """
