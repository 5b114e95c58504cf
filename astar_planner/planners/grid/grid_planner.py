"""All that planners on the grid share: everything but the search from cell to cell."""

import math
from abc import abstractmethod
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.component_cache import ComponentCache
from astar_planner.costmap.connected_components import nearest_open
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.errors import GoalOccupiedError
from astar_planner.geometry import Floats, Pose, describe, same_heading
from astar_planner.maps.grid_map import Cell
from astar_planner.planners._polyline import length_of
from astar_planner.planners.grid import _smoothing
from astar_planner.planners.grid.poses import poses_through
from astar_planner.planners.grid.start_escape import GridEscape, start_escapes
from astar_planner.planners.planner import Plan, Planner, Query
from astar_planner.search.termination import TerminationCondition
from astar_planner.settings import Settings

# In units of the time that it takes to label the connected components:
_PATIENCE = 4  # a search that has run this long asks whether it can succeed
_EXPENSIVE_FAILURE = 0.05  # one that took this long to fail is not repeated


class _CutOffError(Exception):
    """Ends a search that cannot succeed."""


class GridRoute(NamedTuple):
    """Cells from a start to a goal, with line of sight from each to the next."""

    centres: Floats  # (N, 2), in cells
    cost: float  # in cells
    bound: float | None = 1.0  # as in `Plan`


