import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats

HORIZON: float  # seconds that are searched

class SpaceTimeSearch:
    """For one robot on one costmap's arrays, which it reads in place.

    Args:
        terrain, centres: The costmap's two terrains.
        corners: Of a polygon, in cells; None for a disc.
        margin: In cells: a polygon's padding, or a disc's radius.
        cell: Its side, in metres.
        discs: The x and the radius of discs that cover the body, from the back to the front.
    """

    def __init__(
        self,
        terrain: NDArray[np.uint8],
        centres: NDArray[np.uint8],
        corners: Floats | None,
        margin: float,
        cell: float,
        discs: Floats,
    ) -> None: ...
    def run(
        self,
        start: dict[str, float],
        limits: dict[str, float],
        risk: dict[str, float],
        route: Floats,
        tracks: Floats,
    ) -> tuple[Floats, int] | None:
        """The x, y, yaw and time of each pose, and the point of the route that it ends beside.

        The dicts have the fields of the kernel's structs. The route has the x, y and distance to
        go of points 0.15 m apart. It is None if the robot cannot even stop clear of the costmap.
        """
