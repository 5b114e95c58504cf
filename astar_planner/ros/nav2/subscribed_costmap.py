"""The stock server's global costmap, as it publishes it. Every layer counts, whoever wrote it."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from nav2_msgs.msg import Costmap as CostmapMessage
from numpy.typing import NDArray
from rclpy.node import Node

from astar_planner.assembly import build_costmap
from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import GridMap
from astar_planner.navigation.multi_goal import LEAST_PADDING
from astar_planner.ros.common.diagnostics import Diagnostics
from astar_planner.ros.common.qos import MAP_UPDATES, TRANSIENT_LOCAL
from astar_planner.ros.common.subscriptions import Subscriptions, SubscriptionSpec
from astar_planner.ros.conversions.grids import cells_from, geometry_from
from astar_planner.ros.conversions.poses import frame_of
from astar_planner.ros.costmap.patches import PendingPatch
from astar_planner.ros.nav2 import distros
from astar_planner.ros.params.costmap_section import CostmapSection

_TOPIC = "global_costmap/costmap_raw"


class SubscribedCostmap:
    """A `CostmapSource`. Its costs are never below the stock ones, and it adds no inflation."""

    def __init__(
        self,
        node: Node,
        section: CostmapSection,
        diagnostics: Diagnostics,
        wake: Callable[[], None],
    ) -> None:
        self.section = section
        self._node, self._wake = node, wake
        self._lock = threading.Lock()
        self._latest: tuple[GridMap, NDArray[np.uint8]] | None = None  # the geometry, and the costs
        self._pending = PendingPatch()
        self._costmap: Costmap | None = None
        self._built_for: tuple[GridMap, object] | None = None
        on_costs = diagnostics.reporting_errors("Costmap", self._receive, wake)
        wanted = {"costmap": SubscriptionSpec(CostmapMessage, _TOPIC, TRANSIENT_LOCAL, on_costs)}
        if distros.CostmapUpdate:
            on_update = diagnostics.reporting_errors("Costmap update", self._receive_update, wake)
            topic = node.resolve_topic_name(_TOPIC) + "_updates"
            wanted["updates"] = SubscriptionSpec(
                distros.CostmapUpdate, topic, MAP_UPDATES, on_update
            )
        self._subscriptions = Subscriptions(node)
        self._subscriptions.update(wanted)

    def configure(self, section: CostmapSection) -> None:
        """Takes on a new shape for the robot."""
        self.section = section
        self._wake()

    def refresh(self) -> Costmap | None:
        """Applies the costs that have come. None until there is a costmap."""
        settings = self.section.settings
        with self._lock:
            if not self._latest:
                return None
            grid, costs = self._latest
            is_built = self._built_for == (grid, settings)
            if not is_built:
                self._pending.add(grid.bounds)
            patch = self._pending.take(costs)
        if not (is_built and self._costmap):
            self._costmap = build_costmap(grid, settings, LEAST_PADDING)
        self._built_for = None  # so that a failure here forces a rebuild
        if patch:
            self._costmap.update_costs(*patch)
        self._built_for = grid, settings
        return self._costmap

    def publish(self) -> None:
        """The stock server does that."""

    def missing_input(self) -> str:
        """The input that a goal has to wait for, if any."""
        topic = self._node.resolve_topic_name(_TOPIC)
        if not self._costmap:
            return (
                f"no costmap has come on the topic '{topic}'; is the stock planner_server active?"
            )
        if not self._node.count_publishers(topic):
            return f"nothing publishes the topic '{topic}' any more"
        return ""

    def close(self) -> None:
        """Ends its subscriptions."""
        self._subscriptions.update({})

    def _receive(self, message: CostmapMessage) -> None:
        meta, frame = message.metadata, frame_of(message.header)
        if frame != self.section.global_frame:
            raise ValueError(f"it is in frame '{frame}', which is not global_frame")
        costs = cells_from(message.data, meta.size_x, meta.size_y).view(np.uint8)
        geometry = geometry_from(meta.resolution, meta.origin)
        grid = self._latest[0] if self._latest else None
        if not grid or (grid.data.shape, grid.resolution, grid.origin) != (costs.shape, *geometry):
            grid = GridMap(np.zeros(costs.shape, np.int8), *geometry)
        with self._lock:
            self._latest = grid, costs
            self._pending.clear()
            self._pending.add(grid.bounds)

    def _receive_update(self, message: Any) -> None:
        values = cells_from(message.data, message.size_x, message.size_y).view(np.uint8)
        with self._lock:
            if not self._latest:
                raise ValueError("no costmap has come yet")
            grid, costs = self._latest
            self._pending.write(costs, grid.box_for(message.x, message.y, values), values)
