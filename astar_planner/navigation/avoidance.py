"""Decides when the route will not do among moving obstacles, and plans in time until it will."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats, Pose, Velocity, distances_along, turn_between
from astar_planner.navigation.contact import drives_into, must_brake
from astar_planner.navigation.patience import Patience
from astar_planner.navigation.settings import AvoidanceSettings
from astar_planner.perception.tracks import Track, predicted_places
from astar_planner.planners.planner import Planner
from astar_planner.planners.timed.space_time_planner import (
    SpaceTimePlanner,
    TimedPath,
    horizon,
    with_buffers,
)

_PREDICTIONS = 17  # over the horizon
_REJOIN_SECONDS = 2.0  # for which it steers back to the route, before the follower does
_LONGEST_DELAY, _VELOCITY_DELAY = 0.5, 0.1  # seconds; a velocity is older than its pose
_ON_ROUTE, _ALONG_ROUTE = 0.1, 0.3  # metres and radians
_LEAST_CAUTION = 0.1
_LEAST_GAIN = 0.001  # metres from someone, that a wait must gain
_LAST_WARNING = 1.0  # seconds more than it takes to stop, for which it always heeds a track


class Avoidance:
    """Call `step` after each step of the navigator."""

    def __init__(self, planner: Planner, settings: AvoidanceSettings) -> None:
        self._planner, self._settings = SpaceTimePlanner(planner), settings
        self._route_planner, self._conflict_at = planner, -math.inf
        self._last: tuple[float, TimedPath] | None = None
        self._patience, self._times = Patience(), np.linspace(0, horizon(settings), _PREDICTIONS)

    def step(
        self,
        now: float,
        pose: Pose,
        velocity: Velocity,
        route: Floats,
        tracks: Sequence[Track],
        delay: float | None = None,
        may_swerve: bool = True,
    ) -> TimedPath | None:
        """The path to keep to, or None if the route will do as it is.

        If `velocity` was measured from poses, `delay` is how many seconds old the last of them is.
        Unless it `may_swerve`, the robot only waits for someone whom the route is about to meet.
        """
        if delay is not None:
            pose, velocity = self._brought_up_to_date(now, pose, velocity, delay)
        self._patience.count(now, self._last[0] if self._last else now, bool(tracks))
        path = self._path(now, pose, velocity, route, tracks, may_swerve)
        self._last = (now, path) if path else None
        return path

    def _brought_up_to_date(
        self, now: float, pose: Pose, measured: Velocity, delay: float
    ) -> tuple[Pose, Velocity]:
        """The robot is taken to have kept to the last path, as far as it could have since."""
        settings, delay, velocity = self._settings, min(delay, _LONGEST_DELAY), np.array(measured)
        if self._last:
            then, path = self._last
            most = np.array([settings.max_linear_accel, settings.max_angular_accel])
            most *= delay + _VELOCITY_DELAY
            velocity += np.clip(path.velocity_at(now - then) - velocity, -most, most)
        mean = Velocity(*((velocity + measured) / 2).tolist())
        return pose.after(mean, delay), Velocity(*velocity.tolist())

    def _path(
        self,
        now: float,
        pose: Pose,
        velocity: Velocity,
        route: Floats,
        tracks: Sequence[Track],
        may_swerve: bool,
    ) -> TimedPath | None:
        is_rejoining = abs(now - self._conflict_at) < _REJOIN_SECONDS
        if not len(route):
            return None
        along, settings, discs = distances_along(route), self._settings, self._planner.discs
        caution = self._patience.caution(pose, Pose(*route[-1].tolist()), float(along[-1]))
        if not (tracks or is_rejoining):
            return None
        if must_brake(pose, velocity, discs, tracks, settings):
            self._conflict_at = now
            return self._standing_still(pose)
        # After so long a wait, the way on may need a move that the search lacks, such as backing.
        only_waits = caution < _LEAST_CAUTION or not may_swerve
        caution = _LEAST_CAUTION if only_waits else caution
        moving = with_buffers(tracks, settings.personal_space, caution)
        is_meeting = self._meetings(moving, pose, velocity, route, along, only_waits)
        warning = abs(velocity.linear) / settings.max_linear_accel + _LAST_WARNING
        if only_waits:
            return self._standing_still(pose) if is_meeting[warning >= self._times].any() else None
        if is_meeting.any():
            self._conflict_at = now
        elif not is_rejoining or _is_on_route(pose, route, along):
            self._conflict_at = -math.inf
            return None
        limits = self._limits_ahead(route, along)
        path = self._planner.plan(pose, velocity, route, moving, limits, caution)
        if path is None:
            return self._standing_still(pose) if self._conflict_at == now else None
        # Where no way avoids a touch, the search hurries through it. Standing still hurts less.
        return self._standing_still(pose) if drives_into(path, discs, tracks, warning) else path

    def _standing_still(self, pose: Pose) -> TimedPath:
        return TimedPath(np.array([pose, pose]), self._times[[0, -1]])

    def _limits_ahead(self, route: Floats, along: Floats) -> AvoidanceSettings:
        """With the lowest speed limit that the robot may have to brake for as its top speed."""
        settings = self._settings
        ahead = route[along <= 2 * settings.stopping_distance(settings.desired_linear_vel)]
        limit = float(self._route_planner.speed_limits.along(ahead).min())
        if limit >= self._route_planner.motion.desired_linear_vel:
            return settings
        return dataclasses.replace(settings, desired_linear_vel=max(limit, 0.01))

    def _meetings(
        self,
        tracks: Floats,
        pose: Pose,
        velocity: Velocity,
        route: Floats,
        along: Floats,
        only_avoidable: bool,
    ) -> NDArray[np.bool_]:
        """At which times following the route as usual would take the robot near a track.

        With `only_avoidable`, a track counts only if waiting would keep the robot further from it.
        """
        settings, discs, times = self._settings, self._planner.discs, self._times
        bearing = _bearing(pose, route, along)
        turning = max(turn_between(pose.yaw, bearing) - 0.5, 0) / settings.max_angular_vel
        speeds = np.clip(
            velocity.linear + settings.max_linear_accel * (times - turning),
            0,
            settings.desired_linear_vel,
        )
        driven = (speeds.cumsum() - speeds) * times[1]
        places = np.interp(driven, along, route[:, 0] + 1j * route[:, 1])
        places += (complex(pose.x, pose.y) - places[0]) * np.exp(-driven)
        predicted = predicted_places(tracks, times)
        body = np.abs(discs[:, 0]).max() + discs[0, 1]
        buffers = tracks[:, 5:6] + tracks[:, 6:7] * times
        distances = np.abs(predicted - places)
        is_near = distances < body + tracks[:, 4:5] + buffers
        if only_avoidable:
            is_near &= distances < np.abs(predicted - places[0]) - _LEAST_GAIN
        return np.asarray(is_near.any(axis=0))


def _bearing(pose: Pose, route: Floats, along: Floats) -> float:
    x, y, yaw = route[min(int(np.searchsorted(along, 0.5)), len(route) - 1)].tolist()
    return math.atan2(y - pose.y, x - pose.x) if math.dist((x, y), pose[:2]) > _ON_ROUTE else yaw


def _is_on_route(pose: Pose, route: Floats, along: Floats) -> bool:
    is_near = math.dist(pose[:2], route[0, :2]) < _ON_ROUTE
    is_facing = turn_between(pose.yaw, _bearing(pose, route, along)) < _ALONG_ROUTE
    return (is_near and is_facing) or bool(along[-1] < 0.5)
