"""Answers requests for a whole path through several goals, as Nav2's planner server must."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from astar_planner.assembly import build_planner, build_robot
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import (
    PlanningCancelledError,
    PlanningError,
)
from astar_planner.geometry import Pose
from astar_planner.navigation.leg_planner import LegPlanner, LegRole
from astar_planner.navigation.planner_choice import PlannerChoice
from astar_planner.navigation.route_switching import Leg, RouteSwitchingPolicy
from astar_planner.navigation.shortfall import Shortfall, find_shortfall
from astar_planner.settings import Settings
from astar_planner.site_files import load_site

_MOST_ROUTES = 1000  # that are kept, if each request seems to continue the last


class MultiGoalPlanner:
    """Plans one leg to each goal, and keeps each leg's route from one request to the next.

    Args:
        costmaps: From `padding_views`.
        choice: The planner and its settings.
        is_plugin: Nav2's own server passes a request on a leg at a time, without saying which is
            the last, and checks paths by its own rules.
    """

    def __init__(
        self, costmaps: Sequence[Costmap], choice: PlannerChoice, is_plugin: bool = False
    ) -> None:
        self.choice, self._costmaps, self._is_plugin = choice, costmaps, is_plugin
        exact = dataclasses.replace(
            choice.settings, goal_heading_mode="DEFAULT", approach_distance=0
        )
        zones = (choice.site or load_site(choice.settings))._replace(lanes=None)
        self._connectors = [build_planner(each, exact, False, zones) for each in costmaps]
        self._leg_planner = LegPlanner(costmaps, choice, may_get_waypoints=is_plugin)
        self._policies: dict[tuple[Pose, int], RouteSwitchingPolicy] = {}
        self._earlier_policies = self._policies  # of the request before

    @property
    def costmap(self) -> Costmap:
        """The view with the least padding, on which every leg is valid."""
        return self._costmaps[-1]

    def legs(
        self,
        start: Pose,
        goals: Sequence[Pose],
        now: float,
        cancel: Callable[[], bool] | None = None,
        continues_last: bool = False,
    ) -> Iterator[Leg]:
        """One for each goal, from where the one before has ended.

        Args:
            start: Where the robot is.
            goals: In the order in which they are to be passed.
            now: Seconds on the robot's clock.
            cancel: Returns True to stop the search.
            continues_last: The `goals` are a further part of the request before.

        Raises:
            PlanningError: The next goal has no route. The legs before it are still good.
        """
        # Counted from the last goal, as a behavior tree drops the goals that the robot has passed.
        keys = [(goal, len(goals) - index) for index, goal in enumerate(goals)]
        if not continues_last or len(self._policies) >= _MOST_ROUTES:
            self._earlier_policies, self._policies = self._policies, {}
        earlier = self._earlier_policies
        self._policies |= {key: earlier.pop(key) for key in keys if key in earlier}
        for index, (goal, remaining) in enumerate(keys):
            is_new = (goal, remaining) not in self._policies
            role = LegRole(index == 0 and not continues_last, remaining == 1, is_new)
            if is_new:
                judge = self._leg_planner.planners_for(role)[-1]
                self._policies[goal, remaining] = RouteSwitchingPolicy(judge, self.choice.route)
            policy = self._policies[goal, remaining]
            try:
                candidate = self._leg_planner.plan(role, start, goal, cancel)
            except PlanningCancelledError:
                raise
            except PlanningError:  # after a timeout, or on lanes, the old route may still be valid
                if not (leg := policy.rejoin(start, self._connectors[-1], now, cancel)):
                    raise
            else:
                # The way onto the old route keeps the padding, unless a new route cannot either.
                has_padding = self._has_padding(candidate)
                connector = self._connectors[0 if has_padding else -1]
                leg = policy.select(start, candidate, connector, now, cancel)
                # Nav2's own check of a path needs the padding, and would refuse it time after time.
                needs_padding = has_padding and self._is_plugin
                if needs_padding and leg is not candidate and not self._has_padding(leg):
                    policy.adopt(leg := candidate, now)
            if self.choice.keeps_approach_heading:
                leg = self._with_approach_heading(leg)
            yield leg
            start = Pose(*leg.poses[-1].tolist())

    def forget_routes(self) -> None:
        """The next request gets new routes."""
        self._policies, self._earlier_policies = {}, {}

    def shortfall(self, leg: Leg, goal: Pose) -> Shortfall | None:
        """Why `leg` ends short of its `goal`, if it does."""
        if leg.reached_goal:
            return None
        return find_shortfall(self._connectors[-1], Pose(*leg.poses[-1].tolist()), goal)

    def _has_padding(self, leg: Leg) -> bool:
        return len(self._costmaps) == 1 or self._costmaps[0].is_path_valid(leg.poses)

    def _with_approach_heading(self, leg: Leg) -> Leg:
        """The leg, ending in the direction of its last step if the robot fits that way."""
        poses = leg.poses
        before = np.flatnonzero((poses[:, :2] != poses[-1, :2]).any(axis=1))
        if not len(before):
            return leg._replace(poses=poses[:1])
        poses = poses[: before[-1] + 2].copy()  # without a last turn on the spot
        dx, dy = poses[-1, :2] - poses[-2, :2]
        poses[-1, 2] = math.atan2(dy, dx)
        return leg._replace(poses=poses) if self.costmap.is_path_valid(poses) else leg


class PlannerCache:
    """A `MultiGoalPlanner` for each planner id, kept until its settings or the costmap change."""

    def __init__(self, is_plugin: bool = False) -> None:
        self._is_plugin = is_plugin
        self._built_for: tuple[Costmap, Settings] | None = None
        self._views: dict[bool, list[Costmap]] = {}  # by `allow_unknown`
        self._planners: dict[str, MultiGoalPlanner] = {}

    def get(
        self, planner_id: str, choice: PlannerChoice, costmap: Costmap, settings: Settings
    ) -> MultiGoalPlanner:
        """The planner for that id. `costmap` and its `settings` are as for `padding_views`."""
        if self._built_for != (costmap, settings):
            self._built_for, self._views, self._planners = (costmap, settings), {}, {}
        if planner_id not in self._planners or self._planners[planner_id].choice != choice:
            allow_unknown = choice.settings.allow_unknown
            if allow_unknown not in self._views:
                self._views[allow_unknown] = padding_views(costmap, settings, allow_unknown)
            views = self._views[allow_unknown]
            self._planners[planner_id] = MultiGoalPlanner(views, choice, self._is_plugin)
        return self._planners[planner_id]


def padding_views(costmap: Costmap, settings: Settings, allow_unknown: bool) -> list[Costmap]:
    """Views of `costmap`: with the full padding of `settings`, then with its own if that is less.

    With "auto", build `costmap` with no padding: any would close doors that NavFn passes safely.
    It must allow unknown cells. The views allow them only if `allow_unknown` is set.
    """
    tight = costmap if allow_unknown else costmap.seen_by(costmap.robot, allow_unknown)
    padded = build_robot(settings, costmap.grid.resolution)
    if padded.padding > costmap.robot.padding:
        return [costmap.seen_by(padded, allow_unknown), tight]
    return [tight]
