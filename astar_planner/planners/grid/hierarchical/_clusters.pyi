import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.box import Box

class Clusters:
    """A cluster is precomputed by `prepare`, or else when a search first comes to it."""

    count: int

    def __init__(self, bordered: NDArray[np.uint8], cost_weight: float) -> None: ...
    def prepare(self, first: int, count: int) -> None:
        """Precomputes that many, without the GIL."""
    def take_changes(self, box: Box) -> None:
        """Forgets the costs of those that a change within the box has touched."""
