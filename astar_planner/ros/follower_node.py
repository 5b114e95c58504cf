"""`follower_node`: a `nav_msgs/Path` in, `cmd_vel` out, for robots that run no Nav2."""

import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from nav_msgs.msg import Path
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Float64MultiArray, Header

from astar_planner.assembly import build_shape
from astar_planner.control.follower import Activity, Follower
from astar_planner.errors import TransformError
from astar_planner.geometry import Velocity
from astar_planner.params.node_settings import FollowerNodeSettings, read_follower_node
from astar_planner.params.parameter_reader import ParameterReader
from astar_planner.robot import Robot
from astar_planner.ros.common.diagnostics import ERROR, OK, WARN, Diagnostics
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.parameters import Parameters
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.common.process import run
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.common.subscriptions import Subscriptions, SubscriptionSpec
from astar_planner.ros.common.timers import repeat, set_pause
from astar_planner.ros.conversions import speed_limits, velocity_topic
from astar_planner.ros.conversions.paths import poses_from_path, times_from_path
from astar_planner.ros.conversions.poses import DEFAULT_FRAME, frame_of
from astar_planner.ros.standalone.clock_watchdog import ClockWatchdog
from astar_planner.ros.standalone.plan_subscription import PlanSubscription
from astar_planner.ros.standalone.robot_parameters import RobotSubscription
from astar_planner.ros.standalone.scan_buffer import NoUsableScanError, ScanBuffer

_PERIOD, _IDLE_PERIOD = 0.05, 0.5  # seconds
_ZEROS_SECONDS = 1.0  # of zero velocity; then an idle follower leaves `cmd_vel` to a joystick


class FollowerNode(Node):  # type: ignore[misc]  # rclpy is untyped where mypy runs
    """Commands zero whenever it is not sure of the path, the pose or the way ahead."""

    def __init__(self) -> None:
        super().__init__("follower_node")
        parameters = Parameters(self, _read)
        settings, robot = parameters.value
        self._settings, self._follower = settings, Follower(robot, settings)
        self._diagnostics, self._frames = Diagnostics(self, "following"), Frames(self)
        self._scans = ScanBuffer(self._frames)
        self._clock_watchdog = ClockWatchdog()
        self._inputs = Subscriptions(self)
        kind = velocity_topic.message_type(settings.enable_stamped_cmd_vel)
        self._cmd_vel = self.create_publisher(kind, velocity_topic.TOPIC, 10)
        self._path: Path | None = None
        self._send_zeros_until, self._last_tick = 0.0, ros_time(self)
        on_limits = self._diagnostics.reporting_errors("Speed limits", self._on_speed_limits)
        self.create_subscription(Float64MultiArray, speed_limits.TOPIC, on_limits, TRANSIENT_LOCAL)
        PlanSubscription(self, self._on_path)
        self._planners_robot = RobotSubscription(self, self._diagnostics)
        parameters.follow(self._on_settings)
        self._timer = repeat(self, _PERIOD, self._tick)

    def destroy_node(self) -> None:
        """Stops the robot first."""
        self._send(Velocity())
        with suppress(RuntimeError):  # where the middleware cannot tell
            self._cmd_vel.wait_for_all_acked(Duration(seconds=1))
        time.sleep(2 * _PERIOD)  # a best-effort reader acknowledges nothing
        super().destroy_node()

    def _on_settings(self, changed: tuple[FollowerNodeSettings, Robot]) -> None:
        settings, robot = changed
        if settings.enable_stamped_cmd_vel != self._settings.enable_stamped_cmd_vel:
            raise ValueError("enable_stamped_cmd_vel can only be set at start-up")
        wanted = {}
        if topic := settings.scan_topic:
            receive = self._scans.receive
            wanted["scan_topic"] = SubscriptionSpec(
                LaserScan, topic, qos_profile_sensor_data, receive
            )
        self._inputs.update(wanted)
        self._settings = self._follower.settings = settings
        self._follower.robot = robot
        self._planners_robot.compare(settings)

    def _on_speed_limits(self, message: Float64MultiArray) -> None:
        self._follower.set_speed_limits(speed_limits.speed_limits_from(message))

    def _on_path(self, path: Path) -> None:
        self._path, self._send_zeros_until = path, time.monotonic() + _ZEROS_SECONDS
        try:
            self._follower.set_path(poses_from_path(path), times_from_path(path))
        except ValueError as error:  # the follower has dropped its old path too
            self._diagnostics.report(ERROR, f"Path ignored: {error}", part="path")
        else:
            self._diagnostics.report_recovery("path", "Path taken")
        if self._follower.activity is Activity.IDLE:
            self._send(self._follower.halt())
        if set_pause(self._timer, _PERIOD):
            self._last_tick = ros_time(self)

    def _tick(self) -> None:
        before, self._last_tick = self._last_tick, ros_time(self)
        seconds = (self._last_tick.nanoseconds - before.nanoseconds) / 1e9
        if self._path and self._follower.activity not in (Activity.IDLE, Activity.ARRIVED):
            self._send_zeros_until = time.monotonic() + _ZEROS_SECONDS
            frame = frame_of(self._path.header) or DEFAULT_FRAME
            self._send(self._command(frame, min(max(seconds, 0.0), 4 * _PERIOD)))
            return
        self._diagnostics.report(OK, self._follower.activity.value)
        self._frames.catch_up()
        if time.monotonic() < self._send_zeros_until:
            self._send(self._follower.halt())
        else:
            set_pause(self._timer, _IDLE_PERIOD)

    def _command(self, frame: str, seconds: float) -> Velocity:
        settings, follower = self._settings, self._follower
        if self._clock_watchdog.has_stopped(self._last_tick.nanoseconds):
            self._diagnostics.report(ERROR, "Stopped: use_sim_time is on, and /clock stands still")
            return follower.halt()
        try:
            pose = self._frames.robot_pose(
                frame, settings.robot_base_frame, settings.pose_timeout, "pose_timeout"
            )
            obstacles = None
            if settings.scan_topic:
                obstacles = self._scans.obstacles(
                    frame, settings.odom_frame.removeprefix("/"), settings.scan_timeout
                )
        except (TransformError, NoUsableScanError) as error:
            self._diagnostics.report(ERROR, f"Stopped: {error}")
            return follower.halt()
        velocity = follower.command(pose, seconds, obstacles, self._last_tick.nanoseconds / 1e9)
        is_stopped = follower.activity in (Activity.BLOCKED, Activity.UNSEEN, Activity.OFF_PATH)
        self._diagnostics.report(WARN if is_stopped else OK, follower.activity.value)
        return velocity

    def _send(self, velocity: Velocity) -> None:
        header = None
        if self._settings.enable_stamped_cmd_vel:
            now = ros_time(self).to_msg()
            header = Header(stamp=now, frame_id=self._settings.robot_base_frame)
        self._cmd_vel.publish(velocity_topic.velocity_message(velocity, header))


def _read(read: ParameterReader) -> tuple[FollowerNodeSettings, Robot]:
    settings = read_follower_node(read)
    return settings, build_shape(settings)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the node until SIGINT or SIGTERM."""
    return run(FollowerNode, "follower_node", argv)


if __name__ == "__main__":
    sys.exit(main())
