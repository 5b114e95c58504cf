"""Notices when lanes are closed or reopened, which the costmap's version does not show."""

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.planners.planner import Planner

_LANE_HALF_WIDTH = 0.5  # metres; a path leaves its lane by this much as it joins it or turns off
_ALONG = 0.5  # least cosine between a lane and a step that follows it


class ClosureTracker:
    """Compares a planner's closed lanes with those at the last `catch_up`.

    Attributes:
        version: Grows with each `catch_up` that finds a change. It stays 0 without lanes.
    """

    def __init__(self, planner: Planner) -> None:
        self._graph, self._half_width = planner.lanes, _LANE_HALF_WIDTH + planner.min_turning_radius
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
        nodes, points = graph.points @ (1, 1j), poses[:, :2] @ (1, 1j)
        for edge in np.flatnonzero(is_closed & ~self._was_closed & (graph.lengths > 0)):
            tail, head, length = graph.tails[edge], graph.heads[edge], graph.lengths[edge]
            local = (points - nodes[tail]) * length / (nodes[head] - nodes[tail])
            before, after = local[:-1], local[1:]
            advance = (after - before).real
            if not ((graph.tails == head) & (graph.heads == tail)).any():
                advance = np.abs(advance)  # a route may go back along a one-way lane
            is_on_lane = (
                (np.maximum(before.real, after.real) > 1e-6)
                & (np.minimum(before.real, after.real) < length - 1e-6)
                & (np.abs(before.imag) < self._half_width)
            )
            if (is_on_lane & (advance > _ALONG * np.abs(after - before))).any():
                return True
        return False
