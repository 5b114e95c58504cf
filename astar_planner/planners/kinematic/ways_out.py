"""Gets a polygon out of a start that is clear, but where its search has no room to manoeuvre."""

import bisect
import dataclasses
import math
from collections.abc import Iterator

from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic.easing import easing_curves, shuffles
from astar_planner.planners.kinematic.motion_model import (
    NO_MOVES,
    CellPoseDict,
    Moves,
    cell_of,
    split_moves,
)
from astar_planner.planners.kinematic.pose_connector import PoseConnector, with_little_patience
from astar_planner.planners.kinematic.problem import Failure, KinematicProblem

_LEAST_EASING = 0.05  # radians; a curve that turns less has not got away from the wall


def ways_out(problem: KinematicProblem, connector: PoseConnector) -> Iterator[Moves]:
    """Moves to other starts: easing off a wall or, in reverse too, backing out or shuffling."""
    if problem.costmap.robot.footprint is None or _has_room_to_turn(problem, problem.start):
        return
    model, checker = problem.options.model, problem.checker()
    curves = [
        moves[: _paths.clear_moves(checker, problem.start, moves)]
        for moves in easing_curves(problem.costmap, model, model.gears)
    ]
    furthest = max(curves, key=lambda moves: round(abs(moves[:, 1].sum()) / _LEAST_EASING))
    if abs(furthest[:, 1].sum()) >= _LEAST_EASING:
        yield _least_part(problem, connector, furthest)
    if problem.options.may_back_out and len(moves := _backing_out(problem, connector)):
        yield _least_part(problem, connector, moves)
    if problem.options.may_back_out or model.allow_reverse:
        for moves in shuffles(problem.costmap, model):
            clear = moves[: _paths.clear_moves(checker, problem.start, moves)]
            if _has_room_to_turn(problem, _paths.end_of(problem.start, clear)):
                yield _least_part(problem, connector, clear)
                return


def is_near_start(problem: KinematicProblem, pose: CellPoseDict) -> bool:
    """Whether the robot there could touch the place that it takes up at the start."""
    near = 2 * problem.costmap.robot.circumscribed_radius / problem.costmap.grid.resolution
    return math.dist(cell_of(pose), cell_of(problem.start)) <= near


def _has_room_to_turn(problem: KinematicProblem, pose: CellPoseDict) -> bool:
    column, row = cell_of(pose)
    return bool(problem.costmap.terrain[row + 1, column + 1] <= MAX_OPEN)


def _backing_out(problem: KinematicProblem, connector: PoseConnector) -> Moves:
    """The path of a robot that may reverse, as far as it reverses to get clear of the start.

    That is its first stretch in reverse, and any later one that begins near the start. Once the
    robot has room to turn, it is clear.
    """
    options = problem.options
    model = dataclasses.replace(options.model, allow_reverse=True)
    found = connector.connect(problem._replace(options=options._replace(model=model)))
    moves = _in_short_moves(NO_MOVES if isinstance(found, Failure) else found)
    pose, count, may_reverse = problem.start, 0, True
    for index, move in enumerate(moves):
        if move[0] < 0 and may_reverse:
            count = index + 1
        elif move[0] > 0 and count:
            may_reverse = is_near_start(problem, pose)
        pose = _paths.end_of(pose, move[None])
        if _has_room_to_turn(problem, pose) or (move[0] < 0 and not may_reverse):
            break
    return moves[:count]


def _least_part(problem: KinematicProblem, connector: PoseConnector, moves: Moves) -> Moves:
    """The first moves, up to where a quick search can take over."""
    moves = _in_short_moves(moves)

    def is_enough(count: int) -> bool:
        start = _paths.end_of(problem.start, moves[:count])
        outcome = connector.connect(with_little_patience(problem._replace(start=start)))
        return not isinstance(outcome, Failure)

    return moves[: bisect.bisect(range(len(moves)), False, lo=1, key=is_enough)]


def _in_short_moves(moves: Moves) -> Moves:
    """The same motion, cut where the path has its poses."""
    return split_moves(moves, _paths.step_counts(moves))
