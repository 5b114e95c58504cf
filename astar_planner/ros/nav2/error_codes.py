"""Which of Nav2's error codes a failure gets. Only some of them make a tree try to recover."""

from astar_planner.errors import (
    GoalOccupiedError,
    OutsideMapError,
    PlanningError,
    PlanningTimeoutError,
    SearchLimitError,
    StartOccupiedError,
)


class GoalError(Exception):
    """A goal fails. `code` names a constant of the action's result."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def code_for(error: PlanningError, start_is_given: bool, goal_is_lethal: bool) -> str:
    """START_OCCUPIED and GOAL_OCCUPIED end a navigation, so they are kept as rare as with NavFn.

    Args:
        error: What the planner raised.
        start_is_given: It is not the robot's pose, which a recovery could change.
        goal_is_lethal: It lies on an obstacle itself, and there is no tolerance.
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
