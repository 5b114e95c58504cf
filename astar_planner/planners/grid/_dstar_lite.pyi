import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import Cell

class DStarLiteSearch:
    """Least costs to one goal, on a copy of the terrain that is updated when it is told."""

    expanded: int  # since the start last moved
    zero: int
    km: int

    def __init__(self, bordered: NDArray[np.uint8], cost_weight: float) -> None: ...
    def set_goal(self, goal: Cell) -> None:
        """Drops the tree, and roots a new one. This comes before any other call."""
    def move_start(self, start: Cell) -> None:
        """Says which open cell's cost is wanted."""
    def take_changes(self, box: Box) -> None:
        """Notes the cells of `box` whose terrain has changed."""
    def advance(self, work: int) -> bool:
        """Works for about as long as that many A* expansions take. True once it has finished."""
    def route(self) -> tuple[Floats, float] | None:
        """After that: the cell centres and their cost in cells, or None for no route.

        The next call overwrites the centres.
        """
    def reached(self) -> NDArray[np.bool_]:
        """For each cell of the terrain, whether it has a cost."""
