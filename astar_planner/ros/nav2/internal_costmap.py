"""The global costmap, built here from the map, the sensors and the filters."""

import dataclasses
import threading
import time
from collections.abc import Callable

from rclpy.node import Node

from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.snapshot import Snapshot
from astar_planner.params.costmap_section import CostmapSection
from astar_planner.ros.common.diagnostics import WARN, Diagnostics
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.costmap.speed_mask import FilterInfo
from astar_planner.ros.costmap.subscriptions import CostmapSubscriptions
from astar_planner.ros.costmap.updater import ClearRegion, CostmapUpdater
from astar_planner.ros.nav2.costmap_topics import CostmapTopics
from astar_planner.ros.nav2.keep_out_override import KeepOutOverride
from astar_planner.ros.nav2.speed_filter import SpeedFilter, info_topic_of

_MASK_SECONDS = 3.0  # for which goals wait for a keep-out mask that has been announced
_CLEARING_SECONDS = 0.004  # of the 20 ms that a behavior tree allows a service


class InternalCostmap:
    """Exists from configure to cleanup. The worker refreshes it; services read its `snapshot`."""

    def __init__(
        self,
        node: Node,
        section: CostmapSection,
        frames: Frames,
        diagnostics: Diagnostics,
        topics: CostmapTopics,
        wake: Callable[[], None],
    ) -> None:
        self.section, self.snapshot = section, Snapshot()
        self.speed_filter = SpeedFilter(node, frames, diagnostics)
        self._node, self._frames, self._diagnostics = node, frames, diagnostics
        self._topics, self._wake = topics, wake
        self._updater = CostmapUpdater(
            frames, diagnostics, self._on_map, section.global_frame, is_for_nav2=True
        )
        self._subscriptions = CostmapSubscriptions(node, self._updater, diagnostics, wake)
        self._keep_out = FilterInfo(node, diagnostics, lambda: self.configure(self.section))
        self._settings = section.settings  # with the mask's topic
        self._override = KeepOutOverride(frames)
        self._refreshed = threading.Event()

    def configure(self, section: CostmapSection) -> None:
        """Applies new parameters, or raises ValueError."""
        if section.global_frame != self._updater.frame:
            raise ValueError("global_frame can change only while the server is unconfigured")
        self._keep_out.configure(*info_topic_of(section.keep_out))
        self.speed_filter.configure(section.speed)
        info, settings = self._keep_out.message, section.settings
        if info and section.keep_out and section.keep_out.is_enabled:
            settings = dataclasses.replace(settings, mask_topic=info.filter_mask_topic)
        self._subscriptions.configure(settings, section.sources, section.map_topic)
        if set(self.section.sources) - set(section.sources):
            self._updater.clear_marks()  # or a disabled layer's obstacles would stay for ever
        self.section, self._settings = section, settings
        self._wake()

    def clear_marks(self, where: ClearRegion | None) -> None:
        """Clears sensed obstacles before the next plan, and at once unless the worker is busy."""
        self._refreshed.clear()
        self._updater.clear_marks(where)
        self._wake()
        self._refreshed.wait(_CLEARING_SECONDS)

    def refresh(self) -> Costmap | None:
        """Applies the inputs that have come. None until there is a map."""
        if costmap := self._updater.refresh(self._settings):
            self._override.apply(costmap, self._updater.keep_out, self.section)
            self.snapshot.catch_up(costmap)
        self._refreshed.set()
        return costmap

    def publish(self) -> None:
        """Publishes the costs, if that is due."""
        if self._updater.costmap:
            self._topics.publish(self._updater.costmap, self.section)

    def missing_input(self, waits_for_sensors: bool) -> str:
        """The input that a goal has to wait for, if any."""
        section, resolve = self.section, self._node.resolve_topic_name
        if not self._updater.costmap:
            return f"no map has come on the topic '{resolve(section.map_topic)}'"
        for name, longest in section.expected_update_periods.items():
            if (
                waits_for_sensors
                and self._updater.observations.seconds_since_reading(name) > longest
            ):
                topic = resolve(section.sources[name].topic)
                return f"no usable reading has come on '{topic}' within {name}.expected_update_rate"
        if section.keep_out and section.keep_out.is_enabled and not self._updater.keep_out:
            topic = resolve(self._settings.mask_topic or section.keep_out.info_topic)
            missing = f"no keep-out mask: nothing has come on the topic '{topic}'"
            if time.monotonic() - self._keep_out.received_at < _MASK_SECONDS:
                return missing
            # Kilted's and Lyrical's stock files have the filter on, with or without a mask.
            self._diagnostics.report(WARN, f"Planning with {missing}", part="keep-out")
        else:
            self._diagnostics.report_recovery("keep-out", "No keep-out mask is missing")
        return ""

    def close(self) -> None:
        """Ends its subscriptions."""
        self._subscriptions.close()
        self._keep_out.configure(*info_topic_of(None))
        self.speed_filter.configure(None)

    def _on_map(self, costmap: Costmap, _: str) -> None:
        if abs(costmap.grid.origin.yaw) > 1e-3:
            text = (
                "The map's origin has a yaw. Paths honour it, but AMCL and Nav2's costmaps do not"
            )
            self._diagnostics.report(WARN, text, part="map origin")
