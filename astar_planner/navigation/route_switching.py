"""The one policy for keeping the present route or switching to a new one."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from astar_planner.errors import PlanningCancelledError, PlanningError
from astar_planner.geometry import Floats, Pose, cusps_of, distances_along, is_near, turn_between
from astar_planner.navigation.progress import PathProgress
from astar_planner.navigation.settings import SAME_BLOCKAGE, NavigationSettings
from astar_planner.planners.lanes.closures import ClosureTracker
from astar_planner.planners.planner import Plan, Planner
from astar_planner.search.termination import Cancel

_OFF_HEADING = 0.5  # radians
_FLAPPING_WINDOW = 20.0  # seconds; a route that is lost this soon after a switch starts a back-off
_FIRST_BACKOFF, _BACKOFF_FACTOR, _MAX_BACKOFF = 1.0, 4, 64.0  # seconds, but for the factor
_LOSSES_KEPT = 64  # places where a route was lost
_REJOIN_DISTANCE = 1.5  # metres along the route; room for a car to shift sideways
_STILL_IN_THE_TURN = 0.005, 0.08  # metres and radians
_REJOIN_TIMEOUT = 0.25  # seconds
_FRACTIONS = np.linspace(0, 1, 256)  # of their lengths, at which two paths are compared


class Leg(NamedTuple):
    """The route to one goal.

    Attributes:
        poses: (N, 3), as in a `Plan`.
        reached_goal: False if it ends short of the goal, within the tolerance.
        goal_distance: Metres from its end to the goal.
        plan: The one that it comes from, whose poses it may have changed since.
    """

    poses: Floats
    reached_goal: bool
    goal_distance: float
    plan: Plan

    @classmethod
    def from_plan(cls, plan: Plan, goal: Pose) -> "Leg":
        """The route of a plan that was made for `goal`."""
        return cls(plan.poses, plan.reached_goal, math.dist(plan.poses[-1, :2], goal[:2]), plan)


class RouteSwitchingPolicy:
    """Holds the route to one goal, and adds hysteresis, so that the robot does not oscillate.

    A valid route gives way only to one that ends nearer the goal or saves `switch_margin`. If
    routes that it switched to keep getting blocked, it backs off exponentially.

    A caller that watches the route between plans uses `validate`, `adopt` and `offer`. One that
    must answer each request with a whole path uses `select` and `rejoin`. `now` is in seconds.

    Args:
        planner: Its `path_cost` compares routes, and its costmap validates them.
        settings: The margin and the tolerances.

    Attributes:
        closures: The planner's closed lanes, as of the last `validate`, `select` or `rejoin`.
        dropped: What was left of the last route that it dropped.
    """

    def __init__(self, planner: Planner, settings: NavigationSettings) -> None:
        self._planner, self._costmap, self._settings = planner, planner.costmap, settings
        self._route: tuple[Leg, PathProgress] | None = None
        self._compared_at = self._switched_at = -math.inf
        self._backoff = 0.0
        self._losses: deque[tuple[Floats, float]] = deque(maxlen=_LOSSES_KEPT)  # where and when
        self.closures, self.dropped = ClosureTracker(planner), np.empty((0, 3))

    @property
    def remaining(self) -> Floats:
        """The poses of the route that still lie ahead; none without a route."""
        return self._route[1].remaining if self._route else np.empty((0, 3))

    def is_clear(self) -> bool:
        """Whether there is a route, and no obstacle or closed lane blocks what is left of it."""
        poses = self.remaining
        return self._costmap.is_path_valid(poses) and not self.closures.blocks(poses)

    def adopt(self, leg: Leg, now: float, cusps: tuple[int, ...] = ()) -> None:
        """Takes a route without comparing it, as there is no valid one to keep."""
        self._follow(leg, cusps)
        self._compared_at = now

    def validate(self, pose: Pose, now: float) -> bool:
        """Whether the robot can drive straight onto the route, and along it. Drops it if not."""
        deviation = self._advance(pose, now)
        if not self._route:
            return False
        if deviation <= self._costmap.grid.resolution and not self._must_turn_onto_route(pose):
            is_valid = self._costmap.is_path_valid(self.remaining)
        else:
            is_close = deviation <= self._settings.max_route_deviation
            is_valid = is_close and self._costmap.is_path_valid(np.vstack([pose, self.remaining]))
        if not is_valid:
            self.drop(now)
        return is_valid

    def drop(self, now: float) -> None:
        """Gives up the route."""
        self.dropped, self._route = self.remaining, None
        if not len(self.dropped):
            return
        place, lost_at = self.dropped[0, :2], self._losses[-1][1] if self._losses else -math.inf
        if now - self._switched_at < _FLAPPING_WINDOW and lost_at <= self._switched_at:
            # Sensor noise or a moving obstacle is opening and closing a gap.
            longer = min(_BACKOFF_FACTOR * self._backoff or _FIRST_BACKOFF, _MAX_BACKOFF)
            self._backoff = max(self._backoff, longer)
        for other, then in self._losses:
            # A gap that looks open from afar has drawn it back, and would do so for ever.
            has_returned = then < self._switched_at < now - _FLAPPING_WINDOW
            if has_returned and math.dist(place, other) < SAME_BLOCKAGE:
                self._backoff = max(self._backoff, _BACKOFF_FACTOR * (now - then))
        self._losses.append((place, now))

    def may_switch(self, now: float, period: float = 0.0) -> bool:
        """Whether both `period` and the back-off have passed since routes were last compared."""
        return abs(now - self._compared_at) >= max(period, self._backoff) - 1e-9

    def offer(self, candidate: Leg | None, now: float, cusps: tuple[int, ...] = ()) -> bool:
        """Switches to `candidate` if that is better, and says so. None is a failed search."""
        return self._compare(candidate, self._planner.path_cost(self.remaining), now, cusps)

    def select(
        self, start: Pose, candidate: Leg, connector: Planner, now: float, cancel: Cancel | None
    ) -> Leg:
        """A whole path from `start`: the present route rejoined, or else `candidate`.

        Args:
            start: Where the robot is.
            candidate: A new route from `start`.
            connector: Plans the short way from `start` onto the present route.
            now: The time of the request.
            cancel: As for `Planner.plan`.
        """
        deviation = self._advance(start, now)
        if self._is_same_way(candidate, deviation):
            self._follow(candidate)  # this is no switch, so the margin and back-off do not apply
        elif rejoined := self._rejoin(start, deviation, connector, now, cancel):
            kept, cost = rejoined
            if not (self.may_switch(now) and self._compare(candidate, cost, now)):
                return kept
        else:
            self.adopt(candidate, now)
        return candidate

    def rejoin(
        self, start: Pose, connector: Planner, now: float, cancel: Cancel | None
    ) -> Leg | None:
        """As `select`, after a failed search: the present route from `start`, if it is valid."""
        rejoined = self._rejoin(start, self._advance(start, now), connector, now, cancel)
        return rejoined[0] if rejoined else None

    def _advance(self, pose: Pose, now: float) -> float:
        """Returns the robot's distance from the route. Drops one whose lane has been closed."""
        deviation = self._route[1].advance(pose) if self._route else math.inf
        if self.closures.catch_up(self.remaining):
            self.drop(now)
        return deviation

    def _must_turn_onto_route(self, pose: Pose) -> bool:
        """As after giving way. Only for a footprint can that turn be blocked."""
        has_footprint = self._costmap.robot.footprint is not None
        return has_footprint and turn_between(pose.yaw, self.remaining[0, 2]) > _OFF_HEADING

    def _is_same_way(self, candidate: Leg, deviation: float) -> bool:
        if not self._route or self._route[0].reached_goal > candidate.reached_goal:
            return False
        if self._is_manoeuvre(candidate.poses, self.remaining, deviation):
            return False
        # Two ways round an obstacle are at least the robot's width apart.
        same_way = deviation + self._costmap.robot.radius
        return _separation(self.remaining, candidate.poses) <= same_way

    def _is_manoeuvre(self, poses: Floats, direct: Floats, offset: float) -> bool:
        """Whether a car loops or shunts on `poses`, to end or start `offset` m from `direct`."""
        if not (radius := self._planner.min_turning_radius):
            return False
        extra = distances_along(poses)[-1] - distances_along(direct)[-1] - offset
        return bool(extra > radius) or len(cusps_of(poses)) > len(cusps_of(direct))

    def _follow(self, leg: Leg, cusps: tuple[int, ...] = ()) -> None:
        self._route = leg, PathProgress(leg.poses, cusps)

    def _compare(
        self, candidate: Leg | None, present_cost: float, now: float, cusps: tuple[int, ...] = ()
    ) -> bool:
        self._compared_at = now
        if not (candidate and self._is_better(candidate, present_cost)):
            return False
        self._follow(candidate, cusps)
        self._switched_at = now
        return True

    def _is_better(self, candidate: Leg, present_cost: float) -> bool:
        """Ending nearer the goal counts first, then cost."""
        if not self._route:
            return True
        present = self._route[0]
        nearer_by = present.goal_distance - candidate.goal_distance
        is_slight = abs(nearer_by) <= self._settings.xy_goal_tolerance
        if candidate.reached_goal < present.reached_goal:
            return False
        if candidate.reached_goal > present.reached_goal and not (
            is_slight and self._is_manoeuvre(candidate.poses, self.remaining, nearer_by)
        ):
            return True
        if not is_slight:
            return nearer_by > 0
        saved = present_cost - self._planner.path_cost(candidate.poses)
        return saved > self._settings.switch_margin

    def _rejoin(
        self, start: Pose, deviation: float, connector: Planner, now: float, cancel: Cancel | None
    ) -> tuple[Leg, float] | None:
        """Makes the route begin at `start`, and returns it with its cost. Drops an invalid one."""
        if self._route and deviation <= self._settings.max_route_deviation:
            rest = self.remaining
            junction = int(np.searchsorted(distances_along(rest)[:-1], _REJOIN_DISTANCE))
            link = self._link(start, rest[: junction + 1], deviation, connector, cancel)
            if link is not None and self._costmap.is_path_valid(
                poses := np.vstack([link, rest[junction + 1 :]])
            ):
                self._follow(leg := self._route[0]._replace(poses=poses))
                # A lane planner would charge extra for the link, which lies off the lanes.
                cost = connector.path_cost(link) + self._planner.path_cost(rest[junction:])
                return leg, cost
        self.drop(now)
        return None

    def _link(
        self, start: Pose, near: Floats, deviation: float, connector: Planner, cancel: Cancel | None
    ) -> Floats | None:
        """A path from `start` to the last pose of `near`, the route's next stretch."""
        # A turn with nothing to spare may not fit a millimetre off, and a new plan would undo it.
        is_turning = len(near) > 1 and (near[0, :2] == near[1, :2]).all()
        if is_turning and is_near(start, Pose(*near[0]), *_STILL_IN_THE_TURN):
            return np.vstack([start, near[1:]])
        link = _connection(connector, start, Pose(*near[-1]), cancel)
        if link is not None and not self._is_manoeuvre(link, near, deviation):
            return link
        # A car cannot shift sideways in a short distance, but its controller absorbs a small error.
        settings = self._settings
        if self._planner.min_turning_radius and settings.is_within_goal_tolerance(
            start, Pose(*near[0])
        ):
            return _spliced(start, near, self._costmap.grid.resolution)
        return link


