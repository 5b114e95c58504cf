"""What sensors have seen: obstacles that the map lacks, and free space that it leaves unknown."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.layers import _drawing
from astar_planner.costmap.layers.static_layer import StaticLayer
from astar_planner.costmap.layers.uncertain_layer import STALE, UncertainLayer
from astar_planner.geometry import Floats, Pose
from astar_planner.maps.box import Box
from astar_planner.perception.observations import Observation
from astar_planner.robot import Robot

# Bits of a sensed cell. `_drawing.merge` takes any above the first for an obstacle.
SEEN_EMPTY = 1
_OBSTACLE_BITS = ((2, 4), (8, 16), (32, 64))  # by the sensor's layer, and whether it is 3D
_BITS_3D = sum(bit for _, bit in _OBSTACLE_BITS)
_PROTECTED = 128  # from clearing; set only while rays are being traced
_BITS: NDArray[Any] = np.arange(256, dtype=np.uint8)
_PROTECT = _BITS | _PROTECTED
_PROTECT_OBSTACLES = np.where(_BITS > SEEN_EMPTY, _PROTECT, _BITS)
_PROTECT_EMPTY = np.where(_BITS > SEEN_EMPTY, _BITS, _PROTECT)  # so that unknown stays unknown
# Offsets in cells that widen a surface which is too far away to be marked again.
_FAR_MARGIN = 0.7 * np.array([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])[:, None, None]
_SIDES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])[:, None]
# Metres from the body within which an obstacle that was never seen to be gone is lethal again. It
# may be in the lidar's blind spot, or too low for the lidar, so that no collision monitor sees it.
_NEAR, _NEAR_IF_LOW = 0.5, 1.5
_WIDEST_FAR_WEDGE = 0.2  # metres between two beams
_LEAST_PRUNED = 10_000  # stamps


class SensedPoints(NamedTuple):
    """An obstacle layer's contents in a form that suits any geometry."""

    points: Floats  # (N, 2), in the map frame
    bits: NDArray[np.uint8]
    stamps: Floats