class GridPlanner(Planner):
    """A planner that ignores heading, and so treats a polygon as its circumscribed circle.

    Args:
        costmap: What to plan on.
        cost_weight: A step costs its length times `1 + cost_weight * cell cost / 252`.
        smooth: Straighten the route and round its corners.
    """

    def __init__(
        self,
        costmap: Costmap,
        cost_weight: float = Settings.cost_weight,
        smooth: bool = Settings.smooth,
    ) -> None:
        super().__init__(costmap, cost_weight, smooth)
        self._expanded, self._search_seconds, self._is_searching = 0, 0.0, False
        self._components = ComponentCache(costmap)

    def record(
        self, start: Pose, goal: Pose, every: int, tolerance: float = Settings.tolerance
    ) -> tuple[Plan, NDArray[np.int32]]:
        """Plans, and looks at the search after `every` so many expansions. That is slow.

        Returns the plan and, for each `[row, column]`, the expansions by which the search had
        reached that cell, or -1.
        """
        order = np.full(self.terrain.size, -1, np.int32)

        def look() -> bool:
            if self._is_searching and (reached := self._reached()) is not None:
                order[reached & (order < 0)] = self._expanded_so_far()
            return False

        termination = TerminationCondition(None, look)
        termination.expansions_between_checks = max(every, 1)
        with self._costmap.read_lock():
            plan = self._serve(start, goal, tolerance, termination)
            order = order.reshape(self.terrain.shape)[1:-1, 1:-1]
            order[self.explored() & (order < 0)] = plan.expanded
        return plan, order

    @abstractmethod
    def _expanded_so_far(self) -> int:
        """The cells expanded up to now, during a search."""

    @abstractmethod
    def _search(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> GridRoute | None:
        """A route between two open cells, or None if there is none. Adds to `_expanded`."""

    def _timed(self, search: Callable[..., GridRoute | None], *arguments: Any) -> GridRoute | None:
        began, self._is_searching = perf_counter(), True
        try:
            return search(*arguments)
        finally:
            self._is_searching = False
            self._search_seconds += perf_counter() - began

    def _plan(self, query: Query) -> Plan:
        return self._plan_along(query, *self._find_route(query))

    def _plan_along(
        self, query: Query, escape: GridEscape, last_cell: Cell, route: GridRoute
    ) -> Plan:
        grid = self._costmap.grid
        reached_goal = last_cell == query.goal_cell
        end = query.goal if reached_goal else Pose(*grid.centre_of(last_cell), query.goal.yaw)
        poses = self._poses_along(escape, route, end)

        cost = route.cost * grid.resolution
        if escape.moves:
            cost += length_of(escape.poses) * (1 + self._cost_weight)
        return Plan(
            poses=poses,
            cost=cost,
            length=length_of(poses),
            expanded=self._expanded,
            seconds=query.termination.seconds,
            search_seconds=self._search_seconds,
            reached_goal=reached_goal,
            escaped_start=escape.moves,
            cusps=(len(escape.poses) - 1,)
            if escape.moves and escape.reverses and len(route.centres) > 1
            else (),
            bound=route.bound,
        )

    def _find_route(self, query: Query) -> tuple[GridEscape, Cell, GridRoute]:
        """The route to the goal or, failing that, to the nearest reachable cell in tolerance."""
        self._expanded, self._search_seconds = 0, 0.0
        costmap, termination = self._costmap, query.termination
        goal = costmap.grid.to_grid(query.goal.x, query.goal.y)
        tolerance = query.tolerance / costmap.grid.resolution
        target: Cell | None = None  # found late, so that a blocked start is reported first
        components_tried: set[int] = set()
        candidates: list[tuple[GridEscape, Cell]] = []

        for escape in start_escapes(costmap, query):
            if (
                components_tried
                and self._components.get(self.terrain).of(escape.cell) in components_tried
            ):
                continue
            target = target or self._target(query, goal, tolerance)
            if route := self._timed(self._search_if_connected, escape.cell, target, termination):
                return escape, target, route
            if escape.moves or tolerance:
                components = self._components.get(self.terrain)
                components_tried.add(component := components.of(escape.cell))
                if nearest := components.nearest(component, goal, tolerance):
                    candidates.append((escape, nearest))

        if candidates:
            centre = goal[0] - 0.5, goal[1] - 0.5
            escape, nearest = min(candidates, key=lambda pair: math.dist(pair[1], centre))
            if route := self._timed(self._search_to_candidate, escape.cell, nearest, termination):
                return escape, nearest, route
        raise query.no_path()

    def _search_if_connected(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> GridRoute | None:
        """Ends the search early for a goal that is cut off, as it would visit every cell."""
        cache, terrain, began = self._components, self.terrain, perf_counter()
        if cache.is_current and not cache.get(terrain).joins(start, goal):
            return None

        def give_up_if_cut_off() -> None:
            is_long = perf_counter() - began > _PATIENCE * cache.labelling_seconds
            if is_long and not cache.get(terrain).joins(start, goal):
                raise _CutOffError

        termination.on_check = give_up_if_cut_off
        try:
            route = self._search(start, goal, termination)
        except _CutOffError:
            return None
        finally:
            termination.on_check = None
        if not route and perf_counter() - began > _EXPENSIVE_FAILURE * cache.labelling_seconds:
            cache.get(terrain)
        return route

    def _search_to_candidate(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> GridRoute | None:
        """To the nearest cell that can be reached, when the goal is cut off."""
        return self._search(start, goal, termination)

    def _target(self, query: Query, goal: tuple[float, float], tolerance: float) -> Cell:
        """The goal's cell or, if that is blocked, the nearest open one in tolerance (in cells)."""
        costmap = self._costmap
        column, row = query.goal_cell
        if costmap.terrain[row + 1, column + 1] <= MAX_OPEN:
            return query.goal_cell
        if cell := nearest_open(costmap.terrain, goal, tolerance):
            return cell
        raise GoalOccupiedError(
            f"the goal {describe(query.goal)} is {costmap.why_blocked(query.goal_cell)}, "
            f"and no open cell has its centre within the tolerance of {query.tolerance:g} m"
        )

    def _poses_along(self, escape: GridEscape, route: GridRoute, end: Pose) -> Floats:
        costmap, grid = self._costmap, self._costmap.grid
        first = Pose(*escape.poses[-1].tolist())
        if first[:2] == end[:2]:
            arrived = same_heading(first.yaw, end.yaw)
            return np.vstack([escape.poses[:-1] if arrived else escape.poses, end])

        points = np.empty((len(route.centres) + 2, 2))
        points[0], points[-1] = grid.to_grid(first.x, first.y), grid.to_grid(end.x, end.y)
        points[1:-1] = route.centres
        # Smoothing runs the same check in cells, but rounding to metres can push a path that
        # runs along a cell's very edge over it.
        for smooth in (True, False) if self._smooth else (False,):
            corners = (
                _smoothing.smooth(costmap.terrain, points, self._cost_weight) if smooth else points
            )
            poses = poses_through(grid, first, corners, end)
            if escape.moves:
                poses = np.vstack([escape.poses[:-1], poses])
            if costmap.field.is_clear(poses):
                return poses
        raise AssertionError("the search returned a route that fails the collision check")
