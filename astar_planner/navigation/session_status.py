"""A goal session's status messages."""

import enum
import re
from collections.abc import Callable, Mapping

from astar_planner.errors import Bottleneck, NoPathError, PlanningError
from astar_planner.geometry import Pose, describe
from astar_planner.navigation.shortfall import Shortfall
from astar_planner.navigation.waiting import Wait
from astar_planner.planners.planner import Plan

_EXPLAIN_PERIOD = 5.0  # seconds between looks at whether the cause of a failure has changed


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

    Attributes:
        level, headline, bottleneck: Of the last status, with its message cut short, for a display.
    """

    def __init__(
        self,
        send: Callable[[StatusLevel, str, Mapping[str, object]], None],
        explain: Callable[[Exception], str] = str,
    ) -> None:
        self._send, self.explain = send, explain
        self._last: object = None
        self._progress = 0, 1
        self._explained_at = 0.0
        self.bottleneck: Bottleneck | None = None
        self.level, self.headline = StatusLevel.OK, ""

    def reset(self) -> None:
        """Has the next status sent even if it repeats the last, as each request gets its own."""
        self._last, self._progress = None, (0, 1)

    def set_progress(self, reached: int, goals: int) -> None:
        """With several goals, each status says how many the robot has been to."""
        if (reached, goals) != self._progress and goals > 1:
            self.reset()
        self._progress = reached, goals

    def report(self, level: StatusLevel, text: str, error: Exception | None = None) -> None:
        """Sends a status, unless it repeats the last."""
        if text != self._last:
            self._last = text
            self._tell(level, text, _values_of(error) if error else {})

    def report_failure(self, error: PlanningError, now: float, on_new: Callable[[], str]) -> None:
        """Says why there is no path, if that has changed. `on_new` gives the end of the message."""
        # Finding the bottleneck takes a search, and the message names a start pose that jitters.
        last = self._last if type(self._last) is tuple else (None,)
        if last[0] is type(error) and abs(now - self._explained_at) < _EXPLAIN_PERIOD:
            return
        found = error.bottleneck if isinstance(error, NoPathError) else None
        self._explained_at = now
        self._last = type(error), found and (found.source, round(found.x), round(found.y))
        if self._last != last:
            values = _values_of(error)
            for name in ("x", "y", "width", "needed_width", "source") if found else ():
                values[f"bottleneck.{name}"] = getattr(found, name)
            text = f"Cannot plan: {error}{on_new()}"
            self._tell(StatusLevel.ERROR, text, values, f"No path: {_cause(error, found)}")
            self.bottleneck = found

    def report_wait(self, wait: Wait) -> None:
        """Says what the robot waits for."""
        if wait != self._last:
            self._last, text = wait, str(wait)
            values = {"state": "waiting", "obstacle.x": wait.place.x, "obstacle.y": wait.place.y}
            headline = f"Waiting up to {wait.until - wait.since:.0f} s for an obstacle to go"
            self._tell(StatusLevel.WARN, f"The robot is {text}", values, headline)

    def report_arrival(self, goal: Pose, shortfall: Shortfall | None) -> None:
        """Says that the robot has reached its route's end, and warns if that is not the goal."""
        if shortfall:
            self.report(StatusLevel.WARN, f"The trip to {describe(goal)} ended {shortfall}")
        else:
            self.report(StatusLevel.OK, f"Arrived at {describe(goal)}")

    def report_plan(
        self,
        plan: Plan,
        goal: Pose,
        shortfall: Shortfall | None,
        on_new: Callable[[], str],
        is_partway: bool,
    ) -> None:
        """Sends a plan's figures, unless they were the last status."""
        if self._last is plan:
            return
        self._last = plan
        text = f"Planned {plan.length:.2f} m {'towards' if is_partway else 'to'} {describe(goal)}"
        headline, shortfall = text, None if is_partway else shortfall
        if shortfall:
            headline += f", ending {shortfall.distance:.2f} m short"
            text += f", but it is out of reach. The path ends {shortfall}"
        if plan.escaped_start:
            text += "; the start is too near an obstacle, so it first gets clear"
        level = StatusLevel.WARN if shortfall or plan.escaped_start else StatusLevel.OK
        values = plan.figures()
        values |= {
            f"clearance.{name}": item for name, item in (values.pop("clearance") or {}).items()
        }
        self._tell(level, text + on_new(), values, headline)

    def _tell(
        self, level: StatusLevel, text: str, values: Mapping[str, object], headline: str = ""
    ) -> None:
        self.level, self.bottleneck = level, None
        self.headline = headline or re.split(r", to plan |, and |[;.] ", text)[0]
        reached, goals = self._progress
        if goals > 1:
            text += f". Goals reached: {reached} of {goals}"
            self.headline += f" ({reached} of {goals})"
            values = {**values, "goals_reached": reached, "goals": goals}
        self._send(level, text, values)


def _values_of(error: Exception) -> dict[str, object]:
    return {"error": type(error).__name__.lstrip("_")}


def _cause(error: PlanningError, bottleneck: Bottleneck | None) -> str:
    if bottleneck:
        return (bottleneck.closed_way or bottleneck).headline
    return re.split(r", and |, whose | for the | \(", re.sub(r" \([-\d.e+, ]+\)", "", str(error)))[
        0
    ]
