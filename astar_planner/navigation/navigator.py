"""Holds a goal, and keeps a valid route to it while the robot moves and the costs change."""

import enum
import math
import time
from collections.abc import Sequence

import numpy as np

from astar_planner.errors import (
    GoalOccupiedError,
    NoPathError,
    PlanningCancelledError,
    PlanningError,
    PlanningTimeoutError,
)
from astar_planner.geometry import Floats, Pose, as_pose, distances_along, is_near, turn_between
from astar_planner.navigation.route_switching import Leg, RouteSwitchingPolicy
from astar_planner.navigation.settings import NavigationSettings
from astar_planner.navigation.shortfall import Shortfall, ShortfallCause, find_shortfall
from astar_planner.navigation.waiting import Wait, WaitingPolicy
from astar_planner.planners.planner import Plan, Planner
from astar_planner.planners.waypoints import Waypoint, WaypointSearch
from astar_planner.search.termination import Cancel, TerminationCondition
from astar_planner.settings import Settings, checked

_MIN_IMPROVEMENT_TIMEOUT = 0.25  # seconds for a search that only looks for a better route
_AGEING_PERIOD, _WAITING_PERIOD = 0.25, 0.5  # seconds; the second is between searches
_WAITING_TOLERANCE = 0.5  # metres from the place where it would wait
_SAME_GOAL = 1.0  # metres by which a goal may move, without a wait beginning anew
_STUCK_SECONDS = 5.0
_FINISHING_SECONDS = 10.0  # at rest after arrival, by which a follower has finished the route
_WELL_WITHIN = 0.75  # of a goal tolerance
_SAME_POSE = 0.03, 0.1  # metres and radians
_MOST_PATIENCE = 16  # times `obstacle_persistence`
_RETRY_TURN = 0.1  # radians that a robot without a route must turn to get another search


class State(enum.Enum):
    """How far a `Navigator` has come with its goal."""

    IDLE = "it has no goal"
    STARTING = "the goal has not been planned yet"
    FOLLOWING = "it has a route"
    WAITING = "a sensed obstacle blocks the best way, and its route leads to where it waits"
    LOST = "it has no route, and tries again whenever something changes"
    PAUSED = "of an `Autopilot` only: the robot is at a stop, from which it will go on"
    ARRIVED = "the robot has reached the route's end; `shortfall` says if that is not the goal"


