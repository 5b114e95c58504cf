"""Keeps a `Costmap` equal to the one that Nav2's planner server owns."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from astar_planner.assembly import build_robot
from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import INSCRIBED
from astar_planner.costmap.layers.arrays import LayerArrays
from astar_planner.geometry import Floats, Pose
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap
from astar_planner.navigation.planner_choice import plugin_padding
from astar_planner.ros.costmap.patches import GridPatch
from astar_planner.settings import Settings

Corners: TypeAlias = tuple[tuple[float, float], ...]

_CIRCLE_CORNERS = 16  # of the polygon that Nav2 makes from `robot_radius`
_BAND_ROWS = 256  # compared at a time, so that changes far apart do not make one large patch


class CostmapMirror:
    """`read` copies what has changed while Nav2's costmap is locked; `refresh` does the slow work.

    Nav2's costs are kept, with no inflation of ours. Only the cells on which the body would overlap
    an obstacle, by the exact check, are closed as well.
    """

    def __init__(self) -> None:
        self._built: tuple[Costmap, Settings] | None = None
        self._built_for: tuple[Corners, Corners, float] | None = None
        self._footprints_and_cell: tuple[Corners, Corners, float] = (), (), 0.0
        self._whole: tuple[NDArray[np.uint8], Pose] | None = None
        self._patches: list[GridPatch] = []

    def read(
        self,
        costs: NDArray[np.uint8],
        resolution: float,
        origin: Pose,
        footprint: Corners,
        padded_footprint: Corners,
    ) -> None:
        """Keeps no reference to `costs`, which is Nav2's own memory."""
        self._footprints_and_cell = footprint, padded_footprint, resolution
        self._whole, self._patches = None, []
        if self._built and self._built_for == self._footprints_and_cell:
            field = self._built[0].field
            if (field.costs.shape, field.grid.origin) == (costs.shape, origin):
                self._patches = list(_differences(field.layers.occupancy, costs))
                return
        self._whole = costs.copy(), origin

    def refresh(self) -> tuple[Costmap, Settings]:
        """The costmap as of the last `read`, and its settings, as `PlannerCache` takes them.

        A window that rolls or a map that grows keeps the same `Costmap`, and so the routes on it.
        """
        resolution = self._footprints_and_cell[2]
        if self._whole:
            (costs, origin), self._whole = self._whole, None
            if not (self._built and self._built_for == self._footprints_and_cell):
                self._built, self._built_for = (
                    _empty_costmap(*self._footprints_and_cell),
                    self._footprints_and_cell,
                )
            self._built[0].set_layers(LayerArrays.of_costs(costs, resolution, origin))
        assert self._built
        while self._patches:
            self._built[0].update_costs(*self._patches.pop())
        return self._built


def enters_inscribed_cell(field: CostField, poses: Floats) -> bool:
    """Whether a path, once it has left its start, passes a cell that Nav2 gives cost 253.

    A layer may give that cost with no obstacle near, which the check of the body cannot see.
    """
    columns, rows = field.grid.to_grid(poses[:, 0], poses[:, 1])
    is_inscribed = field.layers.occupancy[rows.astype(int), columns.astype(int)] == INSCRIBED
    return bool((is_inscribed[1:] > is_inscribed[:-1]).any())


def _differences(old: NDArray[np.uint8], new: NDArray[np.uint8]) -> Iterator[GridPatch]:
    for band in Box(0, 0, *new.shape[::-1]).bands(_BAND_ROWS):
        differs = new[band.slices] != old[band.slices]
        if differs.any():
            low, high = np.flatnonzero(differs.any(axis=1))[[0, -1]].tolist()
            left, right = np.flatnonzero(differs.any(axis=0))[[0, -1]].tolist()
            box = Box(left, low, right + 1, high + 1).shifted(0, band.bottom)
            yield GridPatch(box.left, box.bottom, new[box.slices].copy())


def _empty_costmap(
    footprint: Corners, padded_footprint: Corners, resolution: float
) -> tuple[Costmap, Settings]:
    """A costmap with Nav2's padding, and settings with the padding to keep where there is room."""
    if not footprint:
        raise ValueError("the costmap's footprint has no corners")
    padding = max(round(np.abs(padded_footprint).max() - np.abs(footprint).max(), 9), 0)
    radii = np.hypot(*np.transpose(footprint))
    if len(radii) == _CIRCLE_CORNERS and np.ptp(radii) < 1e-6:
        shape = {"robot_radius": round(radii.max(), 9)}
    else:
        shape = {"footprint": str(footprint)}
    robot = build_robot(Settings(**shape, footprint_padding=padding), resolution)
    costmap = Costmap(GridMap([[0]], resolution), robot, inflation_radius=0.0)
    roomy = plugin_padding(robot, resolution)
    return costmap, Settings(**shape, footprint_padding=roomy, inflation_radius=0.0)
