"""How a kinematic path leaves a start that is too near an obstacle, by moves that the robot has."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import LETHAL
from astar_planner.errors import StartOccupiedError
from astar_planner.geometry import Floats
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic.easing import easing_curves, shuffles
from astar_planner.planners.kinematic.motion_model import (
    NO_MOVES,
    CellPoseDict,
    Moves,
    cell_of,
    to_map_frame,
)
from astar_planner.planners.kinematic.problem import KinematicProblem
from astar_planner.planners.planner import Query
from astar_planner.planners.start_escape import valid_escapes

_ESCAPE_TURNS = np.radians(
    [sign * size for size in (0.5, 1, *range(2, 181, 4)) for sign in (1, -1)]
).tolist()
_ESCAPE_SLIPS = np.radians([sign * size for size in (90, 60, 30) for sign in (1, -1)]).tolist()
_FIRST_STRAIGHTS = (0.2, 0.8)  # of the circumscribed radius


class KinematicEscape(NamedTuple):
    """Moves from the start to a collision-free pose; none if the start is one."""

    moves: Moves
    end: CellPoseDict
    was_too_near: bool  # to an obstacle, at the start

    def then(self, moves: Moves) -> "KinematicEscape":
        """The same, followed by more moves."""
        return self._replace(
            moves=np.vstack([self.moves, moves]), end=_paths.end_of(self.end, moves)
        )

    @property
    def cell(self) -> Cell:
        """The cell of its end."""
        return cell_of(self.end)


def start_escapes(problem: KinematicProblem, query: Query) -> Iterator[KinematicEscape]:
    """The start itself if it is clear, or else every safe escape, the shortest first.

    Raises:
        StartOccupiedError: There is none.
    """
    costmap, start = problem.costmap, problem.start
    if _paths.distance_to_clear(problem.checker(), start, 0) == 0:
        yield KinematicEscape(NO_MOVES, start, False)
        return

    def poses_of(moves: Moves) -> Floats:
        poses = _paths.poses_along(start, moves)
        return np.vstack([query.start, to_map_frame(costmap.grid, poses[1:])])

    def escapes(candidates: Iterator[Moves]) -> Iterator[KinematicEscape]:
        reason = why_blocked(costmap, query.start_cell)
        for moves in valid_escapes(costmap, query, reason, candidates, poses_of):
            yield KinematicEscape(moves, _paths.end_of(start, moves), True)

    try:
        yield from escapes(_candidates(problem))
    except StartOccupiedError:
        # In a keep-out zone, refusing each further candidate would take seconds in all.
        if costmap.robot.footprint is None or _is_lethal(costmap, query.start_cell):
            raise
        yield from escapes(_after_a_straight(problem))


def why_blocked(costmap: Costmap, cell: Cell) -> str:
    """Like `Costmap.why_blocked`, for a planner that knows the robot's heading."""
    if costmap.robot.footprint is None or _is_lethal(costmap, cell):
        return costmap.why_blocked(cell)
    return "too near an obstacle or the map's edge for the robot's footprint and its padding"


def _is_lethal(costmap: Costmap, cell: Cell) -> bool:
    return bool(costmap.terrain[cell[1] + 1, cell[0] + 1] == LETHAL)


def _after_a_straight(problem: KinematicProblem) -> Iterator[Moves]:
    """For a polygon in a corner, which may have room a short way ahead or behind."""
    costmap = problem.costmap
    radius = costmap.robot.circumscribed_radius / costmap.grid.resolution
    for share, gear in itertools.product(_FIRST_STRAIGHTS, _gears(problem)):
        straight = np.array([(gear * share * radius, 0.0, 0.0)])
        end = _paths.end_of(problem.start, straight)
        for moves in _candidates(problem._replace(start=end)):
            problem.termination.check()
            # Most fail at once, whereas checking the straight along a wall is slow.
            if costmap.field.is_clear(to_map_frame(costmap.grid, _paths.poses_along(end, moves))):
                yield np.vstack([straight, moves])


def _gears(problem: KinematicProblem) -> tuple[int, ...]:
    """A round robot that turns on the spot can always leave forwards."""
    may_back_out = problem.options.may_back_out and problem.costmap.robot.footprint is not None
    return (1, -1) if may_back_out else problem.options.model.gears


def _candidates(problem: KinematicProblem) -> Iterator[Moves]:
    """An arc or a turn on the spot, or neither, and then straight on until the robot is clear.

    If none of those serves, a polygon eases off the wall that it lies along, or shuffles.
    """
    costmap, model = problem.costmap, problem.options.model
    cell, gears = costmap.grid.resolution, _gears(problem)
    radii = {model.turning_radius / cell} | ({0.0} if model.turns_in_place else set())
    turns = [(0.0, 0.0), *((turn, radius) for radius in radii for turn in _ESCAPE_TURNS)]
    beginnings = [
        (gear, 0.0, np.array([(gear * radius * abs(turn), turn, 0.0)]))
        for gear in gears
        for turn, radius in turns
    ]
    if model.allow_sideways:
        beginnings += [(gear, slip, NO_MOVES) for gear in gears for slip in _ESCAPE_SLIPS]
    yield from _completed(problem, beginnings)
    yield from _completed(
        problem,
        (
            (gear, 0.0, moves[:count])
            for gear in gears
            for moves in easing_curves(costmap, model, (gear,))
            for count in range(1, len(moves) + 1, 2)
        ),
    )
    if -1 in gears:
        yield from _completed(
            problem,
            (
                (-1 if moves[count - 2, 0] < 0 else 1, 0.0, moves[:count])
                for moves in shuffles(costmap, model)
                for count in range(3, len(moves) + 1, 3)
            ),
        )


def _completed(
    problem: KinematicProblem, beginnings: Iterable[tuple[int, float, Moves]]
) -> list[Moves]:
    """The moves, with a straight in that gear and slip that gets clear; the least travel first."""
    costmap, checker = problem.costmap, problem.checker()
    limit = costmap.escape_limit / costmap.grid.resolution
    corner_radius = costmap.robot.circumscribed_radius / costmap.grid.resolution
    found = []
    for gear, slip, moves in beginnings:
        problem.termination.check()
        length, turn = (sum(map(abs, values)) for values in moves.T[:2].tolist())
        if length < limit:
            end = _paths.end_of(problem.start, moves)
            straight = _paths.distance_to_clear(checker, end, gear * (limit - length), slip)
            if straight is not None:
                factor = problem.options.model.reverse_penalty if gear < 0 else 1
                travel = factor * (length + abs(straight)) + corner_radius * turn
                found.append(
                    (travel, gear < 0, -abs(slip), [*moves.tolist(), [straight, 0.0, slip]])
                )
    return [np.array(moves) for *_, moves in sorted(found)]
