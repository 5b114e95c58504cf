import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

SCALES: tuple[int, int, int, int, int]  # the constants of cell_rules.pxd

def keep_to_side(
    walls: NDArray[np.uint8], raw: NDArray[np.uint8], widest: float, least_gap: float, side: int
) -> None:
    """Gives the cells of corridors their penalties. `walls` must include the border.

    `side` is 1 for the right, -1 for the left, and 0 for the middle. The place on a side is the
    middle of that half, but at least `least_gap` from the wall.
    """

def surcharges(
    bordered: NDArray[np.uint8], raw: NDArray[np.uint8], tails: Floats, heads: Floats
) -> Floats:
    """What the rules add to each of those lines; infinity for one that they forbid."""
