"""Drives a differential-drive robot along a path, and stops it where that is not safe."""

import enum
import math

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.control.braking import steered_stop
from astar_planner.control.collision_monitor import ArcCommand, CollisionMonitor
from astar_planner.control.free_space import FreeSpaceMemory
from astar_planner.control.path_segments import (
    END_TOLERANCE,
    PathSegment,
    TurnSegment,
    check_not_sideways,
    split_path,
)
from astar_planner.control.pure_pursuit import PurePursuit
from astar_planner.control.retreat import Retreat
from astar_planner.control.settings import FollowerSettings
from astar_planner.control.speed_governor import SpeedGovernor
from astar_planner.control.timetable import Timetable
from astar_planner.geometry import Floats, Pose, Velocity, as_pose
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.robot import Robot
from astar_planner.settings.motion import CREEP_SPEED, REACTION_SECONDS


class Activity(enum.Enum):
    """What a `Follower` is doing."""

    IDLE = "Waiting for a path"
    DRIVING = "Following the path"
    BLOCKED = "Stopped: an obstacle is within the stopping distance"
    UNSEEN = "Stopped: the path reverses over floor that the lidar has not seen to be free"
    OFF_PATH = "Stopped: the robot is further from the path than max_path_deviation"
    ARRIVED = "Arrived"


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
        self._velocity, self._pursuit, self._retreat = Velocity(), PurePursuit(), Retreat()
        self._timetable: Timetable | None = None
        self.wheel_velocity = Velocity()
        self._free_space, self._governor = FreeSpaceMemory(), SpeedGovernor([])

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

    def _stop(self, monitor: CollisionMonitor, seconds: float) -> Velocity:
        steered = steered_stop(self.wheel_velocity, monitor, self.settings, seconds)
        self._velocity = steered or Velocity()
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
        if deviation is None and not self.wheel_velocity.linear:
            return self._brake()
        monitor = CollisionMonitor(
            self.robot,
            pose,
            np.empty((0, 2)) if obstacles is None else obstacles,
            settings.slowdown_distance + settings.stop_margin + settings.max_lookahead,
            settings.self_filter_radius,
        )
        if deviation is None:
            return self._stop(monitor, seconds)
        speed = self._velocity.linear
        top_speed = self._governor.top_speed(pose, speed, deviation, settings)
        if retreat := self._retreat.command(pose, monitor, settings):
            arc = retreat
        elif on_time is not None:
            arc = self._as_far_as_clear(on_time, top_speed, seconds, monitor)
        else:
            arc = self._pursuit.command(
                self._segments[0], pose, monitor, settings, speed, top_speed
            )
        if not monitor.is_arc_clear(arc.length, arc.turn, settings.stop_margin):
            self.activity = Activity.BLOCKED
            return self._stop(monitor, seconds)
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
        self, wanted: Velocity, top_speed: float, seconds: float, monitor: CollisionMonitor
    ) -> ArcCommand:
        """Slows down until it could stop short of all that it sees, as if that stood still."""
        settings = self.settings
        self._velocity = self.wheel_velocity  # an emergency stop may have been cut short
        lowest = -settings.max_reverse_vel * settings.allow_reversing
        speed = _approach(0, max(wanted.linear, lowest), top_speed)
        rate = _approach(0, wanted.angular, settings.max_angular_vel)
        braked = _approach(self._velocity.linear, 0, settings.max_linear_accel * seconds)
        for linear in (speed, (speed + braked) / 2, braked)[: 3 if abs(speed) > abs(braked) else 1]:
            rolling = max(abs(linear), abs(braked))
            length = math.copysign(settings.stopping_distance(rolling), linear or braked)
            turn = rate * (2 * REACTION_SECONDS + rolling / settings.max_linear_accel) / 2
            arc = ArcCommand(Velocity(linear, rate), length, turn)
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
        return segment.remaining <= END_TOLERANCE and deviation <= self.settings.xy_tolerance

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
