"""The robots that can be simulated. Each has a parameter file of the same name in config/."""

import math
from collections.abc import Mapping
from typing import NamedTuple


class Body(NamedTuple):
    """A box about the x axis, or else a circle. In metres from the middle of the axle."""

    back: float = 0.0
    front: float = 0.0
    half_width: float = 0.0
    radius: float = 0.0

    @property
    def circumscribed_radius(self) -> float:
        """The distance to its furthest point."""
        return math.hypot(max(-self.back, self.front), self.half_width) + self.radius


class Lidar(NamedTuple):
    """A 360° lidar, `x` metres along the robot's x axis."""

    frame: str
    x: float
    beams: int
    range_min: float
    range_max: float
    noise: float = 0.01  # standard deviation, in metres
    period: float = 0.2  # seconds


class Preset(NamedTuple):
    """A robot's body, lidar and speed limits, and the settings that suit it."""

    body: Body
    lidar: Lidar
    top_speed: float
    top_turn_rate: float
    settings: Mapping[str, object]


# A goal tolerance, as a scan may show that the goal is slightly too near an obstacle.
_SHARED: dict[str, object] = {"tolerance": 0.2}

# The TurtleBot3 boxes hold the chassis and the wheels of ROBOTIS's models.
PRESETS = {
    "burger": Preset(
        Body(back=-0.102, front=0.038, half_width=0.089),
        Lidar("base_scan", -0.032, 360, 0.12, 3.5),
        top_speed=0.22,
        top_turn_rate=2.84,
        settings=_SHARED
        | {"robot_radius": 0.14, "desired_linear_vel": 0.22, "max_angular_vel": 1.5},
    ),
    "waffle": Preset(
        Body(back=-0.197, front=0.069, half_width=0.153),
        Lidar("base_scan", -0.064, 360, 0.12, 3.5),
        top_speed=0.26,
        top_turn_rate=1.82,
        settings=_SHARED
        | {
            "footprint": "[[0.07, 0.155], [-0.2, 0.155], [-0.2, -0.155], [0.07, -0.155]]",
            "desired_linear_vel": 0.26,
            "max_angular_vel": 1.0,
        },
    ),
    "turtlebot4": Preset(
        Body(radius=0.171),
        Lidar("rplidar_link", -0.04, 640, 0.164, 12.0),
        top_speed=0.31,
        top_turn_rate=1.9,
        settings=_SHARED
        | {
            "robot_radius": 0.175,
            "self_filter_radius": 0.16,
            "desired_linear_vel": 0.3,
            "max_angular_vel": 1.0,
        },
    ),
}
