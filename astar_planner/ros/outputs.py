"""What `planner_node` publishes: the path, the costmap and its state of health."""

import threading
from collections.abc import Mapping

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header

from astar_planner.costmap.costmap import Costmap
from astar_planner.geometry import Floats
from astar_planner.ros.messages import LATCHED, costmap_message, path_message

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
NO_POSES = np.empty((0, 3))


class Outputs:
    """The node's publishers. Any thread may use them."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._plan = node.create_publisher(Path, "plan", LATCHED)
        self._costmap = node.create_publisher(OccupancyGrid, "costmap", LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._statuses: dict[str, DiagnosticStatus] = {}
        self._status_lock = threading.RLock()
        # Steady time, so that a paused simulation does not make the node look dead.
        node.create_timer(1.0, self._publish_status, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def publish_path(self, poses: Floats, frame: str) -> None:
        """Latches a path on `plan`."""
        self._plan.publish(path_message(poses, self._header(frame)))

    def publish_costmap(self, costmap: Costmap, frame: str) -> None:
        """Latches a costmap on `costmap`."""
        self._costmap.publish(costmap_message(costmap, self._header(frame)))

    def report(
        self,
        level: bytes,
        text: str,
        values: Mapping[str, object] | None = None,
        part: str = "planning",
    ) -> None:
        """Sets the status of one `part` on `/diagnostics`, and logs it, if it is news."""
        status = DiagnosticStatus(
            level=level,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: {part}",
            message=text,
            hardware_id="none",
            values=[KeyValue(key=key, value=str(item)) for key, item in (values or {}).items()],
        )
        with self._status_lock:
            old, self._statuses[part] = self._statuses.get(part), status
            if not old or old.message != text:
                self._log(level, text)
            if old != status:
                self._publish_status()

    def report_recovery(self, part: str, text: str) -> None:
        """Ends the trouble of a `part`, if it has had any."""
        if part in self._statuses:
            self.report(OK, text, part=part)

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
            self._diagnostics.publish(
                DiagnosticArray(header=self._header(""), status=list(self._statuses.values()))
            )

    def _header(self, frame: str) -> Header:
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame)
