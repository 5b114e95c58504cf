"""Plans the first seconds of a route in space and time, and joins them to the rest."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.change_tracker import ChangeTracker
from astar_planner.geometry import (
    Floats,
    Pose,
    Velocity,
    distances_along,
    subdivide,
    travels_of,
    wrap,
)
from astar_planner.perception.tracks import Track, track_array
from astar_planner.planners.planner import Planner
from astar_planner.planners.timed._search import HORIZON, SpaceTimeSearch
from astar_planner.robot import Robot
from astar_planner.settings import MotionSettings

# How fast the safety buffer round a prediction grows, in m/s: for any track, for each m/s of its
# speed, and for each of that speed's standard deviation.
_SPREADING, _SPREADING_BY_SPEED, _SPREADING_BY_STD = 0.18, 0.1, 0.3
_RISK = {"weight": 19.0, "fading": 1.3, "approach": 1.5, "contact": 3.0}  # see `RiskWeights`
_ROUTE_SPACING = 0.15  # metres
_JOINS = (0.6, 1.5, 0.0)  # metres further along the route, at which a motion may join it
_MAX_DEVIATION = 2.5  # metres from the route
_MOST_DISCS = 5
# A robot slower than this, in m/s, cannot step out of someone's way within `HORIZON`.
_SLOW_SPEED, _MOST_TIME_SCALE = 0.45, 2.0


class TimedPath(NamedTuple):
    """Poses as in a `Plan`, and for each the seconds from the first. Equal poses are a wait."""

    poses: Floats
    times: Floats

    def velocity_at(self, seconds: float) -> Velocity:
        """That of the piece which it is on at that time; zero beyond its ends."""
        end = int(np.searchsorted(self.times, seconds, "right"))
        if not 0 < end < len(self.times):
            return Velocity()
        piece, duration = self.poses[end - 1 : end + 1], self.times[end] - self.times[end - 1]
        turn = math.remainder(piece[1, 2] - piece[0, 2], math.tau)
        return Velocity(float(travels_of(piece)[0] / duration), float(turn / duration))


class SpaceTimePlanner:
    """For the robot of `planner`, on its costmap, and within its turning radius and its lanes."""

    def __init__(self, planner: Planner) -> None:
        self._planner, self._costmap = planner, planner.costmap
        self._kernel: ChangeTracker[SpaceTimeSearch] = ChangeTracker(planner.costmap)
        self.discs = covering_discs(planner.costmap.robot)

    def plan(
        self,
        pose: Pose,
        velocity: Velocity,
        route: Floats,
        tracks: Floats,
        limits: MotionSettings,
        caution: float = 1.0,
    ) -> TimedPath | None:
        """A path that passes the collision check; None if the robot has no such motion.

        Args:
            pose, velocity: The robot's, now.
            route: What is left of it.
            tracks: From `with_buffers`.
            limits: How the robot can drive.
            caution: A factor on the cost of coming within a buffer.
        """
        with self._costmap.read_lock():
            grid, along = self._costmap.grid, distances_along(route)
            top, scale = limits.desired_linear_vel, _time_scale(limits)
            reach = min(along[-1], horizon(limits) * top + 2)
            stations = np.linspace(0, reach, math.ceil(reach / _ROUTE_SPACING) + 1)
            ahead = (np.interp(stations, along, values) for values in route[:, :2].T)
            points = np.column_stack([*self._on_axes(*ahead), along[-1] - stations])
            x, y = self._on_axes(np.array([pose.x]), np.array([pose.y]))
            fastest_turn = limits.max_angular_vel
            start = {
                "x": x[0],
                "y": y[0],
                "yaw": pose.yaw - grid.origin.yaw,
                "speed": scale * min(max(velocity.linear, 0.0), top),
                "turn_rate": scale * min(max(velocity.angular, -fastest_turn), fastest_turn),
            }
            risk = _RISK | {"weight": caution * _RISK["weight"]}
            moving = self._tracks_on_axes(tracks)
            moving[:, [2, 3, 6]] *= scale  # their velocities, and how fast their buffers grow
            found = self._kernel.get(self._new_kernel).run(
                start,
                self._limits(limits, math.dist(pose[:2], route[0, :2])),
                risk,
                points,
                moving,
            )
            if not found:
                return None
            motion = self._in_map_frame(found[0], pose)
            motion[:, 3] *= scale  # its times, in real seconds again
            return self._joined(motion, route, along, stations[found[1]], top)

    def _new_kernel(self) -> SpaceTimeSearch:
        field = self._costmap.field
        robot, cell = field.robot, field.grid.resolution
        corners = None if robot.footprint is None else robot.footprint / cell
        # A little more than the final check asks, since the motion is cut up afterwards.
        margin = robot.radius / cell + 1e-6 if corners is None else robot.padding / cell + 0.01
        centres = field.terrain if corners is None else self._costmap.centre_terrain
        return SpaceTimeSearch(field.terrain, centres, corners, margin, cell, self.discs)

    def _limits(self, limits: MotionSettings, deviation: float) -> dict[str, float]:
        allowed = min(self._planner.lane_deviation, _MAX_DEVIATION)
        scale = _time_scale(limits)
        return {
            "speed": limits.desired_linear_vel * scale,
            "acceleration": limits.max_linear_accel * scale**2,
            "turn_rate": limits.max_angular_vel * scale,
            "turn_acceleration": limits.max_angular_accel * scale**2,
            "turning_radius": self._planner.min_turning_radius,
            "deviation": max(allowed, deviation + _ROUTE_SPACING),
        }

    def _on_axes(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        grid = self._costmap.grid
        columns, rows = grid.to_grid(xs, ys)
        return columns * grid.resolution, rows * grid.resolution

    def _tracks_on_axes(self, tracks: Floats) -> Floats:
        moved = tracks.copy()
        moved[:, 0], moved[:, 1] = self._on_axes(tracks[:, 0], tracks[:, 1])
        if yaw := self._costmap.grid.origin.yaw:
            moved[:, 2:4] = tracks[:, 2:4] @ Pose(0, 0, yaw).matrix()[:2, :2]
        return moved

    def _in_map_frame(self, rows: Floats, start: Pose) -> Floats:
        grid = self._costmap.grid
        rows[:, 0], rows[:, 1] = grid.to_world(
            rows[:, 0] / grid.resolution, rows[:, 1] / grid.resolution
        )
        rows[:, 2] += grid.origin.yaw
        rows[0, :3] = start
        return rows

    def _joined(
        self, motion: Floats, route: Floats, along: Floats, station: float, speed: float
    ) -> TimedPath | None:
        """With the rest of the route, at top speed, unless no straight line leads back to it."""
        field, spacing = self._costmap.field, self._costmap.grid.resolution
        for ahead in _JOINS:
            first = min(int(np.searchsorted(along, station + ahead)), len(route) - 1)
            x, y, yaw, time = motion[-1].tolist()
            junction = route[first].tolist()
            time += max(math.dist((x, y), junction[:2]) / speed, 0.1)
            junction[2] = yaw + math.remainder(junction[2] - yaw, math.tau)
            path = _timed_path(np.vstack([motion, [*junction, time]]), spacing)
            if field.is_clear(path.poses):
                path.poses[-1] = route[first]
                later = time + (along[first + 1 :] - along[first]) / speed
                return TimedPath(
                    np.vstack([path.poses, route[first + 1 :]]), np.append(path.times, later)
                )
        path = _timed_path(motion, spacing)
        return path if field.is_clear(path.poses) else None


def horizon(limits: MotionSettings) -> float:
    """The seconds that are searched, which are more for a slow robot."""
    return HORIZON * _time_scale(limits)


def _time_scale(limits: MotionSettings) -> float:
    """The seconds in each of the search's own, so that a longer horizon takes no more work."""
    return min(max(_SLOW_SPEED / limits.desired_linear_vel, 1.0), _MOST_TIME_SCALE)


