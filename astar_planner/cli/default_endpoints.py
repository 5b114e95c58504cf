"""A start and a goal for a map, when the user has none in mind."""

import itertools
import math
import statistics

import numpy as np

from astar_planner.costmap.connected_components import components_of
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.errors import NoPathError
from astar_planner.geometry import Pose

_SAMPLED_CELLS = 64


def default_endpoints(costmap: Costmap, start: Pose | None, goal: Pose | None) -> tuple[Pose, Pose]:
    """Fills in the missing ends from the largest stretch of known, open floor."""
    grid = costmap.grid
    is_floor = (costmap.terrain[1:-1, 1:-1] <= MAX_OPEN) & (grid.data >= 0)
    if not is_floor.any():
        raise NoPathError("the map has no known cell that the robot fits on")
    picked = np.random.default_rng(0).choice(np.flatnonzero(is_floor), _SAMPLED_CELLS).tolist()
    cells = [(index % grid.width, index // grid.width) for index in picked]
    regions = components_of(is_floor)
    largest = statistics.mode(map(regions.of, cells))
    places = [Pose(*grid.centre_of(cell)) for cell in cells if regions.of(cell) == largest]
    pairs = itertools.product([start] if start else places, [goal] if goal else places)
    return max(pairs, key=lambda pair: math.dist(*pair))
