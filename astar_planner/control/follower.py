"""Drives a differential-drive robot along a path.

It is regulated pure pursuit (Macenski, Singh, Martin and Gines, 2023), except that the carrot comes
closer before a bend, so that corners are not cut, and the speed falls with its distance.
"""

import cmath
import enum
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.control.collision_monitor import CollisionMonitor
from astar_planner.control.stages import Spin, Stretch, stages_of
from astar_planner.geometry import Floats, Pose, as_pose
from astar_planner.robot import Robot
from astar_planner.settings import SettingGroup, setting

_LEAST_LOOKAHEAD, _LEAST_STOPPING_DISTANCE = 0.1, 0.15  # metres
_MOST_SWING = 0.06  # metres to the side; the arc to the carrot strays a quarter of that
_REACTION_SECONDS = 0.3  # from an obstacle's showing up to the wheels' braking
_BRAKING_SHARE = 0.5  # of the acceleration limit, so that a late robot still stops in place
_CREEP = 0.02  # m/s
_SLOWEST_SHARE = 0.3  # of the top speed, beside an obstacle
_AT_THE_END = 0.01  # metres along the path
_ALIGNED = 0.1  # radians
_SPIN_GAIN = 2.5  # per second


@dataclass(frozen=True)
class FollowerSettings(SettingGroup):
    """How the robot is driven. The defaults suit a TurtleBot."""

    desired_linear_vel: float = setting(0.22, "Top speed", limits=(0.01, 10), unit="m/s")
    max_angular_vel: float = setting(1.0, "Fastest turn", limits=(0.01, 20), unit="rad/s")
    max_linear_accel: float = setting(
        0.5, "Most change of speed, except to stop for safety", limits=(0.01, 20), unit="m/s²"
    )
    max_angular_accel: float = setting(
        2.0, "The same for turning", limits=(0.01, 50), unit="rad/s²"
    )
    lookahead_time: float = setting(
        1.2, "How far ahead it steers; raise it if the robot weaves", limits=(0.1, 10), unit="s"
    )
    rotate_to_heading_min_angle: float = setting(
        0.6, "Heading error at which it stops and turns", limits=(0.15, 1.5), unit="rad"
    )
    allow_reversing: bool = setting(True, "Drive backwards where the path's poses face backwards")
    slowdown_distance: float = setting(
        0.3, "Gap to an obstacle below which it slows", limits=(0.001, 10), unit="m"
    )
    stop_margin: float = setting(
        0.015, "Gap to an obstacle that it never closes", limits=(0, 10), unit="m"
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
        0.05, "Distance from the path's end that will do", limits=(0.01, 10), unit="m"
    )
    yaw_tolerance: float = setting(
        0.03, "Heading error that ends a turn", limits=(0.005, 4), unit="rad"
    )


class Velocity(NamedTuple):
    """Metres a second forwards, and radians a second anticlockwise."""

    linear: float = 0.0
    angular: float = 0.0


class Activity(enum.Enum):
    """What a `Follower` is doing."""

    IDLE = "Waiting for a path"
    DRIVING = "Following the path"
    BLOCKED = "Stopped: an obstacle is within the stopping distance"
    OFF_PATH = "Stopped: the robot is further from the path than max_path_deviation"
    ARRIVED = "Arrived"


class _Move(NamedTuple):
    """A velocity, and the arc that must be clear for it."""

    velocity: Velocity
    length: float
    turn: float


