"""Keeps to a path whose poses have times (Kanayama, Kimura, Miyazaki and Noguchi, 1990)."""

import cmath
import math

import numpy as np

from astar_planner.geometry import Floats, Pose, Velocity, travels_of

_GAIN_ALONG, _GAIN_ACROSS, _GAIN_HEADING = 1.5, 4.0, 2.5  # per second, per m², per second
_WINDOW = 0.1  # seconds over which the path's own velocity is taken
_MAX_ERROR = 0.4  # metres from where it should be


class Timetable:
    """`times` must not fall, and are on the clock of `now`."""

    def __init__(self, poses: Floats, times: Floats) -> None:
        self._poses, self._times = poses, times
        self._travelled = np.append(0.0, travels_of(poses).cumsum())
        self._yaws = np.unwrap(poses[:, 2])

    def velocity(self, pose: Pose, now: float, seconds: float) -> Velocity | None:
        """To hold for `seconds`. None once its time is up, or if the robot has not kept to it."""
        times = self._times
        window = (now, now + seconds - _WINDOW / 2, now + seconds + _WINDOW / 2)
        x, y = (np.interp(now, times, self._poses[:, axis]) for axis in range(2))
        yaw, first_yaw, last_yaw = np.interp(window, times, self._yaws).tolist()
        _, first, last = np.interp(window, times, self._travelled).tolist()
        error = complex(x - pose.x, y - pose.y) * cmath.exp(-1j * pose.yaw)
        if now > times[-1] or abs(error) > _MAX_ERROR:
            return None
        speed, heading_error = (last - first) / _WINDOW, math.remainder(yaw - pose.yaw, math.tau)
        linear = speed * math.cos(heading_error) + _GAIN_ALONG * error.real
        angular = (last_yaw - first_yaw) / _WINDOW + _GAIN_ACROSS * speed * error.imag
        # A wait stays a wait, and it never backs up to its place.
        linear = max(linear, 0.0) if speed > 0 else min(linear, 0.0) if speed < 0 else 0.0
        return Velocity(linear, angular + _GAIN_HEADING * heading_error)
