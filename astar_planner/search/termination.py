"""The termination condition lets the caller end a search: by a deadline, or from another thread."""

import math
import time
from collections.abc import Callable
from typing import Protocol, TypeAlias

from astar_planner.errors import PlanningCancelledError, PlanningTimeoutError
from astar_planner.settings import checked


class _Event(Protocol):
    def is_set(self) -> bool: ...


Cancel: TypeAlias = _Event | Callable[[], bool]


class TerminationCondition:
    """Times one query, and ends it when its time is up or its caller has cancelled it."""

    expansions_between_checks = 1 << 16  # of A*'s, which take about a millisecond
    on_check: Callable[[], object] | None = None  # a planner's own reason to stop, which raises

    def __init__(self, timeout: float | None, cancel: Cancel | None) -> None:
        self._started = time.perf_counter()
        self._timeout = math.inf if timeout is None else timeout
        if self._timeout != math.inf:
            checked("timeout", timeout)
        self._cancelled = getattr(cancel, "is_set", cancel)
        if cancel is not None and not callable(self._cancelled):
            raise ValueError(f"cancel must be a threading.Event or a function, got {cancel!r}")

    @property
    def seconds(self) -> float:
        """Time since the query began."""
        return time.perf_counter() - self._started

    def is_over(self) -> bool:
        """`check`, as the `cancel` of a search that is only a part of this query."""
        self.check()
        return False

    def check(self) -> None:
        """Raises if the query should stop. Long work calls this every few milliseconds."""
        if callable(self._cancelled) and self._cancelled():
            raise PlanningCancelledError("planning was cancelled")
        if self.seconds >= self._timeout:
            raise PlanningTimeoutError(f"no path was found within the {self._timeout:g} s allowed")
        if self.on_check:
            self.on_check()
