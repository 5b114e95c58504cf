"""Sorts what a lidar sees into obstacles for the costmap and tracks of what moves."""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costmap import Costmap
from astar_planner.geometry import Floats, Pose
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.perception.observations import Observation, SensorSettings
from astar_planner.perception.tracker import STOP_SPEED, Tracker
from astar_planner.perception.tracks import Track, track_array
from astar_planner.robot import Robot

_WALL_TOLERANCE, _WALL_TOLERANCE_SLOPE = 0.06, 0.012  # metres, and metres more for each of range
_TRACKING_RANGE = 10.0  # metres
_LOOK_AHEAD = 3.5  # seconds of driving, as far as which "auto" marks obstacles
_SKIN = 0.12  # metres round a track, within which a return is part of it
_OUTSIDE_TRACK_SECONDS = 1.0
_FAR_PERIOD = 0.25  # seconds between the scans of a lidar that clear beyond its rays
_OUTLINE = np.exp(1j * np.linspace(0, math.tau, 48)).view(np.float64).reshape(-1, 2)


class Sensing:
    """One for each robot. Times are the robot's, in seconds.

    Attributes:
        tracker: Tell it when localisation jumps.
    """

    def __init__(self) -> None:
        self.tracker = Tracker()
        self._given: dict[str, tuple[Track, float]] = {}
        self._looked_far_at: dict[str, float] = {}
        self._marked_at = -math.inf  # the given tracks that stand still

    def add_track(self, name: str, track: Track, now: float) -> None:
        """Takes one from another tracker. It holds for a second, or until the next of that name."""
        oldest = now - _OUTSIDE_TRACK_SECONDS
        self._given = {key: given for key, given in self._given.items() if given[1] > oldest}
        self._given[name] = track, now

    def tracks(self, now: float) -> list[Track]:
        """All that moves, as of `now`."""
        return self.tracker.tracks(now) + self._given_tracks(now)

    def tracks_to_avoid(self, now: float) -> list[Track]:
        """Without the given ones that stand still, once the route goes round them as obstacles."""
        if abs(now - self._marked_at) >= _OUTSIDE_TRACK_SECONDS:
            return self.tracks(now)
        return [*self.tracker.tracks(now), *filter(_is_moving, self._given_tracks(now))]

    def sort(
        self,
        costmap: Costmap,
        observation: Observation,
        scan: LidarScan | None,
        now: float,
        sensor: SensorSettings,
        speed: float,
        tracks_motion: bool,
        robot: Pose | None,
        source: str = "",
    ) -> Observation:
        """The `observation` for the costmap: without what moves, and reaching further.

        Args:
            costmap: Its map tells which returns are walls.
            observation, scan: Of the same reading, in the map's frame. A cloud has no scan.
            now: When it was taken.
            sensor: Its ranges of "auto" reach further than the observation does.
            speed: The robot's top speed.
            tracks_motion: False to take every return for an obstacle.
            robot: Its pose, if that is known.
            source: The lidar's name.
        """
        if scan and sensor.clearing and sensor.raytrace_max_range == "auto":
            observation = self._with_sight(observation, scan, source)
        if not sensor.marking:
            return observation
        obstacles, vacated = observation.obstacles, observation.vacated
        reach = _marking_range(sensor, speed, costmap.robot)
        if scan and scan.is_level and (tracks_motion or reach > sensor.marking_range):
            is_unmapped = _unmapped_returns(scan, max(_TRACKING_RANGE, reach), costmap, robot)
            is_further = is_unmapped & (scan.ranges > sensor.marking_range) & (scan.ranges <= reach)
            obstacles = np.vstack([obstacles, scan.ends[is_further]])
            if tracks_motion:
                vacated = self.tracker.update(scan, is_unmapped, source)
        if tracks_motion:
            obstacles = self._with_tracks_applied(obstacles, now, costmap.robot, robot)
        return dataclasses.replace(observation, obstacles=obstacles, vacated=vacated)

    def _with_sight(self, observation: Observation, scan: LidarScan, source: str) -> Observation:
        if abs(scan.now - self._looked_far_at.get(source, -math.inf)) < _FAR_PERIOD:
            return observation
        self._looked_far_at[source] = scan.now
        return dataclasses.replace(observation, sight=scan)

    def _with_tracks_applied(
        self, obstacles: Floats, now: float, shape: Robot, pose: Pose | None
    ) -> Floats:
        """Without the points of what passes by, and with the given tracks that stand still."""
        passing = self.tracker.tracks(now, only_passing=True)
        self._marked_at = now
        for track in self._given_tracks(now):
            if _is_moving(track):
                passing.append(track)
            else:
                outline = track[:2] + track.radius * _OUTLINE
                outside = outline[~shape.covers(pose, outline)] if pose else outline
                obstacles = np.vstack([obstacles, outside])
        return _apart_from(obstacles, track_array(passing))

    def _given_tracks(self, now: float) -> list[Track]:
        return [
            track.after(now - then)
            for track, then in self._given.values()
            if abs(now - then) < _OUTSIDE_TRACK_SECONDS
        ]


def _is_moving(track: Track) -> bool:
    return math.hypot(track.vx, track.vy) > STOP_SPEED


def _marking_range(sensor: SensorSettings, speed: float, robot: Robot) -> float:
    """With "auto", far enough for the speed, but no further than the lidar could clear again."""
    if sensor.obstacle_max_range != "auto":
        return sensor.obstacle_max_range
    clearing_range = math.inf if sensor.raytrace_max_range == "auto" else sensor.ray_range
    return min(speed * _LOOK_AHEAD + robot.circumscribed_radius, clearing_range)


def _unmapped_returns(
    scan: LidarScan, reach: float, costmap: Costmap, robot: Pose | None
) -> NDArray[np.bool_]:
    is_unmapped = scan.is_return & (scan.ranges <= reach)
    tolerances = _WALL_TOLERANCE + _WALL_TOLERANCE_SLOPE * scan.ranges[is_unmapped]
    is_unmapped[is_unmapped] = ~costmap.is_near_wall(scan.ends[is_unmapped], tolerances)
    if robot:
        is_unmapped[is_unmapped] = ~costmap.robot.covers(robot, scan.ends[is_unmapped])
    return is_unmapped


def _apart_from(points: Floats, tracks: Floats) -> Floats:
    if not len(tracks):
        return points
    dx, dy = points[:, :1] - tracks[:, 0], points[:, 1:] - tracks[:, 1]
    apart: Floats = points[(dx * dx + dy * dy > (tracks[:, 4] + _SKIN) ** 2).all(axis=1)]
    return apart
