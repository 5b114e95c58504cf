"""A value that is taken from a costmap only if it is needed."""

from collections.abc import Callable
from typing import Generic, TypeVar

from astar_planner.costmap.costmap import Costmap

_Value = TypeVar("_Value")


class Deferred(Generic[_Value]):
    """Calls `read` on first use, or else just before the costmap changes.

    So the value is that of the costmap as it was. Make it under the read lock. `read` must take no
    lock itself.
    """

    def __init__(self, costmap: Costmap, read: Callable[[], _Value]) -> None:
        self._pending: tuple[Costmap, Callable[[], _Value]] | None = costmap, read
        costmap.before_next_change(self._resolve)

    def get(self) -> _Value:
        """The value."""
        if pending := self._pending:
            with pending[0].read_lock():
                self._resolve()
        return self._value

    def _resolve(self) -> None:
        if pending := self._pending:
            self._value, self._pending = pending[1](), None
