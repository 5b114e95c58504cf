"""Paths for one planner id: through each goal in turn, steady from request to request."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from astar_planner.assembly import build_planner, build_robot
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import NoPathError, PlanningCancelledError, PlanningError
from astar_planner.geometry import Floats, Pose
from astar_planner.navigation.rejoining import Rejoiner
from astar_planner.planners.planner import Planner
from astar_planner.ros.params.planner_section import PlannerChoice
from astar_planner.search.termination import TerminationCondition
from astar_planner.settings import Settings


class Leg(NamedTuple):
    """The path to one goal, and how far short of it that ends."""

    poses: Floats
    shortfall: float


class Routers:
    """One for each planner id, kept for as long as its settings and the costmap stay."""

    def __init__(self) -> None:
        self._built_for: tuple[Costmap, Settings] | None = None
        self._views: dict[bool, list[Costmap]] = {}  # by `allow_unknown`
        self._routers: dict[str, Router] = {}

    def get(
        self, name: str, choice: PlannerChoice, costmap: Costmap, settings: Settings
    ) -> "Router":
        """`costmap` allows unknown cells, and may have less padding than `settings` ask for."""
        if self._built_for != (costmap, settings):
            self._built_for, self._views, self._routers = (costmap, settings), {}, {}
        if name not in self._routers or self._routers[name].choice != choice:
            allow_unknown = choice.settings.allow_unknown
            if allow_unknown not in self._views:
                self._views[allow_unknown] = _views_of(costmap, settings, allow_unknown)
            self._routers[name] = Router(self._views[allow_unknown], choice)
        return self._routers[name]


def _views_of(costmap: Costmap, settings: Settings, allow_unknown: bool) -> list[Costmap]:
    tight = costmap if allow_unknown else costmap.seen_by(costmap.robot, allow_unknown)
    padded = build_robot(settings, costmap.grid.resolution)
    if padded.padding > costmap.robot.padding:
        return [costmap.seen_by(padded, allow_unknown), tight]
    return [tight]


class Router:
    """Plans with the full padding where it can, and with the least where NavFn would still pass."""

    def __init__(self, costmaps: Sequence[Costmap], choice: PlannerChoice) -> None:
        self.choice, settings = choice, choice.settings
        self._costmaps = costmaps
        self._planners: dict[tuple[bool, bool], list[Planner]] = {}
        exact = dataclasses.replace(settings, goal_heading_mode="DEFAULT", route_graph="")
        joiner, judge = (
            build_planner(costmaps[-1], each, replans=False) for each in (exact, settings)
        )
        self._rejoiner = Rejoiner(joiner, judge, choice.route)
        self._last: dict[tuple[Pose, int], Leg] = {}

    def legs(self, start: Pose, goals: Sequence[Pose], cancel: Callable[[], bool]) -> Iterator[Leg]:
        """One for each goal, from where the one before has ended."""
        last, self._last = self._last, {}
        for index, goal in enumerate(goals):
            key = goal, len(goals) - index  # a tree drops goals from the front as they are passed
            planners = self._planners_for(index == 0, index == len(goals) - 1)
            leg = self._steady_leg(planners, start, goal, last.get(key), cancel)
            self._last[key] = leg = self._with_final_heading(leg)
            yield leg
            start = Pose(*leg.poses[-1].tolist())

    def _planners_for(self, is_first: bool, is_last: bool) -> list[Planner]:
        """Only the first leg is asked for again and again, so only it gains from D* Lite."""
        settings, robot = self.choice.settings, self._costmaps[0].robot
        # With NavFn, nobody has had to give a waypoint a heading at which the robot fits.
        any_heading = not is_last and settings.planner == "auto" and robot.footprint is not None
        if (key := (is_first, any_heading)) not in self._planners:
            if any_heading:
                settings = dataclasses.replace(settings, goal_heading_mode="ALL_DIRECTION")
            self._planners[key] = [
                build_planner(each, settings, is_first) for each in self._costmaps
            ]
        return self._planners[key]

    def _steady_leg(
        self,
        planners: Sequence[Planner],
        start: Pose,
        goal: Pose,
        old: Leg | None,
        cancel: Callable[[], bool],
    ) -> Leg:
        try:
            leg = self._fresh_leg(planners, start, goal, cancel)
        except NoPathError:  # on lanes, a new start can have other ways onto them
            if not old or (kept := self._rejoiner.from_pose(start, old.poses, cancel)) is None:
                raise
            return Leg(kept, old.shortfall)
        if not old or old.shortfall > leg.shortfall + self._slack(leg):
            return leg
        kept = self._rejoiner.instead_of(leg.poses, old.poses, cancel)
        return leg if kept is None else Leg(kept, old.shortfall)

    def _fresh_leg(
        self, planners: Sequence[Planner], start: Pose, goal: Pose, cancel: Callable[[], bool]
    ) -> Leg:
        settings = self.choice.settings
        termination = TerminationCondition(settings.timeout, cancel)

        def plan(planner: Planner, timeout: float | None) -> Leg:
            found = planner.plan(start, goal, settings.tolerance, timeout, termination.is_over)
            return Leg(found.poses, math.dist(found.poses[-1, :2], goal[:2]))

        *roomy, tight = planners
        padded = None
        if roomy:
            with suppress(PlanningError):  # a cancel or the deadline stops the next search too
                padded = plan(roomy[0], settings.timeout / 2)
        if padded and not tight.costmap.is_path_valid(padded.poses):  # an escape may be too long
            padded = None
        if padded and not padded.shortfall:
            return padded
        try:
            squeezed = plan(tight, None)
        except PlanningError as error:
            if not padded or isinstance(error, PlanningCancelledError):
                raise
            return padded
        is_as_near = padded and padded.shortfall <= squeezed.shortfall + self._slack(squeezed)
        return padded if padded and is_as_near else squeezed

    def _slack(self, leg: Leg) -> float:
        """How much further from a goal that is out of reach is no worse."""
        return 2 * self._costmaps[-1].grid.resolution if leg.shortfall else 0.0

    def _with_final_heading(self, leg: Leg) -> Leg:
        if not self.choice.keeps_approach_heading:
            return leg
        poses = leg.poses
        before = np.flatnonzero((poses[:, :2] != poses[-1, :2]).any(axis=1))
        if not len(before):
            return Leg(poses[:1], leg.shortfall)
        poses = poses[: before[-1] + 2].copy()  # without a last turn on the spot
        dx, dy = poses[-1, :2] - poses[-2, :2]
        poses[-1, 2] = math.atan2(dy, dx)
        return Leg(poses, leg.shortfall) if self._costmaps[-1].is_path_valid(poses) else leg
