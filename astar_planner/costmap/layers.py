"""What is known of each cell: from the map, from sensors, and from a keep-out mask."""

import cmath
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap import _layers
from astar_planner.costmap.costs import LETHAL, NO_INFORMATION
from astar_planner.geometry import Floats, Pose
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import FREE, OCCUPIED, UNKNOWN, GridMap
from astar_planner.perception.observations import Observation
from astar_planner.robot import Robot

# Bits of a sensed cell. `_layers.merge` takes any above the first for an obstacle.
SEEN_EMPTY = 1
_MARKS = ((2, 4), (8, 16), (32, 64))  # by the sensor's layer, and whether it sees in depth
_SPARED = 128  # only while rays are being traced
_BITS: NDArray[Any] = np.arange(256, dtype=np.uint8)
_BERTH = 0.7 * np.array([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])[:, None, None]  # cells
_SIDES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])[:, None]


class Layers:
    """Three arrays on one map's cells, kept apart so that none can erase another.

    Attributes:
        grid: A copy of the map, which shows what is written to `static`.
        static: The map's values.
        sensed: The bits above.
        least_costs: The mask's values, moved onto the map's cells and onto the scale of costs.
    """

    def __init__(self, grid: GridMap) -> None:
        self.grid, self.static = grid.editable_copy()
        self.sensed = np.zeros(self.static.shape, np.uint8)
        self.least_costs = np.zeros(self.static.shape, np.uint8)
        self._mask: GridMap | None = None
        self._inherited_points = np.empty((0, 2))

    def merge(self, box: Box, lethal_threshold: int, occupancy: NDArray[np.uint8]) -> Box | None:
        """Writes all three to `occupancy` within `box`. Returns the part that changed, if any."""
        changed = _layers.merge(
            box, self.static, self.sensed, self.least_costs, lethal_threshold, occupancy
        )
        return Box(*changed) if changed else None

    def set_keep_out(self, mask: GridMap | None) -> None:
        """Gives each cell the highest value of the mask's cells that overlap it."""
        least_costs = np.zeros(self.static.shape, np.uint8)
        if mask:
            x, y = self.grid.to_grid(mask.origin.x, mask.origin.y)
            turn = mask.origin.yaw - self.grid.origin.yaw
            side = cmath.rect(mask.resolution / self.grid.resolution, turn)
            _layers.paint(mask.data, x, y, side.real, side.imag, least_costs)
        self._mask, self.least_costs = mask, least_costs

    def set_costs(self, box: Box, costs: NDArray[np.uint8]) -> None:
        """Splits finished costs into obstacles and unknown cells for the map, and the rest."""
        static = self.static[box.slices]
        static[:] = FREE
        static[costs == LETHAL], static[costs == NO_INFORMATION] = OCCUPIED, UNKNOWN
        self.least_costs[box.slices] = costs * (costs < LETHAL)

    def mend(self) -> None:
        """After `observe` has been stopped halfway."""
        self.sensed &= _SPARED - 1

    def forget(self, box: Box, outside: bool) -> None:
        """Wipes what was sensed in `box`, or else all round it."""
        if outside:
            kept = self.sensed[box.slices].copy()
            self.sensed[:] = 0
            self.sensed[box.slices] = kept
        else:
            self.sensed[box.slices] = 0

    def observe(
        self,
        observations: Sequence[Observation],
        robot: Robot,
        pose: Pose | None,
        lethal_threshold: int,
    ) -> Box:
        """Clears along all rays, then under the robot if its `pose` is given, then marks.

        Returns a box that holds every cell touched.
        """
        touched = [self._clear_rays(observation) for observation in observations]
        if pose:
            touched.append(self._clear_body(robot, pose))
        for observation in observations:
            touched.append(self._off_the_walls(observation, lethal_threshold))
            bit = _MARKS[observation.layer][observation.is_3d]
            self.sensed.ravel()[self._indices(touched[-1])] |= bit
        return self._box_around(np.vstack([np.empty((0, 2)), *touched]))

    def inherit(self, old: "Layers") -> None:
        """Fills new layers with the mask and what was sensed in `old`, of any geometry."""
        points, bits = old._sensed_points()
        indices = self._indices(cells := self._in_cells(points))
        on_map = self._on_map(cells)
        for bit in (SEEN_EMPTY, *itertools.chain(*_MARKS)):
            self.sensed.ravel()[indices[bits[on_map] & bit > 0]] |= bit
        self._inherited_points = points[on_map][np.unique(indices, return_index=True)[1]]
        self.set_keep_out(old._mask)

    def _sensed_points(self) -> tuple[Floats, NDArray[np.uint8]]:
        """A point in the map frame for each cell where sensing adds to the map, and its bits."""
        # SLAM shifts its origin by parts of a cell. Rounded afresh each time, marks would wander.
        telling = ((self.sensed > SEEN_EMPTY) | (self.sensed > 0) & (self.static < 0)).ravel()
        inherited = self._indices(self._in_cells(self._inherited_points))
        still_there = telling[inherited]
        telling[inherited] = False
        fresh = np.flatnonzero(telling)
        points = np.vstack([self._inherited_points[still_there], self._centres(fresh)])
        return points, self.sensed.ravel()[np.concatenate([inherited[still_there], fresh])]

    def _off_the_walls(self, observation: Observation, lethal_threshold: int) -> Floats:
        """Its obstacles in cells, without those that a mapped wall accounts for."""
        cells = self._in_cells(observation.obstacles)
        if not observation.wall_tolerance:
            return cells
        cells = cells[self._on_map(cells)]
        around = cells + _SIDES * (observation.wall_tolerance / self.grid.resolution)
        columns, rows = around[..., 0].astype(np.intp), around[..., 1].astype(np.intp)
        values = self.static[
            rows.clip(0, self.grid.height - 1), columns.clip(0, self.grid.width - 1)
        ]
        apart: Floats = cells[values.max(axis=0) < lethal_threshold]
        return apart

    def _clear_rays(self, observation: Observation) -> Floats:
        rays, near, far = (
            self._in_cells(lines.reshape(-1, 2)).reshape(-1, 2, 2)
            for lines in (observation.rays, observation.surfaces, observation.far_surfaces)
        )
        spared = np.concatenate([near, *(far + _BERTH)])
        flat, deep = _MARKS[observation.layer]
        cleared = _BITS & (255 - flat - deep * observation.is_3d) | SEEN_EMPTY
        _layers.rewrite_lines(self.sensed, spared, _BITS | _SPARED)
        _layers.rewrite_lines(self.sensed, rays, np.where(_BITS & _SPARED, _BITS, cleared))
        _layers.rewrite_lines(self.sensed, spared, _BITS & (_SPARED - 1))
        return rays.reshape(-1, 2)

    def _clear_body(self, robot: Robot, pose: Pose) -> Floats:
        reach = robot.circumscribed_radius / self.grid.resolution
        corners: Floats = self._in_cells(np.array([pose[:2]])) + np.array([[-reach], [reach]])
        rows, columns = np.mgrid[self._box_around(corners).slices]
        nearby = (rows * self.grid.width + columns).ravel()
        self.sensed.ravel()[nearby[robot.covers(pose, self._centres(nearby))]] = SEEN_EMPTY
        return corners

    def _in_cells(self, points: Floats) -> Floats:
        return np.column_stack(self.grid.to_grid(points[:, 0], points[:, 1]))

    def _on_map(self, cells: Floats) -> NDArray[np.bool_]:
        x, y = cells[:, 0], cells[:, 1]
        return (x >= 0) & (x < self.grid.width) & (y >= 0) & (y < self.grid.height)

    def _indices(self, cells: Floats) -> NDArray[np.intp]:
        """Flat indices of those positions that lie on the map."""
        whole = cells[self._on_map(cells)].astype(np.intp)
        return whole[:, 1] * self.grid.width + whole[:, 0]

    def _centres(self, indices: NDArray[np.intp]) -> Floats:
        rows, columns = np.divmod(indices, self.grid.width)
        return np.column_stack(self.grid.to_world(columns + 0.5, rows + 0.5))

    def _box_around(self, cells: Floats) -> Box:
        if not len(cells):
            return Box(0, 0, 0, 0)
        x, y, size = cells[:, 0], cells[:, 1], self.grid.bounds[2:]
        edges = np.clip([(x.min() - 1, y.min() - 1), (x.max() + 2, y.max() + 2)], 0, size)
        return Box(*edges.astype(int).ravel().tolist())
