"""A copy of a costmap between changes, for threads that must not wait while it changes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from astar_planner.costmap.change_tracker import ChangeTracker
from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costmap import Costmap

_MOST_CELLS_IN_PLACE = 1 << 19  # which take about a millisecond to copy


class Snapshot:
    """The thread that changes the costmap calls `catch_up`, and any other may read."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._copy: CostField | None = None
        self._tracker: ChangeTracker[CostField] | None = None

    def catch_up(self, costmap: Costmap) -> None:
        """Copies a small change in place. A large one gets a new copy, so readers do not wait."""
        if not (self._tracker and self._tracker.costmap is costmap):
            self._tracker = ChangeTracker(costmap)
        boxes = list(self._tracker.changes()) if self._tracker.current else []
        if sum(box.area for box in boxes) >= _MOST_CELLS_IN_PLACE:
            self._tracker.reset()
        if copy := self._tracker.current:
            with self._lock:
                for box in boxes:
                    copy.update_from(costmap.field, box)
        else:
            self._copy = self._tracker.get(costmap.field.copy)

    @contextmanager
    def held(self) -> Iterator[CostField | None]:
        """The copy, which stays as it is within the `with` block. None before the first map."""
        with self._lock:
            yield self._copy
