"""Regulated pure pursuit (Macenski, Singh, Martin and Gines, 2023).

It has two changes: the lookahead distance shrinks before a bend, so that corners are not cut, and
the speed falls with it.
"""

import cmath
import math

from astar_planner.control.collision_monitor import ArcCommand, CollisionMonitor
from astar_planner.control.path_segments import (
    END_TOLERANCE,
    DriveSegment,
    PathSegment,
    TurnSegment,
)
from astar_planner.control.settings import FollowerSettings
from astar_planner.geometry import Pose, Velocity
from astar_planner.settings.motion import (
    BRAKING_FRACTION,
    CREEP_SPEED,
    MAX_LATERAL_OFFSET,
    MIN_LOOKAHEAD,
    MIN_SPEED_FRACTION,
    REACTION_SECONDS,
    ROTATION_GAIN,
)

_MIN_STOPPING_DISTANCE = 0.15  # metres
_SIDESTEPS = (0.007, -0.007, 0.015, -0.015, 0.03, -0.03)  # metres beside the lookahead point
_REJOINED = 0.02  # metres from the path
_ALIGNED = 0.1  # radians


class PurePursuit:
    """Steers along one segment of a path at a time."""

    def __init__(self) -> None:
        self._is_aligning = self._is_rejoining = False
        self._settings, self._speed, self._top_speed = FollowerSettings(), 0.0, 0.0  # of a command

    def command(
        self,
        segment: PathSegment,
        pose: Pose,
        monitor: CollisionMonitor,
        settings: FollowerSettings,
        speed: float,
        top_speed: float,
    ) -> ArcCommand:
        """For a robot that drives at `speed`, at a place where it may drive at `top_speed`."""
        self._settings, self._speed, self._top_speed = settings, speed, top_speed
        if isinstance(segment, TurnSegment):
            return self._rotate(segment.remaining(pose))
        return self._pursue(segment, pose, monitor)

    def _rotate(self, turn: float) -> ArcCommand:
        settings = self._settings
        braking = math.sqrt(2 * BRAKING_FRACTION * settings.max_angular_accel * abs(turn))
        rate = min(settings.max_angular_vel, braking, ROTATION_GAIN * abs(turn))
        if abs(self._speed) > 2 * CREEP_SPEED:
            rate = 0.0
        ahead = math.copysign(min(abs(turn), settings.max_angular_vel * 2 * REACTION_SECONDS), turn)
        speed = self._speed
        braking_distance = math.copysign(self._settings.stopping_distance(abs(speed)), speed)
        return ArcCommand(Velocity(0.0, math.copysign(rate, turn)), braking_distance, ahead)

    def _pursue(self, segment: DriveSegment, pose: Pose, monitor: CollisionMonitor) -> ArcCommand:
        settings, position = self._settings, complex(pose.x, pose.y)
        heading = segment.direction * cmath.exp(1j * pose.yaw)
        lookahead = self._lookahead_distance(segment, position, heading)
        remaining, lookahead_point = segment.remaining, segment.point_at(lookahead)
        deviation = abs(segment.point_at(0) - position)
        self._is_rejoining &= deviation > _REJOINED
        if self._is_rejoining:
            lookahead, lookahead_point = MIN_LOOKAHEAD, segment.point_at(_REJOINED)
        if remaining <= END_TOLERANCE:  # level with the end, but too far from it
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
            segment.max_lookahead(self._settings.max_lookahead),
        )
        # With a heading error, a long lookahead would make the robot swing wide of the path. The
        # offset is taken from the robot, so that the lookahead stays short while it drifts out.
        swing = abs(((segment.point_at(distance) - position) / heading).imag)
        distance *= MAX_LATERAL_OFFSET / max(swing, MAX_LATERAL_OFFSET)
        # A robot beside the path, as after a jump of localisation, joins it at a shallow angle.
        return max(
            distance,
            MIN_LOOKAHEAD,
            min(3 * abs(position - projection), self._settings.max_lookahead),
        )

    def _arc(self, target: complex, speed: float, remaining: float, direction: int) -> ArcCommand:
        curvature = 2 * target.imag / abs(target) ** 2
        if curvature:
            speed = min(speed, self._settings.max_angular_vel / abs(curvature))
        now = abs(self._speed)
        needed = max(self._settings.stopping_distance(speed), _MIN_STOPPING_DISTANCE)
        length = max(min(needed, abs(target), remaining), self._settings.stopping_distance(now))
        return ArcCommand(
            Velocity(direction * speed, curvature * speed), direction * length, curvature * length
        )
