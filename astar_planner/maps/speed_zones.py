"""Speed limits from a mask, as Nav2's speed filter reads one."""

import dataclasses
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats, Pose
from astar_planner.maps.grid_map import GridMap

# In metres. A robot is never exactly on its path, so one that skirts a zone slows down too.
_MARGIN = 0.05


@dataclass(frozen=True, eq=False)
class SpeedZones:
    """A cell of value v limits the speed to `base + multiplier * v`.

    As in Nav2, there is no limit on a cell of 0 or an unknown one, nor where the result is 0 or
    out of range.

    Attributes:
        mask: Of any geometry.
        is_percent: Whether the result is a percentage of the top speed, or else in m/s.

    >>> zones = SpeedZones(GridMap([[0, 0, 75]], resolution=1.0))
    >>> zones.limits_at(np.array([(0.5, 0.5), (2.5, 0.5)]), top_speed=2.0).tolist()
    [2.0, 0.5]
    """

    mask: GridMap
    base: float = 100.0
    multiplier: float = -1.0
    is_percent: bool = True

    def __post_init__(self) -> None:
        if not math.isfinite(self.base + self.multiplier):
            raise ValueError("a speed mask's base and multiplier must be finite")

    def moved(self, frame_pose: Pose) -> "SpeedZones":
        """The same zones in another frame, in which their own lies at that pose."""
        mask = GridMap(self.mask.data, self.mask.resolution, frame_pose.compose(self.mask.origin))
        return dataclasses.replace(self, mask=mask)

    def limit_of(self, value: int) -> float:
        """For a value of the mask, in the zones' own unit; infinity for none."""
        limit = self.base + self.multiplier * value if value > 0 else 0
        return limit if 0 < limit <= (100 if self.is_percent else math.inf) else math.inf

    def limits_at(self, points: Floats, top_speed: float) -> Floats:
        """In m/s, at each x and y."""
        limits, ranks = self._ranked
        columns, rows = self.mask.to_grid(points[:, 0], points[:, 1])
        border = (len(ranks) - self.mask.height) // 2
        row_indices, column_indices = (
            np.clip(values + border, 0, size - 1).astype(np.intp)
            for values, size in zip((rows, columns), ranks.shape, strict=True)
        )
        speeds: Floats = np.minimum(limits * (top_speed / 100 if self.is_percent else 1), top_speed)
        return speeds[ranks[row_indices, column_indices]]

    @cached_property
    def _ranked(self) -> tuple[Floats, NDArray[np.uint8]]:
        """The limits, falling; and for each cell of the padded mask, the last that is near it."""
        by_value = np.array([self.limit_of(value) for value in range(-1, 101)])
        falling, rank_by_value = np.unique(-by_value, return_inverse=True)
        reach = min(round(_MARGIN / self.mask.resolution), 50)
        ranks = np.pad(rank_by_value.astype(np.uint8)[self.mask.data + 1], reach + 1)
        return -falling, grown(ranks, reach)


def grown(values: NDArray[np.uint8], cells: int) -> NDArray[np.uint8]:
    """Spreads each value over the lower ones within that many cells, in place."""
    for view in (values, values.T) * cells:
        view[1:] = np.maximum(view[1:], view[:-1])
        view[:-1] = np.maximum(view[:-1], view[1:])
    return values
