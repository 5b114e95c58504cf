"""All that planners on the grid share: everything but the search from cell to cell."""

import math
from abc import abstractmethod
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.change_tracker import ChangeTracker
from astar_planner.costmap.component_cache import ComponentCache
from astar_planner.costmap.connected_components import nearest_open
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import LETHAL
from astar_planner.errors import GoalOccupiedError
from astar_planner.geometry import Floats, Pose, describe, same_heading
from astar_planner.maps.grid_map import Cell
from astar_planner.planners._polyline import length_of
from astar_planner.planners.bottleneck import bottleneck_finder
from astar_planner.planners.grid import _bends, _smoothing
from astar_planner.planners.grid._kernel import Kernel
from astar_planner.planners.grid.off_centre import cells_in_sight, joins_its_cell
from astar_planner.planners.grid.poses import SAME_PLACE, poses_through
from astar_planner.planners.grid.start_escape import GridEscape, start_escapes
from astar_planner.planners.grid.traffic_search import TrafficSearch
from astar_planner.planners.planner import Plan, Planner, Query
from astar_planner.planners.traffic.rules import WRONG_WAY, CellRules
from astar_planner.search.termination import TerminationCondition
from astar_planner.settings import Settings

# Expansions for each cell of the map; a clock would make the same calls give different paths.
_PATIENCE = 0.15  # a search that has run this long asks whether it can succeed
_EXPENSIVE_FAILURE = 0.002  # one that took this long to fail is not repeated
# Whether to smooth, and how near two places are to count as the same.
_ATTEMPTS = ((True, SAME_PLACE), (False, SAME_PLACE), (False, 1e-11))
_LEAST_BEND_CELLS = 3  # on a coarser map, a bend has too few poses to be made gentler


class _CutOffError(Exception):
    """Ends a search that cannot succeed."""


class GridRoute(NamedTuple):
    """Cells from a start to a goal, with line of sight from each to the next."""

    centres: Floats  # (N, 2), in cells
    cost: float  # in cells
    bound: float | None = 1.0  # as in `Plan`


class GridGoal(NamedTuple):
    """The cell that a search ends on."""

    cell: Cell
    is_reached: bool  # whether the path goes on from there to the exact goal


