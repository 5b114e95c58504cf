"""Reads a robot's maps, scans, TF and goals from a ROS 2 bag, through the library `rosbags`."""

import bisect
import math
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from astar_planner.errors import MapError, TransformError
from astar_planner.geometry import Floats, Pose, planar_pose, rigid_transform
from astar_planner.maps.files import reading
from astar_planner.maps.grid_map import GridMap, shortest_decimal
from astar_planner.sim.transform_history import TransformHistory

MAX_TRANSFORMS = 20_000_000
_SUFFIXES = (".mcap", ".db3")
_GRID, _SCAN, _TF = (
    "nav_msgs/msg/OccupancyGrid",
    "sensor_msgs/msg/LaserScan",
    "tf2_msgs/msg/TFMessage",
)
_POSE, _PATH = "geometry_msgs/msg/PoseStamped", "nav_msgs/msg/Path"
_NEW_GOAL = 0.6  # metres by which a path's end must move, as it may end short of its goal


class BagTopics(NamedTuple):
    """Which topics to read. A name that does not start with `/` is within the namespace.

    Attributes:
        namespace: None for the only one that has TF.
        scans: None for every `LaserScan` within the namespace.
    """

    namespace: str | None = None
    map: str = "map"
    goals: str = "goal_pose"
    scans: Collection[str] | None = None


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


def is_bag(path: Path) -> bool:
    """Whether it is a bag's folder, or a file of one."""
    return path.is_dir() or path.suffix.lower() in _SUFFIXES or path.name == "metadata.yaml"


@contextmanager
def open_bag(path: Path, topics: BagTopics, base_frame: str) -> Iterator["Bag"]:
    """Raises a MapError that names the bag and the cause."""
    with reading(path) as file:
        try:
            from rosbags.rosbag2 import Reader
        except ImportError:
            raise MapError(
                "reading it needs rosbags: pip install rosbags, "
                "or install astar_planner with its extra [bags]"
            ) from None
        file.stat()
        if file.is_dir() and not (file / "metadata.yaml").exists():
            raise MapError(
                "it has no metadata.yaml: name its .mcap or .db3 file, or run ros2 bag reindex"
            )
        with _damage_reported():
            reader = Reader(file.parent if file.name == "metadata.yaml" else file)
            reader.open()
        try:
            yield Bag(reader, topics, base_frame)
        finally:
            reader.close()


