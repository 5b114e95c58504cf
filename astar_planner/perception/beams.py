"""Checks and filters a lidar's beams."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.geometry import Floats
from astar_planner.maps.grid_map import GridMap
from astar_planner.perception import _scans

MAX_RANGE = 1e6
NOISE = 0.03  # metres, that a usual lidar's ranges stay within
LEVEL = math.cos(math.radians(5))  # a lidar that tilts more may be seeing the floor
WIDEST_WEDGE = math.radians(2.5)  # beams further apart say nothing of what lies between them
_FILTER_WIDTH = 0.05  # metres across the five beams of which the median is taken
_NARROWEST_TOO_CLOSE = math.radians(15)  # of beams of -inf; fewer are a post of the robot's own


def checked_beams(angles: ArrayLike, ranges: ArrayLike) -> tuple[Floats, Floats]:
    """Both as arrays, or a ValueError that says what is wrong with them."""
    try:
        bearings, distances = np.asarray(angles, np.float64), np.asarray(ranges, np.float64)
    except (TypeError, ValueError):
        raise ValueError("angles and ranges must be lists of numbers") from None
    if bearings.ndim != 1 or bearings.shape != distances.shape:
        raise ValueError(
            f"angles and ranges must be lists of one length, got {bearings.shape} "
            f"and {distances.shape}"
        )
    if not np.isfinite(bearings).all():
        raise ValueError("angles must be finite")
    return bearings, distances


def median_filtered(bearings: Floats, ranges: Floats, noise: float) -> Floats:
    """Near the lidar, where beams are dense, replaces each range by the median of five.

    The nearest of many noisy returns would otherwise put a surface well in front of where it is.
    A range over `noise` metres from the median is a thin object or an edge, and is kept.
    """
    if not noise:
        return ranges
    is_dense = np.abs(bearings[4:] - bearings[:-4]) * ranges[2:-2] < _FILTER_WIDTH
    beams = np.flatnonzero(is_dense & (ranges[2:-2] > 0)) + 2
    medians = np.sort(ranges[beams[:, None] + np.arange(-2, 3)])[:, 2]
    is_noise = (np.abs(medians - ranges[beams]) < noise) & (medians > 0)
    filtered = ranges.copy()
    filtered[beams[is_noise]] = medians[is_noise]
    return filtered


def too_close_bearings(bearings: Floats, ranges: Floats) -> Floats:
    """The bearings of the beams of -inf, where enough of them lie side by side."""
    is_too_close = ranges == -np.inf
    if not is_too_close.any():
        return bearings[:0]
    runs = np.cumsum(~is_too_close)
    if (
        is_too_close[0]
        and abs(math.remainder(bearings[0] - bearings[-1], math.tau)) <= WIDEST_WEDGE
    ):
        runs[runs == runs[-1]] = 0  # a whole turn's first and last beams are neighbours
    spacing = np.ptp(bearings) / max(len(bearings) - 1, 1)
    widths = np.bincount(runs, is_too_close)[runs] * spacing
    wide: Floats = bearings[is_too_close & (widths >= _NARROWEST_TOO_CLOSE)]
    return wide


def near_occupied(
    grid: GridMap, threshold: int, points: Floats, tolerances: Floats
) -> NDArray[np.bool_]:
    """Whether a cell of at least `threshold` lies within about that many metres of each point."""
    xs, ys = grid.to_grid(points[:, 0], points[:, 1])
    return _scans.near_occupied(grid.data, threshold, xs, ys, tolerances / grid.resolution)
