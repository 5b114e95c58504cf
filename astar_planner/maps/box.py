"""Rectangles of cells."""

from typing import NamedTuple


class Box(NamedTuple):
    """Columns from `left` and rows from `bottom`, up to but excluding `right` and `top`."""

    left: int
    bottom: int
    right: int
    top: int

    @property
    def slices(self) -> tuple[slice, slice]:
        """The index of these cells in a `[row, column]` array."""
        return slice(self.bottom, self.top), slice(self.left, self.right)

    @property
    def area(self) -> int:
        """The number of cells."""
        return (self.right - self.left) * (self.top - self.bottom)

    def grown(self, margin: int, within: "Box") -> "Box":
        """The box enlarged by `margin` on every side, and clipped to `within`."""
        return Box(
            max(self.left - margin, within.left),
            max(self.bottom - margin, within.bottom),
            min(self.right + margin, within.right),
            min(self.top + margin, within.top),
        )

    def with_margin(self, cells: int) -> "Box":
        """The box enlarged on every side."""
        return Box(self.left - cells, self.bottom - cells, self.right + cells, self.top + cells)

    def shifted(self, columns: int, rows: int) -> "Box":
        """The box moved by that many columns and rows."""
        return Box(self.left + columns, self.bottom + rows, self.right + columns, self.top + rows)

    def joined(self, other: "Box") -> "Box":
        """The bounding box of the two."""
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def bands(self, rows: int) -> list["Box"]:
        """The box split into horizontal bands of at most that many rows.

        >>> [band[1::2] for band in Box(0, 0, 9, 5).bands(2)]
        [(0, 2), (2, 4), (4, 5)]
        """
        return [
            Box(self.left, bottom, self.right, min(bottom + rows, self.top))
            for bottom in range(self.bottom, self.top, rows)
        ]
