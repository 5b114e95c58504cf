"""HPA*. Botea, Mueller and Schaeffer, "Near Optimal Hierarchical Path-Finding", 2004.

It departs from the paper in how the route is laid: not from each crossing to the next, but in
longer legs that overlap, so that it need not pass through any of them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import Cell
from astar_planner.planners._astar import Search
from astar_planner.planners.grid_planner import Route
from astar_planner.planners.hierarchical._clusters import Clusters
from astar_planner.planners.hierarchical._overview import Overview
from astar_planner.planners.kernel_planner import KernelPlanner
from astar_planner.planners.stopping import Stopwatch
from astar_planner.settings import Settings

_LEG = 128  # cells, at least
_OVERLAP = 16  # steps at the end of a leg that the next one plans again
_CLUSTERS_AT_A_TIME = 32  # so that Ctrl-C is heard


class HierarchicalAStar(KernelPlanner[Search]):
    """For very large maps: a route that costs a little more than the least, in far less time.

    Making one prices the whole map, cluster by cluster. After a change, only the clusters that it
    touched are priced again, and only when a search comes to them.

    >>> from astar_planner import Costmap, GridMap, Pose, Robot
    >>> costmap = Costmap(GridMap(np.zeros((10, 1000)), resolution=1), Robot(radius=0))
    >>> round(HierarchicalAStar(costmap).plan(Pose(0.5, 4.5), Pose(999.5, 4.5)).cost)
    999
    """

    def __init__(
        self,
        costmap: Costmap,
        cost_weight: float = Settings.cost_weight,
        smooth: bool = Settings.smooth,
    ) -> None:
        super().__init__(costmap, cost_weight, smooth)
        with costmap.held_still():
            self._start_afresh()
        for first in range(0, self._clusters.count, _CLUSTERS_AT_A_TIME):
            self._clusters.prepare(first, _CLUSTERS_AT_A_TIME)

    def _start_afresh(self) -> None:
        clusters = Clusters(self.terrain, self._cost_weight)
        self._clusters, self._overview = clusters, Overview(clusters)
        self._version = self._costmap.version

    def _follow_the_costmap(self) -> None:
        if self._clusters.source is not self.terrain:
            self._start_afresh()
        for box in self._costmap.changes_since(self._version):
            self._clusters.take_changes(box)
        self._version = self._costmap.version

    def _new_kernel(self) -> Search:
        return Search(self.terrain, self._cost_weight)

    def _reached(self) -> NDArray[np.bool_] | None:
        """The crossings, and the cells of the last leg."""
        if (reached := super()._reached()) is not None:
            self._overview.mark_reached(reached.view(np.uint8))
        return reached

    def _search(self, start: Cell, goal: Cell, stopwatch: Stopwatch) -> Route | None:
        crossings = self._crossings(start, goal, stopwatch)
        if crossings is None:
            return None

        legs, cost = [], 0.0
        for waypoint in _waypoints(start, crossings, goal):
            centres = self._leg(start, waypoint, stopwatch).centres
            kept = max(len(centres) - _OVERLAP, 1) - 1
            x, y = centres[kept].tolist()
            start = int(x), int(y)
            legs.append(centres[:kept])
            cost += self._kernel().cost_to(start)
        last = self._leg(start, goal, stopwatch)
        return Route(np.concatenate([*legs, last.centres]), cost + last.cost, None if legs else 1.0)

    def _crossings(self, start: Cell, goal: Cell, stopwatch: Stopwatch) -> list[Cell] | None:
        self._follow_the_costmap()
        self._kernel().begin(start, goal)  # so that a recording does not show the last plan's leg
        overview, before, is_over = self._overview, self._expanded, False
        overview.begin(start, goal)
        while not is_over:
            stopwatch.check()
            is_over = overview.advance(stopwatch.expansions_between_checks)
            self._expanded = before + overview.expanded
        return overview.crossings()

    def _leg(self, start: Cell, end: Cell, stopwatch: Stopwatch) -> Route:
        kernel = self._kernel()
        kernel.begin(start, end)
        stopwatch.check()
        route = self._run(kernel, stopwatch)
        assert route  # the crossings have shown a way
        return route


def _waypoints(start: Cell, crossings: list[Cell], goal: Cell) -> list[Cell]:
    """Those crossings that cut the way into legs."""
    waypoints, last, travelled = [], start, 0.0
    for crossing in crossings:
        travelled, last = travelled + math.dist(last, crossing), crossing
        if travelled >= _LEG:
            waypoints.append(crossing)
            travelled = 0.0
    is_last_leg_short = travelled + math.dist(last, goal) < _LEG / 2
    return waypoints[:-1] if is_last_leg_short else waypoints
