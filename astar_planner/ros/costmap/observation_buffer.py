"""Holds sensor readings until TF can transform them, then applies them to the costmap."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeAlias

from rclpy.time import Time
from sensor_msgs.msg import LaserScan, PointCloud2

from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import TransformError
from astar_planner.geometry import Pose, planar_pose
from astar_planner.params.node_settings import NodeSettings, SourceSettings
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.perception.observations import Observation, cloud_observation
from astar_planner.ros.common.diagnostics import OK, WARN, Diagnostics
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.conversions.poses import frame_of
from astar_planner.ros.conversions.sensor_data import (
    lidar_scan_from,
    observation_from_scan,
    points_from_cloud,
)
from astar_planner.ros.costmap.moving_obstacles import MovingObstacles

_MAX_WAITING = 8  # readings of one source
_PERSISTENCE_SECONDS = 2.0  # for which no other source may clear what one saw last
_QUIET_SECONDS = 2.0  # without a dropped reading, before a source is reported as OK again

_Message: TypeAlias = LaserScan | PointCloud2


class _Transformed(NamedTuple):
    observation: Observation
    robot: Pose | None  # at that moment, if it is wanted and known
    scan: LidarScan | None
    stamp: Time


class _Reading(NamedTuple):
    arrived: float  # on steady time, which also orders them
    arrived_for_robot: float
    message: _Message


class _Source:
    def __init__(self, settings: SourceSettings) -> None:
        self.settings = settings
        self.waiting: list[_Reading] = []  # the oldest first
        self.latest: Observation | None = None
        self.applied_at = -math.inf  # on the robot's time
        self.dropped_at: float | None = None
        self.reported_at = -math.inf


class ObservationBuffer:
    """Callbacks `receive` readings; the worker applies the newest of each source.

    Scans go to the tracker too. What moves is left off the costmap, unless it `marks_all`.
    """

    def __init__(
        self, frames: Frames, diagnostics: Diagnostics, motion: MovingObstacles, marks_all: bool
    ) -> None:
        self._motion, self._marks_all = motion, marks_all
        self._frames, self._diagnostics = frames, diagnostics
        self._sources: dict[str, _Source] = {}
        self._lock = threading.Lock()

    @property
    def awaits_tf(self) -> bool:
        """Whether a reading is still waiting."""
        return any(source.waiting for source in self._sources.values())

    def configure(self, sources: Mapping[str, SourceSettings]) -> None:
        """Sets the sources, by name."""
        old = self._sources
        self._sources = {
            name: old[name] if name in old and old[name].settings == new else _Source(new)
            for name, new in sources.items()
        }

    def receive(self, name: str, message: _Message) -> None:
        """Queues a reading. A full queue drops its second oldest."""
        now = self._frames.seconds()
        with self._lock:
            waiting = self._sources[name].waiting
            waiting.append(_Reading(time.monotonic(), now, message))
            if len(waiting) > _MAX_WAITING:
                del waiting[1]  # not the oldest, or a TF that lags would never reach one

    def seconds_since_reading(self, name: str) -> float:
        """Seconds since a reading of that source was last put on the costmap."""
        source = self._sources.get(name)
        return abs(self._frames.seconds() - source.applied_at) if source else math.inf

    def forget(self) -> None:
        """Drops each source's last observation, so that cleared obstacles do not come back."""
        for source in self._sources.values():
            source.latest = None

    def apply(self, costmap: Costmap, frame: str, settings: NodeSettings) -> None:
        """Adds each source's newest reading that TF can transform, and drops those before it."""
        sources = self._sources
        transform = partial(self._transform, frame, costmap.grid.resolution, settings)
        for name, source in sources.items():
            if found := self._take_newest(name, source, settings, transform):
                observation, robot_pose = self._sorted(name, found, costmap, settings), found.robot
                source.latest, source.applied_at = (
                    observation.without_rays(),
                    self._frames.seconds(),
                )
                # Applied again, or a high lidar would clear what a low one has just seen.
                others = [
                    other.latest
                    for other in sources.values()
                    if other is not source
                    and other.latest
                    and abs(source.applied_at - other.applied_at) < _PERSISTENCE_SECONDS
                ]
                costmap.observe([observation, *others], robot_pose, source.applied_at)

    def _sorted(
        self, name: str, found: _Transformed, costmap: Costmap, settings: NodeSettings
    ) -> Observation:
        observation, robot, scan, stamp = found
        if robot:
            observation = observation.without_body(costmap.robot, robot)
        if name not in self._sources:
            return observation
        self._motion.follow_localisation(stamp, settings)
        now, tracks_motion = self._motion.seconds_of(stamp), settings.avoid_moving_obstacles
        sensor, speed = self._sources[name].settings, settings.desired_linear_vel
        unmoving = self._motion.sensing.sort(
            costmap, observation, scan, now, sensor, speed, tracks_motion, robot, name
        )
        return observation if self._marks_all else unmoving

    def _take_newest(
        self,
        name: str,
        source: _Source,
        settings: NodeSettings,
        transform: Callable[[_Message, SourceSettings], _Transformed],
    ) -> _Transformed | None:
        with self._lock:
            readings = list(source.waiting)
        now = time.monotonic()
        for reading in reversed(readings):
            try:
                found = transform(reading.message, source.settings)
            except (TransformError, ValueError) as error:
                # Steady time stands in for a simulation's that has not moved at all.
                waited = (
                    abs(self._frames.seconds() - reading.arrived_for_robot) or now - reading.arrived
                )
                is_overdue = waited >= settings.transform_tolerance
                if is_overdue or isinstance(error, ValueError):
                    self._discard(source, reading.arrived, reading.arrived)
                    self._report_drop(name, source, error)
                continue
            except Exception:  # if it were kept, it would fail every request
                self._discard(source, reading.arrived, reading.arrived)
                raise
            self._discard(source, 0.0, reading.arrived)
            if source.dropped_at and now - source.dropped_at > _QUIET_SECONDS:
                source.dropped_at = None
                self._diagnostics.report(OK, f"Readings of '{name}' are in use again", part=name)
            return found
        return None

    def _report_drop(self, name: str, source: _Source, error: Exception) -> None:
        source.dropped_at = time.monotonic()
        if source.dropped_at - source.reported_at > _QUIET_SECONDS:  # not at the sensor's rate
            source.reported_at = source.dropped_at
            self._diagnostics.report(WARN, f"Readings of '{name}' dropped: {error}", part=name)

    def _discard(self, source: _Source, first: float, last: float) -> None:
        with self._lock:
            source.waiting = [item for item in source.waiting if not first <= item.arrived <= last]

    def _transform(
        self,
        frame: str,
        cell_size: float,
        settings: NodeSettings,
        message: _Message,
        source: SourceSettings,
    ) -> _Transformed:
        stamp = Time.from_msg(message.header.stamp)
        if not frame_of(message.header):
            raise ValueError("its header has no frame_id")
        transform = self._frames.lookup_matrix(frame_of(message.header), frame, stamp)
        scan = None
        if isinstance(message, LaserScan):
            observation = observation_from_scan(message, transform, source, cell_size)
            with suppress(ValueError):  # it has no reading at all
                scan = lidar_scan_from(message, transform, self._motion.seconds_of(stamp))
        else:
            sensor_frame = source.sensor_frame or frame_of(message.header)
            origin = self._frames.lookup_matrix(sensor_frame, frame, stamp)[:3, 3]
            observation = cloud_observation(
                origin, points_from_cloud(message, transform), source, cell_size
            )
        if settings.footprint_clearing_enabled:
            with suppress(TransformError):
                robot = self._frames.lookup_matrix(settings.robot_base_frame, frame, stamp)
                return _Transformed(observation, planar_pose(robot), scan, stamp)
        return _Transformed(observation, None, scan, stamp)
