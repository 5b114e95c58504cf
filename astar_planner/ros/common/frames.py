"""Where the robot is, and where a pose lies in the map's frame, according to TF."""

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import ExtrapolationException, TransformException

from astar_planner.errors import TransformError
from astar_planner.geometry import Floats, Pose, planar_pose
from astar_planner.navigation.session_interfaces import StampedPose
from astar_planner.ros.common.polling import robot_seconds, ros_time
from astar_planner.ros.common.tf_buffer import TfBuffer, stamp_of
from astar_planner.ros.conversions.poses import matrix_from

_LATEST = Time()


class Frames:
    """Listens to TF. No call waits: each raises TransformError if TF has no answer yet.

    With a `namespace`, it reads that robot's `tf` and `tf_static` in place of the node's own.
    """

    def __init__(self, node: Node, namespace: str = "") -> None:
        self._node = node
        self._buffer = TfBuffer(node, namespace)
        self.has_seen_robot = False
        self._robot_stamp = 0

    def now(self) -> int:
        """The node's time, in nanoseconds."""
        return int(ros_time(self._node).nanoseconds)

    def seconds(self) -> float:
        """The time on which sensors' deadlines run: see `robot_seconds`."""
        return robot_seconds(self._node)

    def catch_up(self) -> None:
        """Each lookup does this. Without those, call it twice a second, or the queue overflows."""
        self._buffer.catch_up()

    @property
    def robot_stamp(self) -> Time:
        """The time of the pose that `robot_pose` last gave; now, if that pose is static."""
        return Time(nanoseconds=self._robot_stamp or self.now())

    def robot_pose_age(self) -> float:
        """Of the pose that `robot_pose` last gave, in seconds; 0 if that pose is static."""
        return max(self._buffer.age_of(self._robot_stamp), 0.0) if self._robot_stamp else 0.0

    def robot_pose(
        self, map_frame: str, robot_frame: str, max_age: float = 0.0, age_setting: str = ""
    ) -> Pose:
        """The robot's latest pose. If `max_age` is not 0, an older one raises TransformError."""
        robot_frame = robot_frame.removeprefix("/")
        try:
            found = self._look_up(robot_frame, map_frame, _LATEST)
        except TransformError as error:
            # Extrapolation means that the frames are connected, but one transform has stopped.
            self.has_seen_robot |= isinstance(error.__cause__, ExtrapolationException)
            raise
        self.has_seen_robot = True

        stamp = self._robot_stamp = stamp_of(found)
        if stamp and 0 < max_age < self._buffer.age_of(stamp):
            raise TransformError(
                f"TF's pose of '{robot_frame}' is older than {age_setting} "
                f"({max_age:g} s); has TF stopped, or is use_sim_time wrong?"
            )
        return planar_pose(_matrix(found))

    def transform_pose(self, pose: StampedPose, map_frame: str, may_be_ahead: bool) -> Pose:
        """Transforms `pose` into the map's frame in place, so it stays fixed as the robot moves.

        With `may_be_ahead`, a stamp later than all of TF takes the latest transform: RViz
        stamps with wall time even when the robot runs on simulated time.
        """
        if pose.frame != map_frame:
            found = self._look_up(pose.frame, map_frame, _LATEST)
            if pose.stamp and not (may_be_ahead and pose.stamp > stamp_of(found)):
                stamp = Time(nanoseconds=pose.stamp)
                found = self._look_up(pose.frame, map_frame, stamp)
            pose.matrix, pose.frame = _matrix(found) @ pose.matrix, map_frame
        pose.stamp = 0
        return planar_pose(pose.matrix)

    def pose_of(self, frame: str, map_frame: str, what: str) -> Pose:
        """Where the frame of `what` lies on the map. Raises a ValueError that names it."""
        try:
            return planar_pose(self.lookup_matrix(frame, map_frame))
        except TransformError as error:
            raise ValueError(f"{what} cannot be placed: {error}") from error

    def lookup_matrix(self, frame: str, map_frame: str, stamp: Time = _LATEST) -> Floats:
        """The transform from `frame` to the map's frame at `stamp`, as a 4 x 4 matrix."""
        try:
            return _matrix(self._look_up(frame.removeprefix("/"), map_frame, stamp))
        except TransformError as error:
            # Without the stamp, a stream of readings gives one message and not one each.
            when = " at their stamps" if stamp.nanoseconds else ""
            reason = f"TF has no transform from frame '{frame}' to '{map_frame}'{when}"
            raise TransformError(reason) from error

    def _look_up(self, source: str, target: str, stamp: Time) -> TransformStamped:
        self.catch_up()
        try:
            return self._buffer.lookup_transform(target, source, stamp)
        except TransformException as error:
            reason = f"TF has no transform from frame '{source}' to '{target}'"
            if stamp.nanoseconds:
                reason += f" at the pose's stamp, {stamp.nanoseconds / 1e9:.3f}"
            raise TransformError(reason) from error


def _matrix(found: TransformStamped) -> Floats:
    return matrix_from(found.transform.translation, found.transform.rotation)
