"""What `planner_node` publishes."""

import numpy as np
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.node import Node
from std_msgs.msg import Header, Int32

from astar_planner.costmap.costmap import Costmap
from astar_planner.geometry import Floats
from astar_planner.planners.planner import Planner
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.conversions import speed_limits
from astar_planner.ros.conversions.grids import costmap_message, grid_message
from astar_planner.ros.conversions.paths import serialized_path
from astar_planner.ros.costmap.throttle import Throttle
from astar_planner.ros.standalone.speed_limits_publisher import SpeedLimitsPublisher

_EXPLORED = np.int8(30)  # a faint shade in RViz's costmap colours, where 0 is clear


class PlannerPublishers:
    """Only the worker's thread publishes paths, so that they cannot overtake each other."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._plan = node.create_publisher(Path, "plan", TRANSIENT_LOCAL)
        self._costmap = node.create_publisher(OccupancyGrid, "costmap", TRANSIENT_LOCAL)
        self._explored = node.create_publisher(OccupancyGrid, "explored", TRANSIENT_LOCAL)
        self._limits = SpeedLimitsPublisher(node, speed_limits.TOPIC)
        self._progress = node.create_publisher(Int32, "goals_reached", TRANSIENT_LOCAL)
        self._watchers, self._goals_reached = 0, -1
        self._throttle = Throttle()

    def explored_has_new_subscriber(self) -> bool:
        """Since the last call."""
        before, self._watchers = self._watchers, int(self._explored.get_subscription_count())
        return self._watchers > before

    def publish_path(self, poses: Floats, frame: str, times: Floats | None = None) -> None:
        """Publishes on `plan`, which is transient local."""
        self._plan.publish(serialized_path(poses, self._header(frame), times))

    def publish_speed_limits(self, places: Floats) -> None:
        """Those of the path that is published next."""
        self._limits.publish(places)

    def publish_progress(self, goals_reached: int) -> None:
        """If it has changed."""
        if goals_reached != self._goals_reached:
            self._progress.publish(Int32(data=goals_reached))
        self._goals_reached = goals_reached

    def publish_costmap(self, costmap: Costmap, frame: str) -> None:
        """Publishes on `costmap`, which is transient local."""
        self._costmap.publish(costmap_message(costmap.field, self._header(frame)))
        self._throttle.note_sent(costmap.version)

    def publish_costmap_if_due(self, costmap: Costmap, frame: str, frequency: float) -> None:
        """Publishes a changed costmap, no more often than `frequency`."""
        if self._throttle.is_due(costmap.version, frequency):
            self.publish_costmap(costmap, frame)

    def publish_explored(self, planner: Planner, frame: str) -> None:
        """The cells that the planner has looked at, if anything subscribes to them."""
        if self._explored.get_subscription_count():
            cells = planner.explored() * _EXPLORED
            self._explored.publish(grid_message(planner.costmap.grid, cells, self._header(frame)))

    def _header(self, frame: str) -> Header:
        return Header(stamp=ros_time(self._node).to_msg(), frame_id=frame)
