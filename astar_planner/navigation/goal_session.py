"""The state machine that answers goals from a topic with paths. It needs no ROS and no thread."""

import copy
import dataclasses
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Generic

from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import PlanningCancelledError, TransformError
from astar_planner.geometry import Floats, Pose
from astar_planner.navigation.guidance import Guidance
from astar_planner.navigation.navigator import Navigator, State
from astar_planner.navigation.published_path import PublishedPath
from astar_planner.navigation.request import PlanningRequest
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
from astar_planner.navigation.session_request import SessionRequest, SessionState
from astar_planner.navigation.session_status import StatusLevel, StatusReporter
from astar_planner.planners.planner import Plan, Planner

# The old path stays published during a search, so that a quick one does not stop the robot. No
# scan is read meanwhile, so it is withdrawn after this many seconds.
_BLOCKED_PATH_SECONDS = 0.2
_OUTDATED_PATH_SECONDS = 1.0
_PATH_SECONDS = {State.LOST: _BLOCKED_PATH_SECONDS, State.STARTING: _OUTDATED_PATH_SECONDS}
_NEAR_GOAL = 1.0  # metres between two goals, within which a path to one is a good start for both
_NO_MAP = "Waiting for a map on the topic 'map'"
_NO_WINDOW = "Waiting for the robot's pose in TF, to put the rolling window round it"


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
        self._motion, self._path = motion, PublishedPath(publisher)
        self._costmaps, self._planners, self._tf = costmaps, planners, tf
        self._publisher, self._status, self._clock = publisher, status, clock
        self._inputs = SessionInputs(settings)
        self._request = SessionRequest(self._inputs, None, clock(), clock())
        self._last_navigator: Navigator | None = None
        self._is_cancelled = False
        self.state = SessionState.RECEIVED
        self.last_request: PlanningRequest | None = None

    @property
    def target(self) -> Pose | None:
        """The present goal in the map's frame, once that is known."""
        return self._request.target

    @property
    def waypoints(self) -> list[Pose]:
        """Those that the robot has yet to pass on its way to `target`."""
        return self._request.guidance.waypoints if self._request.guidance else []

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
        if guidance := self._request.guidance:
            self._publisher.publish_explored(guidance.navigator.planner, self._costmaps.frame)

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
            self._request.guidance = None  # it may be halfway through a change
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
        elif goal and (goal.pose or self._request.guidance):
            return self._navigate(costmap, goal)
        else:
            self._wait_for_goal(costmap)
        return False

    def _start_request(self, inputs: SessionInputs[SettingsT], costmap: Costmap | None) -> None:
        old, old_state, now = self._request, self.state, self._clock()
        if costmap is not old.costmap:
            self._last_navigator = None  # which frees the old costmap
        self._request = SessionRequest(inputs, costmap, now, now)
        self._request.take_over_from(old, old_state)
        self._status.reset()
        if old_state is not SessionState.WAITING_FOR_TF:
            self.state = SessionState.RECEIVED
        if old_state is SessionState.PLANNING:
            self._expire_old_path(now - old.waiting_since, costmap, old.follows_preemption)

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
        text = f"Waiting for a goal, to plan with {name} for {costmap.robot}"
        self._status.report(StatusLevel.OK, text)

    def _navigate(self, costmap: Costmap, goal: Goal) -> bool:
        request, is_last_try = self._request, self._tf_wait_is_over()
        try:
            guidance = request.guidance or self._new_guidance(costmap, goal, is_last_try)
            request.guidance = guidance
            start = self._start_pose(is_last_try)
        except TransformError as error:
            if self.state.awaits_answer and is_last_try:
                raise
            self._wait_for_tf(costmap, error)
            return False

        if self.state.awaits_answer:
            self.state = SessionState.PLANNING
        elif self.state is SessionState.NO_START_POSE:
            self.state = SessionState.FOLLOWING if self._path.plan else SessionState.NO_PATH
        self._step_guidance(guidance, start)
        is_discarded = self._publish_outcome(guidance, start)
        self._report_outcome(guidance, goal)
        return is_discarded

    def _new_guidance(self, costmap: Costmap, goal: Goal, is_last_try: bool) -> Guidance[SettingsT]:
        assert goal.pose
        settings = self._request.inputs.settings
        try:
            frame, stamped = self._costmaps.frame, (*goal.via, goal.pose)
            poses = [self._tf.transform_pose(each, frame, is_last_try) for each in stamped]
        except TransformError as error:
            if not is_last_try:
                raise
            # If the goal were kept, it could set the robot moving long after it was sent.
            goal.pose, goal.refusal = None, f"Goal refused: {error}"
            raise _RefusedGoalError(goal.refusal) from error
        self._request.target = poses[-1]
        guidance = Guidance(self._planners.planner_for(costmap, settings), settings, goal, poses)
        if self._last_navigator:
            guidance.navigator.take_over_from(self._last_navigator)
        self._last_navigator = guidance.navigator
        return guidance

    def _step_guidance(self, guidance: Guidance[SettingsT], start: Pose) -> None:
        now = self._motion.now() if self._motion else self._clock()
        poll = partial(self._poll_during_search, guidance.navigator, self._clock())
        try:
            guidance.step(start, now, poll)
        finally:
            self._status.set_progress(guidance.itinerary.reached, len(guidance.itinerary.waypoints))
            self.last_request = guidance.planning_request(start) or self.last_request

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
        return self._request.tf_wait_is_over(self._clock())

    def _wait_for_tf(self, costmap: Costmap, error: TransformError) -> None:
        """Nothing can be planned. The published path stays, but only while it is clear."""
        guidance, is_answered = self._request.guidance, not self.state.awaits_answer
        self.state = SessionState.NO_START_POSE if is_answered else SessionState.WAITING_FOR_TF
        if is_answered and guidance:
            if not guidance.navigator.route_is_clear():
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
        if goal.pose and (target := self._request.target):
            with suppress(TransformError):
                pose = self._tf.transform_pose(copy.copy(goal.pose), self._costmaps.frame, True)
                return math.dist(pose[:2], target[:2]) <= _NEAR_GOAL
        return False

    def _publish_outcome(self, guidance: Guidance[SettingsT], start: Pose) -> bool:
        """Publishes what the navigator's step has changed. True if its path was discarded."""
        navigator, path = guidance.navigator, self._path
        if navigator.error:
            self._end_with(SessionState.NO_PATH)
            note = partial(self._saving_note, True)
            self._status.report_failure(navigator.error, self._clock(), note)
        elif not navigator.plan:
            self._withdraw()
        else:
            timed = self._motion and guidance.timed_path(start, self._motion, path.is_timed)
            if timed or path.is_timed or navigator.plan is not path.plan:
                poses, times = timed or (navigator.remaining, None)
                return not self._publish_if_valid(navigator.plan, poses, times, navigator.planner)
        return False

    def _report_outcome(self, guidance: Guidance[SettingsT], goal: Goal) -> None:
        navigator, itinerary, target = guidance.navigator, guidance.itinerary, guidance.target
        plan = navigator.plan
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
        elif self._path.is_timed:
            self._status.report(StatusLevel.OK, "Giving way to a moving obstacle")
        elif plan and plan is self._path.plan:
            is_partway = itinerary.aim.goal != target
            note = partial(self._saving_note, False)
            self._status.report_plan(plan, target, navigator.shortfall, note, is_partway)

    def _publish_if_valid(
        self, plan: Plan, poses: Floats, times: Floats | None, planner: Planner
    ) -> bool:
        """Publishes `poses`, unless a goal, map or scan that came during the search forbids it."""
        frame = self._costmaps.frame
        # Times would be out of date after a refresh, and their path lasts only until the next scan.
        is_brief = times is not None and plan is self._path.plan
        latest = planner.costmap if is_brief else self._costmaps.refresh(self._inputs.settings)
        if not latest or frame != self._costmaps.frame or self._is_preempted():
            return False
        is_wait = times is not None and (poses == poses[0]).all()  # safe even on an obstacle's edge
        if not (is_brief or is_wait or latest.is_path_valid(poses)):
            self._withdraw_if_blocked(latest)
            return False
        self._path.replace(plan, poses, times, planner, frame)
        self.state = SessionState.FOLLOWING
        return True

    def _withdraw(self) -> None:
        """Empties the published path. A request that awaits its answer still gets one."""
        if self._path.plan:
            self._path.clear(self._costmaps.frame)
            if self.state is SessionState.FOLLOWING:
                self.state = SessionState.NO_PATH

    def _withdraw_if_blocked(self, costmap: Costmap) -> None:
        if self._path.plan and not costmap.is_path_valid(self._path.plan.poses):
            self._withdraw()

    def _fail(self, state: SessionState, reason: str, error: Exception) -> None:
        self._end_with(state)
        self._status.report(StatusLevel.ERROR, reason, error)

    def _end_with(self, state: SessionState) -> None:
        """Answers the goal with one empty path, unless a newer goal is about to get its answer."""
        if self._request.inputs.goal and not self._is_preempted():
            if self._path.plan or self.state.awaits_answer:
                self._path.clear(self._costmaps.frame)
            self.state = state
