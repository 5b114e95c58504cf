"""Where a search may begin and end, when the start or the goal itself will not do."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import LETHAL, MAX_OPEN
from astar_planner.errors import StartOccupiedError
from astar_planner.geometry import Pose, describe
from astar_planner.maps.box import Box
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic._motion_checker import MotionChecker
from astar_planner.planners.kinematic.motion_model import (
    NO_MOVES,
    CellPoseDict,
    MotionModel,
    Moves,
    to_cells,
    to_map_frame,
)
from astar_planner.planners.planner import Query

_ESCAPE_TURNS = np.radians([sign * size for size in range(2, 181, 4) for sign in (1, -1)]).tolist()
_YAWS_BY_MODE = {
    "DEFAULT": [0.0],
    "BIDIRECTIONAL": [0.0, math.pi],
    "ALL_DIRECTION": [math.tau * step / 32 for step in range(32)],
}


class KinematicEscape(NamedTuple):
    """Moves from the start to a pose that is clear of obstacles."""

    moves: Moves
    end: CellPoseDict

    @property
    def cell(self) -> Cell:
        """The cell of its end."""
        return int(self.end["x"]), int(self.end["y"])


def departures(
    costmap: Costmap, model: MotionModel, checker: MotionChecker, query: Query
) -> Iterator[KinematicEscape]:
    """The start itself if it is clear, or else every safe escape, the shortest first.

    Raises:
        StartOccupiedError: There is none.
    """
    start = to_cells(costmap.grid, query.start)
    if _paths.distance_to_clear(checker, start, 0) == 0:
        yield KinematicEscape(NO_MOVES, start)
        return

    reason = f"the start {describe(query.start)} is {why_blocked(costmap, query.start_cell)}"
    column, row = query.start_cell
    if costmap.terrain[row + 1, column + 1] == LETHAL:
        raise StartOccupiedError(reason)
    trapped = True
    for moves in _escapes(costmap, model, checker, query):
        query.termination.check()
        poses = _paths.poses_along(start, moves)
        if costmap.is_path_valid(np.vstack([query.start, to_map_frame(costmap.grid, poses[1:])])):
            trapped = False
            yield KinematicEscape(moves, _paths.end_of(start, moves))
    if trapped:
        raise StartOccupiedError(
            f"{reason}, and no safe move of up to {costmap.escape_limit:.3g} m gets clear"
        )


def destinations(costmap: Costmap, query: Query) -> Iterator[tuple[Pose, Cell]]:
    """The goal, then the centres of the open cells within the tolerance, the nearest first."""
    yield query.goal, query.goal_cell
    grid = costmap.grid
    x, y = grid.to_grid(query.goal.x, query.goal.y)
    reach = min(query.tolerance / grid.resolution, grid.width + grid.height) * (1 + 1e-12)
    inner, outer = -1.0, min(reach, 32.0)
    while 0 < outer != inner:  # ring by ring, as the first usually has the answer
        window = Box(0, 0, 1, 1).shifted(*query.goal_cell).grown(math.ceil(outer), grid.bounds)
        rows, columns = np.nonzero(costmap.centre_terrain[window.shifted(1, 1).slices] <= MAX_OPEN)
        cells = np.column_stack([columns + window.left, rows + window.bottom])
        distances = np.hypot(cells[:, 0] + 0.5 - x, cells[:, 1] + 0.5 - y)
        ring = np.flatnonzero((distances > inner) & (distances <= outer))
        for index in ring[np.argsort(distances[ring], kind="stable")]:
            cell = int(cells[index, 0]), int(cells[index, 1])
            yield Pose(*grid.centre_of(cell), query.goal.yaw), cell
        inner, outer = outer, min(1.5 * outer, reach)


def fitting(costmap: Costmap, checker: MotionChecker, pose: Pose, mode: str) -> list[CellPoseDict]:
    """`pose` at each heading that `mode` allows, and at which the robot is clear."""
    base = to_cells(costmap.grid, pose)
    turned = (
        CellPoseDict(x=base["x"], y=base["y"], yaw=base["yaw"] + by) for by in _YAWS_BY_MODE[mode]
    )
    return [option for option in turned if _paths.distance_to_clear(checker, option, 0) == 0]


def why_blocked(costmap: Costmap, cell: Cell) -> str:
    """Like `Costmap.why_blocked`, for a planner that knows the robot's heading."""
    if costmap.robot.footprint is None or costmap.terrain[cell[1] + 1, cell[0] + 1] == LETHAL:
        return costmap.why_blocked(cell)
    return "too near an obstacle or the map's edge for the robot's outline and its padding"


def _escapes(
    costmap: Costmap, model: MotionModel, checker: MotionChecker, query: Query
) -> list[Moves]:
    """An arc or a turn on the spot, or neither, and then straight on until the robot is clear."""
    resolution = costmap.grid.resolution
    start, limit = to_cells(costmap.grid, query.start), costmap.escape_limit / resolution
    radii = {model.turning_radius / resolution} | ({0.0} if model.turns_in_place else set())
    outline = costmap.robot.circumscribed_radius / resolution
    found = []
    for gear in model.gears:
        for turn, radius in [(0.0, 0.0), *((turn, r) for r in radii for turn in _ESCAPE_TURNS)]:
            query.termination.check()
            arc = radius * abs(turn)
            if arc < limit:
                end = _paths.end_of(start, np.array([(gear * arc, turn)]))
                straight = _paths.distance_to_clear(checker, end, gear * (limit - arc))
                if straight is not None:
                    travel = arc + abs(straight) + outline * abs(turn)
                    found.append((travel, gear < 0, [(gear * arc, turn), (straight, 0.0)]))
    return [np.array(moves) for *_, moves in sorted(found)]
