"""How long our follower takes over a path. It is a speed profile under the follower's own rules."""

import itertools
import math

import numpy as np

from astar_planner.costmap.cost_field import CostField
from astar_planner.geometry import Floats, distances_along, wrap
from astar_planner.planners.traffic.speed_limits import SpeedLimits
from astar_planner.settings import MotionSettings
from astar_planner.settings.motion import (
    BRAKING_FRACTION,
    CREEP_SPEED,
    MAX_CORNER_CUT,
    MAX_LATERAL_OFFSET,
    MIN_LOOKAHEAD,
    MIN_SPEED_FRACTION,
    REACTION_SECONDS,
    ROTATION_GAIN,
    SHARP_TURN,
)

_MOST_SAMPLES, _LEAST_SPACING = 32, 0.04  # within the longest lookahead distance; metres
_RECOVERY = 1.2  # metres by which that distance grows for each metre after a bend
_LEAST_TURN = 0.05  # radians, at which a turn on the spot has ended


def expected_duration(
    field: CostField, motion: MotionSettings, limits: SpeedLimits, poses: Floats
) -> float:
    """In seconds, from rest to rest, if nothing gets in the way."""
    steps = np.diff(poses[:, 0] + 1j * poses[:, 1])
    moves = np.flatnonzero(np.abs(steps) > 1e-5)
    if not len(moves):
        return _turning_time(float(np.abs(wrap(np.diff(poses[:, 2]))).sum()), motion)
    # A grid planner's first and last poses may face anywhere, so both ends of a step must agree.
    faces_back = (steps * np.exp(-1j * np.array([poses[:-1, 2], poses[1:, 2]]))).real.max(
        axis=0
    ) < 0
    headings = np.angle(np.where(faces_back, -steps, steps))[moves]
    turns = np.abs(wrap(np.diff([poses[0, 2], *headings, poses[-1, 2]])))
    is_stop = turns > SHARP_TURN
    is_stop[1:-1] |= (np.diff(moves) > 1) | np.diff(faces_back[moves])
    is_stop[[0, -1]] = True

    near = field.clearances(poses, motion.slowdown_distance) / motion.slowdown_distance
    speeds = motion.desired_linear_vel * np.maximum(near, MIN_SPEED_FRACTION)
    zone_limits = limits.along(poses)
    seconds = sum(_turning_time(turn, motion) for turn in turns[is_stop].tolist())
    for first, end in itertools.pairwise(np.flatnonzero(is_stop)):
        part = slice(moves[first], moves[end - 1] + 2)
        top = motion.max_reverse_vel if faces_back[part.start] else math.inf
        seconds += _driving_time(
            poses[part], np.minimum(speeds[part], top), zone_limits[part], motion
        )
    return seconds


def _turning_time(turn: float, motion: MotionSettings) -> float:
    if turn <= _LEAST_TURN:
        return 0.0
    left = np.geomspace(_LEAST_TURN, turn, 16)
    rates = np.minimum(ROTATION_GAIN * left, motion.max_angular_vel)
    rates = np.minimum(rates, np.sqrt(2 * BRAKING_FRACTION * motion.max_angular_accel * left))
    return _time_over(left, rates) + float(rates[-1]) / motion.max_angular_accel / 2


def _driving_time(
    poses: Floats, speeds: Floats, zone_limits: Floats, motion: MotionSettings
) -> float:
    along, accel = distances_along(poses), motion.max_linear_accel
    count = max(math.ceil(along[-1] / max(motion.max_lookahead / _MOST_SAMPLES, _LEAST_SPACING)), 2)
    stations = np.linspace(0, along[-1], count + 1)
    points = np.interp(stations, along, poses[:, 0] + 1j * poses[:, 1])
    left, in_bends = along[-1] - stations, _speeds_in_bends(points, stations, motion)
    in_zones = np.interp(stations, along, zone_limits)
    for _ in range(2):  # it changes speed as gently after a zone as before one
        in_zones = _accelerating(in_zones, stations, BRAKING_FRACTION * accel)[::-1]
    stopping = np.minimum(np.sqrt(2 * BRAKING_FRACTION * accel * left), left / 2 / REACTION_SECONDS)
    profile = np.min([np.interp(stations, along, speeds), in_bends, in_zones, stopping], axis=0)
    profile[0] = 0
    profile = _accelerating(profile[::-1], stations, accel)[::-1]
    return _time_over(stations, np.maximum(_accelerating(profile, stations, accel), CREEP_SPEED))


def _speeds_in_bends(points: Floats, stations: Floats, motion: MotionSettings) -> Floats:
    """By the lookahead distance that `Follower` chooses on each point, facing along the path."""
    spacing, indices = stations[1], np.arange(len(points))
    samples = np.arange(1, min(round(motion.max_lookahead / spacing), _MOST_SAMPLES) + 2)
    ahead = points[np.minimum(indices[:, None] + samples, indices[-1])] - points[:, None]
    ahead *= np.exp(-1j * np.angle(np.gradient(points)))[:, None]
    last = np.full(len(points), len(samples) - 1)
    for sample in reversed(range(1, len(samples))):
        line = np.exp(-1j * np.angle(ahead[:, sample, None]))
        last[(np.abs((ahead[:, :sample] * line).imag) > MAX_CORNER_CUT).any(axis=1)] = sample - 1
    left, targets = stations[-1] - stations, ahead[indices, last]
    longest = np.minimum(np.minimum((last + 1.5) * spacing, motion.max_lookahead), left)
    distances = longest * MAX_LATERAL_OFFSET / np.maximum(np.abs(targets.imag), MAX_LATERAL_OFFSET)
    is_bend = (distances < left) | (np.abs(np.angle(targets)) > _LEAST_TURN)
    distances = np.where(is_bend, np.maximum(distances, MIN_LOOKAHEAD), np.inf)
    # A bend leaves it with an error of heading, which takes a while to fade.
    distances = np.minimum.accumulate(distances - _RECOVERY * stations) + _RECOVERY * stations
    speeds: Floats = distances / motion.lookahead_time
    return speeds


def _accelerating(speeds: Floats, stations: Floats, acceleration: float) -> Floats:
    """The highest speeds within those that never rise faster than that."""
    gained = 2 * acceleration * stations
    reached: Floats = np.sqrt(np.maximum(np.minimum.accumulate(speeds**2 - gained) + gained, 0))
    return reached


def _time_over(stations: Floats, speeds: Floats) -> float:
    return float((2 * np.diff(stations) / (speeds[1:] + speeds[:-1])).sum())
