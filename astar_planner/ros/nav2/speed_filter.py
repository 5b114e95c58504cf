"""Nav2's speed filter."""

import math
from contextlib import suppress

from nav2_msgs.msg import SpeedLimit
from rclpy.node import Node
from rclpy.publisher import Publisher

from astar_planner.errors import TransformError
from astar_planner.maps.grid_map import UNKNOWN
from astar_planner.maps.speed_zones import SpeedZones
from astar_planner.params.costmap_section import CostmapSection, Filter
from astar_planner.ros.common.diagnostics import WARN, Diagnostics
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.costmap.speed_mask import SpeedMaskSubscription

_NO_LIMIT = 0.0


def info_topic_of(chosen: Filter | None) -> tuple[str, str]:
    """The parameter's name and its value, for `FilterInfo.configure`."""
    return (f"{chosen.name}.filter_info_topic", chosen.info_topic) if chosen else ("", "")


class SpeedFilter:
    """Tells the controller the speed limit under the robot, whenever that changes."""

    def __init__(self, node: Node, frames: Frames, diagnostics: Diagnostics) -> None:
        self._node, self._frames, self._diagnostics = node, frames, diagnostics
        self._mask = SpeedMaskSubscription(node, frames, diagnostics)
        self._publisher: tuple[str, Publisher] | None = None
        self._limit, self._subscribers = _NO_LIMIT, 0

    def zones(self, section: CostmapSection) -> SpeedZones | None:
        """In the costmap's frame, while the filter is on."""
        is_on = section.speed and section.speed.is_enabled
        return self._mask.zones_in(section.global_frame) if is_on else None

    def configure(self, chosen: Filter | None) -> None:
        """Opens that filter's topics, or closes them for None."""
        self._mask.configure(*info_topic_of(chosen))
        topic = chosen.speed_limit_topic if chosen else None
        if self._publisher and self._publisher[0] != topic:
            self._node.destroy_publisher(self._publisher[1])
            self._publisher = None
        if topic is not None and not self._publisher:
            try:
                self._publisher = topic, self._node.create_publisher(SpeedLimit, topic, 10)
            except Exception as error:  # rclpy's exceptions share no base class
                raise ValueError(f"speed_limit_topic: cannot publish on {topic!r}") from error

    def tick(self, section: CostmapSection) -> None:
        """Publishes the limit at the robot's pose, if it has changed."""
        latest, chosen = self._mask.latest, section.speed
        if not (chosen and chosen.is_enabled and latest and self._publisher):
            return
        zones, frame = latest
        with suppress(TransformError):
            x, y, _ = self._frames.robot_pose(frame, section.settings.robot_base_frame)
            cell = zones.mask.cell_at(x, y)
            if cell and (value := int(zones.mask.data[cell[::-1]])) != UNKNOWN:
                self._announce(self._publisher[1], self._limit_for(value, zones), zones, section)

    def _limit_for(self, value: int, zones: SpeedZones) -> float:
        if (limit := zones.limit_of(value)) < math.inf:
            return limit
        if value and (given := zones.base + value * zones.multiplier):
            text = f"The speed mask's {value} gives {given:g}: no limit"
            self._diagnostics.report(WARN, text, part="speed")
        return _NO_LIMIT

    def _announce(
        self, publisher: Publisher, limit: float, zones: SpeedZones, section: CostmapSection
    ) -> None:
        subscribers = publisher.get_subscription_count()
        # The topic is volatile, and a controller that starts within a zone must slow down too.
        if limit != self._limit or (limit != _NO_LIMIT and subscribers > self._subscribers):
            message = SpeedLimit(percentage=zones.is_percent, speed_limit=limit)
            message.header.stamp = ros_time(self._node).to_msg()
            message.header.frame_id = section.global_frame
            publisher.publish(message)
        self._limit, self._subscribers = limit, subscribers
