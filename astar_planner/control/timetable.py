"""Keeps to a path whose poses have times (Kanayama, Kimura, Miyazaki and Noguchi, 1990)."""

import cmath
import math

import numpy as np

from astar_planner.geometry import Floats, Pose, Velocity, travels_of
from astar_planner.settings import MotionSettings

_GAIN_ALONG, _GAIN_ACROSS, _GAIN_HEADING = 1.5, 4.0, 2.5  # per second, per m², per second
_WINDOW = 0.1  # seconds over which the path's own velocity is taken, at the most
_TURN_ALLOWANCE = 1.5  # times the top turn rate
_MAX_ERROR = 0.4  # metres from where it should be


class Timetable:
    """`times` must not fall, and are on the clock of `now`."""

    def __init__(self, poses: Floats, times: Floats, limits: MotionSettings) -> None:
        self._poses, self._times = poses, times
        travels, seconds = travels_of(poses), np.diff(times)
        self._travelled = np.append(0.0, travels.cumsum())
        self._yaws = np.unwrap(poses[:, 2])
        # The times hold until it must brake for the end, or for a turn that is too quick for it.
        is_sharp = np.abs(np.diff(self._yaws)) > _TURN_ALLOWANCE * limits.max_angular_vel * seconds
        last = int(np.append(is_sharp & (seconds > 0), True).argmax())
        speed = abs(travels[last - 1]) / max(seconds[last - 1], 1e-9) if last else 0.0
        self._until = times[last] - min(speed, limits.desired_linear_vel) / limits.max_linear_accel

    def velocity(self, pose: Pose, now: float, seconds: float) -> Velocity | None:
        """To hold for `seconds`. None once its time is up, or if the robot has not kept to it."""
        times, half = self._times, min(_WINDOW / 2, seconds) or _WINDOW / 2
        window = (now, now + seconds - half, now + seconds + half)
        x, y = (np.interp(now, times, self._poses[:, axis]) for axis in range(2))
        yaw, first_yaw, last_yaw = np.interp(window, times, self._yaws).tolist()
        _, first, last = np.interp(window, times, self._travelled).tolist()
        error = complex(x - pose.x, y - pose.y) * cmath.exp(-1j * pose.yaw)
        if now > self._until or abs(error) > _MAX_ERROR:
            return None
        speed, heading_error = (last - first) / 2 / half, math.remainder(yaw - pose.yaw, math.tau)
        linear = speed * math.cos(heading_error) + _GAIN_ALONG * error.real
        angular = (last_yaw - first_yaw) / 2 / half + _GAIN_ACROSS * speed * error.imag
        # A wait stays a wait, and it never backs up to its place.
        linear = max(linear, 0.0) if speed > 0 else min(linear, 0.0) if speed < 0 else 0.0
        return Velocity(linear, angular + _GAIN_HEADING * heading_error)
