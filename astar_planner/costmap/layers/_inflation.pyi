import numpy as np
from numpy.typing import NDArray

def squared_distances(sources: NDArray[np.uint8], reach: int) -> NDArray[np.uint32]:
    """Squared distance in cells to the nearest non-zero cell; `reach**2 + 1` beyond `reach`."""

def dilate(sources: NDArray[np.uint8], half_widths: NDArray[np.int32]) -> NDArray[np.uint8]:
    """253 within `half_widths[rows apart]` columns of a non-zero cell, and 0 elsewhere.

    The half widths must not grow, and the last must be -1.
    """

def fill_terrain(
    occupancy: NDArray[np.uint8],
    squared_clearance: NDArray[np.uint32],
    cost_table: NDArray[np.uint8],
    blocked: NDArray[np.uint8],
    allow_unknown: bool,
    terrain: NDArray[np.uint8],
) -> None:
    """Gives each cell the highest of its three costs. The arrays are blocks of one shape."""

def fill_costs(
    occupancy: NDArray[np.uint8], terrain: NDArray[np.uint8], costs: NDArray[np.uint8]
) -> None:
    """Copies a block of a round robot's terrain, with 255 for the unknown cells."""
