"""What Nav2's global costmap publishes, for RViz, the smoother and the route server."""

import functools
import math
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PolygonStamped
from map_msgs.msg import OccupancyGridUpdate
from nav2_msgs.msg import Costmap as CostmapMessage
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costmap import Costmap
from astar_planner.geometry import Floats, Pose
from astar_planner.maps.box import Box
from astar_planner.params.costmap_section import CostmapSection
from astar_planner.robot import Robot
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.conversions.footprints import polygon_message
from astar_planner.ros.conversions.grids import costmap_message, data_field, occupancy_from_costs
from astar_planner.ros.conversions.poses import pose_message
from astar_planner.ros.costmap.throttle import Throttle
from astar_planner.ros.nav2 import distros


class CostmapTopics:
    """The publishers under `global_costmap/`."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers = [
            _CostmapPublisher(
                node, "costmap", OccupancyGrid, costmap_message, OccupancyGridUpdate, _grid_update
            ),
            _CostmapPublisher(
                node, "costmap_raw", CostmapMessage, raw_message, distros.CostmapUpdate, _raw_update
            ),
        ]
        self._footprint = node.create_publisher(
            PolygonStamped, "global_costmap/published_footprint", 10
        )

    @property
    def footprint_has_subscribers(self) -> bool:
        """Whether anything subscribes to `published_footprint`."""
        return bool(self._footprint.get_subscription_count())

    def publish(self, costmap: Costmap, section: CostmapSection) -> None:
        """Sends what is due. Only the thread that changes the costmap may call it."""
        header = Header(stamp=ros_time(self._node).to_msg(), frame_id=section.global_frame)
        for publisher in self._publishers:
            publisher.publish(costmap, section, header)

    def publish_footprint(self, robot: Robot, pose: Pose, frame: str, stamp: Time) -> None:
        """The padded footprint, where the robot stood at `stamp`."""
        header = Header(stamp=stamp.to_msg(), frame_id=frame)
        self._footprint.publish(polygon_message(_padded_footprint(robot), pose, header))


class _CostmapPublisher:
    """A transient local topic of full costmaps, and another of updates."""

    def __init__(
        self,
        node: Node,
        name: str,
        kind: type,
        whole: Callable[[CostField, Header], Any],
        update_kind: type | None,
        update: Callable[[CostField, Box, Header], Any],
    ) -> None:
        topic = f"global_costmap/{name}"
        self._whole, self._update = whole, update
        self._publisher = node.create_publisher(kind, topic, TRANSIENT_LOCAL)
        self._updates = update_kind and node.create_publisher(
            update_kind, f"{topic}_updates", TRANSIENT_LOCAL
        )
        self._field: Callable[[], CostField | None] = lambda: None  # weak, so cleanup frees it
        self._throttle = Throttle()
        self._subscribers, self._is_full_costmap_stale = 0, False

    def publish(self, costmap: Costmap, section: CostmapSection, header: Header) -> None:
        field, subscribers = costmap.field, self._publisher.get_subscription_count()
        needs_all = field is not self._field() or (
            self._is_full_costmap_stale and subscribers > self._subscribers
        )
        self._subscribers = subscribers
        is_due = self._throttle.is_due(costmap.version, section.settings.publish_frequency)
        if not (needs_all or is_due):
            return
        all_read_updates = (
            self._updates and 0 < subscribers <= self._updates.get_subscription_count()
        )
        if (
            self._updates
            and all_read_updates
            and not (needs_all or section.global_costmap.always_send_full_costmap)
        ):
            box = functools.reduce(Box.joined, costmap.changes_since(self._throttle.version))
            self._updates.publish(self._update(field, box, header))
            self._is_full_costmap_stale = True
        else:
            self._publisher.publish(self._whole(field, header))
            self._is_full_costmap_stale = False
        self._field = weakref.ref(field)
        self._throttle.note_sent(costmap.version)


def raw_message(field: CostField, header: Header) -> CostmapMessage:
    """The costs from 0 to 255, for `costmap_raw` and `get_costmap`."""
    message, grid = CostmapMessage(header=header), field.grid
    meta = message.metadata
    meta.map_load_time = meta.update_time = header.stamp
    meta.layer, meta.resolution, meta.origin = "master", grid.resolution, pose_message(*grid.origin)
    meta.size_x, meta.size_y = grid.width, grid.height
    message.data = data_field(field.costs)
    return message


def _raw_update(field: CostField, box: Box, header: Header) -> Any:
    assert distros.CostmapUpdate
    message = distros.CostmapUpdate(header=header, x=box.left, y=box.bottom)
    message.size_y, message.size_x = field.costs[box.slices].shape
    message.data = data_field(field.costs[box.slices])
    return message


def _grid_update(field: CostField, box: Box, header: Header) -> OccupancyGridUpdate:
    message = OccupancyGridUpdate(header=header, x=box.left, y=box.bottom)
    message.height, message.width = field.costs[box.slices].shape
    message.data = data_field(occupancy_from_costs(field.costs[box.slices]))
    return message


def _padded_footprint(robot: Robot) -> Floats:
    """As Nav2 draws it: 16 corners for a circle, and a polygon's pushed out along each axis."""
    if robot.footprint is not None:
        padded: Floats = robot.footprint + np.sign(robot.footprint) * robot.padding
        return padded
    angles = np.arange(16) * math.tau / 16
    return np.column_stack([robot.radius * np.cos(angles), robot.radius * np.sin(angles)])
