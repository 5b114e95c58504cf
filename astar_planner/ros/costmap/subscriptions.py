"""A `CostmapUpdater`'s subscriptions: the map, its updates, the keep-out mask and the sensors."""

from collections.abc import Callable
from functools import partial

from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan, PointCloud2

from astar_planner.params.node_settings import NodeSettings, Sources
from astar_planner.ros.common.diagnostics import Diagnostics
from astar_planner.ros.common.qos import MAP_UPDATES, TRACKS, TRANSIENT_LOCAL, VOLATILE
from astar_planner.ros.common.subscriptions import Subscriptions, SubscriptionSpec
from astar_planner.ros.costmap.sensor_watchdog import SensorWatchdog
from astar_planner.ros.costmap.updater import CostmapUpdater

_READINGS = {"LaserScan": LaserScan, "PointCloud2": PointCloud2}


class CostmapSubscriptions:
    """Hands each message to the updater, and then calls `wake`."""

    def __init__(
        self,
        node: Node,
        updater: CostmapUpdater,
        diagnostics: Diagnostics,
        wake: Callable[[], None],
    ) -> None:
        self._node, self._updater, self._diagnostics, self._wake = node, updater, diagnostics, wake
        self._subscriptions = Subscriptions(node)
        self._watchdog = SensorWatchdog(node, diagnostics)

    def configure(self, settings: NodeSettings, sources: Sources, map_topic: str = "map") -> None:
        """Subscribes to just what the settings ask for, or raises ValueError."""
        maps = self._updater.maps
        reporting_errors = partial(self._diagnostics.reporting_errors, then=self._wake)
        map_qos = TRANSIENT_LOCAL if settings.map_subscribe_transient_local else VOLATILE
        wanted = {
            "map": SubscriptionSpec(
                OccupancyGrid, map_topic, map_qos, reporting_errors("Map", maps.receive_map)
            )
        }
        if settings.subscribe_to_updates:
            on_patch = reporting_errors("Map update", maps.receive_patch)
            topic = self._node.resolve_topic_name(map_topic) + "_updates"  # follows a remapped map
            wanted["subscribe_to_updates"] = SubscriptionSpec(
                OccupancyGridUpdate, topic, MAP_UPDATES, on_patch
            )
        if settings.mask_topic:
            on_mask = reporting_errors("Keep-out mask", maps.receive_mask)
            wanted["mask_topic"] = SubscriptionSpec(
                OccupancyGrid, settings.mask_topic, TRANSIENT_LOCAL, on_mask
            )
        if topic := settings.moving_obstacles_topic:
            on_track = reporting_errors("Moving obstacle", self._updater.motion.receive)
            wanted["moving_obstacles_topic"] = SubscriptionSpec(Odometry, topic, TRACKS, on_track)
        for name, source in sources.items():
            on_reading = partial(self._on_reading, name)
            kind, topic = _READINGS[source.data_type], source.topic or name
            wanted[f"{name}.topic"] = SubscriptionSpec(
                kind, topic, qos_profile_sensor_data, on_reading
            )
        if settings.rolling_window:
            del wanted["map"]
            wanted.pop("subscribe_to_updates", None)
        self._subscriptions.update(wanted)
        self._updater.observations.configure(sources)
        resolve = self._node.resolve_topic_name
        self._watchdog.configure({name: resolve(wanted[f"{name}.topic"].topic) for name in sources})

    def close(self) -> None:
        """Ends all the subscriptions."""
        self._subscriptions.update({})
        self._watchdog.close()

    def _on_reading(self, source: str, message: LaserScan | PointCloud2) -> None:
        self._watchdog.note_reading(source)
        self._updater.observations.receive(source, message)
        self._wake()
