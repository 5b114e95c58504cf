"""A costmap as it last stood whole, for threads that must not wait while it changes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costmap import Costmap

_MOST_CELLS_IN_PLACE = 1 << 19  # which take about a millisecond to copy


class Snapshot:
    """The thread that changes the costmap calls `catch_up`, and any other may read."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._copy: CostField | None = None
        self._source: CostField | None = None
        self._version = 0

    def catch_up(self, costmap: Costmap) -> None:
        """Copies a small change in place, and makes a new copy aside for a large one."""
        source = costmap.field
        boxes = costmap.changes_since(self._version) if source is self._source else []
        is_small = source is self._source and sum(box.area for box in boxes) < _MOST_CELLS_IN_PLACE
        if self._copy and is_small:
            with self._lock:
                for box in boxes:
                    source.copy_to(self._copy, box)
        else:
            self._copy = source.frozen()
        self._source, self._version = source, costmap.version

    @contextmanager
    def held(self) -> Iterator[CostField | None]:
        """The copy, which stays as it is within the `with` block. None before the first map."""
        with self._lock:
            yield self._copy
