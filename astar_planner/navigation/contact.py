"""Predicts whether the robot would touch someone while it moves toward them.

`discs` are the robot's `covering_discs`.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats, Pose, Velocity
from astar_planner.perception.tracks import Track, predicted_places, track_array
from astar_planner.planners.timed.space_time_planner import TimedPath
from astar_planner.settings import MotionSettings

_STEP, _CONTACT_GAP, _LEAST_APPROACH = 0.05, 0.02, 0.02  # seconds, metres and m/s
_SCAN_PERIOD, _TURNING_SECONDS = 0.1, 0.2  # until it could begin to brake, and has stopped turning
_SETTLED_STD = 0.35  # m/s; this much of a velocity's error is left to the search's buffers


def drives_into(path: TimedPath, discs: Floats, tracks: Sequence[Track], seconds: float) -> bool:
    """Whether it does so within the first `seconds` of that path."""
    times = np.arange(0, seconds, _STEP)
    places = np.interp(times, path.times, path.poses[:, 0] + 1j * path.poses[:, 1])
    facings = np.interp(times, path.times, np.exp(1j * path.poses[:, 2]))
    return _meets(places, facings, discs, track_array(tracks), 0.0)


def must_brake(
    pose: Pose, velocity: Velocity, discs: Floats, tracks: Sequence[Track], limits: MotionSettings
) -> bool:
    """Whether it might do so before it had stopped, if it sped up until the next scan.

    Someone whose velocity is not yet known, as they have only just appeared, may go any way.
    """
    accel, speed, rows = limits.max_linear_accel, abs(velocity.linear), track_array(tracks)
    if speed <= _LEAST_APPROACH:  # it may be about to turn or back away
        return False
    top_speed = limits.desired_linear_vel if velocity.linear > 0 else limits.max_reverse_vel
    peak = max(min(speed + accel * _SCAN_PERIOD, top_speed), speed)
    stopped_at = _SCAN_PERIOD + peak / accel
    times = np.arange(0, stopped_at + _STEP, _STEP)
    speeds = np.interp(times, (0, _SCAN_PERIOD, stopped_at), (speed, peak, 0))
    facings = np.exp(1j * (pose.yaw + velocity.angular * np.minimum(times, _TURNING_SECONDS)))
    steps = np.copysign(speeds, velocity.linear) * facings * _STEP
    places = complex(pose.x, pose.y) + steps.cumsum() - steps
    return _meets(places, facings, discs, rows, np.maximum(rows[:, 6:7] - _SETTLED_STD, 0))


def _meets(
    places: NDArray[np.complex128],
    facings: NDArray[np.complex128],
    discs: Floats,
    rows: Floats,
    spreading: Floats | float,
) -> bool:
    """The robot's poses are `_STEP` apart. Each track's radius grows by its `spreading`, in m/s."""
    times = np.arange(len(places), dtype=np.float64) * _STEP
    offsets, (along, radii) = predicted_places(rows, times) - places, discs.T
    gaps = (np.abs(offsets[..., None] - along * facings[:, None]) - radii).min(axis=2)
    is_touching = gaps < rows[:, 4:5] + _CONTACT_GAP + spreading * times
    approaches = (np.diff(places) * np.exp(-1j * np.angle(offsets[:, :-1]))).real
    return bool((is_touching[:, :-1] & (approaches > _LEAST_APPROACH * _STEP)).any())
