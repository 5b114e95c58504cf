import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.grid_map import Cell

def nearest_open(
    bordered: NDArray[np.uint8], goal: tuple[float, float], tolerance: float
) -> Cell | None:
    """The open cell whose centre is nearest `goal`, within `tolerance` cells."""

class ComponentLabels:
    """Numbers the stretches of open cells. It does not follow the terrain's changes."""

    def __init__(self, bordered: NDArray[np.uint8]) -> None: ...
    def of(self, cell: Cell) -> int:
        """The same number for cells that a route joins; -1 for a blocked cell."""
    def cells(self, region: int) -> NDArray[np.bool_]:
        """`[row, column]`, without the border."""
    def nearest(self, region: int, goal: tuple[float, float], tolerance: float) -> Cell | None:
        """As `nearest_open`, among the region's cells."""