class GridPlanner(Planner):
    """A planner that ignores heading, and so treats a polygon as its circumscribed circle.

    Under traffic rules, each runs the one optimal A* that knows them, in place of its own search.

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
        self._traffic_search: ChangeTracker[TrafficSearch] = ChangeTracker(costmap)
        self._cell_rules: CellRules | None = None  # of the last query

    def record(
        self, start: Pose, goal: Pose, every: int, tolerance: float = Settings.tolerance
    ) -> tuple[Plan, NDArray[np.int32]]:
        """Plans, and looks at the search after `every` so many expansions. That is slow.

        Returns the plan and, for each `[row, column]`, the expansions by which the search had
        reached that cell, or -1.
        """
        order = np.full(self.terrain.size, -1, np.int32)

        def look() -> bool:
            if self._is_searching and (reached := self._reached_by_either()) is not None:
                order[reached & (order < 0)] = self._expanded_by_either()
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

    def _new_traffic_search(self, cell_rules: CellRules) -> TrafficSearch:
        return TrafficSearch(self.terrain, self._cost_weight, cell_rules)

    def _search_under_rules(
        self, start: Cell, goal: Cell, termination: TerminationCondition, is_candidate: bool = False
    ) -> GridRoute | None:
        if (cell_rules := self._cell_rules) is None:
            search = self._search_to_candidate if is_candidate else self._search
            return search(start, goal, termination)
        if (kernel := self._traffic_search.current) and kernel.cell_rules is not cell_rules:
            self._traffic_search.reset()
        kernel = self._traffic_search.get(lambda: self._new_traffic_search(cell_rules))
        kernel.begin(start, goal)
        return self._run(kernel, termination, termination.expansions_between_checks // 4 + 1)

    def _run(
        self, kernel: Kernel, termination: TerminationCondition, expansions: int = 0
    ) -> GridRoute | None:
        self._expanded -= kernel.expanded  # which are counted already, if this is a later round
        try:
            while not kernel.advance(expansions or termination.expansions_between_checks):
                termination.check()
        finally:
            self._expanded += kernel.expanded
        found = kernel.route()
        return GridRoute(*found, kernel.bound()) if found else None

    def _expanded_by_either(self) -> int:
        kernel = None if self._cell_rules is None else self._traffic_search.current
        return self._expanded + kernel.expanded if kernel else self._expanded_so_far()

    def _reached_by_either(self) -> NDArray[np.bool_] | None:
        kernel = None if self._cell_rules is None else self._traffic_search.current
        return kernel.reached() if kernel else self._reached()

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
        self, query: Query, escape: GridEscape, goal: GridGoal, route: GridRoute
    ) -> Plan:
        grid, field = self._costmap.grid, self._costmap.field
        centre = Pose(*grid.centre_of(goal.cell), query.goal.yaw)
        end = query.goal if goal.is_reached else centre
        is_off_centre = goal.is_reached and goal.cell != query.goal_cell
        poses = self._poses_along(escape, route, end, is_off_centre)

        off_the_grid = length_of(escape.poses) if escape.moves else 0.0
        if is_off_centre:
            off_the_grid += math.dist(centre[:2], end[:2])
        cost = route.cost * grid.resolution + off_the_grid * (1 + self._cost_weight)
        # A round robot may have to move onto an open cell's centre from a pose that is clear.
        has_escaped = escape.moves and not (field.disc_radius and field.is_clear(poses[:1]))
        return Plan(
            poses=poses,
            cost=cost,
            length=length_of(poses),
            expanded=self._expanded,
            seconds=query.termination.seconds,
            search_seconds=self._search_seconds,
            reached_goal=goal.is_reached,
            escaped_start=bool(has_escaped),
            cusps=(len(escape.poses) - 1,)
            if escape.moves and escape.reverses and len(route.centres) > 1
            else (),
            bound=route.bound,
            cost_field=field,
        )

    def _find_route(self, query: Query) -> tuple[GridEscape, GridGoal, GridRoute]:
        """The route to the goal or, failing that, to the nearest reachable cell in tolerance."""
        self._expanded, self._search_seconds, self._cell_rules = 0, 0.0, self.cell_rules()
        costmap, termination = self._costmap, query.termination
        goal = costmap.grid.to_grid(query.goal.x, query.goal.y)
        tolerance = query.tolerance / costmap.grid.resolution
        target: GridGoal | None = None  # found late, so that a blocked start is reported first
        components_tried: set[int] = set()
        candidates: list[tuple[GridEscape, Cell]] = []

        start: Cell | None = None

        for escape in start_escapes(costmap, query):
            start = start or escape.cell
            if (
                components_tried
                and self._components.get(self.terrain).of(escape.cell) in components_tried
            ):
                continue
            target = target or self._target(query, goal, tolerance)
            if route := self._timed(
                self._search_if_connected, escape.cell, target.cell, termination
            ):
                return escape, target, route
            if target.is_reached and target.cell != query.goal_cell:
                cell = self._from_another_side(query, escape.cell)
                if cell and (
                    route := self._timed(self._search_under_rules, escape.cell, cell, termination)
                ):
                    return escape, GridGoal(cell, True), route
            if escape.moves or tolerance:
                components = self._components.get(self.terrain)
                components_tried.add(component := components.of(escape.cell))
                if nearest := components.nearest(component, goal, tolerance):
                    candidates.append((escape, nearest))

        if candidates:
            centre = goal[0] - 0.5, goal[1] - 0.5
            escape, nearest = min(candidates, key=lambda pair: math.dist(pair[1], centre))
            if route := self._timed(
                self._search_under_rules, escape.cell, nearest, termination, True
            ):
                return escape, GridGoal(nearest, False), route
            if (cell := self._nearest_with_the_traffic(goal, tolerance)) and (
                route := self._timed(self._search_under_rules, escape.cell, cell, termination)
            ):
                return escape, GridGoal(cell, False), route
        ends = (start, target.cell) if start and target and self.traffic.forbids_a_direction else ()
        if ends and (candidates or self._components.get(self.terrain).joins(*ends)):
            raise query.no_path(WRONG_WAY)
        raise query.no_path(find_bottleneck=bottleneck_finder(costmap, query, start=start))

    def _nearest_with_the_traffic(self, goal: tuple[float, float], tolerance: float) -> Cell | None:
        """After a search that one-way zones have stopped, and which has been everywhere else."""
        if self._cell_rules is None or (reached := self._reached_by_either()) is None:
            return None
        terrain = np.where(reached.reshape(self.terrain.shape), self.terrain, np.uint8(LETHAL))
        return nearest_open(terrain, goal, tolerance)

    def _search_if_connected(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> GridRoute | None:
        """Ends the search early for a goal that is cut off, as it would visit every cell."""
        cache, terrain = self._components, self.terrain
        if cache.is_current and not cache.get(terrain).joins(start, goal):
            return None

        def give_up_if_cut_off() -> None:
            is_long = self._expanded_by_either() > _PATIENCE * terrain.size
            if is_long and not cache.get(terrain).joins(start, goal):
                raise _CutOffError

        termination.on_check = give_up_if_cut_off
        try:
            route = self._search_under_rules(start, goal, termination)
        except _CutOffError:
            return None
        finally:
            termination.on_check = None
        if not route and self._expanded > _EXPENSIVE_FAILURE * terrain.size:
            cache.get(terrain)
        return route

    def _search_to_candidate(
        self, start: Cell, goal: Cell, termination: TerminationCondition
    ) -> GridRoute | None:
        """To the nearest cell that can be reached, when the goal is cut off."""
        return self._search(start, goal, termination)

    def _target(self, query: Query, goal: tuple[float, float], tolerance: float) -> GridGoal:
        """A cell that leads to the goal, or else the nearest open one in tolerance (in cells)."""
        costmap = self._costmap
        if joins_its_cell(costmap, query.goal, query.goal_cell):
            return GridGoal(query.goal_cell, True)
        if cell := next(cells_in_sight(costmap, query.goal, query.goal_cell), None):
            return GridGoal(cell, True)
        if cell := nearest_open(costmap.terrain, goal, tolerance):
            return GridGoal(cell, False)
        raise GoalOccupiedError(
            f"the goal {describe(query.goal)} is {costmap.why_blocked(query.goal_cell)}, "
            f"and no open cell has its centre within the tolerance of {query.tolerance:g} m"
        )

    def _from_another_side(self, query: Query, start: Cell) -> Cell | None:
        """For a goal in a doorway that has no open cell: a cell beside it that `start` leads to."""
        components = self._components.get(self.terrain)
        beside = cells_in_sight(self._costmap, query.goal, query.goal_cell)
        return next((cell for cell in beside if components.joins(start, cell)), None)

    def _poses_along(
        self, escape: GridEscape, route: GridRoute, end: Pose, is_off_centre: bool
    ) -> Floats:
        field, grid = self._costmap.field, self._costmap.grid
        before = escape.poses
        if field.disc_radius and (escape.moves or is_off_centre):
            direct = np.vstack([before[0], end])
            if length_of(direct) < grid.resolution and field.is_clear(direct):
                return direct[:1] if (direct[0] == direct[1]).all() else direct
        first = Pose(*before[-1].tolist())
        if first[:2] == end[:2]:
            return np.vstack([before[:-1] if same_heading(first.yaw, end.yaw) else before, end])

        last = grid.to_grid(end.x, end.y)
        points = np.empty((len(route.centres) + 2, 2))
        points[0], points[1:-1] = grid.to_grid(first.x, first.y), route.centres
        points[-1] = route.centres[-1] if is_off_centre else last
        # Smoothing runs the same check in cells. But rounding to metres, or leaving out a tiny
        # step, can push a path that only just clears an obstacle into it.
        for smooth, same_place in _ATTEMPTS[not self._smooth :]:
            corners = self._smoothed(points) if smooth else points
            if is_off_centre:
                corners = np.vstack([corners, last])
            poses = poses_through(grid, first, corners, end, same_place)
            if escape.moves:
                poses = np.vstack([before[:-1], poses])
            if field.is_clear(poses):
                return poses
        raise AssertionError("the search returned a route that fails the collision check")

    def _smoothed(self, points: Floats) -> Floats:
        field, rules = self._costmap.field, self._cell_rules
        corners = _smoothing.smooth(
            field.terrain, rules, points, self._cost_weight, field.disc_radius
        )
        bend_radius = self.motion.bend_radius / field.grid.resolution
        if not field.robot.circumscribed_radius or bend_radius < _LEAST_BEND_CELLS:
            return corners
        return _bends.widen(field.terrain, rules, corners, field.disc_radius, bend_radius)
