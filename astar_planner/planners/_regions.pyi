import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.grid_map import Cell

def nearest_open(
    bordered: NDArray[np.uint8], goal: tuple[float, float], tolerance: float
) -> Cell | None:
    """The open cell whose centre is nearest `goal`, within `tolerance` cells."""

class Region:
    """The cells that can be reached from chosen ones. Takes no memory until it grows."""

    def __init__(self, bordered: NDArray[np.uint8]) -> None: ...
    def __contains__(self, cell: Cell) -> bool: ...
    def grow_from(self, cell: Cell) -> None:
        """Adds all that an open cell leads to."""
    def cells(self) -> NDArray[np.bool_]:
        """`[row, column]`, without the border, once it has grown."""
    def nearest(self, goal: tuple[float, float], tolerance: float) -> Cell | None:
        """As `nearest_open`, among the region's cells."""
