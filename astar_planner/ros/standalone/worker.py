"""The one thread that owns the costmap and the planner. Callbacks hand it inputs and return."""

import copy
import dataclasses
import math
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from astar_planner.assembly import build_planner, planner_name
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import PlanningCancelledError, PlanningError
from astar_planner.geometry import Floats, Pose, describe
from astar_planner.navigation.navigator import Navigator, State
from astar_planner.planners.planner import Plan, Planner
from astar_planner.ros.common.diagnostics import ERROR, OK, WARN
from astar_planner.ros.common.error_reporting import logging_exceptions, reason_of
from astar_planner.ros.common.frames import FramedPose, Frames, TransformError
from astar_planner.ros.costmap.updater import CostmapUpdater
from astar_planner.ros.params.node_settings import NodeSettings
from astar_planner.ros.standalone.plan_topic import PlanTopic
from astar_planner.ros.standalone.publishers import Outputs

_TF_POLL_SECONDS = 0.02
_ROBOT_POLL_SECONDS = 0.1
# No scan is read during a search. The old path stays out this long, to spare the robot a stop.
_GRACE_SECONDS = {State.LOST: 0.2, State.STARTING: 1.0}
_NEAR = 1.0  # metres between two goals, within which a path to one is a good start for the other


@dataclass(eq=False)
class Goal:
    """A goal stands until the next one, or until the robot arrives."""

    pose: FramedPose | None
    refusal: str = ""  # why it has no pose, unless it has been reached


@dataclass(frozen=True)
class Inputs:
    """The latest of each. A newer value replaces one that the worker has not yet seen."""

    settings: NodeSettings
    goal: Goal | None = None
    initial_pose: FramedPose | None = None


@dataclass
class _Errand:
    """The work on one set of inputs and one costmap. It gets at least one answer on `plan`."""

    inputs: Inputs
    costmap: Costmap | None
    began: float = field(default_factory=time.monotonic)
    navigator: Navigator | None = None
    target: Pose = Pose(0.0, 0.0)  # noqa: RUF009 (a pose is immutable)
    awaits_tf: bool = False
    has_searched: bool = False
    is_hurried: bool = False  # the search before it was cut short
    spared_by: Goal | None = None  # a newer goal, which is known to be near
    reported: object = None  # the kind of its last status, so that a standing one is said once

    @property
    def is_late(self) -> bool:
        """Whether TF has had its time."""
        return time.monotonic() - self.began >= self.inputs.settings.transform_tolerance


class _RefusedGoalError(Exception):
    """The goal is dropped for good."""


