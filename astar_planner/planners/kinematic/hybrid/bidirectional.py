"""Bidirectional search: from the start and, if that stalls, from the goal too."""

import math
from collections.abc import Sequence

from astar_planner.planners.kinematic.hybrid._search import HybridSearch, SearchStatus
from astar_planner.planners.kinematic.motion_model import (
    CellPoseDict,
    CurveTargetDict,
    Moves,
    cell_of,
)
from astar_planner.planners.kinematic.problem import (
    Failure,
    Heuristics,
    KinematicProblem,
    KinematicSolution,
)

_STEPS_A_TURN = 256
_STALLED = 200  # expansions without coming nearer the goal
# A round robot that can turn on the spot fits wherever A* goes, so its search can give up early.
_EXPANSIONS_BEFORE_THE_GRID = 30_000


def turned_round(pose: CellPoseDict) -> CellPoseDict:
    """Driven from the goal, a path is that of a robot which faces the other way."""
    return {"x": pose["x"], "y": pose["y"], "yaw": pose["yaw"] + math.pi}


def search_both_ways(problem: KinematicProblem, heuristics: Heuristics) -> KinematicSolution:
    """Runs the two searches by turns, until one has an answer.

    A tight spot is far easier to leave than to enter, and a goal that cannot be entered shows
    itself at once from that side.
    """
    start, goal = cell_of(problem.start), cell_of(problem.target["pose"])
    bytes_each = int(problem.options.memory_limit * 1e6) // 2

    def start_backward() -> HybridSearch:
        return HybridSearch(
            problem.checker(is_turned_round=True),
            heuristics.to_start(start, goal),
            [turned_round(pose) for pose in problem.goals],
            CurveTargetDict(pose=turned_round(problem.start), headings=0),
            bytes_each,
        )

    to_goal = heuristics.to_goal(goal, start)
    forward = HybridSearch(problem.checker(), to_goal, [problem.start], problem.target, bytes_each)
    most = _EXPANSIONS_BEFORE_THE_GRID if problem.fits_where_a_star_goes else math.inf
    searches = [forward]
    while (outcome := _outcome(searches, most, problem.patience)) is None:
        problem.termination.check()
        if len(searches) == 1 and (
            forward.stalled > _STALLED or forward.status != SearchStatus.SEARCHING
        ):
            searches.append(start_backward())
        for search in searches:
            search.advance(_STEPS_A_TURN)
    stuck = searches[-1] if outcome is Failure.GOAL_SIDE else forward
    return KinematicSolution(outcome, sum(search.expanded for search in searches), stuck.nearest)


def _outcome(
    searches: Sequence[HybridSearch], most_expansions: float, patience: float
) -> Moves | Failure | None:
    statuses = [search.status for search in searches]
    if statuses[0] == SearchStatus.FOUND:
        return searches[0].path()
    if SearchStatus.FOUND in statuses:
        backwards: Moves = searches[1].path()[::-1] * (1, -1, 1)
        return backwards
    if SearchStatus.EXHAUSTED in statuses:
        return Failure.START_SIDE if statuses[0] == SearchStatus.EXHAUSTED else Failure.GOAL_SIDE
    if statuses == [SearchStatus.OUT_OF_MEMORY] * 2 or searches[0].expanded > most_expansions:
        return Failure.LIMIT
    running = [search for search in searches if search.status == SearchStatus.SEARCHING]
    if running and all(each.stalled > patience and not each.is_finishing for each in running):
        return Failure.STALLED
    return None
