"""A node's statuses, on `/diagnostics` and in the log.

Not `diagnostic_updater`: its timer runs on ROS time, so it falls silent while a simulation is
paused, and by default its status names lack the namespace, so two robots' would be the same.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

from astar_planner.ros.common.error_reporting import reason_of
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.common.timers import repeat

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


class Diagnostics:
    """One status for the node's `job`, and one for each `part` (an input, say) that fails."""

    def __init__(self, node: Node, job: str) -> None:
        self._node, self._job = node, job
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._statuses: dict[str, DiagnosticStatus] = {}
        self._status_lock = threading.RLock()
        self._is_batching = False
        repeat(node, 1.0, self._publish_status)

    def report(
        self,
        level: bytes,
        text: str,
        values: Mapping[str, object] | None = None,
        part: str = "",
    ) -> None:
        """Sets the status of one `part` on `/diagnostics`, and logs it if it has changed."""
        status = DiagnosticStatus(
            level=level,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: {part or self._job}",
            message=text,
            hardware_id="none",
            values=[KeyValue(key=key, value=str(item)) for key, item in (values or {}).items()],
        )
        with self._status_lock:
            old, self._statuses[part] = self._statuses.get(part), status
            if not old or old.message != text:
                self._log(level, text)
            if old != status and not self._is_batching:
                self._publish_status()

    @contextmanager
    def batched(self) -> Iterator[None]:
        """Publishes the reports within it as one message, as each message holds every status."""
        with self._status_lock:
            self._is_batching = True
            try:
                yield
            finally:
                self._is_batching = False
            self._publish_status()

    def report_recovery(self, part: str, text: str) -> None:
        """Sets a `part` back to OK, if it has ever been reported."""
        if part in self._statuses:
            self.report(OK, text, part=part)

    def reporting_errors(
        self, what: str, receive: Callable[[Any], None], then: Callable[[], None] = lambda: None
    ) -> Callable[[Any], None]:
        """Wraps a subscription's callback: its exception is reported, and `then` always runs."""

        def callback(message: object) -> None:
            try:
                receive(message)
            except Exception as error:
                self.report(ERROR, f"{what} ignored: {reason_of(error)}", part=what)
            else:
                self.report_recovery(what, f"{what} taken")
            then()

        return callback

    def _log(self, level: bytes, text: str) -> None:
        # rclpy ties each call site to one severity.
        if level == OK:
            self._node.get_logger().info(text)
        elif level == WARN:
            self._node.get_logger().warning(text)
        else:
            self._node.get_logger().error(text)

    def _publish_status(self) -> None:
        with self._status_lock:
            header = Header(stamp=ros_time(self._node).to_msg())
            self._publisher.publish(
                DiagnosticArray(header=header, status=list(self._statuses.values()))
            )
