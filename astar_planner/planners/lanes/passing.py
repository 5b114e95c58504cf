"""Finds the way past an obstacle on a lane, on a costmap that holds only the lane's corridor."""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import CLEARANCE, INSCRIBED, LETHAL
from astar_planner.costmap.layers import overlap_masks
from astar_planner.costmap.layers.arrays import LayerArrays
from astar_planner.geometry import Floats, Pose
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import GridMap
from astar_planner.planners.grid.astar import AStar
from astar_planner.planners.kinematic.kinematic_planner import KinematicPlanner
from astar_planner.planners.planner import Planner

_ROUNDING = 1.5  # cells by which the corridor's cells can reach further than asked
_ROOM_AT_AN_END = 0.2  # metres round a start or a goal that lies outside the corridor


def corridor_planner(
    planner: Planner, lane: Floats, ends: tuple[Pose, Pose], reach: float
) -> Planner:
    """One like `planner` whose paths keep the robot's centre within `reach` metres of `lane`.

    An end that lies further off is joined to the corridor, by a way as wide as it is long.
    """
    costmap, grid = planner.costmap, planner.costmap.grid
    strips = [(lane[:, :2], reach)]
    for end in ends:
        distances = np.hypot(*(lane[:, :2] - end[:2]).T)
        if (outside := distances.min() - reach + _ROOM_AT_AN_END) > 0:
            count = math.ceil(distances.min() / grid.resolution) + 1
            link = np.linspace(end[:2], lane[distances.argmin(), :2], count)
            strips.append((link, min(outside + _ROOM_AT_AN_END, reach)))

    columns, rows = grid.to_grid(*np.vstack([points for points, _ in strips]).T)
    margin = (reach + costmap.robot.circumscribed_radius + CLEARANCE) / grid.resolution
    box = Box(int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)
    box = box.grown(math.ceil(margin), grid.bounds)
    is_inside = np.any([_cells_near(grid, box, *strip) for strip in strips], axis=0)
    occupancy = costmap.field.layers.occupancy[box.slices]
    # An unknown cell has no least cost, so one outside the corridor is made a known one.
    costs = np.where(is_inside | (occupancy == LETHAL), occupancy, np.uint8(INSCRIBED))
    origin = Pose(*grid.to_world(float(box.left), float(box.bottom)), grid.origin.yaw)
    corridor = costmap.with_map(GridMap([[0]], grid.resolution))
    corridor.set_layers(LayerArrays.of_costs(costs, grid.resolution, origin))

    within: Planner = AStar(corridor, planner.cost_weight)
    if isinstance(planner, KinematicPlanner):
        within = planner.on(corridor)
    within.traffic = dataclasses.replace(planner.traffic, keep_to="none")
    within.motion = planner.motion
    return within


def _cells_near(grid: GridMap, box: Box, points: Floats, reach: float) -> NDArray[np.bool_]:
    sources = np.zeros((box.top - box.bottom + 2, box.right - box.left + 2), np.uint8)
    columns, rows = grid.to_grid(points[:, 0], points[:, 1])
    rows = np.clip(rows - box.bottom + 1, 0, sources.shape[0] - 1)
    columns = np.clip(columns - box.left + 1, 0, sources.shape[1] - 1)
    sources[rows.astype(int), columns.astype(int)] = 1
    return overlap_masks.at_the_centre(sources, max(reach / grid.resolution - _ROUNDING, 0.5)) > 0
