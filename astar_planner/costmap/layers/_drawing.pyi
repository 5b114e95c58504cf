import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats, Pose
from astar_planner.maps.box import Box

def in_cells(points: Floats, origin: Pose, cell_size: float) -> Floats:
    """`GridMap.to_grid` for (N, 2) points."""

def box_around(cells: Floats, width: int, height: int) -> tuple[int, int, int, int]:
    """The cells of a map of that size that lie within one of those (N, 2) positions."""

def rewrite_lines(sensed: NDArray[np.uint8], lines: Floats, new_values: NDArray[np.uint8]) -> None:
    """Maps the value of every cell that the lines, (N, 2, 2), cross.

    `sensed` may be a window of a larger array, but not empty. The lines may leave it.
    """

def rewrite_boundary(
    sensed: NDArray[np.uint8],
    fan: Floats,
    surfaces: Floats,
    static: NDArray[np.int8],
    lethal_threshold: int,
    wall_tolerance: float,
    new_values: NDArray[np.uint8],
) -> None:
    """The same for the boundary of the area that an `Observation.fan` has swept, and `surfaces`.

    `static` is the same window of the map. Dense returns within `wall_tolerance` of its walls
    are left out.
    """

def paint(
    mask: NDArray[np.int8],
    corner_x: float,
    corner_y: float,
    side_x: float,
    side_y: float,
    out: NDArray[np.uint8],
) -> None:
    """Raises each cell of `out` to the mask's highest value over it, as a cost.

    The mask's outer corner, and the lower side of its first cell, are given in cells of `out`.
    """

def merge(
    box: Box,
    static: NDArray[np.int8],
    sensed: NDArray[np.uint8],
    least_costs: NDArray[np.uint8],
    uncertain: NDArray[np.uint8],
    lethal_threshold: int,
    occupancy: NDArray[np.uint8],
) -> tuple[int, int, int, int] | None:
    """Brings `occupancy` up to date within `box`, and returns the box of the cells that changed."""
