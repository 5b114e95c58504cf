"""Nav2's cost scale, and its formula for the cost near an obstacle."""

import math

import numpy as np
from numpy.typing import NDArray

FREE_SPACE = 0
MAX_OPEN = 252  # the most expensive cell that a robot may enter
INSCRIBED = 253  # the robot's centre here puts its body on an obstacle
LETHAL = 254
NO_INFORMATION = 255

MAX_REACH = 2048  # cells; the table below has this many entries squared


def costs_by_squared_distance(
    resolution: float,
    robot_radius: float,
    inflation_radius: float,
    cost_scaling_factor: float,
    reach: int,
) -> NDArray[np.uint8]:
    """Cost by the squared distance in cells to the nearest obstacle, up to `reach` cells.

    One more entry stands for everything further away. Unlike Nav2's, the inscribed band is
    whole even where the inflation radius is smaller than the robot.

    >>> costs_by_squared_distance(0.1, 0.1, 0.2, 3.0, reach=2).tolist()
    [254, 253, 222, 202, 186, 0]
    """
    cells = np.sqrt(np.arange(reach * reach + 2))
    beyond_body = np.maximum(cells * resolution - robot_radius, 0.0)
    costs: NDArray[np.uint8] = (MAX_OPEN * np.exp(-cost_scaling_factor * beyond_body)).astype(
        np.uint8
    )
    costs[cells > math.ceil(inflation_radius / resolution)] = FREE_SPACE
    costs[beyond_body == 0] = INSCRIBED
    costs[0], costs[-1] = LETHAL, FREE_SPACE
    return costs
