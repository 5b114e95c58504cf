"""Collects the updates to a grid into one patch, so that none is lost and none piles up."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from astar_planner.maps.box import Box


class GridPatch(NamedTuple):
    """A block of cells, and the place of its first one."""

    column: int
    row: int
    values: NDArray[Any]


class PendingPatch:
    """The bounding box of the cells that have changed. The caller locks it, with its grid."""

    def __init__(self) -> None:
        self._box: Box | None = None

    def write(self, cells: NDArray[Any], box: Box, values: NDArray[Any]) -> None:
        """Writes an update into the grid's `cells`."""
        cells[box.slices] = values
        self.add(box)

    def add(self, box: Box) -> None:
        """Counts those cells as changed."""
        self._box = box.joined(self._box or box)

    def clear(self) -> None:
        """Counts no cell as changed."""
        self._box = None

    def take(self, cells: NDArray[Any]) -> GridPatch | None:
        """A copy of the `cells` that have changed since the last call."""
        box, self._box = self._box, None
        return GridPatch(box.left, box.bottom, cells[box.slices].copy()) if box else None