class Follower:
    """Call `command` at a steady rate, and send the result to the wheels.

    >>> follower = Follower(Robot(radius=0.2))
    >>> follower.set_path([(0, 0, 0), (1, 0, 0)])
    >>> follower.command(Pose(0, 0, 0), seconds=0.1)
    Velocity(linear=0.05, angular=0.0)
    """

    def __init__(self, robot: Robot, settings: FollowerSettings | None = None) -> None:
        self.robot, self.settings = robot, settings or FollowerSettings()
        self.activity = Activity.IDLE
        self._new_path: Floats | None = None
        self._stages: list[Spin | Stretch] = []
        self._velocity, self._is_aligning = Velocity(), False

    def set_path(self, poses: ArrayLike) -> None:
        """Replaces the path, (N, 3). An empty one stops the robot, and so does a bad one."""
        self._new_path, self._stages, self.activity = None, [], Activity.IDLE
        path = np.array(poses, np.float64)
        if path.size:
            if path.shape[1:] != (3,) or not (np.abs(path) < (1e12, 1e12, math.inf)).all():
                raise ValueError("a path must be finite numbers, (N, 3), with positions under 1e12")
            self._new_path, self.activity = path, Activity.DRIVING

    def halt(self) -> Velocity:
        """A stop at once. The path is kept."""
        self._velocity = Velocity()
        return self._velocity

    def command(self, pose: Pose, seconds: float, obstacles: Floats | None = None) -> Velocity:
        """The velocity for the next period.

        Args:
            pose: Where the robot is, in the path's frame.
            seconds: Time since the last command.
            obstacles: The latest scan's returns, (N, 2), in the same frame.
        """
        pose, settings = as_pose(pose, "pose"), self.settings
        self._drop_finished_stages(pose)
        if not self._stages:
            return self.halt()
        reach = settings.slowdown_distance + settings.stop_margin + self._lookahead
        monitor = CollisionMonitor(
            self.robot,
            pose,
            np.empty((0, 2)) if obstacles is None else obstacles,
            reach,
            settings.self_filter_radius,
        )
        stage = self._stages[0]
        if stage.advance(complex(pose.x, pose.y)) > settings.max_path_deviation:
            self.activity = Activity.OFF_PATH
            return self.halt()
        if isinstance(stage, Spin):
            move = self._spin(stage.remaining(pose))
        else:
            move = self._pursue(stage, pose, monitor)
        if monitor.allows(move.length, move.turn, settings.stop_margin):
            self.activity = Activity.DRIVING
            return self._accelerate_to(move.velocity, seconds)
        self.activity = Activity.BLOCKED
        return self.halt()

    @property
    def _lookahead(self) -> float:
        top_speed = self.settings.desired_linear_vel
        return max(top_speed * self.settings.lookahead_time, self._stopping_distance(top_speed))

    def _drop_finished_stages(self, pose: Pose) -> None:
        if self._new_path is not None:
            path, settings = self._new_path, self.settings
            distance = math.dist(pose[:2], path[-1, :2])
            is_one_place = not np.ptp(path[:, :2], axis=0).any()
            if is_one_place and settings.xy_tolerance < distance <= settings.max_path_deviation:
                towards = math.atan2(path[0, 1] - pose.y, path[0, 0] - pose.x)
                path = np.vstack([pose._replace(yaw=towards), path])
            self._stages, self._new_path = stages_of(path, pose, settings.allow_reversing), None
        while self._stages and self._is_finished(self._stages[0], pose):
            del self._stages[0]
            if not self._stages:
                self.activity = Activity.ARRIVED

    def _is_finished(self, stage: Spin | Stretch, pose: Pose) -> bool:
        distance = stage.advance(complex(pose.x, pose.y))
        if distance > self.settings.max_path_deviation:
            return False
        if isinstance(stage, Spin):
            # At the very end, it waits until it has all but stopped.
            is_still = abs(self._velocity.linear) + abs(self._velocity.angular) / 5 < 2 * _CREEP
            is_aimed = abs(stage.remaining(pose)) <= self.settings.yaw_tolerance
            return is_aimed and (is_still or len(self._stages) > 1)
        return stage.remaining <= _AT_THE_END and distance <= self.settings.xy_tolerance

    def _spin(self, turn: float) -> _Move:
        settings = self.settings
        braking = math.sqrt(2 * _BRAKING_SHARE * settings.max_angular_accel * abs(turn))
        rate = min(settings.max_angular_vel, braking, _SPIN_GAIN * abs(turn))
        if abs(self._velocity.linear) > 2 * _CREEP:
            rate = 0.0
        ahead = math.copysign(
            min(abs(turn), settings.max_angular_vel * 2 * _REACTION_SECONDS), turn
        )
        speed = self._velocity.linear
        rolling = math.copysign(self._stopping_distance(abs(speed)), speed)
        return _Move(Velocity(0.0, math.copysign(rate, turn)), rolling, ahead)

    def _pursue(self, stretch: Stretch, pose: Pose, monitor: CollisionMonitor) -> _Move:
        settings, place = self.settings, complex(pose.x, pose.y)
        heading = stretch.gear * cmath.exp(1j * pose.yaw)
        lookahead = self._carrot_distance(stretch, place, heading)
        remaining, carrot = stretch.remaining, stretch.point_at(lookahead)
        if remaining <= _AT_THE_END:  # level with the end, but too far from it
            remaining, carrot = abs(stretch.end - place), stretch.end
        aim = (carrot - place) / heading
        error = cmath.phase(aim)
        limit = _ALIGNED if self._is_aligning else settings.rotate_to_heading_min_angle
        self._is_aligning = abs(error) > limit
        if self._is_aligning or not aim:
            return self._spin(error)

        beside_obstacle = max(monitor.least_gap / settings.slowdown_distance, _SLOWEST_SHARE)
        speed = min(
            settings.desired_linear_vel * min(beside_obstacle, 1.0),
            lookahead / settings.lookahead_time,
            math.sqrt(2 * _BRAKING_SHARE * settings.max_linear_accel * remaining),
            max(remaining / (2 * _REACTION_SECONDS), _CREEP),
        )
        arc = self._arc(aim, speed, remaining, stretch.gear)
        if abs(error) > _ALIGNED and not monitor.allows(arc.length, arc.turn, settings.stop_margin):
            self._is_aligning = True  # facing the carrot, it may get past
        return arc

    def _carrot_distance(self, stretch: Stretch, place: complex, heading: complex) -> float:
        foot, distance = stretch.point_at(0), stretch.straight_ahead(self._lookahead)
        # A robot that has not yet turned along the path would swing wide of a far carrot.
        swing = abs(((stretch.point_at(distance) - foot) / heading).imag)
        distance *= _MOST_SWING / max(swing, _MOST_SWING)
        # One that is beside the path, as after a jump of localisation, joins it at a slant.
        return max(distance, _LEAST_LOOKAHEAD, min(3 * abs(place - foot), self._lookahead))

    def _arc(self, aim: complex, speed: float, remaining: float, gear: int) -> _Move:
        curvature = 2 * aim.imag / abs(aim) ** 2
        if curvature:
            speed = min(speed, self.settings.max_angular_vel / abs(curvature))
        now = abs(self._velocity.linear)
        needed = max(self._stopping_distance(speed), _LEAST_STOPPING_DISTANCE)
        length = max(min(needed, abs(aim), remaining), self._stopping_distance(now))
        return _Move(Velocity(gear * speed, curvature * speed), gear * length, curvature * length)

    def _stopping_distance(self, speed: float) -> float:
        return speed * _REACTION_SECONDS + speed**2 / (2 * self.settings.max_linear_accel)

    def _accelerate_to(self, wanted: Velocity, seconds: float) -> Velocity:
        settings, now = self.settings, self._velocity
        linear = _approach(now.linear, wanted.linear, settings.max_linear_accel * seconds)
        angular = wanted.angular
        if wanted.linear:  # the same arc, at the speed that it has reached
            angular = _approach(0, angular * linear / wanted.linear, settings.max_angular_vel)
        angular = _approach(now.angular, angular, settings.max_angular_accel * seconds)
        self._velocity = Velocity(linear, angular)
        return self._velocity


def _approach(value: float, wanted: float, most_change: float) -> float:
    return min(max(wanted, value - most_change), value + most_change)