def _spliced(start: Pose, poses: Floats, spacing: float) -> Floats:
    """`start`, and a straight line from there onto `poses`, whose first is the nearest."""
    ahead = int(np.searchsorted(distances_along(poses), 3 * math.dist(start[:2], poses[0, :2])))
    poses = poses[min(ahead, len(poses) - 1, *cusps_of(poses)) :]  # met at a shallow angle
    offset = poses[0] - start
    offset[2] = math.remainder(offset[2], math.tau)
    steps = max(math.ceil(math.hypot(*offset[:2]) / spacing), 1)
    return np.vstack([start + np.arange(steps)[:, None] / steps * offset, poses])


def _connection(connector: Planner, start: Pose, end: Pose, cancel: Cancel | None) -> Floats | None:
    try:
        return connector.plan(start, end, 0, _REJOIN_TIMEOUT, cancel).poses
    except PlanningCancelledError:
        raise
    except PlanningError:
        return None


def _separation(a: Floats, b: Floats) -> float:
    """The greatest distance between two paths, at equal fractions of their lengths."""
    points = []
    for poses in (a, b):
        along = distances_along(poses)
        points.append(np.interp(_FRACTIONS * along[-1], along, poses[:, 0] + 1j * poses[:, 1]))
    return float(np.abs(points[0] - points[1]).max())
