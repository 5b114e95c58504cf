"""Nav2's costmap filters. Each learns of its mask from a `CostmapFilterInfo`."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

from nav2_msgs.msg import CostmapFilterInfo, SpeedLimit
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.publisher import Publisher

from astar_planner.errors import TransformError
from astar_planner.maps.grid_map import UNKNOWN
from astar_planner.params.costmap_section import CostmapSection, Filter
from astar_planner.ros.common.diagnostics import WARN, Diagnostics
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.common.subscriptions import Subscriptions, SubscriptionSpec
from astar_planner.ros.conversions.grids import FramedMap, map_from_message

_PERCENT, _ABSOLUTE = 1, 2  # types of a speed filter's info
_NO_LIMIT = 0.0


class FilterInfo:
    """The latest info of one filter.

    Attributes:
        message: None until it has come.
        received_at: When it did, on the steady clock.
    """

    def __init__(self, node: Node, diagnostics: Diagnostics, on_info: Callable[[], None]) -> None:
        self.message: CostmapFilterInfo | None = None
        self.received_at = -math.inf
        self._subscriptions, self._on_info = Subscriptions(node), on_info
        self._callback = diagnostics.reporting_errors("Filter info", self._receive)

    def configure(self, chosen: Filter | None) -> None:
        """Listens for that filter's info, or for none."""
        wanted = {}
        if chosen:
            topic = SubscriptionSpec(
                CostmapFilterInfo, chosen.info_topic, TRANSIENT_LOCAL, self._callback
            )
            wanted[f"{chosen.name}.filter_info_topic"] = topic
        self._subscriptions.update(wanted)

    def _receive(self, message: CostmapFilterInfo) -> None:
        self.message, self.received_at = message, time.monotonic()
        self._on_info()


class SpeedFilter:
    """Tells the controller the speed limit under the robot, whenever that changes."""

    def __init__(self, node: Node, frames: Frames, diagnostics: Diagnostics) -> None:
        self._node, self._frames, self._diagnostics = node, frames, diagnostics
        self._info = FilterInfo(node, diagnostics, self._subscribe_to_mask)
        self._mask_input = Subscriptions(node)
        self._mask: FramedMap | None = None
        self._publisher: tuple[str, Publisher] | None = None
        self._limit, self._subscribers = _NO_LIMIT, 0

    def configure(self, chosen: Filter | None) -> None:
        """Opens that filter's topics, or closes them for None."""
        self._info.configure(chosen)
        topic = chosen.speed_limit_topic if chosen else None
        if self._publisher and self._publisher[0] != topic:
            self._node.destroy_publisher(self._publisher[1])
            self._publisher = None
        if topic is None:
            self._mask_input.update({})
        elif not self._publisher:
            try:
                self._publisher = topic, self._node.create_publisher(SpeedLimit, topic, 10)
            except Exception as error:  # rclpy's exceptions share no base class
                raise ValueError(f"speed_limit_topic: cannot publish on {topic!r}") from error

    def tick(self, section: CostmapSection) -> None:
        """Publishes the limit at the robot's pose, if it has changed."""
        info, mask, chosen = self._info.message, self._mask, section.speed
        if not (chosen and chosen.is_enabled and info and mask and self._publisher):
            return
        with suppress(TransformError):
            x, y, _ = self._frames.robot_pose(mask.frame, section.settings.robot_base_frame)
            cell = mask.grid.cell_at(x, y)
            if cell and (value := int(mask.grid.data[cell[::-1]])) != UNKNOWN:
                self._announce(self._publisher[1], self._limit_for(value, info), info, section)

    def _limit_for(self, value: int, info: CostmapFilterInfo) -> float:
        limit = float(info.base + value * info.multiplier) if value else _NO_LIMIT
        if 0 <= limit <= (100 if info.type == _PERCENT else math.inf):
            return limit
        self._diagnostics.report(
            WARN, f"The speed mask's {value} gives {limit:g}: no limit", part="speed"
        )
        return _NO_LIMIT

    def _announce(
        self, publisher: Publisher, limit: float, info: CostmapFilterInfo, section: CostmapSection
    ) -> None:
        subscribers = publisher.get_subscription_count()
        # The topic is volatile, and a controller that starts within a zone must slow down too.
        if limit != self._limit or (limit != _NO_LIMIT and subscribers > self._subscribers):
            message = SpeedLimit(percentage=info.type == _PERCENT, speed_limit=limit)
            message.header.stamp = ros_time(self._node).to_msg()
            message.header.frame_id = section.global_frame
            publisher.publish(message)
        self._limit, self._subscribers = limit, subscribers

    def _subscribe_to_mask(self) -> None:
        info = self._info.message
        assert info
        if info.type not in (_PERCENT, _ABSOLUTE):
            self._info.message = None
            raise ValueError(f"its type is {info.type}, but a speed filter's is 1 or 2")
        on_mask = self._diagnostics.reporting_errors("Speed mask", self._receive_mask)
        mask = SubscriptionSpec(OccupancyGrid, info.filter_mask_topic, TRANSIENT_LOCAL, on_mask)
        self._mask_input.update({"filter_mask_topic": mask})

    def _receive_mask(self, message: OccupancyGrid) -> None:
        self._mask = map_from_message(message)
