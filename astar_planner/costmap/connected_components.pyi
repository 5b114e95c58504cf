import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.grid_map import Cell

def components_of(mask: NDArray[np.bool_]) -> ConnectedComponents:
    """Of the true cells of `mask[row, column]`."""

def nearest_open(
    bordered: NDArray[np.uint8], goal: tuple[float, float], tolerance: float
) -> Cell | None:
    """The open cell whose centre is nearest `goal`, within `tolerance` cells."""

class ConnectedComponents:
    """Labels the groups of open cells that routes join, as the terrain is now."""

    def __init__(self, bordered: NDArray[np.uint8]) -> None: ...
    def of(self, cell: Cell) -> int:
        """The same number for cells that a route joins; -1 for a blocked cell."""
    def joins(self, a: Cell, b: Cell) -> bool:
        """Whether a route on the grid leads from the open cell `a` to `b`."""
    def cells(self, component: int) -> NDArray[np.bool_]:
        """`[row, column]`, without the border."""
    def nearest(self, component: int, goal: tuple[float, float], tolerance: float) -> Cell | None:
        """As `nearest_open`, among the component's cells."""
