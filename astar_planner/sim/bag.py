"""Reads a robot's maps, scans, TF and goals from a ROS 2 bag."""

import bisect
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from astar_planner.errors import MapError, TransformError
from astar_planner.geometry import Floats, Pose, planar_pose, rigid_transform
from astar_planner.maps.files import reading
from astar_planner.maps.grid_map import GridMap, shortest_decimal
from astar_planner.sim.bag_storage import damage_reported, open_reader
from astar_planner.sim.bag_topics import GRID, PATH, SCAN, BagTopics, RobotConnections
from astar_planner.sim.transform_history import TransformHistory

MAX_TF_MESSAGES = 20_000_000
_NEW_GOAL = 0.6  # metres by which a path's end must move, as it may end short of its goal


class RecordedMap(NamedTuple):
    """A map, or else a keep-out mask."""

    grid: GridMap
    is_mask: bool


class RecordedScan(NamedTuple):
    """The first arguments of `scan_observation`."""

    placement: Floats
    angles: Floats
    ranges: Floats
    range_min: float
    range_max: float


Recorded: TypeAlias = RecordedMap | RecordedScan | Pose  # a pose is a goal


@contextmanager
def open_bag(path: Path, topics: BagTopics, base_frame: str) -> Iterator["Bag"]:
    """This and the bag's methods raise a MapError that names the bag and the cause."""
    with ExitStack() as cleanup:
        with reading(path) as file:
            bag = Bag(file, open_reader(file, cleanup), topics, base_frame)
        yield bag


