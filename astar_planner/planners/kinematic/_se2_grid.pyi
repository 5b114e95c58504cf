import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.planners.kinematic.motion_model import CellPoseDict

def overlap_table(corners: Floats, margin: float, cell_size: float) -> NDArray[np.uint64]:
    """For each offset from a square of that size, the headings that come within `margin` of it."""

class SE2GridSearch:
    """From one start. It heads for `toward`, but can be asked about any goal."""

    is_exhausted: bool
    has_reached_open_floor: bool  # a cell on which the robot can turn all the way round

    def __init__(
        self,
        terrain: NDArray[np.uint8],
        centres: NDArray[np.uint8],
        table: NDArray[np.uint64],
        allows_reverse: bool,
        cost_weight: float,
        start: CellPoseDict,
        toward: CellPoseDict,
    ) -> None: ...
    def advance(self, expansions: int) -> None:
        """Expands up to that many cells, without the GIL."""
    def has_reached(self, goal: CellPoseDict) -> bool:
        """To within two cells and two headings."""
    def corridor_to(self, goal: CellPoseDict, half_width: int, at_ends: int) -> NDArray[np.uint8]:
        """`centres`, with the cells where the robot cannot turn closed, except near its route."""
