"""Which part of a map a picture shows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from astar_planner.geometry import Floats, Pose
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import UNKNOWN, GridMap


class Viewport(NamedTuple):
    """A rectangle of the map's frame, in metres, with a line of text above it."""

    centre: Pose
    width: float
    height: float

    @property
    def letter_height(self) -> float:
        """At which a line of 80 letters is no wider than a window that shows the rectangle."""
        return max(self.width, 1.35 * self.height) / 50

    @property
    def caption_at(self) -> Pose:
        """The middle of the line."""
        return Pose(self.centre.x, self.centre.y + self.height / 2 + self.letter_height)


def viewport_of(grid: GridMap, poses: Floats | None = None) -> Viewport:
    """The one that holds the known cells, and those poses."""
    poses = np.empty((0, 3)) if poses is None else poses
    box = np.array(view_of(grid, [poses]), float)
    corners = np.column_stack(grid.to_world(np.repeat(box[::2], 2), np.tile(box[1::2], 2)))
    corners = np.vstack([corners, poses[:, :2]])
    low, high = corners.min(axis=0), corners.max(axis=0)
    return Viewport(Pose(*((low + high) / 2).tolist()), *(high - low).tolist())


def view_of(grid: GridMap, paths: Iterable[Floats]) -> Box:
    """The bounding box of the known cells and the paths, since SLAM maps are mostly unknown."""
    shown = grid.data != UNKNOWN
    for poses in paths:
        columns, rows = grid.to_grid(poses[:, 0], poses[:, 1])
        rows, columns = rows.clip(0, grid.height - 1), columns.clip(0, grid.width - 1)
        shown[rows.astype(int), columns.astype(int)] = True
    if not shown.any():
        return grid.bounds
    (left, right), (bottom, top) = (
        np.flatnonzero(shown.any(axis=axis))[[0, -1]].tolist() for axis in (0, 1)
    )
    return Box(left, bottom, right + 1, top + 1)
