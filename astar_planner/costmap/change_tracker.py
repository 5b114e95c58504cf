"""Follows a costmap's changes for an incremental planner."""

import weakref
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.box import Box

_Kept = TypeVar("_Kept")


class ChangeTracker(Generic[_Kept]):
    """Keeps something that was built from a costmap, and reports the cells changed since.

    When the costmap replaces its arrays, as for a map of another size, the kept object is built
    again. Call it under the costmap's read lock.
    """

    def __init__(self, costmap: Costmap) -> None:
        self.costmap = costmap
        self._kept: _Kept | None = None
        self._field: Callable[[], CostField | None] = lambda: None  # weak, so old arrays are freed
        self._version = 0

    @property
    def current(self) -> _Kept | None:
        """The kept object, or None if there is none for the costmap's present arrays."""
        return self._kept if self._field() is self.costmap.field else None

    def get(self, build: Callable[[], _Kept]) -> _Kept:
        """The kept object, or else a new one from `build`."""
        if (kept := self.current) is None:
            self._kept = None  # frees the old one first
            kept = self._kept = build()
            self._field, self._version = weakref.ref(self.costmap.field), self.costmap.version
        return kept

    def changes(self) -> Iterator[Box]:
        """The boxes changed since it was built, or since this was last read to its end."""
        version = self.costmap.version
        if version != self._version:
            yield from self.costmap.changes_since(self._version)
            self._version = version

    def reset(self) -> None:
        """Drops the kept object."""
        self._kept = None
