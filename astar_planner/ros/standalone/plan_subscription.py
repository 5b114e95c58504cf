"""The follower's subscriptions to `plan`."""

from collections.abc import Callable
from functools import partial

from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from astar_planner.ros.common.qos import TRANSIENT_LOCAL, VOLATILE


class PlanSubscription:
    """Calls `receive` with each path, whatever the durability of its publisher.

    A transient local subscription gets the path that was published before it started, but does not
    match a volatile publisher, such as Nav2's planner. So there is one of each kind. Both get each
    new path from a transient local publisher, and the second copy is dropped undecoded.
    """

    def __init__(self, node: Node, receive: Callable[[Path], None]) -> None:
        self._receive = receive
        self._expected_copy: tuple[bool, bytes] | None = None
        for is_volatile, qos in ((False, TRANSIENT_LOCAL), (True, VOLATILE)):
            callback = partial(self._on_bytes, is_volatile)
            node.create_subscription(Path, "plan", callback, qos, raw=True)

    def _on_bytes(self, is_volatile: bool, data: bytes) -> None:
        if self._expected_copy == (is_volatile, data):
            self._expected_copy = None
        else:
            self._expected_copy = not is_volatile, data
            self._receive(deserialize_message(data, Path))
