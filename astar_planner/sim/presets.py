"""The robots that can be simulated. Each has a parameter file of the same name in config/."""

from collections.abc import Mapping
from typing import NamedTuple

from astar_planner.control.settings import FollowerSettings
from astar_planner.robot import Robot


class Body(NamedTuple):
    """A convex polygon, or else a circle. In metres from the middle of the axle, as x + iy."""

    corners: tuple[complex, ...] = ()
    radius: float = 0.0

    @classmethod
    def box(cls, back: float, front: float, half_width: float) -> "Body":
        """A rectangle about the x axis."""
        side = 1j * half_width
        return cls((front + side, back + side, back - side, front - side))

    @classmethod
    def of(cls, robot: Robot) -> "Body":
        """The robot's own shape, without its padding."""
        if robot.footprint is None:
            return cls(radius=robot.radius - robot.padding)
        return cls(tuple((robot.footprint @ (1, 1j)).tolist()))

    @property
    def circumscribed_radius(self) -> float:
        """The distance to its furthest point."""
        return max(map(abs, self.corners), default=self.radius)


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
    acceleration: float = 1.0  # the motors' limit, in m/s²
    angular_acceleration: float = 3.2

    def able_to(self, settings: FollowerSettings) -> "Preset":
        """With motors that are strong enough for those settings."""
        return self._replace(
            top_speed=max(self.top_speed, settings.desired_linear_vel, settings.max_reverse_vel),
            top_turn_rate=max(self.top_turn_rate, settings.max_angular_vel),
            acceleration=max(self.acceleration, settings.max_linear_accel),
            angular_acceleration=max(self.angular_acceleration, settings.max_angular_accel),
        )


# A goal tolerance, as a scan may show that the goal is slightly too near an obstacle.
_SHARED: dict[str, object] = {"tolerance": 0.2}

# The TurtleBot3 boxes hold the chassis and the wheels of ROBOTIS's models.
PRESETS = {
    "burger": Preset(
        Body.box(back=-0.102, front=0.038, half_width=0.089),
        Lidar("base_scan", -0.032, 360, 0.12, 3.5),
        top_speed=0.22,
        top_turn_rate=2.84,
        settings=_SHARED
        | {"robot_radius": 0.14, "desired_linear_vel": 0.22, "max_angular_vel": 1.5},
    ),
    "waffle": Preset(
        Body.box(back=-0.197, front=0.069, half_width=0.153),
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
    "amr": Preset(
        Body.box(back=-0.45, front=0.45, half_width=0.3),
        Lidar("laser", 0.0, 720, 0.05, 15.0, period=0.1),
        top_speed=1.2,
        top_turn_rate=1.5,
        settings=_SHARED
        | {
            "footprint": "[[0.45, 0.3], [-0.45, 0.3], [-0.45, -0.3], [0.45, -0.3]]",
            "desired_linear_vel": 1.2,
            "max_linear_accel": 1.0,
            "yaw_tolerance": 0.015,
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
