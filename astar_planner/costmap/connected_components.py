"""Which cells are joined at all. That is far quicker to learn than a search is to fail."""

from astar_planner.costmap._components import ComponentLabels
from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import Cell

_SECONDS_A_CELL = 5e-10  # roughly, to work the regions out


class ConnectedComponents:
    """A terrain's regions, worked out when first asked for, and kept until the costmap changes."""

    def __init__(self, costmap: Costmap, knows_heading: bool = False) -> None:
        self._costmap, self._knows_heading = costmap, knows_heading
        self._kept: tuple[int, ComponentLabels] | None = None

    @property
    def is_known(self) -> bool:
        """Whether asking is free."""
        return self._kept is not None and self._kept[0] == self._costmap.version

    @property
    def seconds(self) -> float:
        """About how long asking takes otherwise."""
        return _SECONDS_A_CELL * self._costmap.costs.size

    def regions(self) -> ComponentLabels:
        """Of the terrain as it now is."""
        if not (self._kept and self.is_known):
            costmap = self._costmap
            terrain = costmap.centre_terrain if self._knows_heading else costmap.terrain
            self._kept = costmap.version, ComponentLabels(terrain)
        return self._kept[1]

    def joins(self, a: Cell, b: Cell) -> bool:
        """Whether a route on the grid leads from the open cell `a` to `b`."""
        regions = self.regions()
        return regions.of(a) == regions.of(b)
