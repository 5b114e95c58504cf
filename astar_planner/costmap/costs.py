"""Nav2's cost scale, and its formula for the cost near an obstacle."""

import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.robot import Robot

FREE_SPACE = 0
MAX_OPEN = 252  # the most expensive cell that a robot may enter
INSCRIBED = 253  # the robot's centre here puts its body on an obstacle
LETHAL = 254
NO_INFORMATION = 255

MAX_REACH = 2048  # cells; the table below has this many entries squared
# In metres: Nav2's default, and the clearance that it gives to Nav2's default robot.
_LEAST_INFLATION_RADIUS, CLEARANCE = 0.55, 0.33


def default_inflation_radius(robot: Robot) -> float:
    """What "auto" stands for: every part of the robot gets the clearance that a TurtleBot does."""
    return max(
        _LEAST_INFLATION_RADIUS, round(robot.circumscribed_radius - robot.padding + CLEARANCE, 9)
    )


def corner_inflation_radius(robot: Robot, inflation_radius: float) -> float:
    """How far from an obstacle a polygon's centre is when its corners no longer add cost."""
    clearance = min(inflation_radius - robot.radius, CLEARANCE - robot.padding)
    if robot.footprint is None or clearance <= 0:
        return inflation_radius
    return max(inflation_radius, round(robot.circumscribed_radius + clearance, 9))


def cost_tables(
    resolution: float, robot: Robot, inflation_radius: float, scaling: float, reach: int
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Nav2's costs by squared distance, and those that kinematic planners use.

    For a polygon, the second is the mean of the cost at its centre and at its corners, so that a
    long robot does not swing them close to obstacles where it has room to spare.
    """
    costs = costs_by_squared_distance(resolution, robot.radius, inflation_radius, scaling, reach)
    if robot.footprint is None or inflation_radius <= robot.radius:
        return costs, costs
    radii = robot.circumscribed_radius, corner_inflation_radius(robot, inflation_radius)
    at_corners = np.minimum(costs_by_squared_distance(resolution, *radii, scaling, reach), MAX_OPEN)
    return costs, np.maximum(costs, costs // 2 + at_corners // 2)


def costs_by_squared_distance(
    resolution: float,
    robot_radius: float,
    inflation_radius: float,
    cost_scaling_factor: float,
    reach: int,
) -> NDArray[np.uint8]:
    """Cost by the squared distance in cells to the nearest obstacle, up to `reach` cells.

    One more entry stands for everything further away. Cost 253 is not in this table, as it depends
    on the distance to a cell's square and not to its centre.

    >>> costs_by_squared_distance(0.1, 0.1, 0.2, 3.0, reach=2).tolist()
    [254, 252, 222, 202, 186, 0]
    """
    cells = np.sqrt(np.arange(reach * reach + 2))
    beyond_body = np.maximum(cells * resolution - robot_radius, 0.0)
    costs: NDArray[np.uint8] = (MAX_OPEN * np.exp(-cost_scaling_factor * beyond_body)).astype(
        np.uint8
    )
    costs[cells > math.ceil(inflation_radius / resolution)] = FREE_SPACE
    costs[0], costs[-1] = LETHAL, FREE_SPACE
    return costs
