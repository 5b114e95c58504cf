"""Asks for a whole path at a fixed rate, as Nav2's default behavior tree does."""

import math
from typing import Any, TypeAlias

import numpy as np

from astar_planner.errors import PlanningError
from astar_planner.geometry import Floats, Pose
from astar_planner.navigation.multi_goal import MultiGoalPlanner
from astar_planner.navigation.navigator import Navigator, State
from astar_planner.navigation.request import PlanningSetup
from astar_planner.navigation.route_switching import Leg
from astar_planner.navigation.shortfall import Shortfall
from astar_planner.planners.planner import Planner

REQUEST_PERIOD = 1.0  # seconds


class PeriodicReplanner:
    """Takes a `Navigator`'s place in the simulation, and has the same attributes.

    Nothing validates the path between requests, so only the collision monitor reacts sooner.
    After a failed request the robot stands still until the next; there are no recoveries.
    """

    waiting = None  # Nav2's behavior tree does that

    def __init__(self, server: MultiGoalPlanner, planner: Planner) -> None:
        self._server, self.planner = server, planner
        self.plan: Leg | None = None
        self.error: PlanningError | None = None
        self.state = State.IDLE

    def set_goal(self, goal: Pose, *_: float) -> None:
        """The next `step` asks for a path. The tolerance and the timeout are the planner's own."""
        self._goal, self._requested_at = goal, -math.inf
        self.plan, self.error, self.state = None, None, State.STARTING

    def clear_goal(self) -> None:
        """Drops the goal and the path."""
        self.plan, self.error, self.state = None, None, State.IDLE

    @property
    def remaining(self) -> Floats:
        """The poses of the last answer; none if that was a failure."""
        return self.plan.poses if self.plan else np.empty((0, 3))

    @property
    def shortfall(self) -> Shortfall | None:
        """Why the last answer ends short of the goal, if it does."""
        return self._server.shortfall(self.plan, self._goal) if self.plan else None

    def step(self, pose: Pose, now: float) -> State:
        """Asks for a path if one is due, until the robot is within `xy_goal_tolerance`."""
        settings = self._server.choice.route
        end = Pose(*self.plan.poses[-1].tolist()) if self.plan else None
        # This near, Nav2's controllers ignore new paths and turn to the goal's heading. Ours would
        # break off that turn for each new path.
        if end and math.dist(pose[:2], end[:2]) <= settings.xy_goal_tolerance:
            if settings.is_within_goal_tolerance(pose, end):
                self.state = State.ARRIVED
        elif self.state is not State.IDLE and now - self._requested_at >= REQUEST_PERIOD - 1e-9:
            self._requested_at = now
            try:
                [self.plan] = self._server.legs(pose, [self._goal], now)
                self.state, self.error = State.FOLLOWING, None
            except PlanningError as error:
                self.plan, self.state, self.error = None, State.LOST, error.with_traceback(None)
        return self.state


RouteSource: TypeAlias = Navigator | PeriodicReplanner


def route_source(setup: PlanningSetup[Any], may_wait: bool = True) -> RouteSource:
    """A new one, with no goal. The setup's settings must include those of navigation and motion."""
    if setup.nav2:
        return PeriodicReplanner(setup.nav2_planner(setup.settings), setup.planner())
    speed = setup.settings.desired_linear_vel if may_wait else None
    return Navigator(setup.planner(), setup.settings, speed)
