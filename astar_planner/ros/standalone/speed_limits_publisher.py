"""Gives `follower_node` the speed limits that go with each path."""

from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from astar_planner.geometry import Floats
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.conversions.speed_limits import speed_limits_message


class SpeedLimitsPublisher:
    """Call `publish` before each path."""

    def __init__(self, node: Node, topic: str) -> None:
        self._publisher = node.create_publisher(Float64MultiArray, topic, TRANSIENT_LOCAL)
        self._had_limits = True  # the follower may still have those of an earlier run

    def publish(self, places: Floats) -> None:
        """Unless there are none, and were none before."""
        if len(places) or self._had_limits:
            self._publisher.publish(speed_limits_message(places))
        self._had_limits = bool(len(places))
