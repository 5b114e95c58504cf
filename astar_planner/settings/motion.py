"""How the robot can drive. The follower keeps to this, and paths with times are made for it."""

from dataclasses import dataclass

from astar_planner.settings.rules import SettingGroup, setting


@dataclass(frozen=True)
class MotionSettings(SettingGroup):
    """The defaults suit a TurtleBot."""

    desired_linear_vel: float = setting(0.22, "Top speed", limits=(0.01, 10), unit="m/s")
    max_angular_vel: float = setting(1.0, "Fastest turn", limits=(0.01, 20), unit="rad/s")
    max_linear_accel: float = setting(
        0.5, "Acceleration limit, except in an emergency stop", limits=(0.01, 20), unit="m/s²"
    )
    max_angular_accel: float = setting(
        2.0, "Angular acceleration limit", limits=(0.01, 50), unit="rad/s²"
    )
