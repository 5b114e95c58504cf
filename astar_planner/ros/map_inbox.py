"""Maps, patches and masks, from their arrival until the worker takes them."""

import threading
from typing import NamedTuple

import numpy as np
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from rclpy.time import Time

from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap
from astar_planner.ros.messages import FramedMap, frame_of, map_from_message, patch_from_message


class Patch(NamedTuple):
    """The arguments of `Costmap.update`."""

    column: int
    row: int
    values: NDArray[np.int8]


class MapInbox:
    """Patches are drawn on its own copy of the map, so none is lost and none piles up.

    A malformed message raises ValueError, and changes nothing.

    Attributes:
        mask: The latest keep-out mask.
    """

    def __init__(self) -> None:
        self.mask: FramedMap | None = None
        self._lock = threading.Lock()
        self._map: tuple[FramedMap, NDArray[np.int8], Time] | None = None
        self._is_new = False
        self._patched: Box | None = None

    def receive_map(self, message: OccupancyGrid) -> None:
        """Replaces the map, and all its patches."""
        framed = map_from_message(message)
        grid, data = framed.grid.editable_copy()
        with self._lock:
            self._map = FramedMap(grid, framed.frame), data, Time.from_msg(message.header.stamp)
            self._is_new = True

    def receive_patch(self, message: OccupancyGridUpdate) -> None:
        """Changes a block of the map."""
        values = patch_from_message(message)
        with self._lock:
            if not self._map:
                raise ValueError("no map has come yet")
            framed, data, stamp = self._map
            if (frame := frame_of(message.header)) not in ("", framed.frame):
                raise ValueError(f"it is in frame '{frame}', but the map is in '{framed.frame}'")
            # Two topics keep no order, so a patch for the map before can come after this one.
            if 0 < Time.from_msg(message.header.stamp).nanoseconds < stamp.nanoseconds:
                raise ValueError("its stamp is older than the map's")
            box = framed.grid.box_for(message.x, message.y, values)
            data[box.slices] = values
            self._patched = box.joined(self._patched or box)

    def receive_mask(self, message: OccupancyGrid) -> None:
        """Replaces the keep-out mask."""
        self.mask = map_from_message(message)

    def take(self, whole: bool) -> FramedMap | Patch | None:
        """What has changed since the last call: all the map if it is new, or if `whole`."""
        with self._lock:
            is_new, box, self._is_new, self._patched = self._is_new, self._patched, False, None
            if not self._map:
                return None
            framed, data, _ = self._map
            if is_new or whole:
                grid = GridMap(data, framed.grid.resolution, framed.grid.origin)
                return FramedMap(grid, framed.frame)
            return Patch(box.left, box.bottom, data[box.slices].copy()) if box else None
