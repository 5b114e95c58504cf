"""Notices when lanes are closed or reopened, which the costmap's version does not show."""

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.graphs.map_matching import followed_edges
from astar_planner.planners.planner import Planner

_LANE_HALF_WIDTH = 0.5  # metres; a path leaves its lane by this much as it joins it or turns off


class ClosureTracker:
    """Compares a planner's closed lanes with those at the last `catch_up`.

    Attributes:
        version: Grows with each `catch_up` that finds a change. It stays 0 without lanes.
    """

    def __init__(self, planner: Planner) -> None:
        self._graph = planner.lanes
        self._half_width = max(
            _LANE_HALF_WIDTH + planner.min_turning_radius, planner.lane_deviation
        )
        self._was_closed = self._graph.is_closed.copy() if self._graph else np.zeros(0, bool)
        self.version = 0

    def blocks(self, poses: Floats) -> bool:
        """Whether the path follows a lane that has been closed since the last `catch_up`."""
        return self._graph is not None and self._follows(poses, self._graph.is_closed)

    def catch_up(self, poses: Floats) -> bool:
        """Takes in the changes, and returns whether they block the path."""
        if self._graph is None or (self._graph.is_closed == self._was_closed).all():
            return False
        is_closed = self._graph.is_closed.copy()  # another thread may go on closing lanes
        is_blocked = self._follows(poses, is_closed)
        self._was_closed, self.version = is_closed, self.version + 1
        return is_blocked

    def _follows(self, poses: Floats, is_closed: NDArray[np.bool_]) -> bool:
        graph = self._graph
        assert graph
        is_new, ends = is_closed & ~self._was_closed, (poses[:-1], poses[1:])
        if not is_new.any():
            return False
        is_one_way = is_new & ~graph.is_two_way()  # a route may go back along such a lane
        return any(
            len(followed_edges(graph, wanted, *steps, self._half_width)[0])
            for wanted, steps in ((is_new, ends), (is_one_way, ends[::-1]))
        )
