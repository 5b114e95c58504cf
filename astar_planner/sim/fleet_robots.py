"""The simulated robots of a fleet, and a check of whether two bodies touch."""

import cmath
import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.assembly import build_shape
from astar_planner.control.follower import Follower
from astar_planner.fleet import FleetRobot
from astar_planner.geometry import Floats, Pose
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.settings.motion import SHARP_TURN
from astar_planner.sim.presets import Body, Preset
from astar_planner.sim.scene import Scene, distance_to_body
from astar_planner.sim.simulated_robot import SimulatedRobot

_CONTROL_PERIOD = 0.1  # seconds
_LIMIT_REACH = 0.05  # metres from a pose, within which its speed limit holds


class IdealRobot:
    """It keeps exactly to its path, and turns on the spot at a sharp corner. It is quick to run."""

    def __init__(self, robot: FleetRobot, pose: Pose) -> None:
        self.pose, self._robot = pose, robot
        self._corners: list[complex] = []  # the last first
        self._last_yaw, self._speed_limits = pose.yaw, np.empty((0, 3))

    def set_path(self, poses: Floats, speed_limits: ArrayLike = ()) -> None:
        """An empty one stops it. The limits are as `Follower.set_speed_limits` takes them."""
        self._speed_limits = np.reshape(speed_limits, (-1, 3))
        is_corner = np.abs(np.diff(poses[:, 2], prepend=poses[:1, 2])) > 1e-6
        if len(poses):  # as any controller, it takes up the path where that is nearest
            is_corner[: np.hypot(*(poses[:, :2] - self.pose[:2]).T).argmin() + 1] = False
            is_corner[-1] = True
        self._corners = (poses[is_corner, :2] @ (1, 1j)).tolist()[::-1]
        self._last_yaw = poses[-1, 2] if len(poses) else self.pose.yaw

    def drive(self, seconds: float) -> None:
        """For that long."""
        place, yaw = complex(self.pose.x, self.pose.y), self.pose.yaw
        metres, radians = self._top_speed(seconds) * seconds, self._robot.turn_rate * seconds
        while True:
            offset = self._corners[-1] - place if self._corners else 0j
            wanted = cmath.phase(offset) if abs(offset) > 1e-9 else yaw
            error = math.remainder((wanted if self._corners else self._last_yaw) - yaw, math.tau)
            turn = min(max(error, -radians), radians)
            yaw, radians = yaw + turn, radians - abs(turn)
            if not self._corners or abs(error - turn) > SHARP_TURN:
                break
            if abs(offset) > metres:
                place += offset / abs(offset) * metres
                break
            place, metres = self._corners.pop(), metres - abs(offset)
        self.pose = Pose(place.real, place.imag, yaw)

    def _top_speed(self, seconds: float) -> float:
        """The lowest limit that it could come to in that time."""
        speed, limits = self._robot.speed, self._speed_limits
        if not len(limits):
            return speed
        distances = np.hypot(*(limits[:, :2] - self.pose[:2]).T)
        return float(limits[distances < speed * seconds + _LIMIT_REACH, 2].min(initial=speed))


class FollowingRobot:
    """Our follower on a robot with inertia. It has no lidar, so only the fleet keeps it safe."""

    def __init__(self, robot: FleetRobot, pose: Pose, preset: Preset, scene: Scene) -> None:
        settings = replace(_settings_of(preset), desired_linear_vel=robot.speed)
        self._follower = Follower(robot.shape, settings)
        self.wheels = SimulatedRobot(preset.able_to(self._follower.settings), scene, pose)

    @property
    def pose(self) -> Pose:
        """Where it is."""
        return self.wheels.pose

    def set_path(self, poses: Floats, speed_limits: ArrayLike = ()) -> None:
        """As for `IdealRobot`."""
        self._follower.set_speed_limits(speed_limits)
        self._follower.set_path(poses)

    def drive(self, seconds: float) -> None:
        """For that long."""
        for _ in range(steps := math.ceil(seconds / _CONTROL_PERIOD - 1e-9)):
            self.wheels.drive(self._follower.command(self.pose, seconds / steps), seconds / steps)


def fleet_robot(preset: Preset, speed: float | None = None) -> FleetRobot:
    """With the shape and the speeds of its settings."""
    settings = _settings_of(preset)
    speeds = speed or settings.desired_linear_vel, settings.max_angular_vel
    return FleetRobot(build_shape(settings), *speeds)


def _settings_of(preset: Preset) -> DriveSettings:
    values: dict[str, Any] = {**preset.settings}
    return DriveSettings(**values)


def bodies_touch(a: Body, a_pose: Pose, b: Body, b_pose: Pose) -> bool:
    """Whether they overlap."""
    if a.corners and not b.corners:
        a, a_pose, b, b_pose = b, b_pose, a, a_pose
    if not a.corners:
        return distance_to_body(b, b_pose, complex(a_pose.x, a_pose.y)) < a.radius
    outlines = [
        complex(pose.x, pose.y) + np.array(body.corners) * cmath.exp(1j * pose.yaw)
        for body, pose in ((a, a_pose), (b, b_pose))
    ]
    # Two convex shapes overlap unless the direction across one of their sides parts them.
    axes = np.concatenate([1j * (np.roll(each, 1) - each) for each in outlines])[:, None].conj()
    one, other = ((axes * each).real for each in outlines)
    return bool(
        ((one.max(axis=1) > other.min(axis=1)) & (other.max(axis=1) > one.min(axis=1))).all()
    )
