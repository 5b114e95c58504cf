"""Where a kinematic path may end: on the goal, or within its tolerance."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.geometry import Pose
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic._motion_checker import MotionChecker
from astar_planner.planners.kinematic.motion_model import CellPoseDict, CurveTargetDict
from astar_planner.planners.planner import Query

_YAW_COUNTS = (1, 2, 32)  # evenly spaced goal headings, for each of `HEADING_MODES`
_FIRST_RING, _RING_GROWTH = 4.0, 1.1  # its radius in cells; from each to the next


def goal_candidates(
    costmap: Costmap, query: Query, reachable: Callable[[], NDArray[np.bool_] | None]
) -> Iterator[tuple[Pose, Cell]]:
    """The goal, then the centres of the open cells within the tolerance, the nearest first.

    Once `reachable` gives a mask, `[row, column]`, it leaves out the other cells.
    """
    yield query.goal, query.goal_cell
    grid = costmap.grid
    x, y = grid.to_grid(query.goal.x, query.goal.y)
    reach = min(query.tolerance / grid.resolution, grid.width + grid.height) * (1 + 1e-12)
    inner, outer = -1.0, min(reach, _FIRST_RING)
    while 0 < outer != inner:  # ring by ring, as the first usually has the answer
        window = Box(0, 0, 1, 1).shifted(*query.goal_cell).grown(math.ceil(outer), grid.bounds)
        if (mask := reachable()) is None:
            is_candidate = costmap.centre_terrain[window.shifted(1, 1).slices] <= MAX_OPEN
        else:
            is_candidate = mask[window.slices]
        rows, columns = np.divmod(np.flatnonzero(is_candidate), is_candidate.shape[1])
        cells = np.column_stack([columns + window.left, rows + window.bottom])
        distances = np.hypot(cells[:, 0] + 0.5 - x, cells[:, 1] + 0.5 - y)
        ring = np.flatnonzero((distances > inner) & (distances <= outer))
        for index in ring[np.argsort(distances[ring], kind="stable")]:
            cell = int(cells[index, 0]), int(cells[index, 1])
            yield Pose(*grid.centre_of(cell), query.goal.yaw), cell
        inner, outer = outer, min(_RING_GROWTH * outer + _FIRST_RING, reach)


def clear_headings(checker: MotionChecker, target: CurveTargetDict) -> list[CellPoseDict]:
    """The target at each heading that it allows, and at which the robot is collision-free."""
    pose, count = target["pose"], _YAW_COUNTS[target["headings"]]
    turned = (
        CellPoseDict(x=pose["x"], y=pose["y"], yaw=pose["yaw"] + math.tau * step / count)
        for step in range(count)
    )
    return [option for option in turned if _paths.distance_to_clear(checker, option, 0) == 0]
