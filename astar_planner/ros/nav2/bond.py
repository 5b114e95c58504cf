"""The heartbeat that tells Nav2's lifecycle manager that a server is alive."""

import threading
import uuid

from bond.msg import Status
from rclpy.node import Node

from astar_planner.ros.common.polling import ros_time

_TIMEOUT = 4.0  # seconds, as Nav2's servers state it


class Heartbeat:
    """Publishes the bond's heartbeat. Like Nav2's servers, it ignores the loss of the manager's.

    It has a thread of its own, so neither a paused simulation nor a slow callback can stop it.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(Status, "bond", 5)  # early, to be discovered
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, period: float) -> None:
        """Forms a new bond, unless `period` is 0 or less."""
        if period > 0:
            self._stopped.clear()
            self._thread = threading.Thread(target=self._beat, args=[period], daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """Breaks the bond, if there is one."""
        if self._thread:
            self._stopped.set()
            self._thread.join()
            self._thread = None

    def _beat(self, period: float) -> None:
        status = Status(
            id=self._node.get_name(),
            instance_id=str(uuid.uuid4()),
            active=True,
            heartbeat_timeout=_TIMEOUT,
            heartbeat_period=period,
        )
        while True:
            status.header.stamp = ros_time(self._node).to_msg()
            self._publisher.publish(status)
            if not status.active:
                return
            status.active = not self._stopped.wait(period)
