"""A grid planner's search, as a runner in a race."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import NO_INFORMATION
from astar_planner.maps.box import Box
from astar_planner.planners.grid.hierarchical.hierarchical_astar import HierarchicalAStar
from astar_planner.planners.grid.jps import JumpPointSearch
from astar_planner.planners.planner import Plan, Planner
from astar_planner.viz.colours import shown_costs, worst_of_blocks
from astar_planner.viz.race import Runner

_REACH_SINGLE_CELLS = JumpPointSearch, HierarchicalAStar  # which must be drawn larger


def view_of(planner: Planner, plans: list[Plan]) -> Box:
    """The known cells and the paths, with a margin: SLAM maps are mostly unknown."""
    grid, shown = planner.costmap.grid, planner.costmap.costs != NO_INFORMATION
    for plan in plans:
        columns, rows = grid.to_grid(plan.poses[:, 0], plan.poses[:, 1])
        shown[rows.astype(int), columns.astype(int)] = True
    (left, right), (bottom, top) = (
        np.flatnonzero(shown.any(axis=axis))[[0, -1]].tolist() for axis in (0, 1)
    )
    return Box(left, bottom, right + 1, top + 1).grown(4, grid.bounds)


def grid_runner(
    name: str, planner: Planner, plan: Plan, reached_by: NDArray[np.int32], view: Box, side: int
) -> Runner:
    """`reached_by` is from `GridPlanner.record`. The view gets at most `side` pixels a side."""
    width, height = view.right - view.left, view.top - view.bottom
    scale = side / max(width, height)
    block = math.ceil(1 / scale)
    columns, rows = (
        (np.arange(max(round(cells * scale), 1)) + 0.5) / scale for cells in (width, height)
    )

    def pixels(blocks: NDArray[Any]) -> NDArray[Any]:
        ys = np.minimum(view.bottom + rows[::-1], view.top - 1).astype(int) // block
        xs = np.minimum(view.left + columns, view.right - 1).astype(int) // block
        picked: NDArray[Any] = blocks[np.ix_(ys, xs)]
        return picked

    shown = pixels(worst_of_blocks(reached_by, block))
    if isinstance(planner, _REACH_SINGLE_CELLS) and scale < 3:
        for axis in (0, 1):
            shown = np.maximum(shown, np.maximum(np.roll(shown, 1, axis), np.roll(shown, -1, axis)))
    xs, ys = planner.costmap.grid.to_grid(plan.poses[:, 0], plan.poses[:, 1])
    path = np.column_stack([xs - view.left, view.top - ys]) * scale
    result = f"cost {plan.cost:,.2f}, in {1e3 * plan.search_seconds:.2f} ms"
    return Runner(name, pixels(shown_costs(planner, block)), shown, path, plan.expanded, result)
