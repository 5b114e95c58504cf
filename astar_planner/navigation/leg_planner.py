"""Finds a new route for one leg of a Nav2 request, wherever NavFn has one that is safe."""

import dataclasses
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from astar_planner.assembly import build_planner, planner_name
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import (
    GoalOccupiedError,
    NoPathError,
    PlanningCancelledError,
    PlanningError,
)
from astar_planner.geometry import Pose
from astar_planner.navigation.planner_choice import PlannerChoice
from astar_planner.navigation.route_switching import Leg
from astar_planner.planners.planner import Planner
from astar_planner.search.termination import TerminationCondition


class LegRole(NamedTuple):
    """A leg's place in its request, and whether the request before had no leg to its goal."""

    is_first: bool
    is_last: bool
    is_new: bool


class LegPlanner:
    """Keeps the full padding where it can, and elsewhere the least.

    Args:
        costmaps: A view for each padding, the largest first.
        choice: The planner and its settings.
        may_get_waypoints: A leg that seems to be the last may lead to a waypoint.
    """

    def __init__(
        self, costmaps: Sequence[Costmap], choice: PlannerChoice, may_get_waypoints: bool
    ) -> None:
        self._costmaps, self._choice, self._may_get_waypoints = costmaps, choice, may_get_waypoints
        self._planners: dict[tuple[bool, bool], list[Planner]] = {}

    def planners_for(self, role: LegRole) -> list[Planner]:
        """One for each padding."""
        is_first, is_last, is_new = role
        settings, robot = self._choice.settings, self._costmaps[0].robot
        # Only the first leg's start moves between requests, so it has planners of its own that
        # reuse their search. Lane planners reuse none, so all legs share them.
        replans = is_first and not settings.route_graph
        if is_new and planner_name(robot, settings, True) != planner_name(robot, settings, False):
            replans = False  # D* Lite's first search is slower, so it waits for a second request
        # NavFn ignores a waypoint's heading, so its users send headings at which no polygon fits.
        any_heading = not is_last and settings.planner == "auto" and robot.footprint is not None
        if settings.approach_distance:  # one planner takes all legs, as it remembers the dock
            replans = any_heading = False
        if (key := (replans, any_heading)) not in self._planners:
            if any_heading:
                settings = dataclasses.replace(settings, goal_heading_mode="ALL_DIRECTION")
            self._planners[key] = [
                build_planner(each, settings, replans, self._choice.site) for each in self._costmaps
            ]
        return self._planners[key]

    def plan(
        self, role: LegRole, start: Pose, goal: Pose, cancel: Callable[[], bool] | None
    ) -> Leg:
        """By the role's planners or, where they fail and NavFn would not, by a second choice."""
        planners = self.planners_for(role)
        termination = TerminationCondition(self._choice.settings.timeout, cancel)
        try:
            return self._with_most_padding(planners, start, goal, termination, role.is_last)
        except (NoPathError, GoalOccupiedError) as error:
            if not (others := self._second_choice(planners[-1], goal)):
                raise
            try:
                return self._with_most_padding(others, start, goal, termination, role.is_last)
            except PlanningCancelledError:
                raise
            except PlanningError:
                raise error from None

    def _second_choice(self, failed: Planner, goal: Pose) -> Sequence[Planner]:
        settings = self._choice.settings
        if settings.planner != "auto":
            return []
        if not (failed.uses_heading or settings.route_graph):
            return [self._off_grid_planner]
        # A yaw of exactly 0 is most likely one that was left unset, on a waypoint.
        is_polygon = self._costmaps[-1].robot.footprint is not None
        if is_polygon and goal.yaw == 0 and self._may_get_waypoints:
            return self.planners_for(LegRole(is_first=False, is_last=False, is_new=True))
        return []

    @cached_property
    def _off_grid_planner(self) -> Planner:
        """For a door of an even number of cells, in which a disc fits on no cell's centre."""
        settings = dataclasses.replace(self._choice.settings, planner="hybrid")
        return build_planner(self._costmaps[-1], settings, False, self._choice.site)

    def _with_most_padding(
        self,
        planners: Sequence[Planner],
        start: Pose,
        goal: Pose,
        termination: TerminationCondition,
        is_last: bool,
    ) -> Leg:
        """With the full padding, unless the least padding ends nearer the goal."""
        settings = self._choice.settings

        def plan(planner: Planner, timeout: float | None) -> Leg:
            may_dock = is_last or self._may_get_waypoints  # as the plugin, which cannot tell
            plan_to = planner.plan if may_dock else planner.plan_to_waypoint
            found = plan_to(start, goal, settings.tolerance, timeout, termination.is_over)
            return Leg.from_plan(found, goal)

        *with_full_padding, fallback = planners
        padded = None
        if with_full_padding:
            with suppress(PlanningError):  # a cancel or the deadline stops the next search too
                padded = plan(with_full_padding[0], settings.timeout / 2)
        if padded and not fallback.costmap.is_path_valid(padded.poses):
            padded = None  # its start escape is longer than the least padding allows
        if padded and not padded.goal_distance:
            return padded
        try:
            tight = plan(fallback, None)
        except PlanningError as error:
            if not padded or isinstance(error, PlanningCancelledError):
                raise
            return padded
        # If neither reaches the goal, two cells nearer are not worth the padding.
        slack = 2 * fallback.costmap.grid.resolution if tight.goal_distance else 0.0
        return padded if padded and padded.goal_distance <= tight.goal_distance + slack else tight
