from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.planners.kinematic.motion_model import Moves

def newly_covered(
    corners: Floats, margin: float, poses: Floats, spacing: float
) -> NDArray[np.int_]:
    """The cells that a body comes within `margin` of, but for those that it does at first.

    A cell is given by its centre. No point of the body moves more than `spacing` between poses.
    """

class ControlSet:
    """Takes the primitives in the order of their first headings."""

    def __init__(self, yaws: Sequence[float]) -> None: ...
    def add(self, start: int, end: int, moves: Moves, *cells: NDArray[np.int32]) -> None:
        """`cells` are its steps on the grid, those that must be open, and those that it sweeps."""
