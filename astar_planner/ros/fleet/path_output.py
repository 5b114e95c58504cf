"""How a robot is given its released path, and the topic that does so for `follower_node`."""

from typing import Protocol

import numpy as np
from nav_msgs.msg import Path
from rclpy.node import Node
from std_msgs.msg import Header

from astar_planner.geometry import Floats
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.conversions import speed_limits
from astar_planner.ros.conversions.paths import serialized_path
from astar_planner.ros.conversions.poses import DEFAULT_FRAME
from astar_planner.ros.standalone.speed_limits_publisher import SpeedLimitsPublisher

NO_PATH: Floats = np.empty((0, 3))


class PathOutput(Protocol):
    """It begins by withdrawing any path that an earlier run of the node has left."""

    def send(self, poses: Floats, frame: str, limits: Floats) -> None:
        """Replaces the robot's path, and the speed limits along it. An empty one stops it."""

    def update(self, ahead: Floats) -> None:
        """Call it often, with the part of the path that the robot has yet to drive."""

    @property
    def fault(self) -> str:
        """Why the robot may not have its latest path; empty if all is well."""


class PlanTopic:
    """It is transient local, so a follower that starts or reconnects later gets the path too."""

    def __init__(self, node: Node, namespace: str) -> None:
        self._node = node
        self._publisher = node.create_publisher(Path, f"{namespace}/plan", TRANSIENT_LOCAL)
        self._limits = SpeedLimitsPublisher(node, f"{namespace}/{speed_limits.TOPIC}")
        self._publish(NO_PATH, DEFAULT_FRAME)

    def send(self, poses: Floats, frame: str, limits: Floats) -> None:
        self._limits.publish(limits)
        self._publish(poses, frame)

    def _publish(self, poses: Floats, frame: str) -> None:
        header = Header(stamp=ros_time(self._node).to_msg(), frame_id=frame)
        self._publisher.publish(serialized_path(poses, header))

    def update(self, ahead: Floats) -> None:
        """DDS does the resending."""

    @property
    def fault(self) -> str:
        if self._publisher.get_subscription_count():
            return ""
        return f"nothing subscribes to {self._publisher.topic_name}"
