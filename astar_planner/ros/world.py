"""The node's costmap, kept up to date with maps, masks, sensors and settings."""

import math
import threading
import time

from astar_planner.assembly import build_costmap, costmap_recipe
from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import GridMap
from astar_planner.ros.frames import Frames, TransformError
from astar_planner.ros.map_inbox import MapInbox, Patch
from astar_planner.ros.messages import DEFAULT_FRAME, FramedMap, seen_from_above
from astar_planner.ros.node_settings import NodeSettings
from astar_planner.ros.outputs import Outputs
from astar_planner.ros.sensors import Sensors


class World:
    """Callbacks feed `inbox` and `sensors`, and set `clear_marks`. The rest is the worker's.

    Attributes:
        frame: The map's TF frame.
    """

    def __init__(self, frames: Frames, outputs: Outputs) -> None:
        self.inbox, self.sensors = MapInbox(), Sensors(frames, outputs)
        self.clear_marks = threading.Event()
        self.frame = DEFAULT_FRAME
        self._frames, self._outputs = frames, outputs
        self._costmap: Costmap | None = None
        self._recipe: tuple[object, ...] = ()
        self._missed_a_map = False
        self._mask: FramedMap | None = None
        self._published_version, self._published_at = 0, -math.inf

    def refresh(self, settings: NodeSettings) -> Costmap | None:
        """Takes in all that has come. None until there is a map.

        Raises:
            ValueError: The settings do not suit the map, or the mask cannot be placed on it.
        """
        costmap = self._costmap
        is_outdated = bool(costmap and costmap_recipe(costmap.grid, settings) != self._recipe)
        news = self.inbox.take(whole=is_outdated or self._missed_a_map)
        if isinstance(news, FramedMap):
            self._missed_a_map = True
            costmap = self._costmap = self._with_map(news, settings)
            self._missed_a_map = False
        if not costmap:
            return None
        if isinstance(news, Patch):
            costmap.update(*news)
        if self.clear_marks.is_set():
            self.clear_marks.clear()
            self.sensors.forget()
            costmap.clear_marks()
        self.sensors.apply(costmap, self.frame, settings)
        self._apply_mask(costmap, self.inbox.mask if settings.mask_topic else None)
        if isinstance(news, FramedMap):
            self._publish(costmap)
        return costmap

    def publish_if_due(self, settings: NodeSettings) -> None:
        """Publishes a changed costmap, no more often than `publish_frequency`."""
        is_due = (time.monotonic() - self._published_at) * settings.publish_frequency >= 1
        if is_due and self._costmap and self._costmap.version != self._published_version:
            self._publish(self._costmap)

    def _with_map(self, framed: FramedMap, settings: NodeSettings) -> Costmap:
        old = self._costmap if framed.frame == self.frame else None
        recipe = costmap_recipe(framed.grid, settings)
        if old and recipe == self._recipe:
            old.set_map(framed.grid)
            return old
        costmap = build_costmap(framed.grid, settings)
        if old:
            costmap.inherit(old)
        else:
            self.sensors.forget()
            self._mask = None
        self._recipe, self.frame = recipe, framed.frame
        return costmap

    def _apply_mask(self, costmap: Costmap, mask: FramedMap | None) -> None:
        if mask is not self._mask:
            costmap.set_keep_out(self._in_map_frame(mask) if mask else None)
            self._mask = mask

    def _in_map_frame(self, mask: FramedMap) -> GridMap:
        if mask.frame == self.frame:
            return mask.grid
        try:
            placement = seen_from_above(self._frames.placement(mask.frame, self.frame))
        except TransformError as error:
            raise ValueError(f"the keep-out mask cannot be placed: {error}") from error
        return GridMap(mask.grid.data, mask.grid.resolution, placement.compose(mask.grid.origin))

    def _publish(self, costmap: Costmap) -> None:
        self._outputs.publish_costmap(costmap, self.frame)
        self._published_version, self._published_at = costmap.version, time.monotonic()
