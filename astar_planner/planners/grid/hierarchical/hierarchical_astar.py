"""HPA*. Botea, Mueller and Schaeffer, "Near Optimal Hierarchical Path-Finding", 2004.

It departs from the paper in how the route is refined: not from each entrance to the next, but in
longer legs that overlap, so that it need not pass through any of them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.change_tracker import ChangeTracker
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
        self._graph_tracker: ChangeTracker[tuple[Clusters, AbstractGraphSearch]]
        self._graph_tracker = ChangeTracker(costmap)
        self._is_refining = False  # whether the kernel holds a leg of this search
        with costmap.read_lock():
            clusters, _ = self._graph_tracker.get(self._new_graph)
        for first in range(0, clusters.count, _CLUSTERS_AT_A_TIME):
            clusters.prepare(first, _CLUSTERS_AT_A_TIME)

    def _new_graph(self) -> tuple[Clusters, AbstractGraphSearch]:
        clusters = Clusters(self.terrain, self._cost_weight)
        return clusters, AbstractGraphSearch(clusters)

    def _new_kernel(self) -> AStarSearch:
        return AStarSearch(self.terrain, self._cost_weight)

    def _reached(self) -> NDArray[np.bool_] | None:
        """The entrances, and the cells of the last leg."""
        if not (graph := self._graph_tracker.current):
            return None
        leg = super()._reached() if self._is_refining else None
        reached = np.zeros(self.terrain.size, bool) if leg is None else leg
        graph[1].mark_reached(reached.view(np.uint8))
        return reached

    def _expanded_so_far(self) -> int:
        return super()._expanded_so_far() if self._is_refining else self._expanded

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
            index = (start[1] + 1) * self.terrain.shape[1] + start[0] + 1
            cost += float(self._kernel().costs_at(np.array([index]))[0])
        last = self._leg(start, goal, termination)
        return GridRoute(
            np.concatenate([*legs, last.centres]), cost + last.cost, None if legs else 1.0
        )

    def _entrances(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> list[Cell] | None:
        clusters, abstract_graph = self._graph_tracker.get(self._new_graph)
        for box in self._graph_tracker.changes():
            clusters.take_changes(box)
        before, is_over, self._is_refining = self._expanded, False, False
        abstract_graph.begin(start, goal)
        while not is_over:
            termination.check()
            is_over = abstract_graph.advance(termination.expansions_between_checks)
            self._expanded = before + abstract_graph.expanded
        return abstract_graph.entrances()

    def _leg(self, start: Cell, end: Cell, termination: TerminationCondition) -> GridRoute:
        kernel = self._kernel()
        kernel.begin(start, end)
        self._is_refining = True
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