class Bag:
    """All that it gives is in `frame`. Times are seconds since the recording began.

    Attributes:
        connections: The topics that it reads.
        first_map: None if it has no map.
        skipped: How many messages it could not use so far, by the reason.
    """

    def __init__(self, path: Path, reader: Any, topics: BagTopics, base_frame: str) -> None:
        from rosbags.typesys import Stores, get_typestore

        self._path, self._reader, self._base_frame = path, reader, base_frame.removeprefix("/")
        self._types = get_typestore(Stores.ROS2_HUMBLE)  # these messages are alike in all releases
        self.connections = RobotConnections(reader.connections, topics)
        self.skipped: Counter[str] = Counter()
        self._tf, self._tf_times = self._read_tf()
        self.first_map, frame = self._first_map()
        self.frame = frame or ("map" if self.first_map or "map" in self._tf.frames else "odom")
        if self._base_frame not in self._tf.frames:
            frames = ", ".join(sorted(self._tf.frames)) or "none"
            raise MapError(
                f"its TF has no frame '{base_frame}': set --robot-base-frame to one of {frames}"
            )

    @property
    def message_count(self) -> int:
        """About how many `events` it has."""
        return sum(each.msgcount for each in self.connections.events)

    def track(self) -> list[Pose]:
        """The robot's pose each second. Raises a MapError if TF never has it."""
        poses, reason = [], "it has no TF"
        stamps = {math.floor(stamp): stamp for _, stamp in self._tf_times}
        for stamp in sorted(stamps.values()) or [0.0]:
            try:
                poses.append(self._robot_at(stamp))
            except (TransformError, ValueError) as error:
                reason = str(error)
        if not poses:
            raise MapError(f"{self._path}: {reason}")
        return poses

    def goals(self) -> list[Pose]:
        """All of them, in order."""
        skipped = self.skipped.copy()
        with reading(self._path):
            events = self._events(self.connections.goals)
            goals = [goal for *_, goal in events if isinstance(goal, Pose)]
        self.skipped = skipped  # `events` counts them
        return goals

    def events(self) -> Iterator[tuple[float, Pose | None, Recorded]]:
        """The time, the robot's pose if TF has it, and what came, in the order of recording."""
        with reading(self._path):
            yield from self._events(self.connections.events)

    def _events(self, connections: list[Any]) -> Iterator[tuple[float, Pose | None, Recorded]]:
        path_end = None
        for connection, seconds, message in self._messages(connections):
            is_scan = connection.msgtype == SCAN
            stamp = (_stamp_of(message) if is_scan else 0) or self._tf_stamp_at(seconds)
            try:
                event = self._event_from(connection, message, stamp)
            except (TransformError, ValueError) as error:
                self.skipped[f"on {connection.topic}, as {error}"] += 1
                continue
            if connection.msgtype == PATH and isinstance(event, Pose):
                if path_end and math.dist(path_end[:2], event[:2]) < _NEW_GOAL:
                    continue
                path_end = event
            robot = None
            with suppress(TransformError, ValueError):
                robot = self._robot_at(stamp)
            if event is not None:
                yield seconds, robot, event

    def _event_from(self, connection: Any, message: Any, stamp: float) -> Recorded | None:
        if connection.msgtype == PATH and not message.poses:
            return None
        placement = self._tf.lookup(_frame_of(message) or self.frame, self.frame, stamp)
        if connection.msgtype == SCAN:
            ranges = np.asarray(message.ranges, np.float64)
            angles = message.angle_min + message.angle_increment * np.arange(len(ranges))
            if not (np.isfinite(angles).all() and 0 <= message.range_min < message.range_max):
                raise ValueError("its angles or its range limits are not valid")
            return RecordedScan(placement, angles, ranges, message.range_min, message.range_max)
        if connection.msgtype == GRID:
            return RecordedMap(
                _grid_from(message, planar_pose(placement)), connection in self.connections.masks
            )
        pose = (message.poses[-1] if connection.msgtype == PATH else message).pose
        return planar_pose(placement @ _matrix_of(pose))

    def _robot_at(self, stamp: float) -> Pose:
        return planar_pose(self._tf.lookup(self._base_frame, self.frame, stamp))

    def _tf_stamp_at(self, seconds: float) -> float:
        """TF's time then, which in a simulation is not the recorder's."""
        index = bisect.bisect_right(self._tf_times, (seconds, math.inf))
        return self._tf_times[max(index - 1, 0)][1] if self._tf_times else 0.0

    def _first_map(self) -> tuple[GridMap | None, str]:
        """The first that can be used, and its frame. `events` counts those that cannot."""
        for *_, message in self._messages(self.connections.maps):
            with suppress(ValueError):
                return _grid_from(message), _frame_of(message)
        return None, ""

    def _read_tf(self) -> tuple[TransformHistory, list[tuple[float, float]]]:
        history, times = TransformHistory(), []
        moving, static = self.connections.tf, self.connections.static_tf
        if sum(each.msgcount for each in moving) > MAX_TF_MESSAGES:
            raise MapError(f"its TF is over the limit of {MAX_TF_MESSAGES:,} messages")
        for connection, seconds, message in self._messages([*moving, *static]):
            for link in message.transforms:
                stamp = None if connection in static else _stamp_of(link)
                shift, turn = link.transform.translation, link.transform.rotation
                values = shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w
                child = link.child_frame_id.removeprefix("/")
                if math.isfinite(sum(values)) and any(values[3:]):  # tf2 drops the others too
                    history.add(_frame_of(link), child, stamp, values)
                # Localisation stamps its transform ahead of time.
                if (stamp is not None and _frame_of(link) != "map") or (
                    child == self._base_frame and stamp
                ):
                    times.append((seconds, stamp))
        return history, times

    def _messages(self, connections: list[Any]) -> Iterator[tuple[Any, float, Any]]:
        with damage_reported():
            for connection, time, data in self._reader.messages(connections) if connections else ():
                seconds = (time - self._reader.start_time) / 1e9
                yield connection, seconds, self._types.deserialize_cdr(data, connection.msgtype)


def _grid_from(message: Any, frame_pose: Pose | None = None) -> GridMap:
    info = message.info
    if len(message.data) != info.width * info.height:
        raise MapError(
            f"a map of {info.width} x {info.height} cells has {len(message.data)} values"
        )
    origin = planar_pose(_matrix_of(info.origin))
    return GridMap(
        np.reshape(message.data, (info.height, info.width)),
        shortest_decimal(info.resolution),
        frame_pose.compose(origin) if frame_pose else origin,
    )


def _matrix_of(pose: Any) -> Floats:
    shift, turn = pose.position, pose.orientation
    return rigid_transform((shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w))


def _frame_of(message: Any) -> str:
    return str(message.header.frame_id).removeprefix("/")


def _stamp_of(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)
