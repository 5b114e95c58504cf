"""Which of Nav2's error codes a failure gets. Only some make a behavior tree try recoveries."""

from collections.abc import Sequence

from astar_planner.costmap.costs import LETHAL
from astar_planner.errors import (
    GoalOccupiedError,
    OutsideMapError,
    PlanningError,
    PlanningTimeoutError,
    SearchLimitError,
    StartOccupiedError,
)
from astar_planner.geometry import Pose
from astar_planner.navigation.request_handler import Answer


class GoalError(Exception):
    """A goal fails. `code` names a constant of the action's result."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def goal_error(answer: Answer, goals: Sequence[Pose], start_is_given: bool) -> GoalError:
    """For an answer that has an error."""
    _, failed, error, planner, note = answer
    assert error
    costmap = planner.costmap
    cell = costmap.grid.cell_at(*goals[failed][:2])
    is_lethal = bool(cell and costmap.costs[cell[::-1]] == LETHAL)
    code = _code_for(error, start_is_given, is_lethal and not planner.choice.settings.tolerance)
    which = f"goal {failed + 1} of {len(goals)}: " if len(goals) > 1 else ""
    return GoalError(code, f"{which}{error}{note}")


def _code_for(error: PlanningError, start_is_given: bool, goal_is_lethal: bool) -> str:
    """The code's name. The two OCCUPIED codes end a navigation, so they are as rare as in NavFn.

    Args:
        error: What the planner raised.
        start_is_given: The request gave the start, so no recovery could move it.
        goal_is_lethal: The goal's own cell is lethal, and the tolerance is 0.
    """
    if isinstance(error, OutsideMapError):
        return f"{error.end.upper()}_OUTSIDE_MAP"
    if isinstance(error, PlanningTimeoutError | SearchLimitError):
        return "TIMEOUT"
    if isinstance(error, StartOccupiedError) and start_is_given:
        return "START_OCCUPIED"
    if isinstance(error, GoalOccupiedError) and goal_is_lethal:
        return "GOAL_OCCUPIED"
    return "NO_VALID_PATH"
