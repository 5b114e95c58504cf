"""Drives a differential-drive robot along a path.

It is regulated pure pursuit (Macenski, Singh, Martin and Gines, 2023), with two changes: the
lookahead distance shrinks before a bend, so that corners are not cut, and the speed falls with it.
"""

import cmath
import enum
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.control.collision_monitor import CollisionMonitor
from astar_planner.control.free_space import FreeSpaceMemory
from astar_planner.control.path_segments import (
    DriveSegment,
    PathSegment,
    TurnSegment,
    check_not_sideways,
    split_path,
)
from astar_planner.control.speed_governor import SpeedGovernor
from astar_planner.control.timetable import Timetable
from astar_planner.geometry import Floats, Pose, Velocity, as_pose
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.robot import Robot
from astar_planner.settings import MotionSettings, setting
from astar_planner.settings.motion import (
    BRAKING_FRACTION,
    CREEP_SPEED,
    MAX_LATERAL_OFFSET,
    MIN_LOOKAHEAD,
    MIN_SPEED_FRACTION,
    REACTION_SECONDS,
    ROTATION_GAIN,
    SHARP_TURN,
)

_MIN_STOPPING_DISTANCE = 0.15  # metres
_SIDESTEPS = (0.007, -0.007, 0.015, -0.015, 0.03, -0.03)  # metres beside the lookahead point
_REJOINED = 0.02  # metres from the path
_END_TOLERANCE = 0.01  # metres along the path
_DEEP_INTRUSION, _RETREAT_STEP = 0.02, 0.05  # metres
_ALIGNED = 0.1  # radians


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


class Activity(enum.Enum):
    """What a `Follower` is doing."""

    IDLE = "Waiting for a path"
    DRIVING = "Following the path"
    BLOCKED = "Stopped: an obstacle is within the stopping distance"
    UNSEEN = "Stopped: the path reverses over floor that the lidar has not seen to be free"
    OFF_PATH = "Stopped: the robot is further from the path than max_path_deviation"
    ARRIVED = "Arrived"


class _ArcCommand(NamedTuple):
    """A velocity, and the arc that must be clear for it."""

    velocity: Velocity
    length: float
    turn: float


