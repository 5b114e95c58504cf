"""`planner_node`: a map and a goal in, a `nav_msgs/Path` out."""

import signal
import sys
from collections.abc import Sequence

import rclpy
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.subscription import Subscription

from astar_planner.ros.frames import FramedPose, Frames
from astar_planner.ros.messages import LATCHED, VOLATILE, map_from_message
from astar_planner.ros.node_settings import NodeSettings
from astar_planner.ros.outputs import ERROR, Outputs
from astar_planner.ros.parameters import Parameters
from astar_planner.ros.worker import Goal, Worker


class PlannerNode(Node):  # type: ignore[misc]  # rclpy is untyped where mypy runs
    """Checks each message, and hands it to the worker."""

    def __init__(self) -> None:
        super().__init__("planner_node")
        settings = Parameters(self, self._on_settings).settings
        self._outputs = Outputs(self)
        self._frames = Frames(self)
        self._worker = Worker(settings, self._frames, self._outputs)
        self._map_qos = _map_qos(settings)
        self._map_subscription = self._subscribe_to_map()
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 10)
        self.create_subscription(
            PoseWithCovarianceStamped, "initialpose", self._on_initial_pose, 10
        )

    def destroy_node(self) -> None:
        """Stops the worker before the publishers that it uses go."""
        self._worker.close()
        super().destroy_node()

    def _subscribe_to_map(self) -> Subscription:
        return self.create_subscription(OccupancyGrid, "map", self._on_map, self._map_qos)

    def _on_settings(self, settings: NodeSettings) -> None:
        self._worker.submit(settings=settings)
        if _map_qos(settings) is not self._map_qos:
            self._map_qos = _map_qos(settings)
            self.destroy_subscription(self._map_subscription)
            self._map_subscription = self._subscribe_to_map()

    def _on_map(self, message: OccupancyGrid) -> None:
        try:
            self._worker.submit(map=map_from_message(message))
        except ValueError as error:
            self._outputs.report(ERROR, f"Map ignored: {error}")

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


def _map_qos(settings: NodeSettings) -> QoSProfile:
    return LATCHED if settings.map_subscribe_transient_local else VOLATILE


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
