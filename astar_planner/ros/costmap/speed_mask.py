"""A speed mask as Nav2's servers publish it: a `CostmapFilterInfo` names its topic."""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from astar_planner.maps.speed_zones import SpeedZones
from astar_planner.ros.common.diagnostics import Diagnostics
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.common.subscriptions import Subscriptions, SubscriptionSpec
from astar_planner.ros.conversions.grids import FramedMap, map_from_message

if TYPE_CHECKING:
    from nav2_msgs.msg import CostmapFilterInfo

_PERCENT, _ABSOLUTE = 1, 2  # types of a speed filter's info


class FilterInfo:
    """The latest info of one of Nav2's costmap filters.

    Attributes:
        message: None until it has come.
        received_at: When it did, on the steady clock.
    """

    def __init__(self, node: Node, diagnostics: Diagnostics, on_info: Callable[[], None]) -> None:
        self.message: CostmapFilterInfo | None = None
        self.received_at = -math.inf
        self._logger = node.get_logger()
        self._subscriptions, self._on_info = Subscriptions(node), on_info
        self._callback = diagnostics.reporting_errors("Filter info", self._receive)

    def configure(self, parameter: str, topic: str) -> None:
        """Listens on the topic that this parameter names, unless that is empty."""
        try:
            from nav2_msgs.msg import CostmapFilterInfo  # `planner_node` must run without Nav2
        except ImportError:
            if topic:
                self._logger.info(f"{parameter} is not listened to, as nav2_msgs is not installed")
            return
        spec = SubscriptionSpec(CostmapFilterInfo, topic, TRANSIENT_LOCAL, self._callback)
        self._subscriptions.update({parameter: spec} if topic else {})

    def _receive(self, message: "CostmapFilterInfo") -> None:
        self.message, self.received_at = message, time.monotonic()
        self._on_info()


class SpeedMaskSubscription:
    """Calls `on_change` when the zones have changed.

    Attributes:
        latest: The zones and their frame; None until the info and the mask have both come.
    """

    def __init__(
        self,
        node: Node,
        frames: Frames,
        diagnostics: Diagnostics,
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.latest: tuple[SpeedZones, str] | None = None
        self._frames, self._on_change = frames, on_change
        self._info, self._mask_input = (
            FilterInfo(node, diagnostics, self._on_info),
            Subscriptions(node),
        )
        self._on_mask = diagnostics.reporting_errors("Speed mask", self._receive_mask)
        self._mask: FramedMap | None = None
        self._placed: tuple[object, str, SpeedZones] | None = None

    def configure(self, parameter: str, info_topic: str) -> None:
        """As for `FilterInfo`. With no topic, there are no zones."""
        self._info.configure(parameter, info_topic)
        if not info_topic:
            self._mask_input.update({})
            self.latest = self._mask = None

    def zones_in(self, map_frame: str) -> SpeedZones | None:
        """A mask in another frame is placed once. Raises a ValueError if TF cannot do that."""
        if not (latest := self.latest) or latest[1] == map_frame:
            return latest[0] if latest else None
        if not self._placed or self._placed[:2] != (latest, map_frame):
            pose = self._frames.pose_of(latest[1], map_frame, "the speed mask")
            self._placed = latest, map_frame, latest[0].moved(pose)
        return self._placed[2]

    def _on_info(self) -> None:
        info = self._info.message
        assert info
        if info.type not in (_PERCENT, _ABSOLUTE):
            self._info.message = None
            raise ValueError(f"its type is {info.type}, but a speed filter's is 1 or 2")
        mask = SubscriptionSpec(
            OccupancyGrid, info.filter_mask_topic, TRANSIENT_LOCAL, self._on_mask
        )
        self._mask_input.update({"filter_mask_topic": mask})
        self._update()

    def _receive_mask(self, message: OccupancyGrid) -> None:
        self._mask = map_from_message(message)
        self._update()

    def _update(self) -> None:
        if (info := self._info.message) and self._mask:
            zones = SpeedZones(self._mask.grid, info.base, info.multiplier, info.type == _PERCENT)
            self.latest = zones, self._mask.frame
            self._on_change()
