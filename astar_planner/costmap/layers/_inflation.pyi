import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.box import Box

def squared_distances(sources: NDArray[np.uint8], reach: int) -> NDArray[np.uint32]:
    """Squared distance in cells to the nearest non-zero cell; `reach**2 + 1` beyond `reach`."""

def fill_costs(
    box: Box,
    occupancy: NDArray[np.uint8],
    squared_clearance: NDArray[np.uint32],
    cost_table: NDArray[np.uint8],
    allow_unknown: bool,
    costs: NDArray[np.uint8],
    terrain: NDArray[np.uint8],
) -> None:
    """Fills `box` with Nav2's costs, and with the terrain of a round robot.

    The clearance and the terrain have a border of one cell.
    """