def with_buffers(tracks: Sequence[Track], personal_space: float, caution: float) -> Floats:
    """Each track's x, y, vx, vy and radius; the gap to leave to it now, and how fast that grows."""
    rows = track_array(tracks)
    speeds = np.hypot(rows[:, 2], rows[:, 3])
    rows[:, 5] = caution * (personal_space + rows[:, 5]) + 0.02
    rows[:, 6] = caution * (
        _SPREADING + _SPREADING_BY_SPEED * speeds + _SPREADING_BY_STD * rows[:, 6]
    )
    return rows


def covering_discs(robot: Robot) -> Floats:
    """The x and the radius of discs along its axis that cover its body, from back to front."""
    if robot.footprint is None:
        return np.array([(0.0, robot.radius - robot.padding)])
    back, front = robot.footprint[:, 0].min(), robot.footprint[:, 0].max()
    half_width = np.abs(robot.footprint[:, 1]).max()
    count = min(math.ceil((front - back) / half_width), _MOST_DISCS)
    half_length = (front - back) / count / 2
    xs = np.linspace(back + half_length, front - half_length, count)
    return np.column_stack([xs, np.full(count, math.hypot(half_length, half_width))])


def _timed_path(rows: Floats, spacing: float) -> TimedPath:
    """Through rows of x, y, yaw and time, with poses no more than `spacing` apart."""
    rows = np.vstack([subdivide(rows[:-1], rows[1:], spacing)[0], rows[-1]])
    rows[1:, 2] = wrap(rows[1:, 2])
    return TimedPath(rows[:, :3], rows[:, 3])
