from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

def exact_order(costs: Floats) -> list[int]:
    """The cheapest round of two or more stops. The costs must be finite."""

class TourSearch:
    """For four or more stops. `nearest` has the successors to try for each, the best first."""

    def __init__(
        self,
        costs: Floats,
        nearest: NDArray[np.int32],
        first_tour: Sequence[int],
        least_gain: float,
    ) -> None: ...
    def advance(self, kicks: int, threshold: float) -> None:
        """It goes on from a round that is worse than the last by up to `threshold`."""
    def order(self) -> list[int]:
        """The best round so far."""
