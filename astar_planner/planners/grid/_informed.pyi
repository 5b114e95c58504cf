import numpy as np
from numpy.typing import NDArray

from astar_planner.planners.grid._astar import AStarSearch

MAX_WEIGHT: float  # with more, it would expand cells over and over

class InformedSearch(AStarSearch):
    """Lengths are in cells. Its `expanded` includes the corners of the coarse grid.

    It goes on until it has reached all routes that cost up to `slack` more than the best.
    """

    round: int

    def __init__(
        self, bordered: NDArray[np.uint8], cost_weight: float, robot_radius: float, slack: float = 0
    ) -> None: ...
    def set_weight(self, weight: float) -> None:
        """After `begin`, or to better the route that it has found."""
