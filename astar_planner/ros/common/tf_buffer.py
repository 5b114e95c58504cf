"""A tf2 buffer that reads `/tf` in batches, and recovers from a jump back in time."""

import time
from typing import NamedTuple

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage
from tf2_ros import Buffer

from astar_planner.ros.common.polling import POLLED, polling, ros_time
from astar_planner.ros.common.private_api import take_waiting

_QUEUE_DEPTH = 500
_AUTHORITY = "default_authority"  # as tf2's own listener has it
_MIN_JUMP = 1_000_000_000  # nanoseconds; as tf2's for the clock
_STUCK_SECONDS = 0.5  # if newer stamps came more recently, the old one was merely delayed


class _Newest(NamedTuple):
    stamp: int
    received_ros_time: int
    received_at: float  # on steady time


class TfBuffer(Buffer):  # type: ignore[misc]  # tf2_ros is untyped where mypy runs
    """Clears itself when a transform's stamps go back, and tracks the age of each.

    tf2 clears its buffer only when `/clock` goes back. After a step of the system clock, or if
    one old transform comes after that jump, it gives the same pose until time has caught up.
    """

    def __init__(self, node: Node, namespace: str = "") -> None:
        self._node, self._node_clock, self._log = node, node.get_clock(), node.get_logger()
        self._topic = node.create_subscription(
            TFMessage, f"{namespace}/tf", self._on_message, _QUEUE_DEPTH, callback_group=POLLED
        )
        self._polled_at = time.monotonic()  # what it now takes may have come at any time since
        self._newest: dict[str, _Newest] = {}  # by child frame
        super().__init__(node=node)
        kept = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(TFMessage, f"{namespace}/tf_static", self._on_static_message, kept)

    def catch_up(self) -> None:
        """Stores the transforms that have come. Call it before a lookup, and every so often."""
        with polling:
            ros_time(self._node)  # first, since a jump of the clock clears the buffer
            for message in take_waiting(self._topic, _QUEUE_DEPTH):
                self._on_message(message)
            self._polled_at = time.monotonic()

    def _on_static_message(self, message: TFMessage) -> None:
        for transform in message.transforms:
            self.set_transform_static(transform, _AUTHORITY)

    def _on_message(self, message: TFMessage) -> None:
        for transform in message.transforms:
            self._store(transform)

    def _store(self, transform: TransformStamped) -> None:
        child, stamp, now = transform.child_frame_id, stamp_of(transform), time.monotonic()
        newest = self._newest.get(child)
        if (
            newest
            and newest.stamp - stamp > _MIN_JUMP
            and self._polled_at - newest.received_at > _STUCK_SECONDS
        ):
            self._log.warning(f"TF's stamps for '{child}' have gone back; older ones are dropped")
            self.clear()
            newest = None
        if not newest or stamp > newest.stamp:
            self._newest[child] = _Newest(stamp, self._node_clock.now().nanoseconds, now)
        self.set_transform(transform, _AUTHORITY)

    def clear(self) -> None:
        """Drops all but the static transforms, also those that are still queued."""
        take_waiting(self._topic, _QUEUE_DEPTH)
        super().clear()
        self._newest = {}

    def age_of(self, stamp: int) -> float:
        """Seconds since `stamp`, or since it was received if its publisher's clock runs ahead."""
        now = ros_time(self._node).nanoseconds
        ages = [(now - stamp) / 1e9]
        for link in list(self._newest.values()):
            if link.stamp != stamp:
                continue
            if not self._node_clock.ros_time_is_active:
                ages.append(time.monotonic() - link.received_at)
            elif link.received_ros_time:  # nothing ages while a simulation is paused
                ages.append(abs(now - link.received_ros_time) / 1e9)
        return float(max(ages))


def stamp_of(transform: TransformStamped) -> int:
    """The stamp in nanoseconds. A lookup through static transforms only gives 0."""
    return int(transform.header.stamp.sec * 1_000_000_000 + transform.header.stamp.nanosec)