class ObstacleLayer:
    """Marks and clears cells by raytracing, as Nav2's layer of that name does.

    Attributes:
        sensed: The bits above, for each cell of the static layer.
        uncertain: Its obstacles that have aged, and the predicted ones.
    """

    def __init__(self, static: StaticLayer, inherited: SensedPoints | None = None) -> None:
        self._static, self._grid = static, static.grid
        self.sensed = np.zeros(static.grid.data.shape, np.uint8)
        self.uncertain = UncertainLayer(static.grid)
        # When each obstacle was last seen, by flat index; NaN until a time is known. On unknown
        # cells the sensors are the only map, so those have infinity, and never age.
        self._stamps: dict[int, float] = {}
        self._pruned_size = 0
        self._inherited_points = np.empty((0, 2))
        if inherited:
            self._inherit(*inherited)

    @property
    def has_marks(self) -> bool:
        """False only if it holds no obstacle."""
        return bool(self._stamps) or self.uncertain.has_stale_cells

    def repair(self) -> None:
        """Call this after `observe` has been stopped halfway."""
        self.sensed &= _PROTECTED - 1

    def clear(self, box: Box, outside: bool) -> None:
        """Wipes what was sensed in `box`, or else all round it."""
        if outside:
            kept = self.sensed[box.slices].copy()
            self.sensed[:] = 0
            self.sensed[box.slices] = kept
        else:
            self.sensed[box.slices] = 0
        self._forget_cleared()

    def observe(
        self, observations: Sequence[Observation], robot: Robot, pose: Pose | None, now: float
    ) -> Box:
        """Clears along all rays, then under the robot if its `pose` is given, then marks.

        Returns a box that holds every cell touched.
        """
        touched = [self._clear_rays(observation) for observation in observations]
        for observation in observations:
            touched += [self._clear_in_sight(observation), self._clear_vacated(observation)]
        if pose:
            touched.append(self._clear_body(robot, pose))
        for observation in observations:
            touched.append(self._unmapped_obstacles(observation))
            bit = _OBSTACLE_BITS[observation.layer][observation.is_3d]
            self.sensed.ravel()[marked := self._indices(touched[-1])] |= bit
            self.uncertain.confirm(marked)
            self._stamp(marked, now)
        box = self._box_around(np.vstack([np.empty((0, 2)), *touched]))
        has_grown = len(self._stamps) > 2 * self._pruned_size + _LEAST_PRUNED
        repainted = self._forget_cleared() if has_grown or self.uncertain.has_stale_cells else None
        return box.joined(repainted) if repainted else box

    def age(self, seen_before: float, now: float, robot: Robot, pose: Pose) -> Box | None:
        """As `Costmap.age_marks`. Returns a box that holds every cell changed."""
        cells, stamps = self._marks()
        distances = np.hypot(*(self._centres(cells) - pose[:2]).T) - robot.circumscribed_radius
        is_low = self.sensed.ravel()[cells] & _BITS_3D > 0
        is_near = distances < np.where(is_low, _NEAR_IF_LOW, _NEAR)
        was_stale = self.uncertain.costs.ravel()[cells] == STALE
        # It has no time yet, the clock was reset, or the map has only now grown over it.
        lacks_time = ~(stamps <= now) & (self._grid.data.ravel()[cells] >= 0)
        self._stamp(cells[lacks_time | (was_stale & is_near)], now)
        return self.uncertain.set_stale(cells[(was_stale | (stamps < seen_before)) & ~is_near])

    def predict(self, points: Floats) -> Box | None:
        """Replaces the places that moving obstacles will pass."""
        return self.uncertain.set_predicted(np.unique(self._indices(self._in_cells(points))))

    def _stamp(self, cells: NDArray[np.intp], stamps: float | Floats) -> None:
        stamps = np.where(self._grid.data.ravel()[cells] >= 0, stamps, math.inf)
        self._stamps.update(zip(cells.tolist(), stamps.tolist(), strict=True))

    def _marks(self) -> tuple[NDArray[np.intp], Floats]:
        """The cells that have a stamp, and those stamps. It drops those of cleared cells."""
        cells = np.fromiter(self._stamps, np.intp, len(self._stamps))
        stamps = np.fromiter(self._stamps.values(), np.float64, len(cells))
        is_marked = self.sensed.ravel()[cells] > SEEN_EMPTY
        for cell in cells[~is_marked].tolist():
            del self._stamps[cell]
        self._pruned_size = len(self._stamps)
        return cells[is_marked], stamps[is_marked]

    def _forget_cleared(self) -> Box | None:
        cells, _ = self._marks()
        return self.uncertain.set_stale(cells[self.uncertain.costs.ravel()[cells] == STALE])

    def _clear_in_sight(self, observation: Observation) -> Floats:
        """Looking up each obstacle in the scan costs far less than raytracing to its full range."""
        if not (observation.sight and self._stamps):
            return np.empty((0, 2))
        cells, _ = self._marks()
        centres, margin = self._centres(cells), self._grid.resolution + observation.wall_tolerance
        is_gone = observation.sight.sees_through(centres, margin, _WIDEST_FAR_WEDGE)
        self._clear_cells(cells[is_gone], observation)
        return self._in_cells(centres[is_gone])

    def _clear_vacated(self, observation: Observation) -> Floats:
        if not len(observation.vacated):
            return observation.vacated
        cells = self._indices(places := self._in_cells(observation.vacated))
        self._clear_cells(cells[self.sensed.ravel()[cells] > SEEN_EMPTY], observation)
        return places

    def _clear_cells(self, cells: NDArray[np.intp], observation: Observation) -> None:
        sensed = self.sensed.ravel()
        sensed[cells] = _cleared(observation.layer, observation.is_3d)[sensed[cells]]

    def _inherit(self, points: Floats, bits: NDArray[np.uint8], stamps: Floats) -> None:
        indices = self._indices(cells := self._in_cells(points))
        on_map = self._on_map(cells)
        for bit in (SEEN_EMPTY, *itertools.chain(*_OBSTACLE_BITS)):
            self.sensed.ravel()[indices[bits[on_map] & bit > 0]] |= bit
        is_obstacle = bits[on_map] > SEEN_EMPTY
        self._stamp(indices[is_obstacle], stamps[on_map][is_obstacle])
        self._inherited_points = points[on_map][np.unique(indices, return_index=True)[1]]

    def sensed_points(self) -> SensedPoints:
        """A point in the map frame for each cell where sensing adds to the map, and its bits."""
        # SLAM shifts its origin by parts of a cell. Rounded each time, obstacles would drift.
        adds_to_map = (
            (self.sensed > SEEN_EMPTY) | (self.sensed > 0) & (self._grid.data < 0)
        ).ravel()
        inherited = self._indices(self._in_cells(self._inherited_points))
        still_there = adds_to_map[inherited]
        adds_to_map[inherited] = False
        fresh = np.flatnonzero(adds_to_map)
        points = np.vstack([self._inherited_points[still_there], self._centres(fresh)])
        indices = np.concatenate([inherited[still_there], fresh])
        bits, stamps = self.sensed.ravel()[indices], np.full(len(indices), np.nan)
        is_obstacle = bits > SEEN_EMPTY
        stamps[is_obstacle] = [
            self._stamps.get(cell, np.nan) for cell in indices[is_obstacle].tolist()
        ]
        return SensedPoints(points, bits, stamps)

    def _unmapped_obstacles(self, observation: Observation) -> Floats:
        """Its obstacles in cells, without those that a mapped wall accounts for."""
        cells = self._in_cells(observation.obstacles)
        if not observation.wall_tolerance:
            return cells
        cells = cells[self._on_map(cells)]
        tolerance = observation.wall_tolerance / self._grid.resolution
        is_wall = self._is_near_wall(cells, tolerance)
        # Among thousands of returns from a wall, a lone one is now and then further off by noise.
        is_close = np.hypot(*np.diff(cells, axis=0).T) < 3 * tolerance
        between = ~is_wall[1:-1] & is_wall[:-2] & is_wall[2:] & is_close[:-1] & is_close[1:]
        if len(lone := np.flatnonzero(between) + 1):
            is_wall[lone] = self._is_near_wall(cells[lone], 2 * tolerance)
        apart: Floats = cells[~is_wall]
        return apart

    def _is_near_wall(self, cells: Floats, tolerance: float) -> NDArray[np.bool_]:
        around = cells + _SIDES * tolerance
        columns, rows = around[..., 0].astype(np.intp), around[..., 1].astype(np.intp)
        values = self._grid.data[
            rows.clip(0, self._grid.height - 1), columns.clip(0, self._grid.width - 1)
        ]
        is_near: NDArray[np.bool_] = values.max(axis=0) >= self._static.lethal_threshold
        return is_near

    def _clear_rays(self, observation: Observation) -> Floats:
        """Returns the corners of the box that holds the rays."""
        rays = self._in_cells(observation.rays.reshape(-1, 2))
        box = self._box_around(rays)
        window = self.sensed[box.slices]
        if not window.size:
            return np.empty((0, 2))

        corner = complex(box.left, box.bottom)

        def in_window(points: Floats) -> Floats:
            cells = self._in_cells(points.reshape(-1, 2))
            cells.view(complex)[:] -= corner  # NumPy is slow along an axis of length 2
            return cells.reshape(points.shape)

        far = (in_window(observation.far_surfaces) + _FAR_MARGIN).reshape(-1, 2, 2)
        _drawing.rewrite_lines(window, far, _PROTECT)
        _drawing.rewrite_lines(window, near := in_window(observation.surfaces), _PROTECT_EMPTY)
        _drawing.rewrite_boundary(
            window,
            in_window(observation.fan),
            near,
            self._grid.data[box.slices],
            self._static.lethal_threshold,
            observation.wall_tolerance / self._grid.resolution,
            _PROTECT_OBSTACLES,
        )
        cleared = _cleared(observation.layer, observation.is_3d)
        rays.view(complex)[:] -= corner
        _drawing.rewrite_lines(window, rays.reshape(-1, 2, 2), cleared)
        window &= _PROTECTED - 1
        return np.array(box, np.float64).reshape(2, 2)

    def _clear_body(self, robot: Robot, pose: Pose) -> Floats:
        reach = robot.circumscribed_radius / self._grid.resolution
        corners: Floats = self._in_cells(np.array([pose[:2]])) + np.array([[-reach], [reach]])
        left, bottom, right, top = self._box_around(corners)
        rows = np.arange(bottom, top, dtype=np.intp)[:, None] * self._grid.width
        nearby = (rows + np.arange(left, right)).ravel()
        self.sensed.ravel()[nearby[robot.covers(pose, self._centres(nearby))]] = SEEN_EMPTY
        return corners

    def _in_cells(self, points: Floats) -> Floats:
        points = np.asarray(points, np.float64)
        return _drawing.in_cells(points, self._grid.origin, self._grid.resolution)

    def _on_map(self, cells: Floats) -> NDArray[np.bool_]:
        x, y = cells[:, 0], cells[:, 1]
        return (x >= 0) & (x < self._grid.width) & (y >= 0) & (y < self._grid.height)

    def _indices(self, cells: Floats) -> NDArray[np.intp]:
        """Flat indices of those positions that lie on the map."""
        whole = cells[self._on_map(cells)].astype(np.intp)
        return whole[:, 1] * self._grid.width + whole[:, 0]

    def _centres(self, indices: NDArray[np.intp]) -> Floats:
        rows, columns = np.divmod(indices, self._grid.width)
        return np.column_stack(self._grid.to_world(columns + 0.5, rows + 0.5))

    def _box_around(self, cells: Floats) -> Box:
        return Box(*_drawing.box_around(cells, self._grid.width, self._grid.height))


@functools.cache
def _cleared(layer: int, is_3d: bool) -> NDArray[np.uint8]:
    """What each value of a cell becomes when such a sensor's ray crosses it."""
    planar_bit, bit_3d = _OBSTACLE_BITS[layer]
    cleared = _BITS & (255 - planar_bit - bit_3d * is_3d) | SEEN_EMPTY
    return np.where(_BITS & _PROTECTED, _BITS, cleared)
