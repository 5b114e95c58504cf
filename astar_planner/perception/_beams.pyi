import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

def ray_ends(
    bearings: Floats,
    distances: Floats,
    placement: Floats,
    widest_wedge: float,
    ray_range: float,
    cell_size: float,
) -> Floats:
    """The offsets, (N, 3), of the beams' ends, and then of rays that fill the wedges between them.

    Without those, a robot at rest would never clear the cells there.
    """

def surfaces(
    bearings: Floats, ends: Floats, returned: NDArray[np.uint8], widest_wedge: float
) -> Floats:
    """For each return, a line to the next beam's if that lies on the same surface, or a point."""

def rays(origin: Floats, ends: Floats, nearest: float, furthest: float) -> Floats:
    """The lines from `origin` toward those offsets, between two distances as seen from above."""
