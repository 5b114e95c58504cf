"""How the robot can drive. The follower keeps to this, and paths with times are made for it."""

from dataclasses import dataclass

from astar_planner.settings.rules import SettingGroup, setting

# How the follower drives, by which a plan's duration is estimated too.
MIN_LOOKAHEAD = 0.1  # metres
MAX_LATERAL_OFFSET = 0.04  # metres from the robot's heading line to the lookahead point
MAX_CORNER_CUT = 0.015  # metres by which the line to the lookahead point may leave the path
REACTION_SECONDS = 0.3  # from when an obstacle appears until the wheels brake
BRAKING_FRACTION = 0.5  # of the acceleration limit, so that a robot that lags still stops in time
CREEP_SPEED = 0.02  # m/s
MIN_SPEED_FRACTION = 0.3  # of the top speed, beside an obstacle
ROTATION_GAIN = 2.5  # per second
SHARP_TURN = 0.6  # radians, for which it stops by default

_LEAST_BEND_RADIUS = 0.5  # metres; in a tighter bend it slows down, however fast it could turn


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
    max_reverse_vel: float = setting(0.1, "Top speed backwards", limits=(0.01, 10), unit="m/s")
    lookahead_time: float = setting(
        1.2,
        "How far ahead the follower steers; raise it if the robot weaves",
        limits=(0.1, 10),
        unit="s",
    )
    slowdown_distance: float = setting(
        0.3, "Clearance below which the robot slows down", limits=(0.001, 10), unit="m"
    )

    @property
    def bend_radius(self) -> float:
        """Of the tightest bend that a path should have where there is room, in metres."""
        return max(self.desired_linear_vel / self.max_angular_vel, _LEAST_BEND_RADIUS)

    @property
    def max_lookahead(self) -> float:
        """How far ahead the follower steers at top speed, in metres."""
        top_speed = self.desired_linear_vel
        return max(top_speed * self.lookahead_time, self.stopping_distance(top_speed))

    def braking_distance(self, speed: float) -> float:
        """From when the wheels brake; negative in reverse."""
        return speed * abs(speed) / (2 * self.max_linear_accel)

    def stopping_distance(self, speed: float) -> float:
        """From when an obstacle appears."""
        return speed * REACTION_SECONDS + self.braking_distance(speed)