class Bag:
    """All that it gives is in `frame`. Times are seconds since the recording began.

    Attributes:
        first_map: None if it has no map.
        skipped: How many messages it could not use so far, by the reason.
    """

    def __init__(self, reader: Any, topics: BagTopics, base_frame: str) -> None:
        from rosbags.typesys import Stores, get_typestore

        self._reader, self._base_frame = reader, base_frame.removeprefix("/")
        self._types = get_typestore(Stores.ROS2_HUMBLE)  # these messages are alike in all releases
        self._prefix = self._namespace(topics.namespace)
        self._maps = self._named(_GRID, topics.map, is_needed=topics.map != BagTopics().map)
        self._masks = self._named(_GRID, "keepout_filter_mask")
        self._goals = self._named(_POSE, topics.goals, is_needed=topics.goals != BagTopics().goals)
        # Nav2 gets its goals by an action, which bags leave out, but its paths end at them.
        self._goals = self._goals or self._named(_PATH, "plan")
        self._scans = [c for c in self._of_type(_SCAN) if c.topic.startswith(self._prefix)]
        if topics.scans is not None:
            self._scans = [c for name in topics.scans for c in self._named(_SCAN, name, True)]
        self.skipped: Counter[str] = Counter()
        self._tf, self._tf_times = self._read_tf()
        first = next((message for *_, message in self._messages(self._maps)), None)
        self.first_map = _grid_from(first) if first else None
        self.frame = (_frame_of(first) if first else "") or (
            "map" if first or "map" in self._tf.frames else "odom"
        )
        if self._base_frame not in self._tf.frames:
            frames = ", ".join(sorted(self._tf.frames)) or "none"
            raise MapError(
                f"its TF has no frame '{base_frame}': set --robot-base-frame to one of {frames}"
            )

    @property
    def summary(self) -> str:
        """Which topics it reads."""
        kinds = {"Map": self._maps, "Scans": self._scans, "Goals": self._goals}
        names = ({each.topic for each in topics} for topics in kinds.values())
        return " ".join(
            f"{kind}: {', '.join(sorted(found)) or 'none'}."
            for kind, found in zip(kinds, names, strict=True)
        )

    @property
    def message_count(self) -> int:
        """About how many `events` it has."""
        return sum(
            each.msgcount for each in (*self._maps, *self._masks, *self._goals, *self._scans)
        )

    def track(self) -> list[Pose]:
        """The robot's pose each second. Raises a MapError if TF never has it."""
        poses, reason = [], "it has no TF"
        for stamp in sorted({math.floor(stamp): stamp for _, stamp in self._tf_times}.values()) or [
            0.0
        ]:
            try:
                poses.append(self._robot_at(stamp))
            except TransformError as error:
                reason = str(error)
        if not poses:
            raise MapError(reason)
        return poses

    def goals(self) -> list[Pose]:
        """All of them, in order."""
        skipped = self.skipped.copy()
        goals = [goal for *_, goal in self._events(self._goals) if isinstance(goal, Pose)]
        self.skipped = skipped  # `events` counts them
        return goals

    def events(self) -> Iterator[tuple[float, Pose | None, Recorded]]:
        """The time, the robot's pose if TF has it, and what came, in the order of recording."""
        return self._events([*self._maps, *self._masks, *self._goals, *self._scans])

    def _events(self, connections: list[Any]) -> Iterator[tuple[float, Pose | None, Recorded]]:
        path_end = None
        for connection, seconds, message in self._messages(connections):
            is_scan = connection.msgtype == _SCAN
            stamp = (_stamp_of(message) if is_scan else 0) or self._tf_stamp_at(seconds)
            try:
                event = self._event_from(connection, message, stamp)
            except (TransformError, ValueError) as error:
                self.skipped[f"on {connection.topic}, as {error}"] += 1
                continue
            if connection.msgtype == _PATH and isinstance(event, Pose):
                if path_end and math.dist(path_end[:2], event[:2]) < _NEW_GOAL:
                    continue
                path_end = event
            robot = None
            with suppress(TransformError):
                robot = self._robot_at(stamp)
            if event is not None:
                yield seconds, robot, event

    def _event_from(self, connection: Any, message: Any, stamp: float) -> Recorded | None:
        if connection.msgtype == _PATH and not message.poses:
            return None
        placement = self._tf.lookup(_frame_of(message) or self.frame, self.frame, stamp)
        if connection.msgtype == _SCAN:
            ranges = np.asarray(message.ranges, np.float64)
            angles = message.angle_min + message.angle_increment * np.arange(len(ranges))
            if not (np.isfinite(angles).all() and 0 <= message.range_min < message.range_max):
                raise ValueError("its angles or its range limits are not valid")
            return RecordedScan(placement, angles, ranges, message.range_min, message.range_max)
        if connection.msgtype == _GRID:
            return RecordedMap(
                _grid_from(message, planar_pose(placement)), connection in self._masks
            )
        pose = (message.poses[-1] if connection.msgtype == _PATH else message).pose
        return planar_pose(placement @ _matrix_of(pose))

    def _robot_at(self, stamp: float) -> Pose:
        return planar_pose(self._tf.lookup(self._base_frame, self.frame, stamp))

    def _tf_stamp_at(self, seconds: float) -> float:
        """TF's time then, which in a simulation is not the recorder's."""
        index = bisect.bisect_right(self._tf_times, (seconds, math.inf))
        return self._tf_times[max(index - 1, 0)][1] if self._tf_times else 0.0

    def _read_tf(self) -> tuple[TransformHistory, list[tuple[float, float]]]:
        history, times = TransformHistory(), []
        moving, static = (
            self._named(_TF, name) or self._named(_TF, f"/{name}") for name in ("tf", "tf_static")
        )
        if sum(each.msgcount for each in moving) > MAX_TRANSFORMS:
            raise MapError(f"its TF is over the limit of {MAX_TRANSFORMS:,} messages")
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
        with _damage_reported():
            for connection, time, data in self._reader.messages(connections) if connections else ():
                seconds = (time - self._reader.start_time) / 1e9
                yield connection, seconds, self._types.deserialize_cdr(data, connection.msgtype)

    def _namespace(self, given: str | None) -> str:
        found = {each.topic.rpartition("/")[0] for each in self._of_type(_TF)} or {""}
        maps = {
            each.topic[: -len("/map")]
            for each in self._of_type(_GRID)
            if each.topic.endswith("/map")
        }
        if found == {""} and maps and "" not in maps:  # robots that share one TF
            found = maps
        if given is None and len(found) > 1:
            raise MapError(f"it has several robots; choose by --namespace from {sorted(found)}")
        return f"/{(found.pop() if given is None else given).strip('/')}/".replace("//", "/")

    def _of_type(self, kind: str) -> list[Any]:
        return [each for each in self._reader.connections if each.msgtype == kind and each.msgcount]

    def _named(self, kind: str, name: str, is_needed: bool = False) -> list[Any]:
        topic = name if name.startswith("/") else self._prefix + name
        found = [each for each in self._of_type(kind) if "/" + each.topic.lstrip("/") == topic]
        if is_needed and not found:
            others = ", ".join(sorted({each.topic for each in self._of_type(kind)})) or "none"
            raise MapError(f"it has no topic {topic} of type {kind}; those it has are: {others}")
        return found


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # the errors of SQLite, zstd, YAML and rosbags share no base class
        raise MapError(f"it is not a ROS 2 bag, or is damaged: {error}") from error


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
