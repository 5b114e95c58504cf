import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import Cell

class Kernel:
    """One search at a time, on memory that is kept between them."""

    expanded: int
    zero: int

    def take_changes(self, box: Box) -> None:
        """Tell it of every change to the terrain before `begin`, as it may keep what it derives."""
    def begin(self, start: Cell, goal: Cell) -> None:
        """Starts a search between two open cells."""
    def advance(self, expansions: int) -> bool:
        """Expands up to that many cells without the GIL. True once the search is over."""
    def route(self) -> tuple[Floats, float] | None:
        """After the search: the cell centres and their cost in cells, or None for no route."""
    def bound(self) -> float | None:
        """After a search that found a route: its cost is at most this times the least."""
    def reached(self) -> NDArray[np.bool_]:
        """For each cell of the terrain, whether it has a cost."""
    def costs_at(self, cells: NDArray[np.intp]) -> Floats:
        """The g in cells of those flat indices of the terrain; infinite where it has not been."""
