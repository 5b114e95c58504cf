"""Sorts what a lidar sees into obstacles for the costmap and tracks of what moves."""

import dataclasses

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.geometry import Floats, Pose
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.perception.observations import NEAR_RANGE, Observation, SensorSettings
from astar_planner.perception.tracker import Tracker
from astar_planner.perception.tracks import Track, track_array

_WALL_TOLERANCE, _WALL_TOLERANCE_SLOPE = 0.06, 0.012  # metres, and metres more for each of range
_TRACKING_RANGE = 10.0  # metres
_LOOK_AHEAD = 3.5  # seconds of driving, as far as which "auto" marks obstacles
_SKIN = 0.12  # metres round a track, within which a return is part of it
_OUTSIDE_TRACK_SECONDS = 1.0


class Sensing:
    """One for each robot. Times are the robot's, in seconds.

    Attributes:
        tracker: Tell it when localisation jumps.
    """

    def __init__(self) -> None:
        self.tracker = Tracker()
        self._given: dict[str, tuple[Track, float]] = {}

    def add_track(self, name: str, track: Track, now: float) -> None:
        """Takes one from another tracker. It holds for a second, or until the next of that name."""
        self._given = self._fresh(now) | {name: (track, now)}

    def tracks(self, now: float) -> list[Track]:
        """All that moves, as of `now`."""
        given = [track.after(now - then) for track, then in self._fresh(now).values()]
        return self.tracker.tracks(now) + given

    def sort(
        self,
        costmap: Costmap,
        observation: Observation,
        scan: LidarScan,
        sensor: SensorSettings,
        speed: float,
        tracks_motion: bool,
        robot: Pose | None,
        source: str = "",
    ) -> Observation:
        """The scan's `observation` for the costmap: without what moves, and reaching further.

        Args:
            costmap: Its map tells which returns are walls.
            observation, scan: Of the same reading, in the map's frame.
            sensor: Its ranges of "auto" reach further than the observation does.
            speed: The robot's top speed.
            tracks_motion: False to take every return for an obstacle.
            robot: Its pose, if that is known.
            source: The lidar's name.
        """
        changes: dict[str, object] = {}
        if sensor.clearing and sensor.raytrace_max_range == "auto":
            changes["sight"] = scan
        marking_range = speed * _LOOK_AHEAD + costmap.robot.circumscribed_radius
        marks_further = sensor.obstacle_max_range == "auto" and marking_range > NEAR_RANGE
        obstacles = observation.obstacles
        if sensor.marking and scan.is_level and (tracks_motion or marks_further):
            is_unmapped = scan.is_return & (scan.ranges < max(_TRACKING_RANGE, marking_range))
            tolerances = _WALL_TOLERANCE + _WALL_TOLERANCE_SLOPE * scan.ranges[is_unmapped]
            is_unmapped[is_unmapped] = ~costmap.is_near_wall(scan.ends[is_unmapped], tolerances)
            if robot:
                is_unmapped[is_unmapped] = ~costmap.robot.covers(robot, scan.ends[is_unmapped])
            if marks_further:
                is_further = (
                    is_unmapped & (scan.ranges > NEAR_RANGE) & (scan.ranges <= marking_range)
                )
                obstacles = np.vstack([obstacles, scan.ends[is_further]])
            if tracks_motion:
                departures = self.tracker.update(scan, is_unmapped, source)
                departures[:, 2] += _SKIN
                changes["vacated"] = departures
                obstacles = _apart_from(obstacles, track_array(self.tracks(scan.now)))
        return dataclasses.replace(observation, obstacles=obstacles, **changes)  # type: ignore[arg-type]

    def _fresh(self, now: float) -> dict[str, tuple[Track, float]]:
        return {
            name: given
            for name, given in self._given.items()
            if abs(now - given[1]) < _OUTSIDE_TRACK_SECONDS
        }


def _apart_from(points: Floats, tracks: Floats) -> Floats:
    if not len(tracks):
        return points
    dx, dy = points[:, :1] - tracks[:, 0], points[:, 1:] - tracks[:, 1]
    apart: Floats = points[(dx * dx + dy * dy > (tracks[:, 4] + _SKIN) ** 2).all(axis=1)]
    return apart
