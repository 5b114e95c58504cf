"""Maps, patches and masks, from their arrival until the worker takes them."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from rclpy.time import Time

from astar_planner.maps.box import Box
from astar_planner.ros.conversions.grids import FramedMap, map_from_message, patch_from_message
from astar_planner.ros.conversions.poses import frame_of

_OVERTAKING_SECONDS = 5.0  # by which a map can come before a patch that was sent first


class GridPatch(NamedTuple):
    """The arguments of `Costmap.update`."""

    column: int
    row: int
    values: NDArray[np.int8]


class MapBuffer:
    """Patches are drawn on its own copy of the map, so none is lost and none piles up.

    A malformed message raises ValueError, and changes nothing.

    Args:
        now: The node's time, in nanoseconds.
        frame: If given, it replaces the frame that a map names.

    Attributes:
        mask: The latest keep-out mask.
    """

    def __init__(self, now: Callable[[], int], frame: str = "") -> None:
        self.mask: FramedMap | None = None
        self._now, self._frame = now, frame
        self._lock = threading.Lock()
        self._map: FramedMap | None = None
        self._stamp, self._received_ros_time, self._received_at = 0, 0, 0.0
        self._editable: NDArray[np.int8] | None = None  # its data, unless the worker shares that
        self._is_new = False
        self._patched: Box | None = None

    def receive_map(self, message: OccupancyGrid) -> None:
        """Replaces the map, and all its patches."""
        framed, stamp = map_from_message(message), Time.from_msg(message.header.stamp).nanoseconds
        with self._lock:
            self._map, self._editable, self._is_new = framed, None, True
            self._stamp, self._received_ros_time, self._received_at = (
                stamp,
                self._now(),
                time.monotonic(),
            )

    def receive_patch(self, message: OccupancyGridUpdate) -> None:
        """Changes a block of the map."""
        values = patch_from_message(message)
        with self._lock:
            if not (framed := self._map):
                raise ValueError("no map has come yet")
            if (frame := frame_of(message.header)) not in ("", framed.frame):
                raise ValueError(f"it is in frame '{frame}', but the map is in '{framed.frame}'")
            if self._is_overtaken(Time.from_msg(message.header.stamp).nanoseconds):
                raise ValueError("its stamp is older than the map's")
            box = framed.grid.box_for(message.x, message.y, values)
            if self._editable is None:
                grid, self._editable = framed.grid.editable_copy()
                self._map = FramedMap(grid, framed.frame)
            self._editable[box.slices] = values
            self._patched = box.joined(self._patched or box)

    def receive_mask(self, message: OccupancyGrid) -> None:
        """Replaces the keep-out mask."""
        self.mask = map_from_message(message)

    def take(self, whole: bool) -> FramedMap | GridPatch | None:
        """What has changed since the last call: all the map if it is new, or if `whole`."""
        with self._lock:
            is_new, box, self._is_new, self._patched = self._is_new, self._patched, False, None
            if not (framed := self._map):
                return None
            if is_new or whole:
                self._editable = None
                return FramedMap(framed.grid, self._frame or framed.frame)
            return (
                GridPatch(box.left, box.bottom, framed.grid.data[box.slices].copy())
                if box
                else None
            )

    def _is_overtaken(self, stamp: int) -> bool:
        """Two topics keep no order, so a patch for the map before can come just after this one.

        At any other time, an older stamp means that a clock has gone back.
        """
        return (
            0 < stamp < self._stamp
            and time.monotonic() - self._received_at < _OVERTAKING_SECONDS
            and self._now() >= self._received_ros_time
        )
