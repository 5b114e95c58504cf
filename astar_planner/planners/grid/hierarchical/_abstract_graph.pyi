import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.grid_map import Cell
from astar_planner.planners.grid.hierarchical._clusters import Clusters

class AbstractGraphSearch:
    """One search at a time, on memory that is kept between them."""

    expanded: int

    def __init__(self, clusters: Clusters) -> None: ...
    def begin(self, start: Cell, goal: Cell) -> None:
        """Starts a search between two open cells."""
    def advance(self, work: int) -> bool:
        """Goes on for as long as A* takes to expand that many cells. True once it is over."""
    def entrances(self) -> list[Cell] | None:
        """After the search: the cells on either side of each, in order; None for no route."""
    def mark_reached(self, cells: NDArray[np.uint8]) -> None:
        """Sets those of the flat terrain's cells to 1 that are entrances which it has reached."""
