"""The subscriptions that feed a `CostmapUpdater`: maps, patches, the keep-out mask and sensors."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeAlias

from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import LaserScan, PointCloud2

from astar_planner.ros.common.diagnostics import Diagnostics
from astar_planner.ros.common.subscriptions import Subscriptions, Wanted
from astar_planner.ros.conversions.messages import LATCHED, VOLATILE
from astar_planner.ros.costmap.updater import CostmapUpdater
from astar_planner.ros.params.node_settings import NodeSettings, SourceSettings

Sources: TypeAlias = Mapping[str, SourceSettings]
PATCHES = QoSProfile(depth=1000)  # unlike a map, a patch does not make up for a lost one
_READINGS = {"LaserScan": LaserScan, "PointCloud2": PointCloud2}


class CostmapSubscriptions:
    """Hands each message to the world, and then calls `wake`."""

    def __init__(
        self, node: Node, world: CostmapUpdater, health: Diagnostics, wake: Callable[[], None]
    ) -> None:
        self._node, self._world, self._health, self._wake = node, world, health, wake
        self._subscriptions = Subscriptions(node)

    def follow(self, settings: NodeSettings, sources: Sources, map_topic: str = "map") -> None:
        """Subscribes to just what the settings ask for, or raises ValueError."""
        inbox, guarded = self._world.inbox, partial(self._health.guarded, then=self._wake)
        map_qos = LATCHED if settings.map_subscribe_transient_local else VOLATILE
        wanted = {
            "map": Wanted(OccupancyGrid, map_topic, map_qos, guarded("Map", inbox.receive_map))
        }
        if settings.subscribe_to_updates:
            on_patch = guarded("Map update", inbox.receive_patch)
            topic = self._node.resolve_topic_name(map_topic) + "_updates"  # follows a remapped map
            wanted["subscribe_to_updates"] = Wanted(OccupancyGridUpdate, topic, PATCHES, on_patch)
        if settings.mask_topic:
            on_mask = guarded("Keep-out mask", inbox.receive_mask)
            wanted["mask_topic"] = Wanted(OccupancyGrid, settings.mask_topic, LATCHED, on_mask)
        for name, source in sources.items():
            on_reading = partial(self._on_reading, name)
            kind, topic = _READINGS[source.data_type], source.topic or name
            wanted[f"{name}.topic"] = Wanted(kind, topic, qos_profile_sensor_data, on_reading)
        self._subscriptions.keep(wanted)
        self._world.sensors.configure(sources)

    def close(self) -> None:
        """Ends all the subscriptions."""
        self._subscriptions.keep({})

    def _on_reading(self, source: str, message: LaserScan | PointCloud2) -> None:
        self._world.sensors.receive(source, message)
        self._wake()
