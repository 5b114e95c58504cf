"""Planner, follower and simulated robot in one loop, as fast as the computer allows."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

from astar_planner.control.follower import Activity
from astar_planner.geometry import Pose, describe, distances_along, turn_between
from astar_planner.maps.grid_map import GridMap
from astar_planner.navigation.autopilot import Autopilot, DriveSettings
from astar_planner.navigation.navigator import State
from astar_planner.navigation.request import Nav2Rules, PlanningSetup, costmap_for
from astar_planner.navigation.shortfall import Shortfall
from astar_planner.perception.observations import SensorSettings
from astar_planner.sim.localisation import Localisation
from astar_planner.sim.presets import Preset
from astar_planner.sim.scene import Scene
from astar_planner.sim.simulated_robot import SimulatedRobot
from astar_planner.sim.trips import Trip, copy_discs
from astar_planner.site_files import load_site

_COMMAND_PERIOD = 0.1  # seconds
_PROGRESS_TIMEOUT, _PROGRESS_RADIUS = 60.0, 0.3  # a trip fails after so many seconds within so far
_BASE_DEADLINE, _DEADLINE_FACTOR = 120.0, 20  # seconds, plus this many times the first route's time


class TripResult(NamedTuple):
    """How a trip ended, judged by the simulation's ground truth."""

    problem: str  # empty if it arrived
    has_collided: bool
    seconds: float
    metres: float
    routes: int
    goal_distance: float  # metres
    shortfall: Shortfall | None  # of its last route, if it arrived at the end of that
    touches: int  # by people who do not yield


class Driver:
    """Drives trips on one map, each with a new robot that has seen nothing yet.

    Args:
        grid: The ground truth.
        preset: The robot.
        setup: How it plans and drives. Under Nav2's rules, it asks for a whole path once a second,
            in place of a `Navigator` that validates its route after each scan.
        lidar: How far its scans are trusted.
        localisation_noise: The standard deviation of its error of position, in metres.
    """

    def __init__(
        self,
        grid: GridMap,
        preset: Preset,
        setup: PlanningSetup[DriveSettings],
        lidar: SensorSettings | None = None,
        localisation_noise: float = 0.0,
    ) -> None:
        self._preset, self._setup, self._settings = preset, setup, setup.settings
        self._sensor, self._noise = lidar or SensorSettings(), localisation_noise
        self.scene, self.planner = Scene(grid), setup.planner()

    @classmethod
    def on(
        cls, grid: GridMap, preset: Preset, settings: DriveSettings, like_nav2: bool = False
    ) -> "Driver":
        """One that plans as `planner_node` does, or else as `planner_server`."""
        rules = Nav2Rules(0.0, keeps_approach_heading=False, is_plugin=False) if like_nav2 else None
        costmap, site = costmap_for(grid, settings, rules), load_site(settings)
        return cls(grid, preset, PlanningSetup(costmap, settings, True, rules, site))

    def drive(
        self, trip: Trip, on_scan: Callable[[SimulatedRobot, Autopilot], object] | None = None
    ) -> TripResult:
        """Runs until the robot arrives, collides or gives up."""
        if not self.scene.grid.cell_at(trip.goal.x, trip.goal.y):
            raise ValueError(f"the goal {describe(trip.goal)} is off the map")
        self.scene.begin(copy_discs(trip), trip.doors, trip.crowd, trip.crowd_time)
        self._setup.costmap.clear_marks()
        robot = SimulatedRobot(self._preset, self.scene, trip.start, trip.seed)
        pilot = Autopilot.of(self._setup, self._sensor)
        localisation = Localisation(self._noise, trip.seed + 1)  # unlike the lidar's noise
        pilot.set_goals([*trip.via, trip.goal])
        navigator, lidar = pilot.navigator, self._preset.lidar
        seconds = lidar.period / max(round(lidar.period / _COMMAND_PERIOD), 1)

        now, deadline, routes, followed, reached = 0.0, math.inf, 0, None, 0
        progress_pose, progress_time, problem, end = trip.start, 0.0, "", trip.goal
        for tick in itertools.count():
            now, pose = tick * seconds, localisation.estimate(robot.pose, seconds)
            if tick % round(lidar.period / seconds):
                command = pilot.step(now, pose)
            else:
                scan = robot.angles, robot.scan(), lidar.range_max, lidar.range_min
                command = pilot.step(now, pose, *scan, Pose(lidar.x, 0))
                if on_scan:
                    on_scan(robot, pilot)
            robot.drive(command, seconds)

            if navigator.plan is not followed:
                followed, routes = navigator.plan, routes + bool(navigator.plan)
                end = Pose(*followed.poses[-1].tolist()) if followed else end
            if followed and not navigator.waiting and deadline == math.inf:
                expected = distances_along(followed.poses)[-1] / self._settings.desired_linear_vel
                deadline = now + _BASE_DEADLINE + _DEADLINE_FACTOR * float(expected)
            if pilot.goals_reached > reached or pilot.state is State.PAUSED:
                reached, deadline, progress_time = pilot.goals_reached, math.inf, now
            if navigator.waiting or math.dist(robot.pose[:2], progress_pose[:2]) > _PROGRESS_RADIUS:
                progress_pose, progress_time = robot.pose, now
            if robot.collisions:
                problem = "it collided"
            elif now - progress_time > _PROGRESS_TIMEOUT:
                problem = (
                    f"it made no progress ({navigator.error or pilot.follower.activity.value})"
                )
            elif now > deadline:
                problem = f"it was still driving after {now:.0f} s"
            if (
                problem
                or pilot.has_arrived
                or (pilot.follower.activity is Activity.ARRIVED and self._setup.nav2)
            ):
                break
        problem = problem or self._arrival_problem(robot.pose, end)
        return TripResult(
            f"ended at {describe(robot.pose)}: {problem}" if problem else "",
            bool(robot.collisions),
            now + seconds,
            robot.travelled,
            routes,
            math.dist(robot.pose[:2], trip.goal[:2]),
            None if problem else navigator.shortfall,
            robot.touches,
        )

    def _arrival_problem(self, pose: Pose, end: Pose) -> str:
        if self._settings.is_within_goal_tolerance(pose, end):
            return ""
        distance, turn = math.dist(pose[:2], end[:2]), turn_between(pose.yaw, end.yaw)
        return f"it stopped {distance:.2f} m and {turn:.2f} rad from its route's end"
