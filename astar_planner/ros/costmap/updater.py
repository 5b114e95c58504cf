"""A node's costmap, kept up to date with maps, masks, sensors and settings."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from astar_planner.assembly import build_costmap, costmap_key
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import TransformError
from astar_planner.geometry import Pose, turn_between
from astar_planner.maps.grid_map import FREE, UNKNOWN, GridMap
from astar_planner.navigation.map_extent import must_recentre, window_around
from astar_planner.navigation.settings import BeyondMapSettings
from astar_planner.params.node_settings import MapSettings, NodeSettings
from astar_planner.perception.tracks import predicted_ways
from astar_planner.ros.common.diagnostics import Diagnostics
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.conversions.grids import FramedMap
from astar_planner.ros.conversions.poses import DEFAULT_FRAME
from astar_planner.ros.costmap.map_buffer import MapBuffer
from astar_planner.ros.costmap.moving_obstacles import MovingObstacles
from astar_planner.ros.costmap.observation_buffer import ObservationBuffer

_MASK_SHIFT = 0.2  # cells; placing a mask takes milliseconds, so localisation's jitter is ignored


class ClearRegion(NamedTuple):
    """The inside or the outside of a square, in metres."""

    centre: Pose
    side: float
    outside: bool = False


class CostmapUpdater:
    """Callbacks fill `maps` and `observations`, and call `clear_marks`. The worker refreshes.

    Args:
        on_map: Called with the costmap and its frame, after each new map.
        frame: The frame that every map lies in, whatever its header says.
        is_for_nav2: Then "auto" is no padding, and what moves is marked as Nav2 marks it, with
            costs along its predicted way.

    Attributes:
        costmap: As of the last `refresh`.
        frame: The map's TF frame.
        keep_out: The keep-out mask, in that frame.
        shown_map: The last whole map or window, as it came.
        is_complete: False if the last `refresh` failed, so that the costmap may lack an input.
    """

    def __init__(
        self,
        frames: Frames,
        diagnostics: Diagnostics,
        on_map: Callable[[Costmap, str], None],
        frame: str = "",
        is_for_nav2: bool = False,
    ) -> None:
        self.maps = MapBuffer(frames.now, frame)
        self.motion = MovingObstacles(frames)
        self.observations = ObservationBuffer(frames, diagnostics, self.motion, is_for_nav2)
        self.costmap: Costmap | None = None
        self.frame = frame or DEFAULT_FRAME
        self.keep_out: GridMap | None = None
        self.shown_map: GridMap | None = None
        self._margin = 0  # cells of unknown space that the costmap adds round the map
        self.is_complete = False
        self._frames, self._on_map, self._is_for_nav2 = frames, on_map, is_for_nav2
        self._settings: NodeSettings | None = None  # that `_key` was last checked against
        self._key: tuple[object, ...] = ()
        self._needs_whole_map = False
        self._mask: FramedMap | None = None
        self._to_clear: deque[ClearRegion | None] = deque(maxlen=1000)

    def clear_marks(self, where: ClearRegion | None = None) -> None:
        """Has the next `refresh` clear the sensed obstacles, in that region or everywhere."""
        self._to_clear.append(where)

    def refresh(self, settings: NodeSettings) -> Costmap | None:
        """Applies the maps, readings and mask that have come. None until there is a map.

        Raises:
            ValueError: The settings do not suit the map, or the mask cannot be placed on it.
        """
        self.is_complete = False
        if self.costmap and settings is not self._settings:
            self._needs_whole_map |= _key_for(self.costmap.grid, settings) != self._key
        self._settings = settings
        change = (
            self._window(settings)
            if settings.rolling_window
            else self.maps.take(self._needs_whole_map)
        )
        if self._needs_whole_map and not change:
            self.costmap = None  # it was built for other settings, from a map that is not in use
        self._needs_whole_map = True  # if this fails, the next call takes all the map
        if isinstance(change, FramedMap):
            self.costmap = self._with_map(change, settings)
        elif change and self.costmap:
            values = (
                change.values if settings.track_unknown_space else np.maximum(change.values, FREE)
            )
            self.costmap.update(change.column + self._margin, change.row + self._margin, values)
        self._needs_whole_map = False
        if not (costmap := self.costmap):
            return None
        while self._to_clear:
            self._clear(costmap, self._to_clear.popleft())
        self.motion.catch_up(self.frame, settings)
        self.observations.apply(costmap, self.frame, settings)
        if self._is_for_nav2:
            costmap.set_predictions(predicted_ways(self.motion.tracks()))
        self._apply_mask(costmap, self.maps.mask if settings.mask_topic else None)
        if isinstance(change, FramedMap):
            self._on_map(costmap, self.frame)
        self.is_complete = True
        return costmap

    def _window(self, settings: NodeSettings) -> FramedMap | None:
        """A new rolling window, if the robot needs one."""
        frame, reach = settings.global_frame, settings.planning_range
        try:
            robot = self._frames.robot_pose(frame, settings.robot_base_frame)
        except TransformError:
            return None
        if self.costmap and not (
            self._needs_whole_map or must_recentre(self.costmap.grid, robot, reach)
        ):
            return None
        # With no map, all is unknown. At the highest cost, it would only slow the search.
        fill = FREE if settings.allow_unknown and not settings.inflate_around_unknown else UNKNOWN
        return FramedMap(window_around(robot, reach, settings.resolution, fill), frame)

    def _with_map(self, framed: FramedMap, settings: NodeSettings) -> Costmap:
        grid = self.shown_map = framed.grid
        self._margin = 0 if settings.rolling_window else settings.margin_in_cells(grid.resolution)
        grid = grid.with_unknown_margin(self._margin)
        if not settings.track_unknown_space:
            grid = grid.without_unknown()
        old = self.costmap if framed.frame == self.frame else None
        key = _key_for(grid, settings)
        if old and key == self._key:
            old.set_map(grid)
            return old
        costmap = build_costmap(grid, settings, pads_auto=not self._is_for_nav2)
        if old:
            costmap.inherit(old)
        else:
            self.observations.forget()
            self._mask = self.keep_out = None
        self._key, self.frame = key, framed.frame
        return costmap

    def _clear(self, costmap: Costmap, where: ClearRegion | None) -> None:
        self.observations.forget()
        if where:
            box = costmap.grid.square_around(where.centre.x, where.centre.y, where.side)
            costmap.clear_marks(box, where.outside)
        else:
            costmap.clear_marks()

    def _apply_mask(self, costmap: Costmap, mask: FramedMap | None) -> None:
        """Places a new mask, and one whose frame has moved."""
        placed = self.keep_out
        origin = self._origin_in_map_frame(mask) if mask else Pose(0, 0)
        if mask is self._mask and not (placed and _is_moved_by(placed, origin, costmap.grid)):
            return
        self.keep_out = GridMap(mask.grid.data, mask.grid.resolution, origin) if mask else None
        costmap.set_keep_out(self.keep_out)
        self._mask = mask

    def _origin_in_map_frame(self, mask: FramedMap) -> Pose:
        if mask.frame == self.frame:
            return mask.grid.origin
        transform = self._frames.pose_of(mask.frame, self.frame, "the keep-out mask")
        return transform.compose(mask.grid.origin)


def _key_for(grid: GridMap, settings: NodeSettings) -> tuple[object, ...]:
    window = settings.rolling_window and (settings.global_frame, settings.resolution)
    return window, costmap_key(grid, settings, MapSettings, BeyondMapSettings)


def _is_moved_by(mask: GridMap, origin: Pose, grid: GridMap) -> bool:
    """Whether that origin would move any part of the mask by enough to show on `grid`."""
    diagonal = math.hypot(mask.width, mask.height) * mask.resolution
    shift = math.dist(origin[:2], mask.origin[:2])
    swing = diagonal * turn_between(origin.yaw, mask.origin.yaw)
    return shift + swing > _MASK_SHIFT * grid.resolution
