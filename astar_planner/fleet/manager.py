"""Leads many robots to their goals, and gives each only as much path as is safe to drive."""

import itertools
import math
from collections.abc import Mapping

import numpy as np

from astar_planner.errors import GoalOccupiedError, OutsideMapError
from astar_planner.fleet._dependency_graph import DependencyGraph
from astar_planner.fleet.making_way import TripPlanner
from astar_planner.fleet.members import FleetRobot, FleetSettings, FleetStatus, Member, RobotState
from astar_planner.fleet.released_path import corners_ahead, path_through
from astar_planner.fleet.roadmap import Roadmap
from astar_planner.geometry import Floats, Pose, as_pose, describe, is_near, turn_between
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.grid_map import GridMap
from astar_planner.planners.lanes.lane_planner import check_frame, check_lanes
from astar_planner.settings import checked

MAX_ROBOTS = 2000
_ARRIVED_YAW = 0.3  # radians; Nav2's controllers stop within 0.25
_MOTION = 0.05, 0.1  # metres and radians, which show that a robot has not stalled
_RETRY = {RobotState.NO_ROUTE: 2.0, RobotState.BOXED_IN: 6.0}  # seconds
_FURTHEST = 1e8  # metres from the origin


class Fleet:
    """Report each robot's pose, call `step`, and send each robot the path that it returns.

    Any robot may drive all of its latest path at any time, and the others keep out of its way.

    Args:
        grid: The map. Unknown cells are closed.
        robots: By name.
        lanes: If given, robots keep to these, and leave them only to reach a goal.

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
    ) -> None:
        if not 0 < len(robots) <= MAX_ROBOTS:
            raise ValueError(f"a fleet has from 1 to {MAX_ROBOTS:,} robots, got {len(robots):,}")
        for robot in robots.values():
            checked("desired_linear_vel", robot.speed)
            checked("max_angular_vel", robot.turn_rate)
        self.settings = settings or FleetSettings()
        self._members = [Member(index, *item) for index, item in enumerate(robots.items())]
        self._by_name = {member.name: member for member in self._members}
        self._radii = [
            robot.shape.circumscribed_radius + self.settings.max_deviation
            for robot in robots.values()
        ]
        self._plans, self._goal_numbers = DependencyGraph(self._radii), itertools.count()
        self._is_placed, self._now = False, 0.0
        self.set_map(grid, lanes)

    def set_map(self, grid: GridMap, lanes: RouteGraph | None = None) -> None:
        """Takes a changed map, or changed lanes. Every robot is planned afresh."""
        if lanes:
            check_lanes(lanes)
            check_frame(lanes, "map")
        sizes = [member.robot.shape.circumscribed_radius for member in self._members]
        by_size = {
            size: Roadmap(grid, size + self.settings.wall_margin, lanes) for size in {*sizes}
        }
        self._roadmaps = [by_size[size] for size in sizes]
        for member in self._members if self._is_placed else ():
            self._cut_short(member)
            released = np.array(self._plans.points(member.index))
            if len(released) > 1 and not self._roadmaps[member.index].is_clear(released):
                self._stop(member)

    def set_pose(self, name: str, pose: Pose, now: float) -> None:
        """Where the robot was at that time, in the map's frame."""
        member, pose = self._member(name), as_pose(pose, "pose")
        if not (math.isfinite(now) and math.hypot(pose.x, pose.y) < _FURTHEST):
            raise ValueError(f"the pose of {name} is too far out, or its time is not finite")
        member.pose, member.seen_at = pose, now

    def set_goal(self, name: str, goal: Pose) -> None:
        """Replaces its goal. Raises a `PlanningError`, and keeps the old one, if it cannot fit."""
        member, goal = self._member(name), as_pose(goal, "goal")
        costmap = self._roadmaps[member.index].costmap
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
            self._withdraw(member)
        member.goal = member.failure = None

    def status(self, name: str) -> FleetStatus:
        """As of the last step."""
        member = self._member(name)
        return FleetStatus(self._state_of(member), member.goal, member.trips)

    def route(self, name: str) -> Floats:
        """The corners of all that is planned for it, (N, 2). It must not drive that yet."""
        member = self._member(name)
        return np.array(self._plans.points(member.index)) if self._is_placed else np.empty((0, 2))

    def step(self, now: float) -> dict[str, Floats]:
        """The paths that have changed, (N, 3), by name. An empty one tells that robot to stop."""
        self._now = now
        if not (self._is_placed or self._place_all()):
            return {}
        for member in self._members:
            self._observe(member)
        self._plan()
        paths = {}
        for member in self._members:
            if self._release(member) or member.is_path_outdated:
                paths[member.name], member.is_path_outdated = self._path_of(member), False
        return paths

    def _member(self, name: str) -> Member:
        if name not in self._by_name:
            raise ValueError(f"the fleet has no robot called {name!r:.80}")
        return self._by_name[name]

    def _place_all(self) -> bool:
        self._is_placed = all(member.pose for member in self._members)
        for member in self._members if self._is_placed else ():
            assert member.pose
            self._plans.stand(member.index, *member.pose[:2])
        return self._is_placed

    def _is_silent(self, member: Member) -> bool:
        return abs(self._now - member.seen_at) > self.settings.pose_timeout

    def _observe(self, member: Member) -> None:
        pose, settings = member.pose, self.settings
        assert pose
        if member.stopped_at is None:
            finished = self._plans.advance(member.index, pose.x, pose.y, settings.max_deviation)
            if finished is None:
                self._stop(member)
            elif member.moves_to_goal is not None:
                member.moves_to_goal -= finished
        if member.stopped_at is not None:
            self._keep_others_off(member, pose)
        elif (
            member.goal
            and member.moves_to_goal == 0
            and turn_between(pose.yaw, member.goal.yaw) <= _ARRIVED_YAW
        ):
            member.goal, member.moves_to_goal, member.trips = None, None, member.trips + 1
        self._watch_for_a_stall(member, pose)

    def _keep_others_off(self, member: Member, pose: Pose) -> None:
        """Until it has had time to stop, it keeps what it was released as well."""
        assert member.stopped_at is not None
        for index in self._plans.robots_at(member.index, [pose[:2]], only_released=True):
            self._stop(self._members[index])
        if abs(member.seen_at - member.stopped_at) >= self.settings.stopping_time and (
            not self._is_silent(member)
        ):
            self._plans.stand(member.index, pose.x, pose.y)
            member.stopped_at, member.last_moved = None, None
            self._withdraw(member)

    def _watch_for_a_stall(self, member: Member, pose: Pose) -> None:
        if not member.last_moved or not is_near(pose, member.last_moved[1], *_MOTION):
            member.last_moved = self._now, pose
        is_stalled = abs(self._now - member.last_moved[0]) > self.settings.stall_timeout
        if is_stalled and not self._is_silent(member) and not self._should_move(member):
            member.last_moved, is_stalled = (self._now, pose), False
        is_immobile = is_stalled or member.stopped_at is not None
        if is_immobile != self._plans.is_immobile[member.index]:
            self._plans.is_immobile[member.index] = is_immobile
            if is_immobile:
                member.is_path_outdated |= not self._is_silent(
                    member
                )  # in case it has lost its path
                self._withdraw(member)

    def _should_move(self, member: Member) -> bool:
        released = self._plans.points(member.index, only_released=True)
        return len(released) > 1 or member.moves_to_goal == 0

    def _stop(self, member: Member) -> None:
        if member.stopped_at is None:
            member.stopped_at, member.is_path_outdated = self._now, True
            self._plans.is_immobile[member.index] = True
            self._withdraw(member)

    def _cut_short(self, member: Member) -> None:
        self._plans.keep(member.index, 0)
        member.moves_to_goal = member.failure = None

    def _withdraw(self, first: Member) -> None:
        """Ends its plan with what is released, and likewise each plan that it then blocks."""
        queue = [first]
        for member in queue:
            self._cut_short(member)
            points = self._plans.points(member.index)
            held = points if self._plans.is_immobile[member.index] else points[-1:]
            others = self._plans.robots_at(member.index, held, only_released=False)
            queue += [each for index in others if (each := self._members[index]) not in queue]

    def _plan(self) -> None:
        due = [
            (member.goal_number, member.goal, member)
            for member in self._members
            if member.goal
            and member.moves_to_goal is None
            and not self._plans.is_immobile[member.index]
            and not (
                member.failure and abs(self._now - member.failure[1]) < _RETRY[member.failure[0]]
            )
        ]
        if due:
            self._plans.retime(self._now)
        for _, goal, member in sorted(due):
            planner = TripPlanner(
                self._plans, self._members, self._roadmaps, self._radii, self._now
            )
            if failure := planner.plan(member.index, goal[:2]):
                member.failure = failure, self._now
            else:
                member.failure, member.moves_to_goal = None, len(self.route(member.name)) - 1
                member.is_path_outdated |= self._reaches_goal(member)

    def _release(self, member: Member) -> bool:
        """It stops on its goal, though it may have to make way afterwards."""
        if self._plans.is_immobile[member.index] or self._is_silent(member):
            return False
        was_still = not self._should_move(member)
        most = 1 << 30 if member.moves_to_goal is None else member.moves_to_goal
        has_more = self._plans.release(member.index, self.settings.release_distance, most)
        if was_still:
            member.last_moved = None
        return has_more

    def _reaches_goal(self, member: Member) -> bool:
        released = self._plans.points(member.index, only_released=True)
        return member.moves_to_goal == len(released) - 1

    def _path_of(self, member: Member) -> Floats:
        assert member.pose
        if member.stopped_at is not None:
            member.corners = []
            return np.empty((0, 3))
        yaw = member.goal.yaw if member.goal and self._reaches_goal(member) else None
        released = self._plans.points(member.index, only_released=True)
        member.corners = corners_ahead(member.corners, released, member.pose)
        return path_through(member.corners, member.pose, yaw)

    def _state_of(self, member: Member) -> RobotState:
        if not self._is_placed:
            return RobotState.WAITING if member.pose else RobotState.UNKNOWN
        if member.stopped_at is not None:
            return RobotState.STOPPING
        if self._plans.is_immobile[member.index]:
            return RobotState.STALLED
        if self._should_move(member):
            return RobotState.MAKING_WAY if member.moves_to_goal is None else RobotState.DRIVING
        if member.failure:
            return member.failure[0]
        has_plan = len(self._plans.points(member.index)) > 1
        return RobotState.WAITING if member.goal or has_plan else RobotState.IDLE
