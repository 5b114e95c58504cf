"""One footprint's view of the shared layers."""

import itertools
from collections import deque

from astar_planner.costmap.layers.inflation_layer import InflationLayer, InflationOptions
from astar_planner.maps.box import Box

_CHANGES_REMEMBERED = 64


class FootprintView:
    """The inflation for one footprint, and a log of where its costs have changed.

    Attributes:
        version: Grows by one for each box in the log, and for each new inflation layer.
    """

    def __init__(self, options: InflationOptions, inflation: InflationLayer) -> None:
        self.options, self.inflation = options, inflation
        self.version = 1
        self._changes: deque[Box] = deque(maxlen=_CHANGES_REMEMBERED)

    def replace(self, inflation: InflationLayer) -> None:
        """Takes new arrays, in which any cell may differ."""
        self.inflation = inflation
        self.version += 1
        self._changes.clear()

    def update(self, changed: list[Box]) -> None:
        """Inflates again around the boxes in which the merged layers have changed."""
        inflation = self.inflation
        boxes = [box.grown(inflation.influence, inflation.field.grid.bounds) for box in changed]
        for box in boxes:
            inflation.inflate(box)
        self.version += len(boxes)
        self._changes.extend(boxes)

    def changes_since(self, version: int) -> list[Box]:
        """As in `Costmap`."""
        missed = self.version - version
        if missed > len(self._changes):
            return [self.inflation.field.grid.bounds]
        return list(itertools.islice(reversed(self._changes), missed))