class Follower:
    """Call `command` at a steady rate, and send the result to the wheels.

    Attributes:
        wheel_velocity: What the wheels do by now, if they follow within the acceleration limits.

    >>> follower = Follower(Robot(radius=0.2))
    >>> follower.set_path([(0, 0, 0), (1, 0, 0)])
    >>> follower.command(Pose(0, 0, 0), seconds=0.1)
    Velocity(linear=0.05, angular=0.0)
    """

    def __init__(self, robot: Robot, settings: FollowerSettings | None = None) -> None:
        self.robot, self.settings = robot, settings or FollowerSettings()
        self.activity = Activity.IDLE
        self._new_path: Floats | None = None
        self._segments: list[PathSegment] = []
        self._velocity, self._is_aligning, self._is_rejoining = Velocity(), False, False
        self._retreat_from: tuple[Pose, float] | None = None  # and the intrusion there
        self._own_intrusion = 0.0  # of a part of the robot that its lidar sees
        self._timetable: Timetable | None = None
        self.wheel_velocity = Velocity()
        self._free_space, self._governor = FreeSpaceMemory(), SpeedGovernor([])
        self._top_speed = self.settings.desired_linear_vel  # where it now is

    def set_path(self, poses: ArrayLike, times: ArrayLike | None = None) -> None:
        """Replaces the path, (N, 3). An empty one stops the robot, and so does a bad one.

        With `times`, in seconds on the clock of `command`'s `now`, it keeps to those as well.
        """
        self._new_path, self._segments, self.activity = None, [], Activity.IDLE
        self._timetable = None
        path = np.array(poses, np.float64)
        if not path.size:
            return
        if path.shape[1:] != (3,) or not (np.abs(path) < (1e12, 1e12, math.inf)).all():
            raise ValueError("a path must be finite numbers, (N, 3), with positions under 1e12")
        if times is None:
            check_not_sideways(path)
        else:
            times = np.array(times, np.float64)
            if times.shape != path.shape[:1] or not (np.diff(times, prepend=-1e18) >= 0).all():
                raise ValueError("there must be a time for each pose, and none before the last")
            self._timetable = Timetable(path, times, self.settings)
        self._new_path, self.activity = path, Activity.DRIVING

    def set_speed_limits(self, places: ArrayLike) -> None:
        """Replaces the limits, (N, 3): x, y and m/s, as a planner's `speed_limits.places` gives.

        It brakes so as to reach each place at no more than that speed.
        """
        self._governor = SpeedGovernor(places)

    def halt(self) -> Velocity:
        """Stops at once, ignoring the acceleration limits. The path is kept."""
        self.wheel_velocity = Velocity()  # as nothing tells how long it is until the next command
        return self._brake()

    def _brake(self) -> Velocity:
        self._velocity = Velocity()
        return self._velocity

    def command(
        self,
        pose: Pose,
        seconds: float,
        obstacles: LidarScan | Floats | None = None,
        now: float | None = None,
    ) -> Velocity:
        """The velocity for the next period.

        Args:
            pose: Where the robot is, in the path's frame.
            seconds: Time since the last command.
            obstacles: The latest scan, in the same frame. With a `LidarScan`, the robot reverses
                only over floor that it has seen free. Bare returns, (N, 2), do not show where the
                lidar is blind, so they are taken to be all that is there, behind the robot too.
            now: The time, for a path that has times.
        """
        command = self._command(as_pose(pose, "pose"), seconds, obstacles, now)
        wheels, settings = self.wheel_velocity, self.settings
        self.wheel_velocity = Velocity(
            _approach(wheels.linear, command.linear, settings.max_linear_accel * seconds),
            _approach(wheels.angular, command.angular, settings.max_angular_accel * seconds),
        )
        return command

    def _command(
        self, pose: Pose, seconds: float, obstacles: LidarScan | Floats | None, now: float | None
    ) -> Velocity:
        settings, has_scan = self.settings, False
        if isinstance(obstacles, LidarScan):
            self._free_space.add(
                obstacles, pose, settings.self_filter_radius, settings.free_space_persistence
            )
            obstacles, has_scan = obstacles.points, True
        on_time = self._on_time(pose, seconds, now)
        deviation = self._deviation(pose) if on_time is None else 0.0
        if deviation is None:
            return self._brake()
        self._top_speed = self._governor.top_speed(pose, self._velocity.linear, deviation, settings)
        monitor_range = (
            settings.slowdown_distance + settings.stop_margin + self.settings.max_lookahead
        )
        monitor = CollisionMonitor(
            self.robot,
            pose,
            np.empty((0, 2)) if obstacles is None else obstacles,
            monitor_range,
            settings.self_filter_radius,
        )
        if self._must_retreat(pose, monitor.intrusion):
            arc = self._retreat(monitor)
        elif on_time is not None:
            arc = self._as_far_as_clear(on_time, seconds, monitor)
        elif isinstance(segment := self._segments[0], TurnSegment):
            arc = self._rotate(segment.remaining(pose))
        else:
            arc = self._pursue(segment, pose, monitor)
        if not monitor.is_arc_clear(arc.length, arc.turn, settings.stop_margin):
            self.activity = Activity.BLOCKED
            return self._brake()
        must_see = has_scan and arc.velocity.linear < 0
        if must_see and not self._free_space.covers_arc(self.robot, pose, arc.length, arc.turn):
            self.activity = Activity.UNSEEN
            return self._brake()
        self.activity = Activity.DRIVING
        return self._accelerate_to(arc.velocity, seconds, keeps_curvature=on_time is None)

    def _on_time(self, pose: Pose, seconds: float, now: float | None) -> Velocity | None:
        """What the path's times ask for. Once it cannot keep them, it follows the rest without."""
        if not self._timetable or now is None:
            return None
        velocity = self._timetable.velocity(pose, now, seconds)
        if velocity is None:
            self._timetable = None
        return velocity

    def _deviation(self, pose: Pose) -> float | None:
        """From the path; None if that has ended, or is too far off."""
        if self._new_path is not None:
            self._segments, self._new_path = self._split(self._new_path, pose), None
        deviation = self._advance(pose)
        if deviation is not None and deviation > self.settings.max_path_deviation:
            self.activity = Activity.OFF_PATH
            return None
        return deviation

    def _as_far_as_clear(
        self, wanted: Velocity, seconds: float, monitor: CollisionMonitor
    ) -> _ArcCommand:
        """Slows down until it could stop short of all that it sees, as if that stood still."""
        settings = self.settings
        self._velocity = self.wheel_velocity  # an emergency stop may have been cut short
        lowest = -settings.max_reverse_vel * settings.allow_reversing
        speed = _approach(0, max(wanted.linear, lowest), self._top_speed)
        rate = _approach(0, wanted.angular, settings.max_angular_vel)
        braked = _approach(self._velocity.linear, 0, settings.max_linear_accel * seconds)
        for linear in (speed, (speed + braked) / 2, braked)[: 3 if abs(speed) > abs(braked) else 1]:
            rolling = max(abs(linear), abs(braked))
            length = math.copysign(self.settings.stopping_distance(rolling), linear or braked)
            turn = rate * (2 * REACTION_SECONDS + rolling / settings.max_linear_accel) / 2
            arc = _ArcCommand(Velocity(linear, rate), length, turn)
            if monitor.is_arc_clear(length, turn, settings.stop_margin):
                break
        return arc

    def _split(self, path: Floats, pose: Pose) -> list[PathSegment]:
        settings, distance = self.settings, math.dist(pose[:2], path[-1, :2])
        is_one_point = not np.ptp(path[:, :2], axis=0).any()
        if is_one_point and settings.xy_tolerance < distance <= settings.max_path_deviation:
            towards = math.atan2(path[0, 1] - pose.y, path[0, 0] - pose.x)
            path = np.vstack([pose._replace(yaw=towards), path])
        return split_path(path, pose, settings.allow_reversing)

    def _advance(self, pose: Pose) -> float | None:
        """Drops the finished segments. Returns the distance from the next, or None at the end."""
        while self._segments:
            deviation = self._segments[0].advance(complex(pose.x, pose.y))
            if not self._is_finished(self._segments[0], pose, deviation):
                return deviation
            del self._segments[0]
            if not self._segments:
                self.activity = Activity.ARRIVED
        return None

    def _is_finished(self, segment: PathSegment, pose: Pose, deviation: float) -> bool:
        if deviation > self.settings.max_path_deviation:
            return False
        if isinstance(segment, TurnSegment):
            # The last turn is finished only once the robot has nearly stopped.
            is_still = (
                abs(self._velocity.linear) + abs(self._velocity.angular) / 5 < 2 * CREEP_SPEED
            )
            is_aligned = abs(segment.remaining(pose)) <= self.settings.yaw_tolerance
            return is_aligned and (is_still or len(self._segments) > 1)
        return segment.remaining <= _END_TOLERANCE and deviation <= self.settings.xy_tolerance

    def _must_retreat(self, pose: Pose, intrusion: float) -> bool:
        """An obstacle within the footprint is left behind. What comes along is the robot's own."""
        if self._retreat_from and intrusion <= self._own_intrusion:
            self._retreat_from = None
        elif self._retreat_from:
            start, deepest = self._retreat_from
            if math.dist(pose[:2], start[:2]) > max(2 * deepest, _RETREAT_STEP):
                self._retreat_from, self._own_intrusion = None, intrusion
        elif intrusion > self._own_intrusion + _DEEP_INTRUSION:
            self._retreat_from = pose, intrusion
        return self._retreat_from is not None

    def _retreat(self, monitor: CollisionMonitor) -> _ArcCommand:
        """Straight away from an obstacle within a round footprint.

        The real body is then smaller than its circle on that side, and might hit it in turning.
        """
        settings = self.settings
        must_reverse = not monitor.is_arc_clear(_RETREAT_STEP, 0.0, settings.stop_margin)
        direction = -1 if must_reverse and settings.allow_reversing else 1
        speed = min(settings.max_reverse_vel, settings.desired_linear_vel) / 2
        return _ArcCommand(Velocity(direction * speed), direction * _RETREAT_STEP, 0.0)

    def _rotate(self, turn: float) -> _ArcCommand:
        settings = self.settings
        braking = math.sqrt(2 * BRAKING_FRACTION * settings.max_angular_accel * abs(turn))
        rate = min(settings.max_angular_vel, braking, ROTATION_GAIN * abs(turn))
        if abs(self._velocity.linear) > 2 * CREEP_SPEED:
            rate = 0.0
        ahead = math.copysign(min(abs(turn), settings.max_angular_vel * 2 * REACTION_SECONDS), turn)
        speed = self._velocity.linear
        braking_distance = math.copysign(self.settings.stopping_distance(abs(speed)), speed)
        return _ArcCommand(Velocity(0.0, math.copysign(rate, turn)), braking_distance, ahead)

    def _pursue(self, segment: DriveSegment, pose: Pose, monitor: CollisionMonitor) -> _ArcCommand:
        settings, position = self.settings, complex(pose.x, pose.y)
        heading = segment.direction * cmath.exp(1j * pose.yaw)
        lookahead = self._lookahead_distance(segment, position, heading)
        remaining, lookahead_point = segment.remaining, segment.point_at(lookahead)
        deviation = abs(segment.point_at(0) - position)
        self._is_rejoining &= deviation > _REJOINED
        if self._is_rejoining:
            lookahead, lookahead_point = MIN_LOOKAHEAD, segment.point_at(_REJOINED)
        if remaining <= _END_TOLERANCE:  # level with the end, but too far from it
            remaining, lookahead_point = abs(segment.end - position), segment.end
        target = (lookahead_point - position) / heading
        error = cmath.phase(target)
        limit = _ALIGNED if self._is_aligning else settings.rotate_to_heading_min_angle
        self._is_aligning = abs(error) > limit
        if self._is_aligning or not target:
            return self._rotate(error)

        proximity_scale = max(monitor.clearance / settings.slowdown_distance, MIN_SPEED_FRACTION)
        is_bend = lookahead < remaining or abs(error) > _ALIGNED
        speed = min(
            self._top_speed,
            settings.desired_linear_vel * proximity_scale,
            settings.max_reverse_vel if segment.direction < 0 else math.inf,
            lookahead / settings.lookahead_time if is_bend else math.inf,
            math.sqrt(2 * BRAKING_FRACTION * settings.max_linear_accel * remaining),
            max(remaining / (2 * REACTION_SECONDS), CREEP_SPEED),
        )
        arc = self._arc(target, speed, remaining, segment.direction)
        if monitor.is_arc_clear(arc.length, arc.turn, settings.stop_margin):
            return arc
        # In a tight spot, the small error of tracking can be all that blocks the way.
        for shift in _SIDESTEPS:
            other = self._arc(target + 1j * shift, speed, remaining, segment.direction)
            if monitor.is_arc_clear(other.length, other.turn, settings.stop_margin):
                return other
        # A straight line to the lookahead point may be clear, or else the shortest to the path.
        self._is_aligning = abs(error) > _ALIGNED
        self._is_rejoining |= not self._is_aligning and deviation > MAX_LATERAL_OFFSET
        return arc

    def _lookahead_distance(
        self, segment: DriveSegment, position: complex, heading: complex
    ) -> float:
        projection, distance = (
            segment.point_at(0),
            segment.max_lookahead(self.settings.max_lookahead),
        )
        # With a heading error, a long lookahead would make the robot swing wide of the path. The
        # offset is taken from the robot, so that the lookahead stays short while it drifts out.
        swing = abs(((segment.point_at(distance) - position) / heading).imag)
        distance *= MAX_LATERAL_OFFSET / max(swing, MAX_LATERAL_OFFSET)
        # A robot beside the path, as after a jump of localisation, joins it at a shallow angle.
        return max(
            distance,
            MIN_LOOKAHEAD,
            min(3 * abs(position - projection), self.settings.max_lookahead),
        )

    def _arc(self, target: complex, speed: float, remaining: float, direction: int) -> _ArcCommand:
        curvature = 2 * target.imag / abs(target) ** 2
        if curvature:
            speed = min(speed, self.settings.max_angular_vel / abs(curvature))
        now = abs(self._velocity.linear)
        needed = max(self.settings.stopping_distance(speed), _MIN_STOPPING_DISTANCE)
        length = max(min(needed, abs(target), remaining), self.settings.stopping_distance(now))
        return _ArcCommand(
            Velocity(direction * speed, curvature * speed), direction * length, curvature * length
        )

    def _accelerate_to(self, wanted: Velocity, seconds: float, keeps_curvature: bool) -> Velocity:
        settings, now = self.settings, self._velocity
        linear = _approach(now.linear, wanted.linear, settings.max_linear_accel * seconds)
        angular = wanted.angular
        if wanted.linear and keeps_curvature:  # at the speed that it has reached
            angular = _approach(0, angular * linear / wanted.linear, settings.max_angular_vel)
        angular = _approach(now.angular, angular, settings.max_angular_accel * seconds)
        self._velocity = Velocity(linear, angular)
        return self._velocity


def _approach(value: float, wanted: float, max_change: float) -> float:
    return min(max(wanted, value - max_change), value + max_change)
