"""Holds the map, its updates and the keep-out mask until the worker takes them."""

import threading
import time
from collections.abc import Callable

import numpy as np
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from rclpy.time import Time

from astar_planner.ros.conversions.grids import FramedMap, map_from_message, patch_from_message
from astar_planner.ros.conversions.poses import frame_of
from astar_planner.ros.costmap.patches import GridPatch, PendingPatch

_OVERTAKING_SECONDS = 5.0  # the longest by which a map can overtake an update sent before it


class MapBuffer:
    """Applies updates to its own copy of the map, which it makes only when the first one comes.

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
        self._editable: NDArray[np.int8] | None = None  # None while the worker shares the data
        self._is_new = False
        self._pending = PendingPatch()

    def receive_map(self, message: OccupancyGrid) -> None:
        """Replaces the map, and all its patches."""
        framed, stamp = map_from_message(message), Time.from_msg(message.header.stamp).nanoseconds
        with self._lock:
            self._map, self._editable, self._is_new = framed, None, True
            self._stamp = stamp
            self._received_ros_time, self._received_at = self._now(), time.monotonic()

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
            self._pending.write(self._editable, box, values)

    def receive_mask(self, message: OccupancyGrid) -> None:
        """Replaces the keep-out mask."""
        self.mask = map_from_message(message)

    def take(self, whole: bool) -> FramedMap | GridPatch | None:
        """What has changed since the last call: all the map if it is new, or if `whole`."""
        with self._lock:
            is_new, self._is_new = self._is_new, False
            if not (framed := self._map):
                return None
            if is_new or whole:
                self._editable = None
                self._pending.clear()
                return FramedMap(framed.grid, self._frame or framed.frame)
            return self._pending.take(framed.grid.data)

    def _is_overtaken(self, stamp: int) -> bool:
        """Whether an update is meant for the previous map, as two topics keep no common order.

        That happens only just after a new map. Later, an older stamp means a clock has gone back.
        """
        return (
            0 < stamp < self._stamp
            and time.monotonic() - self._received_at < _OVERTAKING_SECONDS
            and self._now() >= self._received_ros_time
        )
