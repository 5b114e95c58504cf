"""Subscriptions that do not wake Python: their messages wait in DDS until they are asked for.

rclpy's executor takes about a millisecond for each message, and `/clock` can have a thousand a
second.
"""

import threading
import time

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from astar_planner.ros.common.private_api import take_waiting


class PolledGroup(CallbackGroup):  # type: ignore[misc]  # rclpy is untyped where mypy runs
    """An executor leaves the entities of this group alone."""

    def can_execute(self, entity: object) -> bool:
        return False

    def beginning_execution(self, entity: object) -> bool:
        return False

    def ending_execution(self, entity: object) -> None:
        """It never begins."""


POLLED = PolledGroup()
polling = threading.RLock()  # so that two threads do not apply messages out of order


def poll_the_clock(node: Node) -> None:
    """Takes the node's `/clock` away from the executor, which must not be spinning yet."""
    for subscription in node.subscriptions:
        if subscription.msg_type is Clock:
            subscription.callback_group = POLLED


def ros_time(node: Node) -> Time:
    """The node's time. Use this and not its clock, which only this keeps up with a simulation."""
    clock = node.get_clock()
    if clock.ros_time_is_active:
        with polling:
            for subscription in node.subscriptions:
                if subscription.msg_type is Clock and subscription.callback_group is POLLED:
                    for message in take_waiting(subscription, most=1):
                        subscription.callback(message)
    return clock.now()


def robot_seconds(node: Node) -> float:
    """For deadlines: a simulation's time or else the steady clock, which is never set."""
    is_simulated = node.get_clock().ros_time_is_active
    return float(ros_time(node).nanoseconds / 1e9) if is_simulated else time.monotonic()
