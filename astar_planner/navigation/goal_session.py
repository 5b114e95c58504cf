"""The state machine that answers goals from a topic with paths. It needs no ROS and no thread."""

import copy
import dataclasses
import enum
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

import numpy as np

from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import PlanningCancelledError, TransformError
from astar_planner.geometry import Floats, Pose
from astar_planner.navigation.avoidance import Avoidance
from astar_planner.navigation.itinerary import Itinerary
from astar_planner.navigation.map_extent import goal_within
from astar_planner.navigation.navigator import Navigator, State
from astar_planner.navigation.request import PlanningRequest, PlanningSetup
from astar_planner.navigation.request_folder import save_if_wanted
from astar_planner.navigation.session_interfaces import (
    CostmapProvider,
    Goal,
    MotionProvider,
    PlannerProvider,
    SessionInputs,
    SessionPublisher,
    SettingsT,
    TransformProvider,
)
from astar_planner.navigation.session_status import StatusLevel, StatusReporter
from astar_planner.planners.planner import Plan, Planner
from astar_planner.planners.timed.space_time_planner import TimedPath
from astar_planner.planners.waypoints import waypoints_of
from astar_planner.site_files import site_of

# The old path stays published during a search, so that a quick one does not stop the robot. No
# scan is read meanwhile, so it is withdrawn after this many seconds.
_BLOCKED_PATH_SECONDS = 0.2
_OUTDATED_PATH_SECONDS = 1.0
_PATH_SECONDS = {State.LOST: _BLOCKED_PATH_SECONDS, State.STARTING: _OUTDATED_PATH_SECONDS}
_NEAR_GOAL = 1.0  # metres between two goals, within which a path to one is a good start for both
_NO_MAP = "Waiting for a map on the topic 'map'"
_NO_WINDOW = "Waiting for the robot's pose in TF, to put the rolling window round it"
_NO_POSES = np.empty((0, 3))


class SessionState(enum.Enum):
    """New inputs, or a new costmap object, start a request. Its state is one of these."""

    # The request still awaits its answer: a path, or an empty path if there is none.
    RECEIVED = "the request has not been looked at yet"
    WAITING_FOR_MAP = "no map has come"
    WAITING_FOR_TF = "the goal or the robot's pose lacks a transform, which may still come"
    PLANNING = "a search has begun"

    # No answer is due.
    IDLE = "there is no goal"
    FOLLOWING = "a path is published, and is checked at each step"
    NO_PATH = "the path is empty, and planning resumes when something changes"
    NO_START_POSE = "TF has no pose of the robot, and planning resumes when it has"
    ARRIVED = "the robot has reached the goal"
    REFUSED = "the goal was malformed, or its transform never came"
    CLOSED = "the session has ended"

    @property
    def awaits_answer(self) -> bool:
        """Whether the request has had neither a path nor an empty path."""
        return self.name in ("RECEIVED", "WAITING_FOR_MAP", "WAITING_FOR_TF", "PLANNING")


@dataclass
class _Request(Generic[SettingsT]):
    """One set of inputs on one costmap.

    Attributes:
        waiting_since: When it came, or when the first of the unanswered ones that it replaced did.
        tf_wait_since: When its `transform_tolerance` began to run.
        follows_preemption: It replaced a request whose search got no time to finish.
        target: The goal in the map's frame, once there is a navigator.
        near_goal: A newer goal that lies near `target`, and so does not preempt the search.
        itinerary: What leads the navigator, once there is one.
    """

    inputs: SessionInputs[SettingsT]
    costmap: Costmap | None
    waiting_since: float
    tf_wait_since: float
    follows_preemption: bool = False
    navigator: Navigator | None = None
    avoidance: Avoidance | None = None
    target: Pose = Pose(0.0, 0.0)  # noqa: RUF009 (a pose is immutable)
    has_target: bool = False
    near_goal: Goal | None = None
    itinerary: Itinerary | None = None


class _RefusedGoalError(Exception):
    """The goal is dropped for good."""


