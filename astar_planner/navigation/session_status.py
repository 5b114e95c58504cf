"""A goal session's status messages."""

import enum
from collections.abc import Callable, Mapping

from astar_planner.errors import PlanningError
from astar_planner.geometry import Pose, describe
from astar_planner.navigation.shortfall import Shortfall
from astar_planner.planners.planner import Plan


class StatusLevel(enum.IntEnum):
    """The levels of `diagnostic_msgs/DiagnosticStatus`."""

    OK = 0
    WARN = 1
    ERROR = 2


class StatusReporter:
    """Words the statuses, and sends each once, though the session finds it again at every step.

    Args:
        send: Takes a level, a message and key-value pairs.
        explain: Gives the message for an exception that the session does not expect.
    """

    def __init__(
        self,
        send: Callable[[StatusLevel, str, Mapping[str, object]], None],
        explain: Callable[[Exception], str] = str,
    ) -> None:
        self._send, self.explain = send, explain
        self._last: object = None

    def reset(self) -> None:
        """Has the next status sent even if it repeats the last, as each request gets its own."""
        self._last = None

    def report(self, level: StatusLevel, text: str, error: Exception | None = None) -> None:
        """Sends a status, unless it repeats the last."""
        # A planning error's text names the start pose, which jitters, so only its type is compared.
        key = type(error) if isinstance(error, PlanningError) else text
        if key != self._last:
            self._last = key
            self._send(level, text, {"error": type(error).__name__.lstrip("_")} if error else {})

    def report_arrival(self, goal: Pose, shortfall: Shortfall | None) -> None:
        """Says that the robot has reached its route's end, and warns if that is not the goal."""
        if shortfall:
            self.report(StatusLevel.WARN, f"The trip to {describe(goal)} ended {shortfall}")
        else:
            self.report(StatusLevel.OK, f"Arrived at {describe(goal)}")

    def report_plan(self, plan: Plan, goal: Pose, shortfall: Shortfall | None) -> None:
        """Sends a plan's figures, unless they were the last status."""
        if self._last is plan:
            return
        self._last = plan
        text = f"Planned {plan.length:.2f} m to {describe(goal)}"
        if shortfall:
            text += f", but it is out of reach. The path ends {shortfall}"
        if plan.escaped_start:
            text += "; the start is too near an obstacle, so it first gets clear"
        level = StatusLevel.WARN if shortfall or plan.escaped_start else StatusLevel.OK
        self._send(level, text, plan.figures())
