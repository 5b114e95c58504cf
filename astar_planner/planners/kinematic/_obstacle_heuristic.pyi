from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import Cell

class CostToGoal:
    """A kinematic search's heuristic."""

class ResumableHeuristic(CostToGoal):
    """Costs to one goal, on a terrain that it reads in place."""

    goal: Cell
    expanded: int  # ever

    def begin(self, goal: Cell, start: Cell) -> None:
        """Starts afresh from an open cell."""
    def take_changes(self, boxes: Iterable[Box], start: Cell) -> None:
        """Forgets what changes within `boxes` may have made wrong."""
    def cost_from(self, cell: Cell, expansions: int) -> float | None:
        """In cells; infinity if it is cut off, and None if that many expansions do not tell."""
    def reached(self) -> NDArray[np.bool_]:
        """For each cell of the terrain, whether it has a cost."""

class ObstacleHeuristicSearch(ResumableHeuristic):
    """Where there are no traffic rules."""

    def __init__(self, bordered: NDArray[np.uint8], cost_weight: float) -> None: ...
