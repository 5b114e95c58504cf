"""Publishes `planner_node`'s `map_file`, so that a map can be tried with no map server."""

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Header

from astar_planner.maps.loading import load_map
from astar_planner.params.node_settings import NodeSettings
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.conversions.grids import grid_message


class MapFilePublisher:
    """The node gets it on `map` like any other, and so does RViz."""

    def __init__(self, node: Node) -> None:
        self._node, self._published = node, ("", "")
        self._publisher: Publisher | None = None

    def configure(self, settings: NodeSettings) -> None:
        """Publishes the file if it is a new one. Raises a ValueError if it cannot be read."""
        wanted = settings.map_file, settings.global_frame
        if settings.map_file and wanted != self._published:
            grid = load_map(settings.map_file)
            header = Header(stamp=ros_time(self._node).to_msg(), frame_id=settings.global_frame)
            self._publisher = self._publisher or self._node.create_publisher(
                OccupancyGrid, "map", TRANSIENT_LOCAL
            )
            self._publisher.publish(grid_message(grid, grid.data, header))
        self._published = wanted
