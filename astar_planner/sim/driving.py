"""Planner, follower and simulated robot in one loop, as fast as the computer allows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from astar_planner.assembly import build_costmap, build_planner
from astar_planner.control.collision_monitor import scan_points
from astar_planner.control.follower import Activity, Follower, FollowerSettings
from astar_planner.geometry import Floats, Pose, describe, turn_between
from astar_planner.maps.grid_map import GridMap
from astar_planner.navigation.navigator import Navigator, State
from astar_planner.navigation.settings import NavigationSettings
from astar_planner.perception.observations import SensorSettings, scan_observation
from astar_planner.settings import Settings
from astar_planner.sim.presets import Preset
from astar_planner.sim.scene import Scene
from astar_planner.sim.simulated_robot import SimulatedRobot
from astar_planner.sim.trips import Trip, fresh_discs

_COMMANDS_A_SCAN = 2
_PATIENCE, _HEADWAY = 60.0, 0.3  # it has given up after that many seconds within that many metres
_LEAST_SECONDS, _SLOWNESS = 120.0, 20  # allowed: that, and this many times the first route's time
_SENSOR = SensorSettings()


@dataclass(frozen=True)
class DriveSettings(FollowerSettings, NavigationSettings, Settings):
    """Those of the planner's node and the follower's."""


class Outcome(NamedTuple):
    """How a trip ended, as the simulation judges it."""

    problem: str  # empty if it arrived
    has_collided: bool
    seconds: float
    metres: float
    routes: int
    miss: float  # metres from the goal


class Driver:
    """Drives trips on one map, each with a new robot that has seen nothing yet."""

    def __init__(self, grid: GridMap, preset: Preset, settings: DriveSettings) -> None:
        self._preset, self._settings = preset, settings
        self.scene = Scene(grid)
        self.planner = build_planner(build_costmap(grid, settings), settings, replans=True)

    def drive(
        self, trip: Trip, on_scan: Callable[[SimulatedRobot, Navigator], object] | None = None
    ) -> Outcome:
        """Runs until the robot arrives, collides or gives up."""
        settings, period = self._settings, self._preset.lidar.period
        if not self.scene.grid.cell_at(trip.goal.x, trip.goal.y):
            raise ValueError(f"the goal {describe(trip.goal)} is off the map")
        self.scene.discs = fresh_discs(trip)
        self.planner.costmap.clear_marks()
        robot = SimulatedRobot(self._preset, self.scene, trip.start)
        follower = Follower(self.planner.costmap.robot, settings)
        navigator = Navigator(self.planner, settings)
        navigator.set_goal(trip.goal, settings.tolerance, settings.timeout)

        now, deadline, routes, followed = 0.0, math.inf, 0, None
        last_place, last_headway, problem, end = trip.start, 0.0, "", trip.goal
        while not (problem or _is_over(navigator, follower)):
            obstacles = self._look(robot)
            navigator.step(robot.pose, now)
            if navigator.plan is not followed:
                followed, routes = navigator.plan, routes + bool(navigator.plan)
                follower.set_path(navigator.remaining)
                end = Pose(*followed.poses[-1].tolist()) if followed else end
            if followed and deadline == math.inf:
                deadline = (
                    _LEAST_SECONDS + _SLOWNESS * followed.length / settings.desired_linear_vel
                )
            if on_scan:
                on_scan(robot, navigator)
            for _ in range(_COMMANDS_A_SCAN):
                seconds = period / _COMMANDS_A_SCAN
                robot.drive(follower.command(robot.pose, seconds, obstacles), seconds)
            now += period

            if math.dist(robot.pose[:2], last_place[:2]) > _HEADWAY:
                last_place, last_headway = robot.pose, now
            if robot.collisions:
                problem = "it collided"
            elif now - last_headway > _PATIENCE:
                problem = f"it made no headway ({navigator.error or follower.activity.value})"
            elif now > deadline:
                problem = f"it was still driving after {now:.0f} s"
        problem = problem or self._shortfall(robot.pose, end)
        where = f"ended at {describe(robot.pose)}: {problem}" if problem else ""
        return Outcome(
            where,
            bool(robot.collisions),
            now,
            robot.travelled,
            routes,
            math.dist(robot.pose[:2], trip.goal[:2]),
        )

    def _look(self, robot: SimulatedRobot) -> Floats:
        """Adds a scan to the costmap, as the node does, and returns its points."""
        costmap, lidar = self.planner.costmap, self._preset.lidar
        scan = (
            robot.lidar_pose.matrix(),
            robot.angles,
            robot.scan(),
            lidar.range_min,
            lidar.range_max,
        )
        observation = scan_observation(*scan, _SENSOR, costmap.grid.resolution)
        costmap.observe([observation.without_body(costmap.robot, robot.pose)], robot.pose)
        return scan_points(*scan)

    def _shortfall(self, pose: Pose, end: Pose) -> str:
        distance = math.dist(pose[:2], end[:2])
        turn = turn_between(pose.yaw, end.yaw)
        if distance > self._settings.xy_goal_tolerance or turn > self._settings.yaw_goal_tolerance:
            return f"it stopped {distance:.2f} m and {turn:.2f} rad from its route's end"
        return ""


def _is_over(navigator: Navigator, follower: Follower) -> bool:
    is_idle = follower.activity is Activity.IDLE and navigator.state is State.ARRIVED
    return is_idle or follower.activity is Activity.ARRIVED
