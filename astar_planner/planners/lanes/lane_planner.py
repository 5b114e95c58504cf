"""Drives along lanes. Another planner finds the way onto them, off them and round corners."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.change_tracker import ChangeTracker
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.errors import (
    GoalOccupiedError,
    MapError,
    NoPathError,
    PlanningError,
    StartOccupiedError,
)
from astar_planner.geometry import Floats, Pose, cusps_of, distances_along, wrap
from astar_planner.graphs.route_graph import Indices, RouteGraph
from astar_planner.planners._polyline import length_of
from astar_planner.planners.lanes.network import LaneNetwork, LaneRoute
from astar_planner.planners.lanes.ramps import RampFinder
from astar_planner.planners.planner import Plan, Planner, Query

_SLACK = 0.25  # metres longer than the shortest that a ramp may be, while the lanes serve
_LONGEST_MERGE = 1.0  # metres of lane that a ramp may skip, so as to meet it at a slant
_SLIGHTEST_CORNER = 0.01  # radians
_ENTRY_SPREAD = 1.5


class _LaneSection(NamedTuple):
    """Poses that follow a lane exactly, and the step that leads on from each."""

    poses: Floats
    steps: Indices


class _LaneBlockedError(Exception):
    """The robot cannot drive these steps."""

    def __init__(self, steps: Sequence[int]) -> None:
        self.steps = np.array(steps)


class _RampBlockedError(Exception):
    """The robot cannot get from the start to this step."""

    def __init__(self, step: int, reason: PlanningError) -> None:
        self.step, self.reason = step, reason


class LanePlanner(Planner):
    """Keeps to the lanes of a graph that are open on the costmap, and to their directions.

    It joins the nearest lane, and leaves the one nearest the goal. If no open lanes connect the
    two, there is no path: it does not cut across.

    Args:
        graph: The lanes, in the map's frame. It heeds those that are closed there too.
        planner: For the ways off the lanes.
        last_planner: For the last of those, if that may end on another heading than it is given.

    >>> from astar_planner import AStar, Costmap, GridMap, Robot
    >>> costmap = Costmap(GridMap([[0] * 100] * 100), Robot(radius=0.2))
    >>> lanes = RouteGraph("abc", [(1, 1), (4, 1), (4, 4)], [(0, 1), (1, 2)])
    >>> round(LanePlanner(lanes, AStar(costmap)).plan(Pose(1, 1), Pose(4, 4)).length, 1)
    6.0
    """

    def __init__(
        self, graph: RouteGraph, planner: Planner, last_planner: Planner | None = None
    ) -> None:
        super().__init__(planner.costmap, 0.0, False)
        check_lanes(graph)
        self._graph, self._planner, self._last_planner = graph, planner, last_planner or planner
        self.uses_heading = planner.uses_heading
        self._tracker: ChangeTracker[tuple[LaneNetwork, RampFinder]] = ChangeTracker(self._costmap)

    @property
    def min_turning_radius(self) -> float:
        """That of its other planner."""
        return self._planner.min_turning_radius

    @property
    def lanes(self) -> RouteGraph:
        """Its graph."""
        return self._graph

    def path_cost(self, poses: Floats) -> float:
        """In metres of a usual lane. Each metre off the lanes counts as three."""
        with self._costmap.read_lock():
            return self._lanes()[0].path_cost(poses)

    def _reached(self) -> NDArray[np.bool_] | None:
        return np.pad(self._last_planner.explored(), 1)

    def _forget(self) -> None:
        self._tracker.reset()

    def _lanes(self) -> tuple[LaneNetwork, RampFinder]:
        return self._tracker.get(self._lay_out_lanes)

    def _lay_out_lanes(self) -> tuple[LaneNetwork, RampFinder]:
        network = LaneNetwork(self._graph, self._costmap.grid.resolution)
        return network, RampFinder(self._costmap.grid, self.terrain, network.points)

    def _plan(self, query: Query) -> Plan:
        network, finder = self._lanes()
        is_blocked = self.terrain.ravel()[finder.cells] > MAX_OPEN
        is_closed = (is_blocked[network.tails] | is_blocked[network.heads])[: len(network.lanes)]
        is_closed |= self._graph.is_closed[network.lanes]
        if not is_closed.all() and (direct := self._direct_trip(query)):
            return self._plan_of(query, direct.poses, [direct])
        failure: PlanningError = query.no_path("no lanes that are open lead there")
        is_entry, entry_spacing = np.ones(len(network.points), bool), 0.0
        connect = functools.cache(lambda start, end: self._leg(self._planner, start, end, query))
        # The cells under the lanes show most blockages. Those that only the footprint meets are
        # found along each route that is tried. Each attempt closes a step, so the loop ends.
        while lane_route := self._lane_route(query, is_closed, is_entry):
            try:
                return self._plan_of(query, *self._path_along(query, lane_route, connect))
            except _LaneBlockedError as blocked:
                is_closed[blocked.steps % len(is_closed)] = True
            except _RampBlockedError as blocked:
                # Each failure is a whole search, so the tries spread out until none is left.
                is_closed[blocked.step % len(is_closed)], failure = True, blocked.reason
                offsets = network.points - network.points[network.tails[blocked.step]]
                is_entry &= np.hypot(*offsets.T) >= entry_spacing
                entry_spacing = _ENTRY_SPREAD * entry_spacing + self._costmap.grid.resolution
        raise failure

    def _plan_of(self, query: Query, poses: Floats, legs: list[Plan]) -> Plan:
        return Plan(
            poses=poses,
            cost=self._lanes()[0].path_cost(poses),
            length=length_of(poses),
            expanded=sum(leg.expanded for leg in legs),
            seconds=query.termination.seconds,
            search_seconds=sum(leg.search_seconds for leg in legs),
            reached_goal=legs[-1].reached_goal,
            escaped_start=legs[0].escaped_start,
            cusps=cusps_of(poses) if any(leg.cusps for leg in legs) else (),
            cost_field=self._costmap.field,
        )

    def _lane_route(
        self, query: Query, is_closed: NDArray[np.bool_], is_entry: NDArray[np.bool_]
    ) -> LaneRoute | None:
        (network, finder), termination = self._lanes(), query.termination
        usable = np.zeros(len(network.points), bool)
        usable[network.tails[~np.tile(is_closed, 2)]] = True
        if not (usable & is_entry).any():
            return None
        wide = (
            finder.near(query.start, self._costmap.escape_limit, usable & is_entry, termination),
            finder.near(query.goal, query.tolerance, usable, termination),
        )
        on, off = (ramps.within(_SLACK) for ramps in wide)
        if lane_route := network.route(on, off, is_closed):
            return lane_route
        if not network.route(on, off, np.zeros_like(is_closed)):
            return None  # by the lanes' own design, and not because one is blocked
        return network.route(*wide, is_closed) or network.route_back(on, off, is_closed)

    def _direct_trip(self, query: Query) -> Plan | None:
        """A plan that leaves out the lanes, if it is no longer than the ways to and from them."""
        points, ends = self._lanes()[0].points, (query.start, query.goal)
        ramps = sum(np.hypot(*(points - end[:2]).T).min() for end in ends) + 2 * _SLACK
        if math.dist(query.start[:2], query.goal[:2]) > ramps:
            return None
        direct = self._leg(self._last_planner, *ends, query)
        return direct if direct.length <= ramps + 2 * math.tau * self.min_turning_radius else None

    def _path_along(
        self, query: Query, lane_route: LaneRoute, connect: Callable[[Pose, Pose], Plan]
    ) -> tuple[Floats, list[Plan]]:
        """The whole path, and the plans for its parts off the lanes."""
        at, sections = query.start, self._sections(*lane_route)
        if steps := [step for each in sections for step in self._blocked_steps(each, query)]:
            raise _LaneBlockedError(steps)
        legs: list[Plan] = []
        pieces: list[Floats] = []
        for section in sections:
            try:
                legs.append(connect(at, Pose(*section.poses[0].tolist())))
            except (NoPathError, GoalOccupiedError, StartOccupiedError) as error:
                if pieces:
                    raise _LaneBlockedError([section.steps[0]]) from None
                if isinstance(error, StartOccupiedError):
                    raise
                raise _RampBlockedError(section.steps[0], error) from None
            pieces += [legs[-1].poses[:-1], section.poses[:-1]]
            at = Pose(*section.poses[-1].tolist())
        legs.append(self._leg(self._last_planner, at, query.goal, query))
        poses = np.vstack([*pieces, legs[-1].poses])
        if (blocked := self._costmap.field.first_blocked(poses)) is not None:
            # A polygon may begin a part within its padding of an obstacle, but not pass there.
            network = self._lanes()[0]
            lane = network.points[network.tails[lane_route.steps]]
            raise _LaneBlockedError(
                [lane_route.steps[np.hypot(*(lane - poses[blocked, :2]).T).argmin()]]
            )
        return poses, legs

    def _blocked_steps(self, section: _LaneSection, query: Query) -> list[int]:
        """Found by halving, so a long section with few obstacles takes few checks."""
        query.termination.check()
        poses, steps = section
        if self._costmap.field.is_clear(poses):
            return []
        if len(poses) <= 2:
            return [steps[0]]
        middle = len(poses) // 2
        halves = (_LaneSection(poses[part], steps[part]) for part in np.s_[: middle + 1, middle:])
        return [step for half in halves for step in self._blocked_steps(half, query)]

    def _sections(self, steps: Indices, on: float, off: float) -> list[_LaneSection]:
        """The route, without what the ramps skip or the corners that a kinematic planner rounds."""
        network = self._lanes()[0]
        tails, heads = network.points[network.tails[steps]], network.points[network.heads[steps]]
        moves = (tails != heads).any(axis=1)
        steps, tails, (dx, dy) = steps[moves], tails[moves], (heads - tails)[moves].T
        if not len(steps):
            return []
        poses = np.column_stack([tails, np.arctan2(dy, dx)])
        along, radius, cell = (
            distances_along(poses),
            self.min_turning_radius,
            self._costmap.grid.resolution,
        )
        merge_on, merge_off = (
            min(2 * ramp, _LONGEST_MERGE) + 3 * radius + cell for ramp in (on, off)
        )
        is_kept = (along >= merge_on) & (along <= along[-1] - merge_off)
        if self.uses_heading:
            turns = np.abs(wrap(np.diff(poses[:, 2])))
            for corner in np.flatnonzero(turns > _SLIGHTEST_CORNER):
                lead = radius * min(math.tan(turns[corner] / 2), 3) + 2 * cell
                is_kept &= np.abs(along - along[corner + 1]) > lead
        edges = np.flatnonzero(np.diff(is_kept, prepend=False, append=False)).reshape(-1, 2)
        return [_LaneSection(poses[first:end], steps[first:end]) for first, end in edges]

    def _leg(self, planner: Planner, start: Pose, goal: Pose, query: Query) -> Plan:
        tolerance = query.tolerance if goal is query.goal else 0.0
        return planner.plan(start, goal, tolerance, cancel=query.termination.is_over)


def check_lanes(graph: RouteGraph) -> None:
    """Refuses a graph that no robot can follow."""
    if graph.is_geographic:
        raise MapError("route_graph must be in metres in the map's frame, not in degrees")
    if not len(graph.tails):
        raise MapError("route_graph has no edges")
