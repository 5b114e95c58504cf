"""The follower's settings."""

from dataclasses import dataclass

from astar_planner.settings import MotionSettings, setting
from astar_planner.settings.motion import SHARP_TURN


@dataclass(frozen=True)
class FollowerSettings(MotionSettings):
    """How the robot is driven. The defaults suit a TurtleBot."""

    rotate_to_heading_min_angle: float = setting(
        SHARP_TURN, "Heading error at which it stops and turns", limits=(0.15, 1.5), unit="rad"
    )
    allow_reversing: bool = setting(True, "Drive backwards where the path's poses face backwards")
    free_space_persistence: float = setting(
        60.0,
        "How long it may reverse over floor that was seen free and is now out of view",
        limits=(0, 3600),
        unit="s",
    )
    stop_margin: float = setting(
        0.005, "Clearance that the collision monitor keeps", limits=(0, 10), unit="m"
    )
    self_filter_radius: float = setting(
        0.0,
        "Distance from its centre within which returns are its own parts",
        limits=(0, 100),
        unit="m",
    )
    max_path_deviation: float = setting(
        1.0, "Distance from the path at which it stops", limits=(0.01, 1e6), unit="m"
    )
    xy_tolerance: float = setting(
        0.05, "Distance from the path's end at which it has arrived", limits=(0.01, 10), unit="m"
    )
    yaw_tolerance: float = setting(
        0.03, "Heading error that ends a turn", limits=(0.005, 4), unit="rad"
    )
