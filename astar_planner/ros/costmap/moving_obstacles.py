"""What moves round a node's robot, and how the robot itself moves."""

from collections import deque
from contextlib import suppress

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.time import Time

from astar_planner.errors import TransformError
from astar_planner.geometry import Floats, Pose, Velocity, planar_pose
from astar_planner.navigation.sensing import Sensing
from astar_planner.params.node_settings import NodeSettings
from astar_planner.perception.tracks import Track
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.conversions.poses import DEFAULT_FRAME, frame_of
from astar_planner.ros.conversions.tracks import track_from

_VELOCITY_WINDOW = 0.1  # seconds
_MOST_WAITING = 1000  # messages of other trackers


class MovingObstacles:
    """A `MotionProvider`. Callbacks call `receive`, and all else is for the worker's thread.

    Attributes:
        sensing: The scans go through it.
    """

    def __init__(self, frames: Frames) -> None:
        self._frames, self.sensing = frames, Sensing()
        self._waiting: deque[Odometry] = deque(maxlen=_MOST_WAITING)
        self._correction: Pose | None = None  # the odometry frame, in the map's
        self._frame = ""

    def now(self) -> float:
        """The robot's time."""
        return self._frames.seconds()

    def seconds_of(self, stamp: Time) -> float:
        """A message's stamp on the clock of `now`. One that is 0 or ahead counts as now."""
        age = (self._frames.now() - stamp.nanoseconds) / 1e9 if stamp.nanoseconds else 0.0
        return float(self.now() - max(age, 0.0))

    def tracks(self) -> list[Track]:
        """As of now."""
        return self.sensing.tracks(self.now())

    def tracks_to_avoid(self) -> list[Track]:
        """Those of them that are not obstacles on the costmap instead."""
        return self.sensing.tracks_to_avoid(self.now())

    def receive(self, message: Odometry) -> None:
        """Queues a track of another node's, or raises ValueError."""
        if not message.child_frame_id:
            raise ValueError("its child_frame_id must name the obstacle")
        track_from(message, np.eye(4), 0.0)
        try:
            self._frames.lookup_matrix(frame_of(message.header), self._frame or DEFAULT_FRAME)
        except TransformError as error:
            raise ValueError(error) from None
        self._waiting.append(message)

    def catch_up(self, frame: str, settings: NodeSettings) -> None:
        """Takes in those tracks."""
        if frame != self._frame:
            self._frame, self.sensing, self._correction = frame, Sensing(), None
        while self._waiting:
            message = self._waiting.popleft()
            with suppress(TransformError):
                transform = self._frames.lookup_matrix(frame_of(message.header), frame)
                track = track_from(message, transform, settings.moving_obstacle_radius)
                seconds = self.seconds_of(Time.from_msg(message.header.stamp))
                self.sensing.add_track(message.child_frame_id, track, seconds)

    def follow_localisation(self, stamp: Time, settings: NodeSettings) -> None:
        """Call it before a scan. The tracks keep their places in the odometry frame."""
        with suppress(TransformError):
            matrix = self._frames.lookup_matrix(settings.odom_frame, self._frame, stamp)
            before, self._correction = self._correction, planar_pose(matrix)
            if before and before != self._correction:
                self.sensing.tracker.shift(self._correction.compose(before.inverse()))

    def pose_age(self) -> float:
        """Of the robot's pose that was last looked up, in seconds."""
        return self.now() - self.seconds_of(self._frames.robot_stamp)

    def velocity(self, settings: NodeSettings) -> Velocity:
        """The robot's, from its last moments in TF; zero if TF does not tell."""
        for frame in (settings.odom_frame.removeprefix("/"), self._frame):
            with suppress(TransformError):
                pose = self._frames.robot_pose(frame, settings.robot_base_frame)
                then = Time(
                    nanoseconds=max(
                        self._frames.robot_stamp.nanoseconds - round(1e9 * _VELOCITY_WINDOW), 1
                    )
                )
                earlier: Floats = self._frames.lookup_matrix(settings.robot_base_frame, frame, then)
                moved = planar_pose(earlier).inverse().compose(pose)
                return Velocity(moved.x / _VELOCITY_WINDOW, moved.yaw / _VELOCITY_WINDOW)
        return Velocity()
