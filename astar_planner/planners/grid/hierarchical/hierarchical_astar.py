"""HPA*. Botea, Mueller and Schaeffer, "Near Optimal Hierarchical Path-Finding", 2004.

It departs from the paper in how the route is laid: not from each entrance to the next, but in
longer legs that overlap, so that it need not pass through any of them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.grid._astar import AStarSearch
from astar_planner.planners.grid.grid_planner import GridRoute
from astar_planner.planners.grid.hierarchical._abstract_graph import AbstractGraphSearch
from astar_planner.planners.grid.hierarchical._clusters import Clusters
from astar_planner.planners.grid.kernel_planner import KernelPlanner
from astar_planner.search.termination import TerminationCondition
from astar_planner.settings import Settings

_LEG = 128  # cells, at least
_OVERLAP = 16  # steps at the end of a leg that the next one plans again
_CLUSTERS_AT_A_TIME = 32  # so that Ctrl-C is heard


class HierarchicalAStar(KernelPlanner[AStarSearch]):
    """For very large maps: a route that costs a little more than the least, in far less time.

    The constructor precomputes the costs between the entrances of every cluster. After a change,
    only the clusters that it touched are computed again, and only when a search comes to them.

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
        with costmap.read_lock():
            self._start_afresh()
        for first in range(0, self._clusters.count, _CLUSTERS_AT_A_TIME):
            self._clusters.prepare(first, _CLUSTERS_AT_A_TIME)

    def _start_afresh(self) -> None:
        clusters = Clusters(self.terrain, self._cost_weight)
        self._clusters, self._abstract_graph = clusters, AbstractGraphSearch(clusters)
        self._version = self._costmap.version

    def _follow_the_costmap(self) -> None:
        if self._clusters.source is not self.terrain:
            self._start_afresh()
        for box in self._costmap.changes_since(self._version):
            self._clusters.take_changes(box)
        self._version = self._costmap.version

    def _new_kernel(self) -> AStarSearch:
        return AStarSearch(self.terrain, self._cost_weight)

    def _reached(self) -> NDArray[np.bool_] | None:
        """The entrances, and the cells of the last leg."""
        if (reached := super()._reached()) is not None:
            self._abstract_graph.mark_reached(reached.view(np.uint8))
        return reached

    def _search(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> GridRoute | None:
        entrances = self._entrances(start, goal, termination)
        if entrances is None:
            return None

        legs, cost = [], 0.0
        for waypoint in _waypoints(start, entrances, goal):
            centres = self._leg(start, waypoint, termination).centres
            kept = max(len(centres) - _OVERLAP, 1) - 1
            x, y = centres[kept].tolist()
            start = int(x), int(y)
            legs.append(centres[:kept])
            cost += self._kernel().cost_to(start)
        last = self._leg(start, goal, termination)
        return GridRoute(
            np.concatenate([*legs, last.centres]), cost + last.cost, None if legs else 1.0
        )

    def _entrances(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> list[Cell] | None:
        self._follow_the_costmap()
        self._kernel().begin(start, goal)  # so that a recording does not show the last plan's leg
        abstract_graph, before, is_over = self._abstract_graph, self._expanded, False
        abstract_graph.begin(start, goal)
        while not is_over:
            termination.check()
            is_over = abstract_graph.advance(termination.expansions_between_checks)
            self._expanded = before + abstract_graph.expanded
        return abstract_graph.entrances()

    def _leg(self, start: Cell, end: Cell, termination: TerminationCondition) -> GridRoute:
        kernel = self._kernel()
        kernel.begin(start, end)
        termination.check()
        route = self._run(kernel, termination)
        assert route  # the entrances have shown a way
        return route


def _waypoints(start: Cell, entrances: list[Cell], goal: Cell) -> list[Cell]:
    """Those entrances that cut the way into legs."""
    waypoints, last, travelled = [], start, 0.0
    for entrance in entrances:
        travelled, last = travelled + math.dist(last, entrance), entrance
        if travelled >= _LEG:
            waypoints.append(entrance)
            travelled = 0.0
    is_last_leg_short = travelled + math.dist(last, goal) < _LEG / 2
    return waypoints[:-1] if is_last_leg_short else waypoints