class Navigator:
    """Decides when to plan again, with any planner. Call `step` after each scan or move.

    Args:
        planner: Any.
        settings: When a route is given up, and how long it waits.
        speed: The robot's, in m/s, by which a detour is weighed against waiting. If left out, it
            always takes the detour.

    Attributes:
        braking_distance: Set it before a step, if the robot may pass its goal too fast to stop.
        via: The waypoints that the robot has yet to pass.
        waiting: What it waits for, in the state `WAITING`.
        state: How far it has come with its goal.
        plan: The route to follow, or None to stand still. It is the same object until it changes.
        error: Why there is no route, in the state `LOST`.
        shortfall: How far from the goal the route ends, and why; None if it ends on the goal,
            or within the goal tolerances to spare a manoeuvre. It stays once `ARRIVED`.

    >>> from astar_planner import Costmap, DStarLite, GridMap, Robot
    >>> costmap = Costmap(GridMap([[0, 0, 0]], resolution=1.0), Robot(radius=0))
    >>> navigator = Navigator(DStarLite(costmap))
    >>> navigator.set_goal(Pose(2.5, 0.5))
    >>> navigator.step(Pose(0.5, 0.5)).name, navigator.plan.length
    ('FOLLOWING', 2.0)
    >>> costmap.update(1, 0, [[100]])
    >>> navigator.step(Pose(0.5, 0.5)).name, navigator.plan
    ('LOST', None)
    """

    def __init__(
        self,
        planner: Planner,
        settings: NavigationSettings | None = None,
        speed: float | None = None,
    ) -> None:
        self.planner, self._costmap, self._speed = planner, planner.costmap, speed
        self._settings = settings or NavigationSettings()
        self.state: State
        self._policy: RouteSwitchingPolicy
        self.plan: Plan | None
        self.error: PlanningError | None
        self.shortfall: Shortfall | None
        self.waiting: Wait | None
        self._patience: int
        self._waiting_policy = WaitingPolicy(planner, self._settings, speed or math.inf)
        self._goal, self._is_stop = Pose(math.inf, math.inf), True
        self.braking_distance = 0.0
        self.via: tuple[Pose, ...] = ()
        self._poses_after: list[int] = []  # each of those, on the route
        self._blocked_at = math.inf  # when a route to this goal was first blocked
        self._reset(State.IDLE)
        self._aged_at = self._seen_before = -math.inf
        self._finishing = Pose(0, 0), -math.inf  # its last move along the route after arrival
        self._stood = self._goal, 0.0  # where it stands, and since when

    @property
    def remaining(self) -> Floats:
        """The poses of `plan` that still lie ahead; none without a route."""
        return self._policy.remaining

    def set_goal(
        self,
        goal: Pose,
        tolerance: float = Settings.tolerance,
        timeout: float | None = None,
        via: Sequence[Pose] = (),
        is_stop: bool = True,
    ) -> None:
        """The next `step` plans, with the arguments of `Planner.plan`.

        The route leads through the waypoints `via`, as `Planner.plan_through`'s does. Unless it
        `is_stop`, the goal is such a waypoint too. The route is dropped, unless the robot is on
        its way to this very goal and tolerance.
        """
        goal, tolerance = as_pose(goal, "goal"), checked("tolerance", tolerance)
        via = tuple(as_pose(pose, "a waypoint") for pose in via)
        if math.dist(goal[:2], self._goal[:2]) > _SAME_GOAL or self.state is State.ARRIVED:
            self._waiting_policy.waits = []
        is_under_way = self.state in (State.FOLLOWING, State.WAITING)
        if not is_under_way or (goal, tolerance, via, is_stop) != (
            self._goal,
            self._tolerance,
            self.via,
            self._is_stop,
        ):
            self._reset(State.STARTING)
        self._goal, self.via, self._is_stop = goal, via, is_stop
        self._tolerance: float = tolerance
        self._timeout = math.inf if timeout is None else timeout
        self._searched: tuple[int, Pose, float] | None = None  # `_version`, start and time

    def clear_goal(self) -> None:
        """Drops the goal and the route."""
        self._waiting_policy.waits, self.via = [], ()
        self._reset(State.IDLE)

    def take_over_from(self, other: "Navigator") -> None:
        """Call it before `set_goal`. If the goal is much the same, the other's waits go on."""
        if other.state is not State.ARRIVED:
            self._goal, self._waiting_policy.waits = other._goal, other._waiting_policy.waits

    def route_is_clear(self) -> bool:
        """Whether there is a route, and nothing blocks what is left of it."""
        return self._policy.is_clear()

    def is_finishing(self, now: float) -> bool:
        """Whether it has arrived so lately that a follower may still drive the last centimetres."""
        return self.state is State.ARRIVED and abs(now - self._finishing[1]) <= _FINISHING_SECONDS

    def step(self, pose: Pose, now: float | None = None, cancel: Cancel | None = None) -> State:
        """Checks the route from the robot's `pose`, and plans if that is called for.

        Args:
            pose: Where the robot is.
            now: Seconds on any clock, for `replan_period`; `time.monotonic()` if left out.
            cancel: As for `Planner.plan`. After a cancelled search, the next step searches again.
        """
        pose, now = as_pose(pose, "pose"), time.monotonic() if now is None else now
        was_lost, has_aged = self.state is State.LOST, self._age_marks(pose, now)
        with self._costmap.read_lock():
            if self.state is State.FOLLOWING and self._pass_waypoints() and self._has_arrived(pose):
                self.state, self._finishing = State.ARRIVED, (pose, now)
            if self._is_stuck(pose, now):
                self._policy.drop(now)
            if not self._policy.validate(pose, now) and self.plan:
                self.plan, self._searched = None, None
                if self.state is State.FOLLOWING:
                    self.state, self.shortfall = State.LOST, None
                    self._blocked_route = self._policy.dropped
                    self._blocked_at = min(self._blocked_at, now)
            if self.is_finishing(now) and self._was_stopped_short(pose, now):
                self.state, self.shortfall = State.LOST, None
            elif self.is_finishing(now) and not self.plan:
                self._come_well_within_tolerance(pose, now, cancel)

            if self.state in (State.STARTING, State.LOST) and self._is_worth_retrying(pose, now):
                self._find_route(pose, now, cancel)
            elif self.waiting:
                self._keep_waiting(self.waiting, pose, now, cancel)
            elif self.state is State.FOLLOWING and self.plan and self._may_improve(now):
                self._improve_route(self.plan, pose, now, cancel)
        if was_lost and has_aged and self.plan:  # or it would circle a blocked goal for ever
            self._patience = min(2 * self._patience, _MOST_PATIENCE)
        return self.state

    @property
    def _version(self) -> int:
        """Grows whenever the costs or the closed lanes change."""
        return self._costmap.version + self._policy.closures.version

    def _age_marks(self, pose: Pose, now: float) -> bool:
        """Whether that changed a cost.

        What it sees on a trip does not age while it has a route, so it never turns back.
        """
        persistence = self._settings.obstacle_persistence
        if self.state in (State.STARTING, State.LOST) or now < self._seen_before:
            self._seen_before = now - self._patience * persistence
        is_due = self.state is State.STARTING or abs(now - self._aged_at) >= _AGEING_PERIOD
        if persistence and is_due and self._costmap.has_marks:
            self._aged_at, version = now, self._costmap.version
            self._costmap.age_marks(self._seen_before, now, pose)
            return self._costmap.version != version
        return False

    def _reset(self, state: State) -> None:
        self.plan, self.state, self.error, self.shortfall = None, state, None, None
        self.waiting, self._blocked_route = None, np.empty((0, 3))
        self._patience, self._blocked_at = 1, math.inf
        self._policy = RouteSwitchingPolicy(self.planner, self._settings)

    def _is_stuck(self, pose: Pose, now: float) -> bool:
        """Whether it has long stood beside its route, as when a follower cannot get back to it."""
        place, since = self._stood
        if not (
            self._speed and self.state is State.FOLLOWING and is_near(pose, place, *_SAME_POSE)
        ):
            self._stood = pose, now
            return False
        has_stood_long = abs(now - since) > _STUCK_SECONDS
        return has_stood_long and not is_near(pose, Pose(*self.remaining[0]), *_SAME_POSE)

    def _pass_waypoints(self) -> bool:
        """Drops those that the robot has come to along its route. True if none is left."""
        while self.via:
            to_next = self.remaining[: max(len(self.remaining) - self._poses_after[0], 1)]
            if distances_along(to_next)[-1] > self._settings.xy_goal_tolerance:
                return False
            self.via, self._poses_after = self.via[1:], self._poses_after[1:]
        return True

    def _has_arrived(self, pose: Pose) -> bool:
        """Not while it drives through there: too fast to stop, or on a route that loops back."""
        rest, settings = self.remaining, self._settings
        at_rest = pose.compose(Pose(self.braking_distance * self._is_stop, 0.0))
        if not (self._is_at_end_of(rest, pose) and self._is_at_end_of(rest, at_rest)):
            return False
        distances = np.hypot(*(rest[:, :2] - rest[-1, :2]).T)
        reach = max(distances[0], settings.xy_goal_tolerance) + self._costmap.grid.resolution
        return bool(distances.max() <= reach)

    def _is_at_end_of(self, route: Floats, pose: Pose) -> bool:
        return self._settings.is_within_goal_tolerance(pose, self._end_of(route, pose))

    def _end_of(self, route: Floats, pose: Pose) -> Pose:
        """Where it does not stop, the heading of the robot's `pose` will do."""
        end = Pose(*route[-1].tolist())
        return end if self._is_stop else end._replace(yaw=pose.yaw)

    def _was_stopped_short(self, pose: Pose, now: float) -> bool:
        """Whether the last of the route was blocked while the robot was outside the tolerances.

        A follower may leave them again, as when it turns to face the last few centimetres.
        """
        if self.plan:
            if not is_near(pose, self._finishing[0], *_SAME_POSE):
                self._finishing = pose, now
            return False
        route = self._policy.dropped
        is_near_by = math.dist(pose[:2], route[-1, :2]) <= self._settings.max_route_deviation
        return is_near_by and not self._is_at_end_of(route, pose)

    def _come_well_within_tolerance(self, pose: Pose, now: float, cancel: Cancel | None) -> None:
        """Plans again on the edge of a tolerance, as the robot may really be outside it."""
        end, settings = self._end_of(self._policy.dropped, pose), self._settings
        inner = (
            _WELL_WITHIN * settings.xy_goal_tolerance,
            _WELL_WITHIN * settings.yaw_goal_tolerance,
        )
        if settings.is_within_goal_tolerance(pose, end) and not is_near(pose, end, *inner):
            if isinstance(found := self._search(pose, now, self._timeout, cancel), Plan):
                self._adopt(found, now)
            else:
                self._finishing = pose, -math.inf

    def _is_worth_retrying(self, pose: Pose, now: float) -> bool:
        if not self._searched:
            return True
        version, start, then = self._searched
        if isinstance(self.error, PlanningTimeoutError) and abs(now - then) > 2 * self._timeout + 1:
            return True  # the computer may have been busy
        return (
            version != self._version
            or math.dist(start[:2], pose[:2]) > self._costmap.grid.resolution / 4
            or turn_between(start.yaw, pose.yaw) > _RETRY_TURN
        )

    def _may_improve(self, now: float) -> bool:
        has_changed = not self._searched or self._searched[0] != self._version
        return has_changed and self._policy.may_switch(now, self._settings.replan_period)

    def _find_route(self, pose: Pose, now: float, cancel: Cancel | None) -> None:
        found = self._search(pose, now, self._timeout, cancel)
        wait = None
        if self._speed and isinstance(found, Plan):
            wait = self._waiting_policy.consider(found, self._blocked_route, now, cancel)
        elif self._speed and self._may_go_away(found, now):
            wait = self._waiting_policy.begin(self._blocked_route, now)
        if wait:
            self.state, self.error, self.waiting = State.WAITING, None, wait
            self._go_to_waiting_place(pose, now, cancel)
        elif isinstance(found, Plan):
            self._adopt(found, now)
        else:
            self.state, self.error = State.LOST, found

    def _may_go_away(self, failure: Plan | PlanningError, now: float) -> bool:
        """Whether waiting near the obstacle may help.

        Glimpses from afar of people who cross the goal keep their marks from ageing, and do not
        clear them. So once its way has been blocked on and off for long, it goes and looks.
        """
        is_overdue = 0 < self._settings.obstacle_persistence < abs(now - self._blocked_at)
        return isinstance(failure, NoPathError) or (
            isinstance(failure, GoalOccupiedError) and is_overdue
        )

    def _keep_waiting(self, wait: Wait, pose: Pose, now: float, cancel: Cancel | None) -> None:
        version, _, then = self._searched or (None, None, -math.inf)
        has_changed = version != self._version and abs(now - then) >= _WAITING_PERIOD
        is_in_time = wait.is_running(now)
        if is_in_time and not has_changed:
            return
        found = self._search(pose, now, self._timeout, cancel)
        if isinstance(found, Plan) and self._waiting_policy.is_over(wait, found, now):
            self._adopt(found, now)
        elif not isinstance(found, Plan) and not (is_in_time and self._may_go_away(found, now)):
            self._policy = RouteSwitchingPolicy(self.planner, self._settings)
            self.plan, self.state, self.error, self.waiting = None, State.LOST, found, None
        elif not self.plan:
            self._go_to_waiting_place(pose, now, cancel)

    def _go_to_waiting_place(self, pose: Pose, now: float, cancel: Cancel | None) -> None:
        """It stays where it is if it is as near as that already, or has no direct way there."""
        assert self.waiting
        place = self._waiting_policy.waiting_place()
        distance, polite = (math.dist(at[:2], self.waiting.place[:2]) for at in (pose, place))
        if distance < polite + self._settings.xy_goal_tolerance:
            place = pose
        try:
            plan = self.planner.plan_to_waypoint(
                pose, place, _WAITING_TOLERANCE, self._timeout, cancel
            )
        except PlanningCancelledError:
            raise
        except PlanningError:
            return
        if plan.length < self._waiting_policy.distance_to_place + 2:
            self._policy.adopt(Leg.from_plan(plan, place), now, plan.cusps)
            self.plan = plan

    def _adopt(self, plan: Plan, now: float) -> None:
        self._policy.adopt(Leg.from_plan(plan, self._goal), now, plan.cusps)
        self.waiting, self._blocked_route = None, np.empty((0, 3))
        self._follow(plan)

    def _improve_route(self, plan: Plan, pose: Pose, now: float, cancel: Cancel | None) -> None:
        # The timeout is short, as nothing validates the present route while this search runs.
        timeout = min(max(2 * plan.seconds, _MIN_IMPROVEMENT_TIMEOUT), self._timeout)
        found = self._search(pose, now, timeout, cancel)
        if not isinstance(found, Plan):
            self._policy.offer(None, now)
        elif self._policy.offer(Leg.from_plan(found, self._goal), now, found.cusps):
            self._follow(found)

    def _follow(self, plan: Plan) -> None:
        self.plan, self.state, self.error, self.shortfall = plan, State.FOLLOWING, None, None
        self._poses_after = [len(plan.poses) - 1 - index for index in plan.waypoints]
        end = Pose(*plan.poses[-1].tolist())
        if not plan.reached_goal and not (self.via and end[:2] == self._goal[:2]):
            shortfall = find_shortfall(self.planner, end, self._goal)
            is_within = self._settings.is_within_goal_tolerance(end, self._goal)
            if not (is_within and shortfall.cause is ShortfallCause.KINEMATICS):
                self.shortfall = shortfall

    def _search(
        self, pose: Pose, now: float, timeout: float, cancel: Cancel | None
    ) -> Plan | PlanningError:
        found: Plan | PlanningError
        tolerance = self._tolerance
        if self.planner.uses_heading and self._settings.is_within_goal_tolerance(pose, self._goal):
            tolerance = max(tolerance, self._settings.xy_goal_tolerance)  # or a car would loop
        try:
            if self.via or not self._is_stop:
                waypoints = [Waypoint(each, False) for each in self.via]
                waypoints.append(Waypoint(self._goal, self._is_stop))
                termination = TerminationCondition(timeout, cancel)
                found = WaypointSearch(self.planner, waypoints, tolerance, termination).run(pose)
            else:
                found = self.planner.plan(pose, self._goal, tolerance, timeout, cancel)
        except PlanningCancelledError:
            raise
        except PlanningError as error:
            found = error.with_traceback(None)  # frees the map-sized arrays in its frames
        self._searched = self._version, pose, now
        return found
