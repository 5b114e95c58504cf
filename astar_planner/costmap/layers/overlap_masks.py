"""Where a disc would overlap lethal cells, measured to their squares and not to their centres.

Each function takes the lethal cells of a window, with a rim of one cell, and gives 253 or 0 for the
cells inside that rim. Radii are in cells.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.layers import _inflation

_ROUNDING = 1e-10  # touching is not overlap
_LARGEST = 30_000  # radius, as the kernel counts rows in 16 bits


def at_the_centre(lethal: NDArray[np.uint8], radius: float) -> NDArray[np.uint8]:
    """The cells on whose centre the disc overlaps."""
    return _overlaps(lethal, radius - _ROUNDING, 0.5, 0.5)[1:-1, 1:-1]


def anywhere(lethal: NDArray[np.uint8], radius: float) -> NDArray[np.uint8]:
    """The cells at some point of which the disc overlaps or touches."""
    return _overlaps(lethal, radius + 1e-6, 1, 1)[1:-1, 1:-1]


def everywhere(lethal: NDArray[np.uint8], radius: float) -> NDArray[np.uint8]:
    """The cells where it overlaps at the centre, the corners and the middle of each side.

    The narrowest point between two squares is always one of those, so the remaining cells are
    connected just where the disc gets through.
    """
    radius -= _ROUNDING
    side_by_side, stacked = lethal[:, :-1] | lethal[:, 1:], lethal[:-1] | lethal[1:]
    left_and_right = _overlaps(side_by_side, radius, 0, 0.5)[1:-1]
    top_and_bottom = _overlaps(stacked, radius, 0.5, 0)[:, 1:-1]
    corners = _overlaps(stacked[:, :-1] | stacked[:, 1:], radius, 0, 0)
    left_and_right &= corners[:-1] & corners[1:]
    blocked = _overlaps(lethal, radius, 0.5, 0.5)[1:-1, 1:-1]
    blocked &= left_and_right[:, :-1] & left_and_right[:, 1:]
    blocked &= top_and_bottom[:-1] & top_and_bottom[1:]
    return blocked


def _overlaps(
    sources: NDArray[np.uint8], radius: float, x_extent: float, y_extent: float
) -> NDArray[np.uint8]:
    """Where a source is nearer than `radius`, once it has been widened by those extents."""
    half_widths = _half_widths(min(radius, sum(sources.shape), _LARGEST), x_extent, y_extent)
    return _inflation.dilate(sources, half_widths)


@lru_cache(64)
def _half_widths(radius: float, x_extent: float, y_extent: float) -> NDArray[np.int32]:
    heights = np.maximum(np.arange(int(max(radius, 0)) + 2) - y_extent, 0)
    widths = np.sqrt(radius**2 - heights[heights < radius] ** 2) + x_extent
    half_widths: NDArray[np.int32] = np.append(np.ceil(widths) - 1, -1).astype(np.int32)
    return half_widths
