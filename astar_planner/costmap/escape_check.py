"""Checks a start escape against each kind of lethal cell by itself.

In the terrain, a keep-out zone and a pallet within it are one obstacle. A robot that may leave the
zone must still not drive through the pallet.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import INSCRIBED, LETHAL
from astar_planner.costmap.layers.stack import LayerStack
from astar_planner.geometry import Floats
from astar_planner.maps.box import Box


def terrains_by_kind(
    layers: LayerStack, allow_unknown: bool, xs: Floats, ys: Floats, reach: float
) -> Iterator[tuple[NDArray[np.uint8], Box]]:
    """Terrains of a box round those positions: without the zones, and with only real obstacles.

    No cell of theirs is open, so the collision check takes no shortcut.
    """
    low, high = ([int(pick(values)) for values in (xs, ys)] for pick in (np.min, np.max))
    margin = math.ceil(reach) + 3
    box = Box(low[0] - margin, low[1] - margin, high[0] + margin + 1, high[1] + margin + 1)
    on_map = box.grown(0, layers.static.grid.bounds)
    inside = on_map.shifted(1 - box.left, 1 - box.bottom).slices
    obstacles = layers.obstacles_in(on_map)
    unzoned = obstacles if allow_unknown else obstacles | layers.unknown_in(on_map)
    for lethal, beyond_the_map in ((unzoned, LETHAL), (obstacles, INSCRIBED)):
        shape = box.top - box.bottom + 2, box.right - box.left + 2
        window = np.full(shape, beyond_the_map, np.uint8)
        window[inside] = np.where(lethal, LETHAL, INSCRIBED)
        yield window, box
