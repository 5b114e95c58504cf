"""Holds a goal, and keeps a steady route to it while the robot moves and the costs change."""

import enum
import math
import time
from dataclasses import dataclass

import numpy as np

from astar_planner.errors import PlanningCancelledError, PlanningError, PlanningTimeoutError
from astar_planner.geometry import Floats, Pose, as_pose, turn_between
from astar_planner.navigation.progress import PathProgress
from astar_planner.planners.planner import Plan, Planner
from astar_planner.search.termination import Cancel
from astar_planner.settings import SettingGroup, Settings, checked, setting

_LEAST_PATIENCE = 0.25  # seconds for a search that only looks for a better route
_SHORT_LIVED, _LONGEST_HOLD = 20.0, 64.0  # seconds
_NOTABLE_TURN = 0.1  # radians


@dataclass(frozen=True)
class NavigationSettings(SettingGroup):
    """When a route is given up, and when the robot has arrived."""

    switch_margin: float = setting(
        0.5, "Cost that another route must save to replace an open one", limits=(0, 1e6), unit="m"
    )
    replan_period: float = setting(
        0.2,
        "Least time between searches for a better route; a blocked one never waits",
        limits=(0, 1e6),
        unit="s",
    )
    max_route_deviation: float = setting(
        0.5, "Distance from its route at which the robot gets a new one", limits=(0, 1e6), unit="m"
    )
    xy_goal_tolerance: float = setting(
        0.25, "Distance from the route's end that counts as arrived", limits=(0, 1e6), unit="m"
    )
    yaw_goal_tolerance: float = setting(
        0.25, "Heading error that counts as arrived", limits=(0, 7), unit="rad"
    )


class State(enum.Enum):
    """Where a `Navigator` stands with its goal."""

    IDLE = "it has no goal"
    STARTING = "the goal has not been planned yet"
    FOLLOWING = "it has a route"
    LOST = "it has no route, and tries again whenever something changes"
    ARRIVED = "the robot has reached the route's end"


