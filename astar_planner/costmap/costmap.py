"""A map as one robot sees it."""

import copy
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.costmap._path_check import LARGEST_SPECK
from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costs import INSCRIBED, LETHAL
from astar_planner.costmap.layered_costmap import LayeredCostmap
from astar_planner.costmap.layers.arrays import LayerArrays
from astar_planner.costmap.layers.inflation_layer import InflationOptions
from astar_planner.costmap.layers.keep_out_layer import KeepOutLayer
from astar_planner.costmap.layers.obstacle_layer import SEEN_EMPTY, ObstacleLayer
from astar_planner.costmap.layers.stack import LayerStack
from astar_planner.costmap.layers.static_layer import StaticLayer
from astar_planner.geometry import Floats, Pose, as_pose
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import Cell, GridMap, checked_occupancy
from astar_planner.perception.beams import near_occupied
from astar_planner.perception.observations import (
    TRUSTED_AT_ANY_RANGE,
    Observation,
    scan_observation,
)
from astar_planner.robot import Robot
from astar_planner.settings import Settings, checked


class Costmap:
    """The cost of every cell for one robot, and the collision check that all planners share.

    It can change: planners follow it by themselves. A change waits for the plans that other
    threads have under way, so that each plan sees one whole map.

    Args:
        grid: The map. The costmap keeps a copy.
        robot: The robot's shape.
        inflation_radius: Distance in metres from an obstacle within which cells cost more.
            "auto" is 0.33 m beyond the robot's furthest point, and at least 0.55 m.
        cost_scaling_factor: How fast that cost falls, per metre.
        allow_unknown: Whether unknown cells may be crossed, at the highest cost.
        lethal_cost_threshold: Lowest map value that counts as an obstacle.
        inflate_around_unknown: Whether unknown cells count as obstacles, inflation included.

    >>> grid = GridMap([[100, 0, 0, 0, -1, 0]] * 3, resolution=0.1)
    >>> Costmap(grid, Robot(radius=0.1), inflation_radius=0.2).costs[1].tolist()
    [254, 253, 186, 0, 255, 253]
    """

    def __init__(
        self,
        grid: GridMap,
        robot: Robot,
        inflation_radius: float | Literal["auto"] = Settings.inflation_radius,
        cost_scaling_factor: float = Settings.cost_scaling_factor,
        allow_unknown: bool = Settings.allow_unknown,
        lethal_cost_threshold: int = Settings.lethal_cost_threshold,
        inflate_around_unknown: bool = Settings.inflate_around_unknown,
    ) -> None:
        options = InflationOptions(
            robot,
            checked("inflation_radius", inflation_radius),
            checked("cost_scaling_factor", cost_scaling_factor),
            checked("allow_unknown", allow_unknown),
            checked("inflate_around_unknown", inflate_around_unknown),
        )
        static = StaticLayer(grid, checked("lethal_cost_threshold", lethal_cost_threshold))
        self._shared = LayeredCostmap(LayerStack(static))
        self._view = self._shared.view(options)

    @property
    def grid(self) -> GridMap:
        """The map as it now is, without sensed obstacles or the keep-out mask."""
        return self._view.inflation.field.grid

    @property
    def robot(self) -> Robot:
        """The robot."""
        return self._view.options.robot

    @property
    def costs(self) -> NDArray[np.uint8]:
        """Read-only costs on Nav2's scale, `[row, column]`. Copy them to keep them as they are."""
        return self._view.inflation.field.costs

    @property
    def terrain(self) -> NDArray[np.uint8]:
        """The costs as planners that ignore heading search them, `[row + 1, column + 1]`.

        253 is where the robot's circumscribed circle does not fit. 254 is lethal: an obstacle,
        forbidden unknown space, or the border. Unknown space that is allowed is 252. It stays the
        same array until the map's geometry changes.
        """
        return self._view.inflation.field.terrain

    @property
    def centre_terrain(self) -> NDArray[np.uint8]:
        """Like `terrain`, but 253 only where the robot's centre cannot be at any heading."""
        if (terrain := self._view.inflation.centre_terrain) is not None:
            return terrain
        with self.read_lock():
            return self._view.inflation.build_centre_terrain()

    @property
    def escape_limit(self) -> float:
        """How far, in metres, a robot that starts too near an obstacle may drive to get clear."""
        return self._view.inflation.field.escape_limit

    @property
    def field(self) -> CostField:
        """Its arrays. This is the same object until the map's geometry changes."""
        return self._view.inflation.field

    @property
    def version(self) -> int:
        """A number that grows whenever the costs may have changed."""
        return self._view.version

    def changes_since(self, version: int) -> list[Box]:
        """Boxes that hold every cell changed since then: the whole map, if that was long ago."""
        return self._view.changes_since(version)

    def read_lock(
        self, while_waiting: Callable[[], object] | None = None
    ) -> AbstractContextManager[None]:
        """A `with` block during which other threads' changes wait."""
        return self._shared.read_lock(while_waiting)

    def before_next_change(self, method: Callable[[], None]) -> None:
        """Has the next change call that bound method first, if its object still exists."""
        self._shared.before_next_change(method)

    def seen_by(self, robot: Robot, allow_unknown: bool) -> "Costmap":
        """The same layers for another robot. A change to either costmap shows in both."""
        options = self._view.options._replace(
            robot=robot, allow_unknown=checked("allow_unknown", allow_unknown)
        )
        return copy.copy(self)._with_view(options)

    def with_map(self, grid: GridMap, robot: Robot | None = None) -> "Costmap":
        """A separate costmap of another map, with the same settings and by default robot."""
        other = copy.copy(self)
        static = StaticLayer(grid, self._shared.layers.static.lethal_threshold)
        other._shared = LayeredCostmap(LayerStack(static))
        return other._with_view(self._view.options._replace(robot=robot or self.robot))

    def update(self, column: int, row: int, patch: ArrayLike) -> None:
        """Replaces a block of the map with `patch[row, column]`, as `OccupancyGridUpdate` does.

        Raises:
            MapError: The patch does not fit, or holds a bad value. Nothing has changed.
        """
        values = checked_occupancy(patch)
        with self._shared.write_lock():
            box = self.grid.box_for(column, row, values)
            self._shared.layers.static.set_values(box, values)
            self._shared.update(box)

    def update_costs(self, column: int, row: int, costs: NDArray[np.uint8]) -> None:
        """Replaces a block of the map and of the keep-out mask with another costmap's costs."""
        with self._shared.write_lock():
            box = self.grid.box_for(column, row, costs)
            self._shared.layers.set_costs(box, costs)
            self._shared.update(box)

    def layers(self) -> LayerArrays:
        """A copy of the map, of what sensors have shown, and of the zones."""
        with self.read_lock():
            return self._shared.layers.arrays()

    def set_layers(self, arrays: LayerArrays) -> None:
        """Replaces all the layers with others, which may have any geometry."""
        layers = LayerStack.of_arrays(arrays, self._shared.layers.static.lethal_threshold)
        with self._shared.write_lock():
            self._shared.replace(layers)

    def set_map(self, grid: GridMap) -> None:
        """Replaces the map. Sensed obstacles and keep-out zones keep their places in its frame."""
        with self._shared.write_lock():
            layers = self._shared.layers
            if grid.has_geometry_of(self.grid):
                layers.static.set_values(grid.bounds, grid.data)
                self._shared.update(grid.bounds)
            else:
                static = StaticLayer(grid, layers.static.lethal_threshold)
                obstacles = ObstacleLayer(static, layers.obstacles.sensed_points())
                keep_out = KeepOutLayer(static.grid, layers.keep_out.mask)
                self._shared.replace(LayerStack(static, obstacles, keep_out))

    def set_keep_out(self, mask: GridMap | None) -> None:
        """Replaces the keep-out mask, which may have any geometry.

        100 is an obstacle that no sensor clears. As in Nav2, 1 to 99 raise a cell's cost to 2.54
        times that.
        """
        with self._shared.write_lock():
            self._shared.layers.keep_out = KeepOutLayer(self.grid, mask)
            self._shared.update(self.grid.bounds)

    def add_scan(
        self,
        sensor_pose: Pose,
        angles: ArrayLike,
        ranges: ArrayLike,
        range_max: float = 3.5,
        range_min: float = 0.0,
        now: float | None = None,
    ) -> None:
        """Marks an obstacle where each beam ends, and clears sensed and unknown cells before it.

        Args:
            sensor_pose: The lidar's pose in the map frame.
            angles: Each beam's direction, anticlockwise from the lidar's heading.
            ranges: Each beam's length. Infinity clears and marks nothing; NaN and zero are skipped.
                Minus infinity is an obstacle within `range_min`.
            range_max: A beam this long or longer met nothing, and clears this far.
            range_min: Shorter beams are skipped.
            now: When it was taken. If left out, the time of the next `age_marks`.
        """
        placement = as_pose(sensor_pose, "sensor_pose").matrix()
        sensor, cell = TRUSTED_AT_ANY_RANGE, self.grid.resolution
        self.observe(
            [scan_observation(placement, angles, ranges, range_min, range_max, sensor, cell)],
            None,
            now,
        )

    def observe(
        self,
        observations: Sequence[Observation],
        robot_pose: Pose | None = None,
        now: float | None = None,
    ) -> None:
        """Clears along the rays of all `observations` and under the robot's body, then marks."""
        with self._shared.write_lock():
            obstacles = self._shared.layers.obstacles
            self._shared.update(
                obstacles.observe(
                    observations, self.robot, robot_pose, math.nan if now is None else now
                )
            )

    @property
    def has_marks(self) -> bool:
        """False only if it holds no sensed obstacle."""
        return self._shared.layers.obstacles.has_marks

    def age_marks(self, seen_before: float, now: float, robot_pose: Pose) -> None:
        """Turns the sensed obstacles that were last seen before that time into costs.

        One is lethal again when it is next seen, or when the robot comes close without having
        seen it gone. A `Navigator` calls this by itself.
        """
        with self._shared.write_lock():
            if box := self._shared.layers.obstacles.age(seen_before, now, self.robot, robot_pose):
                self._shared.update(box)

    def set_predictions(self, points: Floats) -> None:
        """Makes the floor expensive round the places, (N, 2), that moving obstacles will pass."""
        if not (len(points) or self._shared.layers.obstacles.uncertain.has_predictions):
            return
        with self._shared.write_lock():
            if box := self._shared.layers.obstacles.predict(points):
                self._shared.update(box)

    def without_marks(self, robot: Robot) -> "Costmap":
        """A separate costmap for that robot, of the same map and zones but no sensed obstacle."""
        arrays = self.layers()
        other = self.with_map(GridMap([[0]], self.grid.resolution), robot)
        other.set_layers(arrays._replace(sensed=np.minimum(arrays.sensed, SEEN_EMPTY)))
        return other

    def is_near_wall(self, points: Floats, tolerances: Floats) -> NDArray[np.bool_]:
        """Whether the map has an obstacle within about that many metres of each point, (N, 2)."""
        return near_occupied(
            self.grid, self._shared.layers.static.lethal_threshold, points, tolerances
        )

    def clear_marks(self, box: Box | None = None, outside: bool = False) -> None:
        """Forgets what sensors have shown: everywhere, or only in or `outside` a box of cells."""
        with self._shared.write_lock():
            self._shared.layers.obstacles.clear(box or self.grid.bounds, outside)
            self._shared.update(self.grid.bounds)

    def inherit(self, other: "Costmap") -> None:
        """Takes over the sensed obstacles and the keep-out mask of a costmap that it replaces."""
        with other.read_lock():
            theirs = other._shared.layers
            sensed, mask = theirs.obstacles.sensed_points(), theirs.keep_out.mask
        with self._shared.write_lock():
            layers = self._shared.layers
            layers.obstacles = ObstacleLayer(layers.static, sensed)
            layers.keep_out = KeepOutLayer(self.grid, mask)
            self._shared.update(self.grid.bounds)

    def is_path_valid(self, poses: ArrayLike) -> bool:
        """Whether the robot can follow `poses`, (N, 3), and the motion between them.

        The body and its padding must not overlap an occupied cell, a keep-out zone, forbidden
        unknown space or the map's edge. A start that does may be left within `escape_limit`, by a
        motion that goes no deeper and meets no other obstacle. An empty path is not valid.
        """
        path = np.asarray(poses, dtype=np.float64)
        if path.size == 0:
            return False
        if path.shape[1:] != (3,):
            raise ValueError(f"poses must have the shape (N, 3), got {path.shape}")
        if not np.isfinite(path).all():
            return False
        with self.read_lock():
            return self._view.inflation.field.is_clear(path)

    def can_be_left(self, cell: Cell) -> bool:
        """Whether a start there may have a way out. Inside a wall, nothing tells which side."""
        column, row = cell
        if self.terrain[row + 1, column + 1] != LETHAL:
            return True
        layers = self._shared.layers
        if layers.keep_out.least_costs[row, column] == LETHAL:
            return bool(self.grid.data[row, column] < layers.static.lethal_threshold)
        # A speck under the robot, such as a stale cell of the map, cannot really be there.
        around = self.terrain[max(row - 1, 0) : row + 4, max(column - 1, 0) : column + 4]
        return bool((around == LETHAL).sum() <= LARGEST_SPECK)

    def why_blocked(self, cell: Cell) -> str:
        """What blocks a (column, row), in words that follow "the goal is"."""
        column, row = cell
        if self._shared.layers.keep_out.least_costs[row, column] == LETHAL:
            return "in a keep-out zone"
        if self.costs[row, column] == LETHAL:
            on_the_map = self.grid.data[row, column] >= self._shared.layers.static.lethal_threshold
            return "on an obstacle" if on_the_map else "on an obstacle that a sensor has seen"
        if self.terrain[row + 1, column + 1] == LETHAL:
            if self._view.options.inflate_around_unknown:
                return "in unknown space, and inflate_around_unknown is on"
            return "in unknown space, and allow_unknown is off"
        is_closed = self._shared.layers.keep_out.least_costs[row, column] == INSCRIBED
        if is_closed and self.is_path_valid([(*self.grid.centre_of(cell), 0.0)]):
            return "in a cell to which a layer of the costmap gives cost 253"
        radius = f"{self.robot.circumscribed_radius:.5g} m with its padding"
        if self.robot.footprint is None:
            return f"too near an obstacle or the map's edge for the robot's radius ({radius})"
        return f"too tight a spot for the circle that the robot turns in (radius {radius})"

    def _with_view(self, options: InflationOptions) -> "Costmap":
        self._view = self._shared.view(options)
        return self
