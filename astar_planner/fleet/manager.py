"""Leads many robots to their goals, and gives each only as much path as is safe to drive."""

import itertools
import math
from collections.abc import Mapping

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import GoalOccupiedError, OutsideMapError
from astar_planner.fleet.making_way import TripPlanner
from astar_planner.fleet.members import FleetRobot, FleetSettings, FleetStatus, Member, RobotState
from astar_planner.fleet.released_path import corners_ahead, path_through
from astar_planner.fleet.roadmap import FloorPlan, Roadmap
from astar_planner.fleet.supervisor import Supervisor
from astar_planner.geometry import Floats, Pose, as_pose, describe
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.grid_map import GridMap
from astar_planner.planners.lanes.lane_planner import LEAST_DEVIATION, check_frame, check_lanes
from astar_planner.planners.traffic.rules import TrafficRules
from astar_planner.planners.traffic.speed_limits import SpeedLimits
from astar_planner.settings import checked

MAX_ROBOTS = 2000
# Seconds after which a goal is tried again.
_RETRY = {RobotState.NO_ROUTE: 2.0, RobotState.BOXED_IN: 6.0, RobotState.OFF_HEADING: 60.0}
_FURTHEST = 1e8  # metres from the origin


class Fleet:
    """Report each robot's pose, call `step`, and send each robot the path that it returns.

    Any robot may drive all of its latest path at any time, and the others keep out of its way.

    Args:
        grid: The map. Unknown cells are closed.
        robots: By name.
        lanes: If given, robots keep to these, and leave them only to reach a goal.
        keep_out: A mask, as `Costmap.set_keep_out` takes.
        traffic: Speed zones, one-way zones, and the side to keep to.

    >>> from astar_planner import Robot
    >>> fleet = Fleet(GridMap([[0] * 200] * 40), {"ada": FleetRobot(Robot(radius=0.2))})
    >>> fleet.set_pose("ada", Pose(1, 1), now=0.0)
    >>> fleet.set_goal("ada", Pose(3, 1))
    >>> fleet.step(0.0)["ada"][-1].tolist()
    [3.0, 1.0, 0.0]
    """

    def __init__(
        self,
        grid: GridMap,
        robots: Mapping[str, FleetRobot],
        lanes: RouteGraph | None = None,
        settings: FleetSettings | None = None,
        *,
        keep_out: GridMap | None = None,
        traffic: TrafficRules | None = None,
    ) -> None:
        if not 0 < len(robots) <= MAX_ROBOTS:
            raise ValueError(f"a fleet has from 1 to {MAX_ROBOTS:,} robots, got {len(robots):,}")
        for robot in robots.values():
            checked("desired_linear_vel", robot.speed)
            checked("max_angular_vel", robot.turn_rate)
        self.settings = settings or FleetSettings()
        self._members = [Member(index, *item) for index, item in enumerate(robots.items())]
        self._by_name = {member.name: member for member in self._members}
        self._supervisor = Supervisor(self._members, self.settings)
        self._plans, self._goal_numbers = self._supervisor.plans, itertools.count()
        self._is_placed = False
        self._lay_out(FloorPlan(grid, lanes, keep_out, traffic or TrafficRules()))

    def set_map(self, grid: GridMap, lanes: RouteGraph | None = None) -> None:
        """Takes a changed map, and perhaps other lanes. Every robot is planned afresh."""
        self._lay_out(self._floor._replace(grid=grid, lanes=lanes or self._floor.lanes))

    def set_keep_out(self, mask: GridMap | None) -> None:
        """Likewise for the keep-out mask."""
        self._lay_out(self._floor._replace(keep_out=mask))

    def set_traffic(self, traffic: TrafficRules) -> None:
        """Likewise for the traffic rules. They hold for the paths that it returns from now on."""
        self._lay_out(self._floor._replace(traffic=traffic))

    def set_pose(self, name: str, pose: Pose, now: float) -> None:
        """Where the robot was at that time, in the map's frame."""
        member, pose = self._member(name), as_pose(pose, "pose")
        if not (math.isfinite(now) and math.hypot(pose.x, pose.y) < _FURTHEST):
            raise ValueError(f"the pose of {name} is too far out, or its time is not finite")
        member.pose, member.seen_at = pose, now

    def set_goal(self, name: str, goal: Pose) -> None:
        """Replaces its goal. Raises a `PlanningError`, and keeps the old one, if it cannot fit."""
        member, goal = self._member(name), as_pose(goal, "goal")
        costmap = self.costmap(name)
        if not (cell := costmap.grid.cell_at(goal.x, goal.y)):
            raise OutsideMapError(f"the goal {describe(goal)} of {name} is outside the map")
        if not costmap.is_path_valid([goal]):
            reason = costmap.why_blocked(cell)
            raise GoalOccupiedError(f"the goal {describe(goal)} of {name} is {reason}")
        if goal != member.goal:
            self.cancel(name)
            member.goal, member.goal_number = goal, next(self._goal_numbers)

    def cancel(self, name: str) -> None:
        """Drops its goal. It still drives what it has been given."""
        member = self._member(name)
        if member.moves_to_goal is not None:
            self._supervisor.withdraw(member)
        member.goal = member.failure = None

    def status(self, name: str) -> FleetStatus:
        """As of the last step."""
        member = self._member(name)
        return FleetStatus(self._state_of(member), member.goal, member.trips)

    def route(self, name: str) -> Floats:
        """The corners of all that is planned for it, (N, 2). It must not drive that yet."""
        member = self._member(name)
        return np.array(self._plans.points(member.index)) if self._is_placed else np.empty((0, 2))

    def speed_limits(self, name: str) -> SpeedLimits:
        """Those of the zones and the lanes. Its controller needs their `places` with each path."""
        floor, speed = self._floor, self._member(name).robot.speed
        return SpeedLimits(speed, floor.traffic.speed_zones, floor.lanes, LEAST_DEVIATION)

    def costmap(self, name: str) -> Costmap:
        """For the circle that it turns in, with `wall_margin`. Do not change it."""
        return self._roadmaps[self._member(name).index].costmap

    def step(self, now: float) -> dict[str, Floats]:
        """The paths that have changed, (N, 3), by name. An empty one tells that robot to stop."""
        if not self._is_placed:
            if not all(member.pose for member in self._members):
                return {}
            self._is_placed, self._supervisor.now = True, now
            for member in self._members:
                self._supervisor.place(member)
        self._supervisor.observe(now)
        self._check_room()
        self._plan(now)
        paths = {}
        for member in self._members:
            if self._release(member) or member.is_path_outdated:
                paths[member.name], member.is_path_outdated = self._path_of(member), False
        return paths

    def _member(self, name: str) -> Member:
        if name not in self._by_name:
            raise ValueError(f"the fleet has no robot called {name!r:.80}")
        return self._by_name[name]

    def _lay_out(self, floor: FloorPlan) -> None:
        if floor.lanes:
            check_lanes(floor.lanes)
            check_frame(floor.lanes, "map")
        has_limits = floor.traffic.speed_zones or (floor.lanes and len(floor.lanes.speed_limits))
        # Without speed limits, robots of one size share a roadmap whatever their speeds.
        kinds = [
            (shape.circumscribed_radius, speed if has_limits else 1.0)
            for shape, speed, _ in (member.robot for member in self._members)
        ]
        margin = self.settings.wall_margin
        by_kind = {(size, speed): Roadmap(floor, size, margin, speed) for size, speed in {*kinds}}
        self._roadmaps, self._floor = [by_kind[kind] for kind in kinds], floor
        if self._is_placed:
            self._supervisor.withdraw(*self._members)
            for member, roadmap in zip(self._members, self._roadmaps, strict=True):
                if len(released := self.route(member.name)) == 1:
                    member.lacks_room = member.robot.shape.footprint is not None
                elif not roadmap.is_clear(released):
                    self._supervisor.stop(member)

    def _check_room(self) -> None:
        """A plan leads only where a robot can turn, but it may be parked or stop anywhere."""
        for member in self._members:
            if member.lacks_room and not member.is_stopping and (pose := member.pose):
                radius = member.robot.shape.circumscribed_radius
                member.lacks_room = not self._roadmaps[member.index].has_room_at(pose) or any(
                    math.dist(pose[:2], other.pose[:2])
                    < radius + other.robot.shape.circumscribed_radius
                    for other in self._members
                    if other.pose and other is not member
                )
                self._plans.is_immobile[member.index] = member.lacks_room

    def _plan(self, now: float) -> None:
        due = [
            (member.goal_number, member.goal, member)
            for member in self._members
            if member.goal and member.moves_to_goal is None and self._may_be_planned(member, now)
        ]
        if due:
            self._plans.retime(now)
        for _, goal, member in sorted(due):
            planner = TripPlanner(
                self._plans, self._members, self._roadmaps, self._supervisor.radii, now
            )
            if failure := planner.plan(member.index, goal[:2]):
                member.failure = failure, now
            else:
                member.failure, member.moves_to_goal = None, len(self.route(member.name)) - 1
                member.is_path_outdated |= self._reaches_goal(member)

    def _may_be_planned(self, member: Member, now: float) -> bool:
        if member.failure and abs(now - member.failure[1]) < _RETRY[member.failure[0]]:
            return False
        return not self._plans.is_immobile[member.index]

    def _release(self, member: Member) -> bool:
        """It stops on its goal, though it may have to make way afterwards."""
        if self._plans.is_immobile[member.index] or member.was_silent:
            return False
        most = 1 << 30 if member.moves_to_goal is None else member.moves_to_goal
        return self._plans.release(member.index, self.settings.release_distance, most)

    def _reaches_goal(self, member: Member) -> bool:
        released = self._plans.points(member.index, only_released=True)
        return member.moves_to_goal == len(released) - 1

    def _path_of(self, member: Member) -> Floats:
        assert member.pose
        if member.is_stopping or member.lacks_room:
            member.corners = []
            return np.empty((0, 3))
        yaw = member.goal.yaw if member.goal and self._reaches_goal(member) else None
        released = self._plans.points(member.index, only_released=True)
        member.corners = corners_ahead(member.corners, released, member.pose)
        return path_through(member.corners, member.pose, yaw)

    def _state_of(self, member: Member) -> RobotState:
        if not self._is_placed:
            return RobotState.WAITING if member.pose else RobotState.UNKNOWN
        if member.is_stopping:
            return RobotState.STOPPING
        if self._plans.is_immobile[member.index]:
            return RobotState.NO_ROOM if member.lacks_room else RobotState.STALLED
        if self._supervisor.should_move(member):
            return RobotState.MAKING_WAY if member.moves_to_goal is None else RobotState.DRIVING
        if member.failure:
            return member.failure[0]
        has_plan = len(self._plans.points(member.index)) > 1
        return RobotState.WAITING if member.goal or has_plan else RobotState.IDLE
