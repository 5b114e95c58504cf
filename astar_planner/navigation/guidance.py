"""Leads the robot to one goal of a session: through its waypoints, and round what moves."""

import dataclasses
import math
from collections.abc import Sequence
from functools import partial
from typing import Generic

from astar_planner.geometry import Pose, Velocity
from astar_planner.navigation.avoidance import Avoidance
from astar_planner.navigation.itinerary import Itinerary
from astar_planner.navigation.map_extent import goal_within
from astar_planner.navigation.navigator import Navigator, State
from astar_planner.navigation.request import PlanningRequest, PlanningSetup
from astar_planner.navigation.session_interfaces import Goal, MotionProvider, SettingsT
from astar_planner.planners.planner import Planner
from astar_planner.planners.timed.space_time_planner import TimedPath
from astar_planner.planners.waypoints import waypoints_of
from astar_planner.search.termination import Cancel
from astar_planner.settings.motion import CREEP_SPEED
from astar_planner.site_files import site_of


class Guidance(Generic[SettingsT]):
    """`poses` are the goal's waypoints and then the goal itself, in the map's frame."""

    def __init__(
        self, planner: Planner, settings: SettingsT, goal: Goal, poses: Sequence[Pose]
    ) -> None:
        self._settings, self._goal, self.target = settings, goal, poses[-1]
        waypoints = waypoints_of(poses, settings.stop_at_waypoints)
        self.itinerary = Itinerary(waypoints, settings, settings, goal.reached, goal.pause)
        self.navigator = Navigator(planner, settings, settings.desired_linear_vel)
        self._avoidance: Avoidance | None = None

    @property
    def waypoints(self) -> list[Pose]:
        """Those that the robot has yet to pass."""
        return [each.pose for each in self.itinerary.waypoints[self.itinerary.reached : -1]]

    def step(self, start: Pose, now: float, cancel: Cancel) -> None:
        """Steps the navigator. The goal keeps the progress, as it outlasts a change of settings."""
        itinerary, grid = self.itinerary, self.navigator.planner.costmap.grid
        window = partial(goal_within, grid) if self._settings.rolling_window else None
        try:
            itinerary.step(self.navigator, start, now, cancel, window)
        finally:
            self._goal.reached, self._goal.pause = itinerary.reached, itinerary.pause

    def planning_request(self, start: Pose) -> PlanningRequest | None:
        """What the planner is asked from there; None once the robot has arrived."""
        aim, navigator, settings = self.itinerary.aim, self.navigator, self._settings
        if not aim or navigator.state is State.ARRIVED:
            return None
        if aim.tolerance != settings.tolerance:
            settings = dataclasses.replace(settings, tolerance=aim.tolerance)
        planner = navigator.planner
        setup = PlanningSetup(planner.costmap, settings, True, None, site_of(planner))
        return PlanningRequest(setup, start, (*navigator.via, aim.goal))

    def timed_path(
        self, start: Pose, motion: MotionProvider[SettingsT], was_timed: bool
    ) -> TimedPath | None:
        """What to publish in place of the route, while something moves near it."""
        navigator, settings = self.navigator, self._settings
        navigator.braking_distance = 0.0  # on the route itself, a follower brakes in time
        if not settings.avoid_moving_obstacles:
            return None
        if not (tracks := motion.tracks_to_avoid()) and not was_timed:
            return None
        now, delay, velocity = motion.now(), motion.pose_age(), motion.velocity(settings)
        has_arrived = navigator.state is State.ARRIVED
        if has_arrived and not (was_timed or self._is_rolling_to_the_end(start, velocity, now)):
            return None
        self._avoidance = self._avoidance or Avoidance(navigator.planner, settings)
        navigator.braking_distance = settings.braking_distance(velocity.linear)
        route = navigator.remaining
        return self._avoidance.step(now, start, velocity, route, tracks, delay, not has_arrived)

    def _is_rolling_to_the_end(self, pose: Pose, velocity: Velocity, now: float) -> bool:
        """If something else drives it by now, a new path would set the follower against that."""
        if not self.navigator.is_finishing(now):
            return False
        end = pose.inverse().compose(Pose(*self.navigator.remaining[-1].tolist()))
        is_near = math.hypot(end.x, end.y) <= self._settings.xy_goal_tolerance
        return is_near and abs(velocity.linear) > CREEP_SPEED and velocity.linear * end.x > 0
