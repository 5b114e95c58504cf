"""Drives along lanes. Another planner finds the way onto them, off them and round corners."""

import math

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.change_tracker import ChangeTracker
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.errors import MapError, PlanningError
from astar_planner.geometry import Floats, cusps_of
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.planners._polyline import length_of
from astar_planner.planners.lanes.lane_path import LaneBlockedError, LanePathMaker, RampBlockedError
from astar_planner.planners.lanes.network import LaneNetwork, LaneRoute
from astar_planner.planners.lanes.ramps import RampFinder
from astar_planner.planners.planner import Plan, Planner, Query
from astar_planner.planners.wrapper import PlannerWrapper
from astar_planner.settings import Settings, checked

_SLACK = 0.25  # metres longer than the shortest that a ramp may be, while the lanes serve
_ENTRY_SPREAD = 1.5
LEAST_DEVIATION = 0.15  # metres, which a robot that follows a lane exactly may still be off it


class LanePlanner(PlannerWrapper):
    """Keeps to the lanes of a graph that are open on the costmap, and to their directions.

    It joins the nearest lane, and leaves the one nearest the goal. If no open lanes connect the
    two, there is no path: it does not cut across.

    Args:
        graph: The lanes, in the map's frame. It heeds those that are closed there too.
        planner: For the ways off the lanes.
        last_planner: For the last of those, if that may end on another heading than it is given.
        corridor_width: In metres, with the lane in its middle. Within it, the robot's centre may
            pass obstacles and round corners. With 0, it keeps strictly to the lanes.

    >>> from astar_planner import AStar, Costmap, GridMap, Pose, Robot
    >>> costmap = Costmap(GridMap([[0] * 100] * 100), Robot(radius=0.2))
    >>> lanes = RouteGraph("abc", [(1, 1), (4, 1), (4, 4)], [(0, 1), (1, 2)])
    >>> round(LanePlanner(lanes, AStar(costmap)).plan(Pose(1, 1), Pose(4, 4)).length, 2)
    5.79
    """

    def __init__(
        self,
        graph: RouteGraph,
        planner: Planner,
        last_planner: Planner | None = None,
        corridor_width: float = Settings.lane_corridor_width,
    ) -> None:
        super().__init__(planner)
        check_lanes(graph)
        check_frame(graph, "map")
        self._graph, self._last_planner = graph, last_planner or planner
        self._last_planner.share_traffic_of(planner)
        self._reach = checked("lane_corridor_width", corridor_width) / 2
        self._tracker: ChangeTracker[tuple[LaneNetwork, RampFinder]] = ChangeTracker(self._costmap)
        self._laid_out_for: object = None

    @property
    def lanes(self) -> RouteGraph:
        """Its graph."""
        return self._graph

    @property
    def lane_deviation(self) -> float:
        """Half of its corridor."""
        return max(self._reach, LEAST_DEVIATION)

    def path_cost(self, poses: Floats) -> float:
        """In metres of a usual lane. Each metre outside the lanes' corridors counts as three."""
        with self._costmap.read_lock():
            return self._lanes()[0].path_cost(poses, self._reach)

    def _reached(self) -> NDArray[np.bool_] | None:
        return np.pad(self._last_planner.explored(), 1)

    def _forget(self) -> None:
        self._tracker.reset()

    def _lanes(self) -> tuple[LaneNetwork, RampFinder]:
        if self._laid_out_for != (wanted := (self.traffic, self.motion.desired_linear_vel)):
            self._laid_out_for = wanted
            self._tracker.reset()
        return self._tracker.get(self._lay_out_lanes)

    def _lay_out_lanes(self) -> tuple[LaneNetwork, RampFinder]:
        field, top_speed = self._costmap.field, self.motion.desired_linear_vel
        network = LaneNetwork(self._graph, field, top_speed, self.cell_rules(with_sides=False))
        return network, RampFinder(field.grid, self.terrain, network.points)

    def _plan(self, query: Query) -> Plan:
        network, finder = self._lanes()
        is_open = self.terrain.ravel()[finder.cells] <= MAX_OPEN
        is_closed = self._graph.is_closed[network.lanes] | network.is_forbidden
        is_blocked = ~(is_open[network.tails] & is_open[network.heads])[: len(is_closed)]
        maker = LanePathMaker(network, (self._planner, self._last_planner), self._reach, query)
        if not (is_closed | is_blocked).all() and (direct := self._direct_trip(query, maker)):
            return self._plan_of(query, direct.poses, [direct])
        if not self._reach:
            is_closed |= is_blocked
        failure: PlanningError = query.no_path("no lanes that are open lead there")
        is_entry, entry_spacing = np.ones(len(network.points), bool), 0.0
        # What cannot be passed is found along each route that is tried. Each attempt closes a
        # step, so the loop ends.
        while lane_route := self._lane_route(query, is_closed, is_blocked, is_entry):
            try:
                return self._plan_of(query, *maker.path_along(lane_route))
            except LaneBlockedError as blocked:
                is_closed[blocked.steps % len(is_closed)] = True
            except RampBlockedError as blocked:
                # Each failure is a whole search, so the tries spread out until none is left.
                is_closed[blocked.step % len(is_closed)], failure = True, blocked.reason
                offsets = network.points - network.points[network.tails[blocked.step]]
                is_entry &= np.hypot(*offsets.T) >= entry_spacing
                entry_spacing = _ENTRY_SPREAD * entry_spacing + self._costmap.grid.resolution
        raise failure

    def _plan_of(self, query: Query, poses: Floats, legs: list[Plan]) -> Plan:
        return Plan(
            poses=poses,
            cost=self.path_cost(poses),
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
        self,
        query: Query,
        is_closed: NDArray[np.bool_],
        is_blocked: NDArray[np.bool_],
        is_entry: NDArray[np.bool_],
    ) -> LaneRoute | None:
        (network, finder), termination = self._lanes(), query.termination
        usable = np.zeros(len(network.points), bool)
        usable[network.tails[~np.tile(is_closed | is_blocked, 2)]] = True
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

    def _direct_trip(self, query: Query, maker: LanePathMaker) -> Plan | None:
        """A plan that leaves out the lanes, if it is no longer than the ways to and from them."""
        points, ends = self._lanes()[0].points, (query.start, query.goal)
        ramps = sum(np.hypot(*(points - end[:2]).T).min() for end in ends) + 2 * _SLACK
        if math.dist(query.start[:2], query.goal[:2]) > ramps:
            return None
        direct = maker.leg(*ends)
        return direct if direct.length <= ramps + 2 * math.tau * self.min_turning_radius else None


def check_lanes(graph: RouteGraph) -> None:
    """Refuses a graph that no robot can follow."""
    if graph.is_geographic:
        raise MapError("route_graph must be in metres in the map's frame, not in degrees")
    if not len(graph.tails):
        raise MapError("route_graph has no edges")


def check_frame(graph: RouteGraph, map_frame: str) -> None:
    """Refuses a graph that names another frame, where there is no TF to place it by."""
    if graph.frame not in ("", map_frame):
        raise MapError(
            f"route_graph is in frame {graph.frame!r:.80}, and the map in {map_frame!r}: "
            "give that frame's pose as route_graph_origin, or to the graph's in_map_frame"
        )
