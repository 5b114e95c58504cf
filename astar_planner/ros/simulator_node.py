"""`simulator_node`: the built-in robot. `cmd_vel` in; `scan`, `odom`, TF and `map` out."""

import math
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from geometry_msgs.msg import PointStamped, PoseWithCovarianceStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from astar_planner.geometry import Pose, Velocity, as_pose, describe, planar_pose
from astar_planner.maps.loading import load_map
from astar_planner.params.node_settings import SimulatorSettings
from astar_planner.ros.common.diagnostics import ERROR, OK, Diagnostics
from astar_planner.ros.common.parameters import Parameters
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.common.process import run
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.common.timers import repeat
from astar_planner.ros.conversions import simulator_messages as messages
from astar_planner.ros.conversions import velocity_topic
from astar_planner.ros.conversions.grids import grid_message
from astar_planner.ros.conversions.poses import DEFAULT_FRAME, frame_of, matrix_from
from astar_planner.settings.rules import parse_list
from astar_planner.sim.demo_scene import DEMO_MAP, DEMO_TRIP
from astar_planner.sim.presets import PRESETS
from astar_planner.sim.scene import Disc, Scene, disc_from
from astar_planner.sim.simulated_robot import SimulatedRobot
from astar_planner.sim.trips import TripMaker, copy_discs

_PERIOD = 0.05  # seconds
_COMMAND_SECONDS = 0.5  # after which the wheels stop, as a real base's do
_CLICKED_RADIUS = 0.3
_LIST = "must be a list in square brackets"


class SimulatorNode(Node):  # type: ignore[misc]  # rclpy is untyped where mypy runs
    """Runs in real time, and localises perfectly."""

    def __init__(self) -> None:
        super().__init__("simulator_node")
        parameters = Parameters(self, lambda read: read.group(SimulatorSettings))
        self._settings = settings = parameters.value
        self._robot = robot = _build_robot(settings)
        self._diagnostics = Diagnostics(self, "simulation")
        self._command, self._commanded_at = Velocity(), -math.inf
        self._ticks, self._ticked_at = 0, time.monotonic()
        self._tf = self.create_publisher(TFMessage, "/tf", 100)
        self._odometry = self.create_publisher(Odometry, "odom", 10)
        self._scan = self.create_publisher(LaserScan, "scan", 5)
        self._markers = self.create_publisher(MarkerArray, "obstacles", 1)

        stamp, lidar = ros_time(self).to_msg(), robot.preset.lidar
        fixed = (
            (DEFAULT_FRAME, messages.ODOM, Pose(0, 0)),
            (messages.BASE, lidar.frame, Pose(lidar.x, 0)),
        )
        self.create_publisher(TFMessage, "/tf_static", TRANSIENT_LOCAL).publish(
            messages.transforms_message(stamp, *fixed)
        )
        grid, header = robot.scene.grid, Header(stamp=stamp, frame_id=DEFAULT_FRAME)
        self.create_publisher(OccupancyGrid, "map", TRANSIENT_LOCAL).publish(
            grid_message(grid, grid.data, header)
        )

        kind = velocity_topic.message_type(settings.enable_stamped_cmd_vel)
        self.create_subscription(kind, velocity_topic.TOPIC, self._on_command, 1)
        self.create_subscription(PointStamped, "clicked_point", self._on_click, 10)
        self.create_subscription(
            PoseWithCovarianceStamped, "initialpose", self._on_initial_pose, 10
        )
        repeat(self, _PERIOD, self._tick)
        parameters.follow(self._refuse_changes)
        self._diagnostics.report(OK, f"A {settings.robot} stands at {describe(robot.pose)}")

    def _refuse_changes(self, settings: SimulatorSettings) -> None:
        if settings != self._settings:
            raise ValueError("the simulator's parameters can only be set at start-up")

    def _on_command(self, message: Twist | TwistStamped) -> None:
        velocity = velocity_topic.velocity_from(message)
        self._command = velocity if math.isfinite(sum(velocity)) else Velocity()
        self._commanded_at = time.monotonic()

    def _on_click(self, message: PointStamped) -> None:
        robot, discs = self._robot, self._robot.scene.discs
        try:
            _check_frame(message.header)
            new = disc_from((message.point.x, message.point.y, _CLICKED_RADIUS), "the point")
            if hit := [disc for disc in discs if abs(disc.centre - new.centre) <= disc.radius]:
                discs.remove(hit[0])
            elif new.touches(robot.preset.body, robot.pose):
                raise ValueError("an obstacle there would land on the robot")
            else:
                discs.append(new)
        except ValueError as error:
            self._diagnostics.report(ERROR, f"Click ignored: {error}", part="input")
        else:
            self._diagnostics.report_recovery("input", "Click taken")

    def _on_initial_pose(self, message: PoseWithCovarianceStamped) -> None:
        pose = message.pose.pose
        try:
            _check_frame(message.header)
            self._robot.place(planar_pose(matrix_from(pose.position, pose.orientation)))
        except ValueError as error:
            self._diagnostics.report(ERROR, f"Initial pose ignored: {error}", part="input")
        else:
            self._diagnostics.report_recovery("input", "Initial pose taken")

    def _tick(self) -> None:
        robot, before, self._ticked_at = self._robot, self._ticked_at, time.monotonic()
        is_commanded = self._ticked_at - self._commanded_at < _COMMAND_SECONDS
        collisions = robot.collisions
        seconds = min(self._ticked_at - before, 4 * _PERIOD)
        robot.drive(self._command if is_commanded else Velocity(), seconds)
        if robot.collisions > collisions:
            text = f"Collision at {describe(robot.pose)}"
            self._diagnostics.report(ERROR, text, {"collisions": robot.collisions})

        stamp = ros_time(self).to_msg()
        self._tf.publish(
            messages.transforms_message(stamp, (messages.ODOM, messages.BASE, robot.pose))
        )
        if self._odometry.get_subscription_count():
            self._odometry.publish(messages.odometry_message(robot, stamp))
        self._ticks += 1
        if self._ticks % round(robot.preset.lidar.period / _PERIOD) == 0:
            if self._scan.get_subscription_count():
                self._scan.publish(messages.scan_message(robot, stamp))
            if self._markers.get_subscription_count():
                self._markers.publish(messages.markers_message(robot.scene.all_discs, stamp))


def _build_robot(settings: SimulatorSettings) -> SimulatedRobot:
    preset = PRESETS[settings.robot]
    scene = Scene(load_map(Path(settings.map).expanduser() if settings.map else DEMO_MAP))
    if settings.start:
        start = as_pose(parse_list(settings.start, f"start {_LIST}"), "start")
    elif settings.map:
        start = (
            TripMaker(scene.grid, preset.body.circumscribed_radius + 0.2)
            .make(settings.seed, 0)
            .start
        )
    else:
        start = DEMO_TRIP.start
    if settings.obstacles:
        scene.discs = _discs_in(settings.obstacles)
    elif not settings.map:
        scene.discs = copy_discs(DEMO_TRIP)
    return SimulatedRobot(preset, scene, start, settings.seed)


def _discs_in(text: str) -> list[Disc]:
    return [
        disc_from(numbers, "each of obstacles")
        for numbers in parse_list(text, f"obstacles {_LIST}")
    ]


def _check_frame(header: Header) -> None:
    if frame_of(header) not in (DEFAULT_FRAME, messages.ODOM):
        raise ValueError(f"its frame is '{frame_of(header)}'; set RViz's fixed frame to 'map'")


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the node until SIGINT or SIGTERM."""
    return run(SimulatorNode, "simulator_node", argv)


if __name__ == "__main__":
    sys.exit(main())
