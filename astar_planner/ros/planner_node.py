"""`planner_node`: a map, sensor readings and a goal in, a `nav_msgs/Path` out."""

import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import rclpy
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import LaserScan, PointCloud2
from std_srvs.srv import Empty

from astar_planner.ros.frames import FramedPose, Frames
from astar_planner.ros.messages import LATCHED, VOLATILE
from astar_planner.ros.node_settings import NodeSettings
from astar_planner.ros.outputs import ERROR, Outputs
from astar_planner.ros.parameters import Parameters, Sources
from astar_planner.ros.subscriptions import Subscriptions, Wanted
from astar_planner.ros.worker import Goal, Worker
from astar_planner.ros.world import World

_PATCHES = QoSProfile(depth=1000)  # unlike a map, a patch does not make up for a lost one
_READINGS = {"LaserScan": LaserScan, "PointCloud2": PointCloud2}


class PlannerNode(Node):  # type: ignore[misc]  # rclpy is untyped where mypy runs
    """Checks each message, and hands it to the worker."""

    def __init__(self) -> None:
        super().__init__("planner_node")
        parameters = Parameters(self)
        self._settings = parameters.settings
        self._outputs = Outputs(self)
        self._frames = Frames(self)
        self._world = World(self._frames, self._outputs)
        self._worker = Worker(self._settings, self._world, self._frames, self._outputs)
        self._inputs = Subscriptions(self)
        parameters.follow(self._on_settings)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 10)
        self.create_subscription(
            PoseWithCovarianceStamped, "initialpose", self._on_initial_pose, 10
        )
        self.create_service(Empty, "~/clear_marks", self._on_clear_marks)
        self._worker.start()

    def destroy_node(self) -> None:
        """Stops the worker before the publishers that it uses go."""
        self._worker.close()
        super().destroy_node()

    def _on_settings(self, settings: NodeSettings, sources: Sources) -> None:
        self._inputs.keep(self._wanted_topics(settings, sources))
        self._world.sensors.configure(sources)
        if settings != self._settings:
            self._settings = settings
            self._worker.submit(settings=settings)

    def _wanted_topics(self, settings: NodeSettings, sources: Sources) -> dict[str, Wanted]:
        inbox = self._world.inbox
        map_qos = LATCHED if settings.map_subscribe_transient_local else VOLATILE
        on_map = partial(self._hand_over, "Map", inbox.receive_map)
        wanted = {"map": Wanted(OccupancyGrid, "map", map_qos, on_map)}
        if settings.subscribe_to_updates:
            on_patch = partial(self._hand_over, "Map update", inbox.receive_patch)
            topic = self.resolve_topic_name("map") + "_updates"  # follows a remapped map
            wanted["subscribe_to_updates"] = Wanted(OccupancyGridUpdate, topic, _PATCHES, on_patch)
        if settings.mask_topic:
            on_mask = partial(self._hand_over, "Keep-out mask", inbox.receive_mask)
            wanted["mask_topic"] = Wanted(OccupancyGrid, settings.mask_topic, LATCHED, on_mask)
        for name, source in sources.items():
            on_reading = partial(self._on_reading, name)
            kind, topic = _READINGS[source.data_type], source.topic or name
            wanted[f"{name}.topic"] = Wanted(kind, topic, qos_profile_sensor_data, on_reading)
        return wanted

    def _hand_over(self, what: str, receive: Callable[[Any], None], message: object) -> None:
        try:
            receive(message)
        except ValueError as error:
            self._outputs.report(ERROR, f"{what} ignored: {error}", part=what)
        else:
            self._outputs.report_recovery(what, f"{what} taken")
        self._worker.wake()

    def _on_reading(self, source: str, message: LaserScan | PointCloud2) -> None:
        self._world.sensors.receive(source, message)
        self._worker.wake()

    def _on_clear_marks(self, _: Empty.Request, response: Empty.Response) -> Empty.Response:
        self._world.clear_marks.set()
        self._worker.wake()
        return response

    def _on_goal(self, message: PoseStamped) -> None:
        try:
            goal = Goal(FramedPose.from_message(message.header, message.pose))
        except ValueError as error:
            goal = Goal(None, f"Goal refused: {error}")
            self._outputs.report(ERROR, goal.refusal)  # now, in case the next goal overtakes it
        self._worker.submit(goal=goal)

    def _on_initial_pose(self, message: PoseWithCovarianceStamped) -> None:
        try:
            pose = FramedPose.from_message(message.header, message.pose.pose)
        except ValueError as error:
            self._outputs.report(ERROR, f"Initial pose ignored: {error}")
            return
        if not self._frames.has_seen_robot:  # with a robot, it is meant for the localiser
            self._worker.submit(initial_pose=pose)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the node until SIGINT or SIGTERM."""
    # rclpy's own handlers would shut ROS down under the worker, in the middle of publishing.
    stop_signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: stop_signals.append(received))
    try:
        rclpy.init(args=argv, signal_handler_options=SignalHandlerOptions.NO)
        node = PlannerNode()
    except (ValueError, RuntimeError) as error:
        print("planner_node: error:", *str(error).splitlines(), file=sys.stderr)
        rclpy.try_shutdown()
        return 2

    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not stop_signals:
            executor.spin_once(timeout_sec=0.1)
    finally:
        # `ros2 launch` follows the terminal's Ctrl-C with one of its own.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        executor.shutdown()
        node.destroy_node()
        rclpy.try_shutdown()
    return 0


if __name__ == "__main__":
    sys.exit(main())
