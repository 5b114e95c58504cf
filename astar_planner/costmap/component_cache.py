"""Keeps a terrain's connected components, which show a cut-off goal sooner than a search does."""

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.connected_components import ConnectedComponents
from astar_planner.costmap.costmap import Costmap


class ComponentCache:
    """Labels the components when first asked, and keeps them until the costmap changes."""

    def __init__(self, costmap: Costmap) -> None:
        self._costmap = costmap
        self._kept: tuple[int, ConnectedComponents] | None = None

    @property
    def is_current(self) -> bool:
        """Whether `get` would answer at once."""
        return self._kept is not None and self._kept[0] == self._costmap.version

    def get(self, terrain: NDArray[np.uint8]) -> ConnectedComponents:
        """The components of `terrain`, which must be the same one of the costmap's each time."""
        if not (self._kept and self.is_current):
            self._kept = self._costmap.version, ConnectedComponents(terrain)
        return self._kept[1]
