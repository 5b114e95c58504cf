import numpy as np
from numpy.typing import NDArray

def squared_distances(sources: NDArray[np.uint8], reach: int) -> NDArray[np.uint32]:
    """Squared distance in cells to the nearest non-zero cell; `reach**2 + 1` beyond `reach`."""

def price_cells(
    occupancy: NDArray[np.int8],
    squared_clearance: NDArray[np.uint32],
    cost_table: NDArray[np.uint8],
    allow_unknown: bool,
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Costs and terrain. The clearance and the terrain have a border of one cell."""
