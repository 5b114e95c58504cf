"""Turns a grid planner's recorded search into a panel for `astar-planner race`."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from astar_planner.maps.box import Box
from astar_planner.planners.planner import Plan, Planner
from astar_planner.viz.colours import max_of_blocks, shown_costs
from astar_planner.viz.race import SearchPanel


def grid_panel(
    name: str, planner: Planner, plan: Plan, reached_by: NDArray[np.int32], view: Box, side: int
) -> SearchPanel:
    """Scales `view` to at most `side` pixels a side. `reached_by` is from `GridPlanner.record`."""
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

    shown = pixels(max_of_blocks(reached_by, block))
    if scale < 3:  # a lone cell, such as a jump point, would be too small to see
        lone = pixels(max_of_blocks(_lone_cells(reached_by), block))
        shown = np.maximum(shown, _over_3_by_3(np.maximum, lone, -1))
    xs, ys = planner.costmap.grid.to_grid(plan.poses[:, 0], plan.poses[:, 1])
    path = np.column_stack([xs - view.left, view.top - ys]) * scale
    result = f"cost {plan.cost:,.2f}, in {1e3 * plan.search_seconds:.2f} ms"
    return SearchPanel(
        name, pixels(shown_costs(planner, block)), shown, path, plan.expanded, result
    )


def _lone_cells(reached_by: NDArray[np.int32]) -> NDArray[np.int32]:
    """A copy that keeps only the cells that were reached alone or as a pair, with -1 elsewhere."""
    is_reached = (reached_by >= 0).astype(np.uint8)
    counts = is_reached * _over_3_by_3(np.add, is_reached, 0)
    return np.where(_over_3_by_3(np.maximum, counts, 0) <= 2, reached_by, -1)


def _over_3_by_3(combine: np.ufunc, cells: NDArray[Any], beyond_edge: int) -> NDArray[Any]:
    """Combines each cell with its eight neighbours."""
    padded = np.pad(cells, 1, constant_values=beyond_edge)
    rows = combine(combine(padded[:-2], padded[1:-1]), padded[2:])
    combined: NDArray[Any] = combine(combine(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])
    return combined