class Navigator:
    """Decides when to plan again, with any planner. Call `step` after each scan or move.

    Attributes:
        state: Where it stands.
        plan: The route to follow, or None to stand still. It is the same object until it changes.
        error: Why there is no route, in the state `LOST`.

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

    def __init__(self, planner: Planner, settings: NavigationSettings | None = None) -> None:
        self._planner, self._costmap = planner, planner.costmap
        self._settings = settings or NavigationSettings()
        self._progress: PathProgress | None = None
        self.plan: Plan | None = None
        self.error: PlanningError | None = None
        self.state = State.IDLE

    @property
    def remaining(self) -> Floats:
        """The poses of `plan` that still lie ahead; none without a route."""
        return self._progress.remaining if self._progress else np.empty((0, 3))

    def set_goal(
        self, goal: Pose, tolerance: float = Settings.tolerance, timeout: float | None = None
    ) -> None:
        """Drops the route. The next `step` plans, with the arguments of `Planner.plan`."""
        self._goal, self._tolerance = as_pose(goal, "goal"), checked("tolerance", tolerance)
        self._timeout = math.inf if timeout is None else timeout
        self._searched: tuple[int, Pose, float] | None = None  # costmap version, start and time
        self._switched_at, self._hold = -math.inf, 0.0
        self._take(None, State.STARTING)

    def clear_goal(self) -> None:
        """Drops the goal and the route."""
        self._take(None, State.IDLE)

    def route_is_clear(self) -> bool:
        """Whether there is a route, and nothing blocks what is left of it."""
        return self._costmap.is_path_valid(self.remaining)

    def step(self, pose: Pose, now: float | None = None, cancel: Cancel | None = None) -> State:
        """Checks the route from the robot's `pose`, and plans if that is called for.

        Args:
            pose: Where the robot is.
            now: Seconds on any clock, for `replan_period`; `time.monotonic()` if left out.
            cancel: As for `Planner.plan`. The next step takes up what a cancelled one left.
        """
        pose, now = as_pose(pose, "pose"), time.monotonic() if now is None else now
        with self._costmap.read_lock():
            if self.state is State.FOLLOWING and self._is_at_the_end(pose):
                self.state = State.ARRIVED
            if self._progress and not self._can_follow(self._progress, pose):
                self._take(None, State.ARRIVED if self.state is State.ARRIVED else State.LOST)
                self._searched = None
                if now - self._switched_at < _SHORT_LIVED:
                    # Noise or a walker is opening and closing a gap. Be slower to believe in it.
                    self._hold = min(4 * self._hold or 1.0, _LONGEST_HOLD)
                    self._switched_at = -math.inf

            if self.state in (State.STARTING, State.LOST) and self._is_worth_retrying(pose, now):
                self._find_route(pose, now, cancel)
            elif self.state is State.FOLLOWING and self.plan and self._may_be_bettered(now):
                self._look_for_better(self.plan, pose, now, cancel)
        return self.state

    def _take(self, plan: Plan | None, state: State, error: PlanningError | None = None) -> None:
        self.plan, self.state, self.error = plan, state, error
        self._progress = PathProgress(plan.poses, plan.cusps) if plan else None

    def _is_at_the_end(self, pose: Pose) -> bool:
        x, y, yaw = self.remaining[-1].tolist()
        return (
            math.dist(pose[:2], (x, y)) <= self._settings.xy_goal_tolerance
            and turn_between(pose.yaw, yaw) <= self._settings.yaw_goal_tolerance
        )

    def _can_follow(self, progress: PathProgress, pose: Pose) -> bool:
        deviation = progress.advance(pose)
        if deviation <= self._costmap.grid.resolution:
            return self.route_is_clear()
        return deviation <= self._settings.max_route_deviation and self._costmap.is_path_valid(
            np.vstack([pose, progress.remaining])
        )

    def _is_worth_retrying(self, pose: Pose, now: float) -> bool:
        if not self._searched:
            return True
        version, start, then = self._searched
        if isinstance(self.error, PlanningTimeoutError) and abs(now - then) > 2 * self._timeout + 1:
            return True  # the computer may have been busy
        return (
            version != self._costmap.version
            or math.dist(start[:2], pose[:2]) > self._costmap.grid.resolution / 4
            or turn_between(start.yaw, pose.yaw) > _NOTABLE_TURN
        )

    def _may_be_bettered(self, now: float) -> bool:
        if not self._searched:
            return True
        version, _, then = self._searched
        period = max(self._settings.replan_period, self._hold) - 1e-9
        return version != self._costmap.version and abs(now - then) >= period

    def _find_route(self, pose: Pose, now: float, cancel: Cancel | None) -> None:
        found = self._search(pose, now, self._timeout, cancel)
        if isinstance(found, Plan):
            self._take(found, State.FOLLOWING)
        else:
            self._take(None, State.LOST, found)

    def _look_for_better(self, plan: Plan, pose: Pose, now: float, cancel: Cancel | None) -> None:
        # While this search runs, nothing watches the route that the robot is driving.
        patience = min(max(2 * plan.seconds, _LEAST_PATIENCE), self._timeout)
        found = self._search(pose, now, patience, cancel)
        if isinstance(found, Plan) and self._is_better(found, plan):
            self._take(found, State.FOLLOWING)
            self._switched_at = now

    def _search(
        self, pose: Pose, now: float, timeout: float, cancel: Cancel | None
    ) -> Plan | PlanningError:
        found: Plan | PlanningError
        try:
            found = self._planner.plan(pose, self._goal, self._tolerance, timeout, cancel)
        except PlanningCancelledError:
            raise
        except PlanningError as error:
            found = error.with_traceback(None)  # whose frames hold arrays the size of the map
        self._searched = self._costmap.version, pose, now
        return found

    def _is_better(self, other: Plan, present: Plan) -> bool:
        """Ending nearer the goal counts first, then cost."""
        if other.reached_goal != present.reached_goal:
            return other.reached_goal
        new, old = (math.dist(plan.poses[-1, :2], self._goal[:2]) for plan in (other, present))
        if abs(new - old) > self._settings.xy_goal_tolerance:
            return new < old
        saved = self._planner.path_cost(self.remaining) - self._planner.path_cost(other.poses)
        return saved > self._settings.switch_margin
