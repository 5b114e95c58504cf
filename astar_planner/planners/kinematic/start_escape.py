"""How a kinematic path leaves a start that is too near an obstacle, by moves that the robot has."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import LETHAL
from astar_planner.geometry import Floats
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic._motion_checker import MotionChecker
from astar_planner.planners.kinematic.motion_model import (
    NO_MOVES,
    CellPoseDict,
    MotionModel,
    Moves,
    cell_of,
    to_cells,
    to_map_frame,
)
from astar_planner.planners.planner import Query
from astar_planner.planners.start_escape import valid_escapes

_ESCAPE_TURNS = np.radians([sign * size for size in range(2, 181, 4) for sign in (1, -1)]).tolist()


class KinematicEscape(NamedTuple):
    """Moves from the start to a collision-free pose; none if the start is one."""

    moves: Moves
    end: CellPoseDict

    @property
    def cell(self) -> Cell:
        """The cell of its end."""
        return cell_of(self.end)


def start_escapes(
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

    def poses_of(moves: Moves) -> Floats:
        poses = _paths.poses_along(start, moves)
        return np.vstack([query.start, to_map_frame(costmap.grid, poses[1:])])

    reason = why_blocked(costmap, query.start_cell)
    candidates = _candidates(costmap, model, checker, query)
    for moves in valid_escapes(costmap, query, reason, candidates, poses_of):
        yield KinematicEscape(moves, _paths.end_of(start, moves))


def why_blocked(costmap: Costmap, cell: Cell) -> str:
    """Like `Costmap.why_blocked`, for a planner that knows the robot's heading."""
    if costmap.robot.footprint is None or costmap.terrain[cell[1] + 1, cell[0] + 1] == LETHAL:
        return costmap.why_blocked(cell)
    return "too near an obstacle or the map's edge for the robot's footprint and its padding"


def _candidates(
    costmap: Costmap, model: MotionModel, checker: MotionChecker, query: Query
) -> Iterator[Moves]:
    """An arc or a turn on the spot, or neither, and then straight on until the robot is clear."""
    resolution = costmap.grid.resolution
    start, limit = to_cells(costmap.grid, query.start), costmap.escape_limit / resolution
    radii = {model.turning_radius / resolution} | ({0.0} if model.turns_in_place else set())
    corner_radius = costmap.robot.circumscribed_radius / resolution
    found = []
    for gear in model.gears:
        for turn, radius in [(0.0, 0.0), *((turn, r) for r in radii for turn in _ESCAPE_TURNS)]:
            query.termination.check()
            arc = radius * abs(turn)
            if arc < limit:
                end = _paths.end_of(start, np.array([(gear * arc, turn)]))
                straight = _paths.distance_to_clear(checker, end, gear * (limit - arc))
                if straight is not None:
                    travel = arc + abs(straight) + corner_radius * abs(turn)
                    found.append((travel, gear < 0, [(gear * arc, turn), (straight, 0.0)]))
    yield from (np.array(moves) for *_, moves in sorted(found))
