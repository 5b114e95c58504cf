"""The keep-out mask and the speed mask of a fleet, as Nav2's mask servers publish them."""

import dataclasses

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from astar_planner.fleet import Fleet
from astar_planner.maps.grid_map import GridMap
from astar_planner.maps.speed_zones import SpeedZones
from astar_planner.params.node_settings import NodeSettings
from astar_planner.planners.traffic.rules import TrafficRules
from astar_planner.ros.common.diagnostics import ERROR, Diagnostics
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.conversions.grids import FramedMap, map_from_message
from astar_planner.ros.costmap.speed_mask import SpeedMaskSubscription


class ZoneInputs:
    """A mask in another frame than the map's is placed once, by `frames`.

    The speed zones are added to `traffic`.
    """

    def __init__(
        self, node: Node, frames: Frames, diagnostics: Diagnostics, traffic: TrafficRules
    ) -> None:
        self._frames, self._diagnostics, self._traffic = frames, diagnostics, traffic
        self._mask: FramedMap | None = None
        self._applied_mask: FramedMap | None = None
        self._applied_zones: SpeedZones | None = None
        on_mask = diagnostics.reporting_errors("Keep-out mask", self._on_mask)
        node.create_subscription(OccupancyGrid, NodeSettings.mask_topic, on_mask, TRANSIENT_LOCAL)
        self._speed_mask = SpeedMaskSubscription(node, frames, diagnostics)
        self._speed_mask.configure("the speed mask", NodeSettings.speed_filter_info_topic)

    def hand_over(self, fleet: Fleet, frame: str) -> bool:
        """Passes on what has changed. False if the fleet lacks a mask, and so must not move."""
        try:
            if (mask := self._mask) and mask is not self._applied_mask:
                fleet.set_keep_out(self._placed(mask, frame))
                self._applied_mask = mask
            if (zones := self._speed_mask.zones_in(frame)) is not self._applied_zones:
                fleet.set_traffic(dataclasses.replace(self._traffic, speed_zones=zones))
                self._applied_zones = zones
        except ValueError as error:
            self._diagnostics.report(ERROR, f"No more path is released: {error}", part="zones")
            return False
        self._diagnostics.report_recovery("zones", "The masks are in use")
        return True

    def _on_mask(self, message: OccupancyGrid) -> None:
        if not (new := map_from_message(message)).equals(self._mask):
            self._mask = new

    def _placed(self, mask: FramedMap, frame: str) -> GridMap:
        if mask.frame == frame:
            return mask.grid
        transform = self._frames.pose_of(mask.frame, frame, "the keep-out mask")
        return GridMap(mask.grid.data, mask.grid.resolution, transform.compose(mask.grid.origin))