class GoalSession(Generic[SettingsT]):
    """Plans the latest goal, and keeps the published path valid until the robot arrives.

    One thread calls `step` over and over. One other thread may call `submit` and `cancel`. Only a
    new goal preempts a search: a stream of maps or scans would never let one finish.

    Args:
        clock: Gives seconds, for the time limits on TF and on the old path.
        motion: Without it, nothing is taken to move, and `clock` is the robot's too.

    Attributes:
        state: That of the current request.
        last_request: The latest start and goal that were put to a planner, to save or to show.
    """

    def __init__(
        self,
        settings: SettingsT,
        costmaps: CostmapProvider[SettingsT],
        planners: PlannerProvider,
        tf: TransformProvider,
        publisher: SessionPublisher,
        status: StatusReporter,
        clock: Callable[[], float],
        motion: MotionProvider[SettingsT] | None = None,
    ) -> None:
        self._motion, self._is_timed = motion, False
        self._costmaps, self._planners, self._tf = costmaps, planners, tf
        self._publisher, self._status, self._clock = publisher, status, clock
        self._inputs = SessionInputs(settings)
        self._request = _Request(self._inputs, None, clock(), clock())
        self._published: Plan | None = None
        self._last_navigator: Navigator | None = None
        self._is_cancelled = False
        self.state = SessionState.RECEIVED
        self.last_request: PlanningRequest | None = None

    @property
    def target(self) -> Pose | None:
        """The present goal in the map's frame, once that is known."""
        return self._request.target if self._request.has_target else None

    @property
    def waypoints(self) -> list[Pose]:
        """Those that the robot has yet to pass on its way to `target`."""
        itinerary = self._request.itinerary
        return (
            [each.pose for each in itinerary.waypoints[itinerary.reached : -1]] if itinerary else []
        )

    @property
    def goals_reached(self) -> int:
        """Of the present goal and its waypoints."""
        goal = self._request.inputs.goal
        return goal.reached if goal else 0

    @property
    def settings(self) -> SettingsT:
        """The latest that were submitted."""
        return self._inputs.settings

    @property
    def may_get_transform(self) -> bool:
        """Whether a transform could still answer the request, so that `step` should run soon."""
        return self.state.awaits_answer and not self._tf_wait_is_over()

    def submit(self, **changes: Any) -> None:
        """Replaces fields of `SessionInputs`. The next `step` starts a request with them."""
        self._inputs = dataclasses.replace(self._inputs, **changes)

    def initial_pose(self) -> Pose | None:
        """The latest, in the map's frame, if TF can put it there."""
        with suppress(TransformError):
            if pose := self._inputs.initial_pose:
                return self._tf.transform_pose(copy.copy(pose), self._costmaps.frame, True)
        return None

    def publish_explored(self) -> None:
        """Publishes the cells of the latest search, for a subscriber that has missed them."""
        if navigator := self._request.navigator:
            self._publisher.publish_explored(navigator.planner, self._costmaps.frame)

    def cancel(self) -> None:
        """Stops the search under way and any later one, so that `close` need not wait."""
        self._is_cancelled = True

    def close(self) -> None:
        """Withdraws the path, so that nothing follows it. Call it once `step` has returned."""
        self._withdraw()
        self.state = SessionState.CLOSED

    def step(self) -> bool:
        """Updates the costmap, then plans or checks the path. A failure fails only the request.

        Returns:
            True if it discarded a path that became outdated during its search. Step again at once.
        """
        if self.state is SessionState.CLOSED:
            return False
        try:
            return self._advance(self._inputs)
        except PlanningCancelledError:
            pass
        except TransformError as error:
            self._fail(SessionState.NO_START_POSE, f"No start pose: {error}", error)
        except _RefusedGoalError as error:
            self._fail(SessionState.REFUSED, str(error), error)
        except Exception as error:
            self._request.navigator = None  # it may be halfway through a change
            self._fail(SessionState.NO_PATH, f"Cannot plan: {self._status.explain(error)}", error)
        return False

    def _advance(self, inputs: SessionInputs[SettingsT]) -> bool:
        if inputs is not self._request.inputs:
            self._start_request(inputs, self._request.costmap)
        costmap, goal = self._costmaps.refresh(inputs.settings), inputs.goal
        if costmap is not self._request.costmap:
            self._start_request(inputs, costmap)
        if goal and goal.refusal:
            raise _RefusedGoalError(goal.refusal)
        if not costmap:
            self._wait_for_map(goal)
        elif goal and (goal.pose or self._request.navigator):
            return self._navigate(costmap, goal)
        else:
            self._wait_for_goal(costmap)
        return False

    def _start_request(self, inputs: SessionInputs[SettingsT], costmap: Costmap | None) -> None:
        """The waits of an unanswered request carry over, so a stream cannot put off the answer."""
        old, old_state, now = self._request, self.state, self._clock()
        if costmap is not old.costmap:
            self._last_navigator = None  # which frees the old costmap
        new = self._request = _Request(inputs, costmap, now, now)
        self.state = SessionState.RECEIVED
        self._status.reset()
        if old_state is SessionState.WAITING_FOR_TF:
            self.state, new.tf_wait_since = old_state, old.tf_wait_since
            new.waiting_since, new.follows_preemption = old.waiting_since, old.follows_preemption
        elif old_state is SessionState.PLANNING:
            new.waiting_since, new.follows_preemption = old.waiting_since, True
            self._expire_old_path(now - old.waiting_since, costmap, old.follows_preemption)
        elif old_state.awaits_answer and old.follows_preemption:
            new.waiting_since, new.follows_preemption = old.waiting_since, True

    def _expire_old_path(self, waited: float, costmap: Costmap | None, is_stream: bool) -> None:
        """Holds a series of preempted searches to the time limits of a single one."""
        if waited > _OUTDATED_PATH_SECONDS:
            self._withdraw()
            if is_stream:
                self._status.report(StatusLevel.WARN, "Goals come faster than they can be planned")
        elif costmap and waited > _BLOCKED_PATH_SECONDS:
            self._withdraw_if_blocked(costmap)

    def _wait_for_map(self, goal: Goal | None) -> None:
        self._withdraw()
        self.state = SessionState.WAITING_FOR_MAP
        self._status.report(
            StatusLevel.WARN,
            _NO_WINDOW if self.settings.rolling_window else _NO_MAP,
        )
        if goal and goal.pose:
            with suppress(TransformError):  # now, as TF may have dropped that stamp by then
                self._tf.transform_pose(goal.pose, self._costmaps.frame, self._tf_wait_is_over())

    def _wait_for_goal(self, costmap: Costmap) -> None:
        self._withdraw()
        self.state, self._last_navigator = SessionState.IDLE, None
        name = self._planners.name_for(costmap, self._request.inputs.settings)
        text = f"Waiting for a goal, to plan with {name} as {costmap.robot}"
        self._status.report(StatusLevel.OK, text)

    def _navigate(self, costmap: Costmap, goal: Goal) -> bool:
        request, is_last_try = self._request, self._tf_wait_is_over()
        try:
            navigator = request.navigator or self._new_navigator(costmap, goal, is_last_try)
            request.navigator = navigator
            start = self._start_pose(is_last_try)
        except TransformError as error:
            if self.state.awaits_answer and is_last_try:
                raise
            self._wait_for_tf(costmap, error)
            return False

        if self.state.awaits_answer:
            self.state = SessionState.PLANNING
        elif self.state is SessionState.NO_START_POSE:
            self.state = SessionState.FOLLOWING if self._published else SessionState.NO_PATH
        self._step_navigator(navigator, costmap, goal, start)
        return self._publish_outcome(navigator, costmap, goal, start)

    def _timed_path(self, navigator: Navigator, start: Pose) -> TimedPath | None:
        """What to publish in place of the route, while something moves near it."""
        request, motion, settings = self._request, self._motion, self._request.inputs.settings
        if not (motion and settings.avoid_moving_obstacles) or navigator.state is State.ARRIVED:
            return None
        if not (tracks := motion.tracks()) and not self._is_timed:
            return None
        request.avoidance = request.avoidance or Avoidance(navigator.planner, settings)
        delay, velocity = motion.pose_age(), motion.velocity(settings)
        route = navigator.remaining
        return request.avoidance.step(motion.now(), start, velocity, route, tracks, delay)

    def _new_navigator(self, costmap: Costmap, goal: Goal, is_last_try: bool) -> Navigator:
        assert goal.pose
        request, settings = self._request, self._request.inputs.settings
        try:
            frame, stamped = self._costmaps.frame, (*goal.via, goal.pose)
            poses = [self._tf.transform_pose(each, frame, is_last_try) for each in stamped]
            request.target, request.has_target = poses[-1], True
        except TransformError as error:
            if not is_last_try:
                raise
            # If the goal were kept, it could set the robot moving long after it was sent.
            goal.pose, goal.refusal = None, f"Goal refused: {error}"
            raise _RefusedGoalError(goal.refusal) from error
        waypoints = waypoints_of(poses, settings.stop_at_waypoints)
        request.itinerary = Itinerary(waypoints, settings, settings, goal.reached, goal.pause)
        request.avoidance = None
        planner = self._planners.planner_for(costmap, settings)
        navigator = Navigator(planner, settings, settings.desired_linear_vel)
        if self._last_navigator:
            navigator.take_over_from(self._last_navigator)
        self._last_navigator = navigator
        return navigator

    def _step_navigator(
        self, navigator: Navigator, costmap: Costmap, goal: Goal, start: Pose
    ) -> None:
        itinerary, settings = self._request.itinerary, self._request.inputs.settings
        assert itinerary
        now = self._motion.now() if self._motion else self._clock()
        poll = partial(self._poll_during_search, navigator, self._clock())
        window = partial(goal_within, costmap.grid) if settings.rolling_window else None
        try:
            itinerary.step(navigator, start, now, poll, window)
        finally:
            goal.reached, goal.pause = itinerary.reached, itinerary.pause
            self._status.set_progress(goal.reached, len(itinerary.waypoints))
            if (aim := itinerary.aim) and navigator.state is not State.ARRIVED:
                if aim.tolerance != settings.tolerance:
                    settings = dataclasses.replace(settings, tolerance=aim.tolerance)
                setup = PlanningSetup(costmap, settings, True, None, site_of(navigator.planner))
                self.last_request = PlanningRequest(setup, start, (*navigator.via, aim.goal))

    def _saving_note(self, has_failed: bool) -> str:
        assert self.last_request
        return save_if_wanted(self.last_request, self._request.inputs.settings, has_failed)

    def _start_pose(self, is_last_try: bool) -> Pose:
        """The robot's pose from TF or, if TF has never had one, the initial pose."""
        inputs, frame = self._request.inputs, self._costmaps.frame
        try:
            base, max_age = inputs.settings.robot_base_frame, inputs.settings.max_pose_age
            return self._tf.robot_pose(frame, base, max_age, "max_pose_age")
        except TransformError as error:
            if self._tf.has_seen_robot:
                raise
            if inputs.initial_pose is None:
                raise TransformError(f"{error}, and nothing has come on 'initialpose'") from error
            return self._tf.transform_pose(inputs.initial_pose, frame, is_last_try)

    def _tf_wait_is_over(self) -> bool:
        request = self._request
        return self._clock() - request.tf_wait_since >= request.inputs.settings.transform_tolerance

    def _wait_for_tf(self, costmap: Costmap, error: TransformError) -> None:
        """Nothing can be planned. The published path stays, but only while it is clear."""
        navigator, is_answered = self._request.navigator, not self.state.awaits_answer
        self.state = SessionState.NO_START_POSE if is_answered else SessionState.WAITING_FOR_TF
        if is_answered and navigator:
            if not navigator.route_is_clear():
                self._withdraw()
            self._status.report(StatusLevel.ERROR, f"No start pose: {error}", error)
        else:
            self._withdraw_if_blocked(costmap)

    def _poll_during_search(self, navigator: Navigator, began: float) -> bool:
        """Withdraws the old path if the search runs long, and says whether the search must stop."""
        if self._clock() - began > _PATH_SECONDS.get(navigator.state, math.inf):
            self._withdraw()
        return self._is_preempted()

    def _is_preempted(self) -> bool:
        request, goal = self._request, self._inputs.goal
        if self._is_cancelled:
            return True
        if goal is request.inputs.goal or (goal and goal is request.near_goal):
            return False
        # After one preemption, a nearby goal lets the search finish. Otherwise a repeated goal, or
        # one that follows a moving target, might never get a path.
        may_finish = request.follows_preemption and self.state is SessionState.PLANNING
        if may_finish and goal and self._is_near_target(goal):
            request.near_goal = goal
            return False
        return True

    def _is_near_target(self, goal: Goal) -> bool:
        if goal.pose:
            with suppress(TransformError):
                pose = self._tf.transform_pose(copy.copy(goal.pose), self._costmaps.frame, True)
                return math.dist(pose[:2], self._request.target[:2]) <= _NEAR_GOAL
        return False

    def _publish_outcome(
        self, navigator: Navigator, costmap: Costmap, goal: Goal, start: Pose
    ) -> bool:
        """Publishes what the navigator's step has changed. True if its path was discarded."""
        plan, target, is_discarded = navigator.plan, self._request.target, False
        if navigator.error:
            self._end_with(SessionState.NO_PATH)
            self._status.report_failure(
                navigator.error, self._clock(), partial(self._saving_note, True)
            )
        elif not plan:
            self._withdraw()
        elif (
            (timed := self._timed_path(navigator, start))
            or self._is_timed
            or plan is not self._published
        ):
            poses, times = timed or (navigator.remaining, None)
            is_discarded = not self._publish_if_valid(plan, poses, times, navigator.planner)
        itinerary = self._request.itinerary
        assert itinerary
        assert itinerary.aim
        if itinerary.is_paused:
            self._status.report_arrival(itinerary.aim.goal, navigator.shortfall)
        elif navigator.state is State.ARRIVED and self._tf.has_seen_robot:
            goal.pose = None
            if not self.state.awaits_answer:
                self.state = SessionState.ARRIVED
            self._status.report_arrival(target, navigator.shortfall)
        elif navigator.waiting:
            if self.state.awaits_answer and not plan:
                self._end_with(SessionState.NO_PATH)
            self._status.report_wait(navigator.waiting)
        elif self._is_timed:
            self._status.report(StatusLevel.OK, "Giving way to a moving obstacle")
        elif plan and plan is self._published:
            is_partway = itinerary.aim.goal != target
            note = partial(self._saving_note, False)
            self._status.report_plan(plan, target, navigator.shortfall, note, is_partway)
        return is_discarded

    def _publish_if_valid(
        self, plan: Plan, poses: Floats, times: Floats | None, planner: Planner
    ) -> bool:
        """Publishes `poses`, unless a goal, map or scan that came during the search forbids it."""
        frame = self._costmaps.frame
        # Times would be out of date after a refresh, and their path lasts only until the next scan.
        is_brief = times is not None and plan is self._published
        latest = planner.costmap if is_brief else self._costmaps.refresh(self._inputs.settings)
        if not latest or frame != self._costmaps.frame or self._is_preempted():
            return False
        if not (is_brief or latest.is_path_valid(poses)):
            self._withdraw_if_blocked(latest)
            return False
        self._publisher.publish_speed_limits(planner.speed_limits.places(poses))
        self._publisher.publish_path(poses, frame, times)
        is_new, self._is_timed = plan is not self._published, times is not None
        self._published, self.state = plan, SessionState.FOLLOWING
        if is_new:
            self._publisher.publish_explored(planner, frame)
        return True

    def _withdraw(self) -> None:
        """Empties the published path. A request that awaits its answer still gets one."""
        if self._published:
            self._publish_empty_path()
            if self.state is SessionState.FOLLOWING:
                self.state = SessionState.NO_PATH

    def _withdraw_if_blocked(self, costmap: Costmap) -> None:
        if self._published and not costmap.is_path_valid(self._published.poses):
            self._withdraw()

    def _fail(self, state: SessionState, reason: str, error: Exception) -> None:
        self._end_with(state)
        self._status.report(StatusLevel.ERROR, reason, error)

    def _end_with(self, state: SessionState) -> None:
        """Answers the goal with one empty path, unless a newer goal is about to get its answer."""
        if self._request.inputs.goal and not self._is_preempted():
            if self._published or self.state.awaits_answer:
                self._publish_empty_path()
            self.state = state

    def _publish_empty_path(self) -> None:
        self._publisher.publish_path(_NO_POSES, self._costmaps.frame)
        self._published, self._is_timed = None, False
