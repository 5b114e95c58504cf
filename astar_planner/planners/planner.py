"""What every planner takes and returns."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import InitVar, dataclass, field, fields
from functools import cached_property, partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.cost_field import Clearance, CostField
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.costs import MAX_OPEN
from astar_planner.errors import Bottleneck, NoPathError, OutsideMapError, PlanningError
from astar_planner.geometry import Floats, Pose, as_pose, cusps_of, describe
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.grid_map import Cell, GridMap
from astar_planner.planners._polyline import length_of
from astar_planner.planners.traffic.duration import expected_duration
from astar_planner.planners.traffic.rules import CellRules, TrafficModel, TrafficRules, surcharges
from astar_planner.planners.traffic.speed_limits import SpeedLimits
from astar_planner.search.termination import Cancel, TerminationCondition
from astar_planner.settings import MotionSettings, Settings, checked

if TYPE_CHECKING:
    from astar_planner.planners.kinematic.lattice.primitives import Lattice


@dataclass(frozen=True, eq=False)
class Plan:
    """A path that has passed the costmap's collision check.

    Attributes:
        poses: (N, 3): x, y and the body's yaw in the map frame, at most 1.5 cells apart.
        cost: Length in metres, weighted by the cost of its cells. That of a grid planner or
            the lattice is for its route before smoothing.
        length: Length of `poses` in metres.
        expanded: Cells or poses that the search expanded.
        seconds: Time that the whole call took.
        search_seconds: The part of that spent searching.
        reached_goal: False if the path ends short of the goal, within the tolerance.
        escaped_start: True if the path begins by leaving a place too near an obstacle.
        cusps: Indices of the poses at which the robot changes between forwards and backwards.
        bound: `cost` is proven to be at most this times the least on the grid or the lattice: 1
            for an optimal planner, and None for one that proves nothing.
        waypoints: For a plan through several goals, the index of the pose at each but the last.
    """

    poses: Floats = field(repr=False)
    cost: float
    length: float
    expanded: int
    seconds: float
    search_seconds: float
    reached_goal: bool
    escaped_start: bool
    cusps: tuple[int, ...]
    bound: float | None = None
    waypoints: tuple[int, ...] = ()
    cost_field: InitVar[CostField | None] = None

    def __post_init__(self, cost_field: CostField | None) -> None:
        vars(self)["_cost_field"] = cost_field

    @cached_property
    def clearance(self) -> Clearance | None:
        """Where the body comes nearest to an obstacle. It is measured when it is first read."""
        cost_field = vars(self)["_cost_field"]
        return cost_field.least_clearance(self.poses) if cost_field else None

    @cached_property
    def duration(self) -> float | None:
        """Seconds that our follower is expected to take. It is worked out when it is first read."""
        estimate = vars(self).get("_estimate_duration")
        return estimate(self.poses) if estimate else None

    def figures(self) -> dict[str, Any]:
        """All but the poses, by name, as JSON can hold them."""
        values = {item.name: getattr(self, item.name) for item in fields(self)[1:]}
        clearance = self.clearance and self.clearance._asdict()
        return values | {"clearance": clearance, "duration": self.duration}

    def __getstate__(self) -> dict[str, Any]:
        measured = {"clearance": self.clearance, "duration": self.duration}
        return vars(self) | measured | {"_cost_field": None, "_estimate_duration": None}


def joined_plans(plans: Sequence[Plan], cost_field: CostField) -> Plan:
    """One plan through all of those, each of which starts where the one before ends."""
    poses = np.concatenate([plans[0].poses, *(plan.poses[1:] for plan in plans[1:])])
    return Plan(
        poses=poses,
        cost=sum(plan.cost for plan in plans),
        length=length_of(poses),
        expanded=sum(plan.expanded for plan in plans),
        seconds=sum(plan.seconds for plan in plans),
        search_seconds=sum(plan.search_seconds for plan in plans),
        reached_goal=all(plan.reached_goal for plan in plans),
        escaped_start=plans[0].escaped_start,
        cusps=cusps_of(poses) if any(plan.cusps for plan in plans) else (),
        bound=plans[0].bound if len(plans) == 1 else None,
        waypoints=tuple(accumulate(len(plan.poses) - 1 for plan in plans[:-1])),
        cost_field=cost_field,
    )


class Query(NamedTuple):
    """The arguments of `Planner.plan`, checked."""

    start: Pose
    goal: Pose
    start_cell: Cell
    goal_cell: Cell
    tolerance: float
    termination: TerminationCondition
    is_waypoint: bool = False

    def no_path(
        self,
        reason: str = "every way is closed or too narrow",
        find_bottleneck: Callable[[], Bottleneck | None] = lambda: None,
    ) -> NoPathError:
        """The error to raise when there is none."""
        near = f"within {self.tolerance:g} m of " if self.tolerance else ""
        trip = f"from {describe(self.start)} to {near}{describe(self.goal)}"
        return NoPathError(f"the robot cannot get {trip}: {reason}", find_bottleneck)


class Planner(ABC):
    """Plans on one costmap. Threads that share a planner take turns.

    Attributes:
        uses_costs: Whether it weighs cell costs. If not, a cell is only open or blocked.
        uses_heading: Whether it plans the robot's heading, and so can round a corner itself.
    """

    uses_costs: bool = True
    uses_heading: bool = False

    def __init__(self, costmap: Costmap, cost_weight: float, smooth: bool) -> None:
        self._costmap = costmap
        self._cost_weight = checked("cost_weight", cost_weight)
        self._smooth = checked("smooth", smooth)
        self._lock, self._is_planning = threading.RLock(), False
        self._traffic = TrafficModel()

    @property
    def costmap(self) -> Costmap:
        """The costmap that this planner searches."""
        return self._costmap

    @property
    def terrain(self) -> NDArray[np.uint8]:
        """The cells as this planner sees them: `Costmap.terrain`, or its `centre_terrain`."""
        return self._costmap.centre_terrain if self.uses_heading else self._costmap.terrain

    @property
    def min_turning_radius(self) -> float:
        """Of the tightest turn that its paths make, in metres; 0 if they turn on the spot."""
        return 0.0

    @property
    def arc_radius(self) -> float:
        """Of the tightest arc of its paths, even if they also turn on the spot; 0 for any."""
        return self.min_turning_radius

    @property
    def moves_sideways(self) -> bool:
        """Whether its paths may need an omnidirectional robot."""
        return False

    @property
    def lattice(self) -> "Lattice | None":
        """The motion primitives that it was given, if any."""
        return None

    @property
    def cost_weight(self) -> float:
        """How much the cost of a cell counts against length."""
        return self._cost_weight

    @property
    def traffic(self) -> TrafficRules:
        """Speed zones, one-way zones and the side to keep to. New ones hold from the next plan."""
        return self._traffic.rules

    @traffic.setter
    def traffic(self, rules: TrafficRules) -> None:
        self._traffic.rules = rules

    @property
    def motion(self) -> MotionSettings:
        """The robot's speeds, for a plan's duration, its bends, and the cost of a speed limit."""
        return self._traffic.motion

    @motion.setter
    def motion(self, settings: MotionSettings) -> None:
        self._traffic.motion = settings

    @property
    def speed_limits(self) -> SpeedLimits:
        """Those of its speed zones and its lanes."""
        top_speed, zones = self.motion.desired_linear_vel, self.traffic.speed_zones
        return SpeedLimits(top_speed, zones, self.lanes, self.lane_deviation)

    @property
    def lane_deviation(self) -> float:
        """How far the robot may leave its lanes, in metres."""
        return math.inf

    @property
    def lanes(self) -> RouteGraph | None:
        """The graph that its paths keep to, if there is one."""
        return None

    def plan(
        self,
        start: Pose,
        goal: Pose,
        tolerance: float = Settings.tolerance,
        timeout: float | None = None,
        cancel: Cancel | None = None,
    ) -> Plan:
        """A path from exactly `start` to exactly `goal`, both in the map frame.

        Args:
            start: Where the robot is.
            goal: Where it should be.
            tolerance: If the goal is blocked or cut off, end at the nearest reachable cell
                centre within this many metres.
            timeout: Seconds allowed; None for no limit.
            cancel: A `threading.Event` to set, or a function that returns True, to stop.

        Raises:
            PlanningError: The subclass says why there is no path.
            ValueError: An argument is not finite, or out of range.
        """
        return self._serve(start, goal, tolerance, TerminationCondition(timeout, cancel))

    def plan_through(
        self,
        poses: Sequence[Pose],
        tolerance: float = Settings.tolerance,
        timeout: float | None = None,
        cancel: Cancel | None = None,
        stop_at_waypoints: bool = Settings.stop_at_waypoints,
    ) -> Plan:
        """One path from the first of `poses` through the others. The rest is as for `plan`.

        It passes a waypoint in a curve where there is room. Only a kinematic planner heeds the
        waypoint's yaw, and only if that is not 0. It stops on the yaw of a pose that is given twice
        in a row, or of each with `stop_at_waypoints`.
        """
        from astar_planner.planners.waypoints import WaypointSearch, waypoints_of  # it imports this

        if len(poses) < 2:
            raise ValueError(f"poses must hold a start and at least one goal, got {len(poses)}")
        waypoints = waypoints_of(poses[1:], checked("stop_at_waypoints", stop_at_waypoints))
        search = WaypointSearch(self, waypoints, tolerance, TerminationCondition(timeout, cancel))
        return search.run(as_pose(poses[0], "start"))

    def plan_to_waypoint(
        self,
        start: Pose,
        waypoint: Pose,
        tolerance: float,
        timeout: float | None,
        cancel: Cancel | None,
    ) -> Plan:
        """As `plan`, to a pose from which the robot will go on, and so does not dock at."""
        return self._serve(start, waypoint, tolerance, TerminationCondition(timeout, cancel), True)

    def share_traffic_of(self, other: "Planner") -> None:
        """From now on, the two have the same `traffic` and `motion`."""
        self._traffic = other._traffic

    def cell_rules(self, with_sides: bool = True) -> CellRules | None:
        """Its `traffic` as the kernels read it, if it has any. Call it under the read lock."""
        return self._traffic.cell_rules(self._costmap.field, with_sides)

    def timed(self, plan: Plan) -> Plan:
        """Gives a plan on its costmap a `duration`."""
        arguments = self._costmap.field, self.motion, self.speed_limits
        vars(plan)["_estimate_duration"] = partial(expected_duration, *arguments)
        return plan

    def _serve(
        self,
        start: Pose,
        goal: Pose,
        tolerance: float,
        termination: TerminationCondition,
        is_waypoint: bool = False,
    ) -> Plan:
        start, goal = as_pose(start, "start"), as_pose(goal, "goal")
        tolerance = checked("tolerance", tolerance)
        with self._costmap.read_lock(termination.check):  # first, as callers may hold it already
            grid = self._costmap.grid
            cells = _cell_of(start, "start", grid), _cell_of(goal, "goal", grid)
            while not self._lock.acquire(timeout=0.002):
                termination.check()
            try:
                termination.check()
                query = Query(start, goal, *cells, tolerance, termination, is_waypoint)
                return self.timed(self._plan_alone(query))
            finally:
                self._lock.release()

    def _plan_alone(self, query: Query) -> Plan:
        if self._is_planning:
            raise RuntimeError("a planner cannot be asked for a plan from within its own search")
        try:
            self._is_planning = True
            return self._plan(query)
        except BaseException as error:
            if not isinstance(error, PlanningError):  # Ctrl-C or no memory, which may be anywhere
                self._forget()
            raise
        finally:
            self._is_planning = False

    def path_cost(self, poses: Floats) -> float:
        """The cost of a valid path on the present costmap: its length, weighted by its cells."""
        with self._costmap.read_lock():
            columns, rows = self._costmap.grid.to_grid(poses[:, 0], poses[:, 1])
            costs = self.terrain[rows.astype(int) + 1, columns.astype(int) + 1]
            surcharge = self._surcharge_of(poses)
        weights = 1 + self._cost_weight / MAX_OPEN * np.minimum(costs, MAX_OPEN)
        steps = np.hypot(np.diff(poses[:, 0]), np.diff(poses[:, 1]))
        return float((steps * (weights[1:] + weights[:-1])).sum() / 2) + surcharge

    def _surcharge_of(self, poses: Floats) -> float:
        """A start escape may run against a one-way zone, and that adds nothing."""
        if (cell_rules := self.cell_rules()) is None:
            return 0.0
        metres = surcharges(self._costmap.field, cell_rules, poses[:-1], poses[1:])
        return float(metres[np.isfinite(metres)].sum())

    def explored(self) -> NDArray[np.bool_]:
        """The cells, `[row, column]`, that its last or its kept search has reached."""
        with self._costmap.read_lock(), self._lock:
            reached, shape = self._reached_by_either(), self.terrain.shape
            if reached is None:
                return np.zeros(self._costmap.costs.shape, bool)
            return reached.reshape(shape)[1:-1, 1:-1]

    def _reached_by_either(self) -> NDArray[np.bool_] | None:
        """By its own search, or by one that has stood in for that."""
        return self._reached()

    @abstractmethod
    def _reached(self) -> NDArray[np.bool_] | None:
        """One for each cell of the terrain; None if it has not searched this geometry."""

    @abstractmethod
    def _forget(self) -> None:
        """Drops what it keeps between plans, which may be half made."""

    @abstractmethod
    def _plan(self, query: Query) -> Plan: ...


def _cell_of(pose: Pose, end: Literal["start", "goal"], grid: GridMap) -> Cell:
    if cell := grid.cell_at(pose.x, pose.y):
        return cell
    far_corner = Pose(*grid.to_world(float(grid.width), float(grid.height)))
    raise OutsideMapError(
        f"the {end} {describe(pose)} is outside the map, "
        f"whose corners are at {describe(grid.origin)} and {describe(far_corner)}",
        end,
    )
