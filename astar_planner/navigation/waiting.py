"""Weighs waiting for a sensed obstacle to go against driving round it.

Nothing tells how long it will stay. So the robot waits for as long as the detour would take, which
never loses more than twice what it would by knowing (the ski rental problem).
"""

import math
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.costs import NO_INFORMATION
from astar_planner.errors import PlanningCancelledError, PlanningError
from astar_planner.geometry import Floats, Pose, describe, distances_along
from astar_planner.navigation.settings import SAME_BLOCKAGE, NavigationSettings
from astar_planner.planners.grid.astar import AStar
from astar_planner.planners.planner import Plan, Planner
from astar_planner.robot import Robot
from astar_planner.search.termination import Cancel

_SHORT_DETOUR, _QUICK_DETOUR = 5.0, 10.0  # metres and seconds; either is taken at once
_UNKNOWN_DETOUR = 1.0  # metres through unknown space that count as leaving the map


class Wait(NamedTuple):
    """The robot waits for a sensed obstacle to leave its way.

    Attributes:
        place: Where the way is blocked.
        detour: How many metres longer the way round is; infinity if there is none.
        leaves_map: Whether that leads through unknown space.
        since, until: Times on the navigator's clock. It goes round after `until`.
    """

    place: Pose
    detour: float
    leaves_map: bool
    since: float
    until: float

    def is_running(self, now: float) -> bool:
        """False once its time is up, or if the clock has gone back."""
        return self.since <= now < self.until

    def __str__(self) -> str:
        place = describe(Pose(round(self.place.x, 1), round(self.place.y, 1)))
        way = "leads through unknown space" if self.leaves_map else f"is {self.detour:.0f} m longer"
        reason = f"the way round {way}" if self.detour < math.inf else "there is no other way"
        seconds = self.until - self.since
        waiting = f"waiting up to {seconds:.0f} s for an obstacle at {place} to go"
        return f"{waiting}, as {reason}"


class WaitingPolicy:
    """`speed` is the robot's, in m/s.

    Attributes:
        waits: Those that it has begun, and whose obstacles it has not seen go.
    """

    def __init__(self, planner: Planner, settings: NavigationSettings, speed: float) -> None:
        self._planner, self._costmap = planner, planner.costmap
        self._settings, self._speed = settings, speed
        self._blocked_route, self._hold = np.empty((0, 3)), 0
        self.waits: list[Wait] = []

    def consider(
        self, found: Plan, old_route: Floats, now: float, cancel: Cancel | None
    ) -> Wait | None:
        """Whether to wait and not take `found`. `old_route` is empty if there was none."""
        start, end = found.poses[0], found.poses[-1]
        least = distances_along(old_route)[-1] if len(old_route) else math.dist(start[:2], end[:2])
        is_suspect = (
            self._is_long(found.length - least) or self._unknown_on(found.poses) > _UNKNOWN_DETOUR
        )
        if not (self._settings.max_wait and is_suspect and self._costmap.has_marks):
            return None
        route = old_route if len(old_route) else self._route_on_the_map(found, cancel)
        detour, leaves_map = self._compare(found, route) if len(route) else (0.0, False)
        is_worth_it = leaves_map or self._is_long(detour)
        return self.begin(route, now, detour, leaves_map) if is_worth_it else None

    def begin(
        self, route: Floats, now: float, detour: float = math.inf, leaves_map: bool = False
    ) -> Wait | None:
        """A wait for the sensed obstacle that blocks `route`, unless its time is up already."""
        blocked = self._first_sensed_obstacle(route)
        if blocked is None:
            return None
        place = Pose(*route[blocked].tolist())
        seconds = min(math.inf if leaves_map else detour / self._speed, self._settings.max_wait)
        since, until = now, now + seconds
        for earlier in self.waits:
            if math.dist(place[:2], earlier.place[:2]) < SAME_BLOCKAGE:  # only one is waited for
                since, until = earlier.since, earlier.until
        wait = Wait(place, detour, leaves_map, since, until)
        if not wait.is_running(now):
            return None
        along = distances_along(route)
        self._blocked_route = route
        self._hold = int(np.searchsorted(along, along[blocked] - self._settings.wait_distance))
        self.waits = [*self._waits_but(wait), wait]
        return wait

    def waiting_place(self) -> Pose:
        """For the last `Wait`: on the blocked route, a polite distance before the obstacle."""
        return Pose(*self._blocked_route[self._hold].tolist())

    @property
    def distance_to_place(self) -> float:
        """Along that route, from where the robot then was."""
        return float(distances_along(self._blocked_route)[self._hold])

    def is_over(self, wait: Wait, found: Plan, now: float) -> bool:
        """Whether to take `found`, as the way has opened or the time is up."""
        if not wait.is_running(now):
            return True
        route = self._blocked_route
        nearest = np.hypot(*(route[: self._hold + 1, :2] - found.poses[0, :2]).T).argmin()
        detour, leaves_map = self._compare(found, route[nearest:])
        if leaves_map or (self._is_long(detour) and detour > wait.detour / 2):
            return False
        self.waits = self._waits_but(wait)
        return True

    def _waits_but(self, wait: Wait) -> list[Wait]:
        return [other for other in self.waits if other.since != wait.since]

    def _compare(self, found: Plan, route: Floats) -> tuple[float, bool]:
        more_unknown = self._unknown_on(found.poses) - self._unknown_on(route)
        return found.length - float(distances_along(route)[-1]), more_unknown > _UNKNOWN_DETOUR

    def _is_long(self, detour: float) -> bool:
        return detour > max(_SHORT_DETOUR, _QUICK_DETOUR * self._speed)

    def _unknown_on(self, poses: Floats) -> float:
        """In metres. A route that the map has outgrown counts as unknown nowhere beyond it."""
        grid = self._costmap.grid
        columns, rows = grid.to_grid(poses[1:, 0], poses[1:, 1])
        cells = (
            rows.astype(int).clip(0, grid.height - 1),
            columns.astype(int).clip(0, grid.width - 1),
        )
        return float(
            np.diff(distances_along(poses))[self._costmap.costs[cells] == NO_INFORMATION].sum()
        )

    def _first_sensed_obstacle(self, route: Floats) -> int | None:
        """The first pose that is blocked, if that is by a sensed obstacle on mapped floor."""
        field = self._costmap.field
        blocked = field.first_blocked(route) if len(route) else None
        if blocked is None:
            return None
        x, y = route[blocked, :2].tolist()
        around = field.grid.square_around(x, y, 2 * field.robot.circumscribed_radius + 0.2)
        is_sensed = field.layers.sensed_obstacles_in(around) & (field.grid.data[around.slices] >= 0)
        return blocked if is_sensed.any() else None

    def _route_on_the_map(self, found: Plan, cancel: Cancel | None) -> Floats:
        """The way that a disc as wide as the robot would take if nothing had been sensed."""
        start, end = (Pose(*found.poses[index].tolist()) for index in (0, -1))
        costmap = self._costmap.without_marks(Robot(self._costmap.robot.width / 2))
        try:
            return AStar(costmap).plan(start, end, costmap.escape_limit, cancel=cancel).poses
        except PlanningCancelledError:
            raise
        except PlanningError:
            return np.empty((0, 3))
