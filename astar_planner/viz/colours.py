"""The colours of costs and paths, which all pictures share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import INSCRIBED, LETHAL, MAX_OPEN, NO_INFORMATION
from astar_planner.planners.planner import Planner

PATH, START, GOAL = "#0b63ce", "#128a4a", "#d1342f"
TEXT, FRONTIER, TRAIL, UNMAPPED = "black", "#f2a93b", "#8fc7a6", "#8e44ad"
BOTTLENECK, LANE, ONE_WAY, SLOW = "#c2185b", "#7d8793", "#00897b", "#8e44ad"
AREAS = {
    "obstacle": (LETHAL, (38, 44, 56)),
    "too close": (INSCRIBED, (233, 178, 122)),
    "costly": (MAX_OPEN, (250, 220, 170)),
    "unknown": (NO_INFORMATION, (203, 208, 214)),
}


def palette() -> NDArray[np.uint8]:
    """The RGB colour of each cost from 0 to 255."""
    colours = np.empty((256, 3), np.uint8)
    colours[: MAX_OPEN + 1] = np.linspace((255, 255, 255), AREAS["costly"][1], MAX_OPEN + 1)
    for cost, colour in AREAS.values():
        colours[cost] = colour
    return colours


def shown_costs(planner: Planner, block: int) -> NDArray[np.uint8]:
    """The highest cost in each square of `block` cells a side, so that thin walls stay visible."""
    costmap = planner.costmap
    shown = max_of_blocks(planner.terrain[1:-1, 1:-1], block)
    obstacles = max_of_blocks(costmap.costs == LETHAL, block)
    shown[max_of_blocks(costmap.costs == NO_INFORMATION, block) & ~obstacles] = NO_INFORMATION
    shown[(shown == LETHAL) & ~obstacles] = NO_INFORMATION
    return shown


def max_of_blocks(cells: NDArray[Any], block: int) -> NDArray[Any]:
    """The highest value in each square of `block` cells a side."""
    for axis in (0, 1):
        cells = np.maximum.reduceat(cells, np.arange(0, cells.shape[axis], block), axis=axis)
    return cells
