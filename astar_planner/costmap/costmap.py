"""A map as one robot sees it."""

import copy
import itertools
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costs import LETHAL
from astar_planner.costmap.layers import Layers
from astar_planner.costmap.read_write_lock import ReadWriteLock
from astar_planner.geometry import Pose, as_pose
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import Cell, GridMap, checked_occupancy
from astar_planner.perception.observations import (
    TRUSTED_AT_ANY_RANGE,
    Observation,
    scan_observation,
)
from astar_planner.robot import Robot
from astar_planner.settings import Settings, checked

_CHANGES_REMEMBERED = 64


class Costmap:
    """The cost of every cell for one robot, and the collision check that all planners share.

    It can change: planners follow it by themselves. A change waits for the plans that other
    threads have under way, so that each plan sees one whole map.

    Args:
        grid: The map. The costmap keeps a copy.
        robot: The robot's shape.
        inflation_radius: Distance in metres from an obstacle within which cells cost more.
        cost_scaling_factor: How fast that cost falls, per metre.
        allow_unknown: Whether unknown cells may be crossed, at the highest cost.
        lethal_cost_threshold: Lowest map value that counts as an obstacle.

    >>> grid = GridMap([[100, 0, 0, 0, -1]], resolution=0.1)
    >>> Costmap(grid, Robot(radius=0.1), inflation_radius=0.2).costs.tolist()
    [[254, 253, 186, 0, 255]]
    """

    def __init__(
        self,
        grid: GridMap,
        robot: Robot,
        inflation_radius: float = Settings.inflation_radius,
        cost_scaling_factor: float = Settings.cost_scaling_factor,
        allow_unknown: bool = Settings.allow_unknown,
        lethal_cost_threshold: int = Settings.lethal_cost_threshold,
    ) -> None:
        self._robot = robot
        self._new_field = partial(
            CostField,
            robot=robot,
            inflation_radius=checked("inflation_radius", inflation_radius),
            cost_scaling_factor=checked("cost_scaling_factor", cost_scaling_factor),
            allow_unknown=checked("allow_unknown", allow_unknown),
        )
        self._threshold = checked("lethal_cost_threshold", lethal_cost_threshold)
        self._lock = ReadWriteLock()
        self._version = 0
        self._changes: deque[Box] = deque(maxlen=_CHANGES_REMEMBERED)
        self._family = weakref.WeakSet([self])  # all that share the layers: see `seen_by`
        self._build(Layers(grid))

    @property
    def grid(self) -> GridMap:
        """The map as it now is, without sensor marks or the keep-out mask."""
        return self._layers.grid

    @property
    def robot(self) -> Robot:
        """The robot."""
        return self._robot

    @property
    def costs(self) -> NDArray[np.uint8]:
        """Read-only costs on Nav2's scale, `[row, column]`. Copy them to keep them as they are."""
        return self._field.costs

    @property
    def terrain(self) -> NDArray[np.uint8]:
        """The costs as planners that ignore heading search them, `[row + 1, column + 1]`.

        253 is too near an obstacle for the robot's circumscribed circle. 254 is solid: an
        obstacle, forbidden unknown space, or the border. Unknown space that is allowed is 252.
        It stays the same array until the map's geometry changes.
        """
        return self._field.terrain

    @property
    def centre_terrain(self) -> NDArray[np.uint8]:
        """Like `terrain`, but 253 only where the robot's centre cannot be at any heading."""
        return self._field.centre_terrain

    @property
    def escape_limit(self) -> float:
        """How far, in metres, a robot that starts too near an obstacle may drive to get clear."""
        return self._field.escape_limit

    @property
    def field(self) -> CostField:
        """All its arrays, for a `Snapshot` to copy."""
        return self._field

    @property
    def version(self) -> int:
        """A number that grows whenever the costs may have changed."""
        return self._version

    def changes_since(self, version: int) -> list[Box]:
        """Boxes that hold every cell changed since then: the whole map, if that was long ago."""
        missed = self._version - version
        if missed > len(self._changes):
            return [self.grid.bounds]
        return list(itertools.islice(reversed(self._changes), missed))

    def read_lock(
        self, while_waiting: Callable[[], object] | None = None
    ) -> AbstractContextManager[None]:
        """A `with` block during which other threads' changes wait."""
        return self._lock.reading(self._mend, while_waiting)

    def seen_by(self, robot: Robot, allow_unknown: bool) -> "Costmap":
        """The same map, marks and mask for another robot. A change to either shows in both."""
        with self._lock.writing(self._mend):
            twin = copy.copy(self)
            twin._robot, twin._changes = robot, self._changes.copy()
            twin._new_field = partial(self._new_field, robot=robot, allow_unknown=allow_unknown)
            twin._adopt(self._layers, twin._field_of(self._layers))
            self._family.add(twin)
        return twin

    def update(self, column: int, row: int, patch: ArrayLike) -> None:
        """Replaces a block of the map with `patch[row, column]`, as `OccupancyGridUpdate` does.

        Raises:
            MapError: The patch does not fit, or holds a bad value. Nothing has changed.
        """
        values = checked_occupancy(patch)
        with self._lock.writing(self._mend):
            box = self.grid.box_for(column, row, values)
            self._layers.static[box.slices] = values
            self._refresh(box)

    def update_costs(self, column: int, row: int, costs: NDArray[np.uint8]) -> None:
        """Replaces a block of the map and of the keep-out mask with another costmap's costs."""
        with self._lock.writing(self._mend):
            box = self.grid.box_for(column, row, costs)
            self._layers.set_costs(box, costs)
            self._refresh(box)

    def set_map(self, grid: GridMap) -> None:
        """Replaces the map. Sensor marks and the keep-out mask stay where they are in its frame."""
        with self._lock.writing(self._mend):
            if grid.has_geometry_of(self.grid):
                self._layers.static[:] = grid.data
                self._refresh(grid.bounds)
            else:
                layers = Layers(grid)
                layers.inherit(self._layers)
                self._build(layers)

    def set_keep_out(self, mask: GridMap | None) -> None:
        """Replaces the keep-out mask, which may have any geometry.

        100 is an obstacle that no sensor clears. As in Nav2, 1 to 99 raise a cell's cost to 2.54
        times that.
        """
        with self._lock.writing(self._mend):
            self._layers.set_keep_out(mask)
            self._refresh(self.grid.bounds)

    def add_scan(
        self,
        sensor_pose: Pose,
        angles: ArrayLike,
        ranges: ArrayLike,
        range_max: float = 3.5,
        range_min: float = 0.0,
    ) -> None:
        """Marks an obstacle where each beam ends, and clears old marks and unknown on its way.

        Args:
            sensor_pose: The lidar's pose in the map frame.
            angles: Each beam's direction, anticlockwise from the lidar's heading.
            ranges: Each beam's length. Infinity clears and marks nothing; NaN and zero are skipped.
            range_max: A beam this long or longer met nothing, and clears this far.
            range_min: Shorter beams are skipped.
        """
        placement = as_pose(sensor_pose, "sensor_pose").matrix()
        sensor, cell = TRUSTED_AT_ANY_RANGE, self.grid.resolution
        self.observe(
            [scan_observation(placement, angles, ranges, range_min, range_max, sensor, cell)]
        )

    def observe(self, observations: Sequence[Observation], robot_pose: Pose | None = None) -> None:
        """Clears along the rays of all `observations` and under the robot's body, then marks."""
        with self._lock.writing(self._mend):
            self._refresh(
                self._layers.observe(observations, self._robot, robot_pose, self._threshold)
            )

    def clear_marks(self, box: Box | None = None, outside: bool = False) -> None:
        """Forgets what sensors have shown: everywhere, or only in or `outside` a box of cells."""
        with self._lock.writing(self._mend):
            self._layers.forget(box or self.grid.bounds, outside)
            self._refresh(self.grid.bounds)

    def inherit(self, other: "Costmap") -> None:
        """Takes over the sensor marks and the keep-out mask of a costmap that it replaces."""
        with other.read_lock():
            layers = Layers(self.grid)
            layers.inherit(other._layers)
        with self._lock.writing(self._mend):
            for member in self._family:
                member._layers = layers
            self._refresh(self.grid.bounds)

    def is_path_valid(self, poses: ArrayLike) -> bool:
        """Whether the robot can follow `poses`, (N, 3), and the motion between them.

        A round robot's centre must keep out of blocked cells, and a polygon must keep its padding
        from solid ones. Either may start closer than that if it is clear within `escape_limit`:
        a round robot's clearance must never fall on the way, and a polygon must keep half of the
        gap that it started with. An empty path is not valid.
        """
        path = np.asarray(poses, dtype=np.float64)
        if path.size == 0:
            return False
        if path.shape[1:] != (3,):
            raise ValueError(f"poses must have the shape (N, 3), got {path.shape}")
        if not np.isfinite(path).all():
            return False
        with self.read_lock():
            return self._field.is_clear(path)

    def why_blocked(self, cell: Cell) -> str:
        """What blocks a (column, row), in words that follow "the goal is"."""
        column, row = cell
        if self._layers.least_costs[row, column] == LETHAL:
            return "in a keep-out zone"
        if self.costs[row, column] == LETHAL:
            on_the_map = self.grid.data[row, column] >= self._threshold
            return "on an obstacle" if on_the_map else "on an obstacle that a sensor has seen"
        if self.terrain[row + 1, column + 1] == LETHAL:
            return "in unknown space, and allow_unknown is off"
        radius = f"{self._robot.circumscribed_radius:.5g} m with its padding"
        if self._robot.footprint is None:
            return f"too near an obstacle for the robot's radius ({radius})"
        return f"too tight a spot for the circle that the robot turns in (radius {radius})"

    def _build(self, layers: Layers) -> None:
        # All the fields first, so that nothing has changed if one is refused.
        for member, field in [(member, member._field_of(layers)) for member in self._family]:
            member._adopt(layers, field)

    def _mend(self) -> None:
        self._layers.mend()
        self._build(self._layers)

    def _field_of(self, layers: Layers) -> CostField:
        field, bounds = self._new_field(layers.grid), layers.grid.bounds
        layers.merge(bounds, self._threshold, field.occupancy)
        for band in bounds.bands(field.band_rows):
            field.inflate(band)
        return field

    def _adopt(self, layers: Layers, field: CostField) -> None:
        self._layers, self._field = layers, field
        self._version += 1
        self._changes.clear()

    def _refresh(self, box: Box) -> None:
        for member in self._family:
            member._inflate_changes(box)

    def _inflate_changes(self, box: Box) -> None:
        """Inflates again around those cells of `box` where the layers now say something else."""
        field = self._field
        changes = [
            changed.grown(field.influence, self.grid.bounds)
            for band in box.bands(field.band_rows)
            if (changed := self._layers.merge(band, self._threshold, field.occupancy))
        ]
        for change in changes:
            field.inflate(change)
        self._version += len(changes)
        self._changes.extend(changes)
