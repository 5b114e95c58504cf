"""Planner, follower and simulated robot in one loop, as fast as the computer allows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from astar_planner.control.follower import Activity, Follower, FollowerSettings
from astar_planner.geometry import Pose, describe, distances_along, turn_between
from astar_planner.maps.grid_map import GridMap
from astar_planner.navigation.navigator import State
from astar_planner.navigation.request import Nav2Rules, PlanningSetup, costmap_for
from astar_planner.navigation.settings import NavigationSettings
from astar_planner.navigation.shortfall import Shortfall
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.perception.observations import SensorSettings, scan_observation
from astar_planner.settings import Settings
from astar_planner.sim.periodic_replanning import RouteSource, route_source
from astar_planner.sim.presets import Preset
from astar_planner.sim.scene import Scene
from astar_planner.sim.simulated_robot import SimulatedRobot
from astar_planner.sim.trips import Trip, copy_discs

_COMMANDS_PER_SCAN = 2
_PROGRESS_TIMEOUT, _PROGRESS_RADIUS = 60.0, 0.3  # a trip fails after so many seconds within so far
_BASE_DEADLINE, _DEADLINE_FACTOR = 120.0, 20  # seconds, plus this many times the first route's time


@dataclass(frozen=True)
class DriveSettings(FollowerSettings, NavigationSettings, Settings):
    """The settings of the planner, the navigator and the follower together."""


class TripResult(NamedTuple):
    """How a trip ended, judged by the simulation's ground truth."""

    problem: str  # empty if it arrived
    has_collided: bool
    seconds: float
    metres: float
    routes: int
    goal_distance: float  # metres
    shortfall: Shortfall | None  # of its last route, if it arrived at the end of that


class Driver:
    """Drives trips on one map, each with a new robot that has seen nothing yet.

    Args:
        grid: The ground truth.
        preset: The robot.
        setup: How it plans and drives. Under Nav2's rules, it asks for a whole path once a second,
            in place of a `Navigator` that validates its route after each scan.
        lidar: How far its scans are trusted.
    """

    def __init__(
        self,
        grid: GridMap,
        preset: Preset,
        setup: PlanningSetup[DriveSettings],
        lidar: SensorSettings | None = None,
    ) -> None:
        self._preset, self._setup, self._settings = preset, setup, setup.settings
        self._sensor = lidar or SensorSettings()
        self.scene, self.planner = Scene(grid), setup.planner()

    @classmethod
    def on(
        cls, grid: GridMap, preset: Preset, settings: DriveSettings, like_nav2: bool = False
    ) -> "Driver":
        """One that plans as `planner_node` does, or else as `planner_server`."""
        rules = Nav2Rules(0.0, keeps_approach_heading=False, is_plugin=False) if like_nav2 else None
        return cls(
            grid, preset, PlanningSetup(costmap_for(grid, settings, rules), settings, True, rules)
        )

    def drive(
        self, trip: Trip, on_scan: Callable[[SimulatedRobot, RouteSource], object] | None = None
    ) -> TripResult:
        """Runs until the robot arrives, collides or gives up."""
        settings, period = self._settings, self._preset.lidar.period
        if not self.scene.grid.cell_at(trip.goal.x, trip.goal.y):
            raise ValueError(f"the goal {describe(trip.goal)} is off the map")
        self.scene.discs = copy_discs(trip)
        self.planner.costmap.clear_marks()
        robot = SimulatedRobot(self._preset, self.scene, trip.start)
        follower = Follower(self.planner.costmap.robot, settings)
        navigator = route_source(self._setup)
        navigator.set_goal(trip.goal, settings.tolerance, settings.timeout)

        now, deadline, routes, followed = 0.0, math.inf, 0, None
        progress_pose, progress_time, problem, end = trip.start, 0.0, "", trip.goal
        while not (problem or _is_over(navigator, follower)):
            scan = self._sense(robot, now)
            navigator.step(robot.pose, now)
            if navigator.plan is not followed:
                followed, routes = navigator.plan, routes + bool(navigator.plan)
                follower.set_path(navigator.remaining)
                end = Pose(*followed.poses[-1].tolist()) if followed else end
            if followed and deadline == math.inf:
                expected = float(distances_along(followed.poses)[-1]) / settings.desired_linear_vel
                deadline = _BASE_DEADLINE + _DEADLINE_FACTOR * expected
            if on_scan:
                on_scan(robot, navigator)
            for _ in range(_COMMANDS_PER_SCAN):
                seconds = period / _COMMANDS_PER_SCAN
                robot.drive(follower.command(robot.pose, seconds, scan), seconds)
            now += period

            if math.dist(robot.pose[:2], progress_pose[:2]) > _PROGRESS_RADIUS:
                progress_pose, progress_time = robot.pose, now
            if robot.collisions:
                problem = "it collided"
            elif now - progress_time > _PROGRESS_TIMEOUT:
                problem = f"it made no progress ({navigator.error or follower.activity.value})"
            elif now > deadline:
                problem = f"it was still driving after {now:.0f} s"
        problem = problem or self._arrival_problem(robot.pose, end)
        where = f"ended at {describe(robot.pose)}: {problem}" if problem else ""
        return TripResult(
            where,
            bool(robot.collisions),
            now,
            robot.travelled,
            routes,
            math.dist(robot.pose[:2], trip.goal[:2]),
            None if problem else navigator.shortfall,
        )

    def _sense(self, robot: SimulatedRobot, now: float) -> LidarScan:
        """Adds a scan to the costmap, as the node does, and returns it."""
        costmap, lidar = self.planner.costmap, self._preset.lidar
        scan = (
            robot.lidar_pose.matrix(),
            robot.angles,
            robot.scan(),
            lidar.range_min,
            lidar.range_max,
        )
        observation = scan_observation(*scan, self._sensor, costmap.grid.resolution)
        costmap.observe([observation.without_body(costmap.robot, robot.pose)], robot.pose)
        return LidarScan(*scan, now)

    def _arrival_problem(self, pose: Pose, end: Pose) -> str:
        if self._settings.is_within_goal_tolerance(pose, end):
            return ""
        distance, turn = math.dist(pose[:2], end[:2]), turn_between(pose.yaw, end.yaw)
        return f"it stopped {distance:.2f} m and {turn:.2f} rad from its route's end"


def _is_over(navigator: RouteSource, follower: Follower) -> bool:
    is_idle = follower.activity is Activity.IDLE and navigator.state is State.ARRIVED
    return is_idle or follower.activity is Activity.ARRIVED