class SessionWorker:
    """Takes in what has come, then steps the navigator. Only a new goal cuts a search short.

    A new map or scan does not, or a stream of them would starve it.
    """

    def __init__(
        self, settings: NodeSettings, updater: CostmapUpdater, frames: Frames, outputs: Outputs
    ) -> None:
        self._updater, self._frames, self._outputs = updater, frames, outputs
        self._inputs = Inputs(settings)
        self._errand = _Errand(self._inputs, None)
        self._planner: tuple[NodeSettings, Planner] | None = None
        self._topic = PlanTopic(outputs)
        self._topic.owe(anew=True)
        self._woken = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="planner", daemon=True)

    def start(self) -> None:
        """Starts the thread."""
        self._thread.start()

    def submit(self, **changes: Any) -> None:
        """Replaces fields of `Inputs`. Only the executor's thread may call it."""
        self._inputs = dataclasses.replace(self._inputs, **changes)
        self.wake()

    def wake(self) -> None:
        """Says that the world has news."""
        self._woken.set()

    def close(self) -> None:
        """Cancels the work in hand, waits for the thread to end, and withdraws the path."""
        self._closing = True
        self.wake()
        self._thread.join()
        self._withdraw()

    def _run(self) -> None:
        while not self._closing:
            self._woken.clear()
            with logging_exceptions():
                self._serve_or_fail()
            awaits_tf = self._errand.costmap and self._updater.observations.awaits_tf
            is_eager = awaits_tf or (self._topic.is_owed and not self._errand.is_late)
            self._woken.wait(_TF_POLL_SECONDS if is_eager else _ROBOT_POLL_SECONDS)

    def _serve_or_fail(self) -> None:
        try:
            self._serve(self._inputs)
        except PlanningCancelledError:
            pass
        except TransformError as error:
            self._fail(f"No start pose: {error}", error)
        except _RefusedGoalError as error:
            self._fail(str(error), error)
        except Exception as error:
            self._planner = self._errand.navigator = None  # it may be halfway through a change
            self._fail(f"Cannot plan: {reason_of(error)}", error)

    def _begin(self, inputs: Inputs, costmap: Costmap | None) -> None:
        """Replaces the errand. A stream of requests must not put off an answer for ever."""
        old, new = self._errand, _Errand(inputs, costmap)
        is_unanswered = self._topic.is_owed and (
            old.has_searched or old.awaits_tf or old.is_hurried
        )
        self._errand = new
        self._topic.owe(anew=not is_unanswered)
        if not is_unanswered:
            return
        new.is_hurried = old.is_hurried or old.has_searched
        if old.awaits_tf:
            new.began, new.awaits_tf = old.began, True
        waited = self._topic.seconds_owed if old.has_searched else 0.0
        if waited > _GRACE_SECONDS[State.STARTING]:
            self._withdraw()
            if old.is_hurried:
                self._outputs.report(WARN, "Goals come faster than they can be planned")
        elif costmap and waited > _GRACE_SECONDS[State.LOST]:
            self._withdraw_if_blocked(costmap)

    def _serve(self, inputs: Inputs) -> None:
        if inputs is not self._errand.inputs:
            self._begin(inputs, self._errand.costmap)
        costmap = self._updater.refresh(inputs.settings)
        if costmap is not self._errand.costmap:
            self._begin(inputs, costmap)
        errand, goal = self._errand, inputs.goal
        try:
            if goal and goal.refusal:
                raise _RefusedGoalError(goal.refusal)
            if not costmap:
                self._report(WARN, "Waiting for a map on the topic 'map'")
                if goal and goal.pose:
                    with suppress(TransformError):  # now, as TF may forget the stamp
                        self._frames.transform_pose(goal.pose, self._updater.frame, errand.is_late)
            elif goal and (goal.pose or errand.navigator):
                self._navigate(errand, costmap, goal)
            else:
                self._withdraw()
                name = planner_name(costmap.robot, inputs.settings, replans=True)
                self._report(OK, f"Waiting for a goal, to plan with {name} as {costmap.robot}")
        finally:
            if latest := self._updater.costmap:
                frequency = inputs.settings.publish_frequency
                self._outputs.publish_costmap_if_due(latest, self._updater.frame, frequency)

    def _navigate(self, errand: _Errand, costmap: Costmap, goal: Goal) -> None:
        is_late = errand.is_late
        try:
            navigator = errand.navigator = errand.navigator or self._set_out(costmap, goal, is_late)
            start = self._start(errand.inputs, is_late)
        except TransformError as error:
            if self._topic.is_owed and is_late:
                raise
            errand.awaits_tf = True
            self._watch_without_a_pose(errand, costmap, error)
            return

        errand.awaits_tf, errand.has_searched = False, True
        state = navigator.step(start, cancel=partial(self._must_stop, navigator, time.monotonic()))
        if navigator.error:
            self._fail(f"Cannot plan: {navigator.error}", navigator.error)
        elif not navigator.plan:
            self._withdraw()
        elif navigator.plan is not self._topic.shown:
            self._show(navigator.plan, navigator.remaining)
        if state is State.ARRIVED and self._frames.has_seen_robot:
            goal.pose = None
            self._report(OK, f"Arrived at {describe(errand.target)}")
        elif navigator.plan and navigator.plan is self._topic.shown:
            self._report_plan(navigator.plan)

    def _set_out(self, costmap: Costmap, goal: Goal, is_late: bool) -> Navigator:
        assert goal.pose
        settings = self._errand.inputs.settings
        try:
            self._errand.target = self._frames.transform_pose(
                goal.pose, self._updater.frame, is_late
            )
        except TransformError as error:
            if not is_late:
                raise
            # Kept, it could set the robot moving long after it was sent.
            goal.pose, goal.refusal = None, f"Goal refused: {error}"
            raise _RefusedGoalError(goal.refusal) from error
        kept = self._planner
        if not (kept and kept[0] == settings and kept[1].costmap is costmap):
            kept = self._planner = settings, build_planner(costmap, settings, replans=True)
        navigator = Navigator(kept[1], settings)
        navigator.set_goal(self._errand.target, settings.tolerance, settings.timeout)
        return navigator

    def _start(self, inputs: Inputs, is_late: bool) -> Pose:
        try:
            base, max_age = inputs.settings.robot_base_frame, inputs.settings.max_pose_age
            return self._frames.robot_pose(self._updater.frame, base, max_age, "max_pose_age")
        except TransformError as error:
            if self._frames.has_seen_robot:
                raise
            if inputs.initial_pose is None:
                raise TransformError(f"{error}, and nothing has come on 'initialpose'") from error
            return self._frames.transform_pose(inputs.initial_pose, self._updater.frame, is_late)

    def _watch_without_a_pose(
        self, errand: _Errand, costmap: Costmap, error: TransformError
    ) -> None:
        """Nothing can be planned, but the path that is out stays only while it is clear."""
        if not self._topic.is_owed and errand.navigator:
            if not errand.navigator.route_is_clear():
                self._withdraw()
            self._report(ERROR, f"No start pose: {error}", error)
        else:
            self._withdraw_if_blocked(costmap)

    def _must_stop(self, navigator: Navigator, began: float) -> bool:
        """Polled during a search, which is also the only chance to withdraw the old path."""
        if time.monotonic() - began > _GRACE_SECONDS.get(navigator.state, math.inf):
            self._withdraw()
        return self._is_superseded()

    def _is_superseded(self) -> bool:
        errand, goal = self._errand, self._inputs.goal
        if self._closing:
            return True
        if goal is errand.inputs.goal or (goal and goal is errand.spared_by):
            return False
        # Or a goal that is repeated, or that follows a moving target, might never get a path.
        may_finish = errand.is_hurried and errand.has_searched and self._topic.is_owed
        if may_finish and goal and self._is_near(goal):
            errand.spared_by = goal
            return False
        return True

    def _is_near(self, goal: Goal) -> bool:
        if goal.pose:
            with suppress(TransformError):
                there = self._frames.transform_pose(copy.copy(goal.pose), self._updater.frame, True)
                return math.dist(there[:2], self._errand.target[:2]) <= _NEAR
        return False

    def _show(self, plan: Plan, poses: Floats) -> None:
        """Publishes the `poses` of a plan, unless what came during its search blocks it."""
        frame = self._updater.frame
        latest = self._updater.refresh(self._inputs.settings)
        if not latest or frame != self._updater.frame or self._is_superseded():
            self.wake()
        elif latest.is_path_valid(poses):
            self._topic.show(plan, poses, frame)
            if self._planner:
                self._outputs.publish_explored(self._planner[1], frame)
        else:
            self._withdraw_if_blocked(latest)
            self.wake()

    def _withdraw(self) -> None:
        self._topic.withdraw(self._updater.frame)

    def _withdraw_if_blocked(self, costmap: Costmap) -> None:
        if self._topic.shown and not costmap.is_path_valid(self._topic.shown.poses):
            self._withdraw()

    def _fail(self, reason: str, error: Exception) -> None:
        if self._errand.inputs.goal and not self._is_superseded():
            self._topic.refuse(self._updater.frame)
        self._report(ERROR, reason, error)

    def _report(self, level: bytes, text: str, error: Exception | None = None) -> None:
        # A planning error names the start, which jitters.
        kind = type(error) if isinstance(error, PlanningError) else text
        if kind != self._errand.reported:
            self._errand.reported = kind
            values = {"error": type(error).__name__.lstrip("_")} if error else {}
            self._outputs.report(level, text, values)

    def _report_plan(self, plan: Plan) -> None:
        if self._errand.reported is plan:
            return
        self._errand.reported = plan
        level, text = OK, f"Planned {plan.length:.2f} m to {describe(self._errand.target)}"
        if not plan.reached_goal:
            level, text = WARN, f"{text}, but it is out of reach: the path ends within tolerance"
        if plan.escaped_start:
            level, text = WARN, f"{text}; the start is too near an obstacle, so it first gets clear"
        figures = {name: value for name, value in vars(plan).items() if name != "poses"}
        self._outputs.report(level, text, figures)
