"""The speed limits along a path, as `planner_node` hands them to `follower_node`."""

import array

import numpy as np
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from astar_planner.geometry import Floats

TOPIC = "plan_speed_limits"


def speed_limits_message(places: Floats) -> Float64MultiArray:
    """A row of x, y and m/s for each place, in the path's frame."""
    message = Float64MultiArray(data=array.array("d", places.tobytes()))
    message.layout.dim = [
        MultiArrayDimension(label="place", size=len(places), stride=places.size),
        MultiArrayDimension(label="x, y, limit", size=3, stride=3),
    ]
    return message


def speed_limits_from(message: Float64MultiArray) -> Floats:
    """The inverse."""
    if len(message.data) % 3:
        raise ValueError("its data must be rows of x, y and a limit")
    return np.array(message.data, np.float64).reshape(-1, 3)
