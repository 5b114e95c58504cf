"""The one thread that owns the costmap and the planner. Callbacks hand it inputs and return."""

import dataclasses
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from astar_planner.assembly import build_costmap, build_planner
from astar_planner.errors import PlanningCancelledError, PlanningError
from astar_planner.geometry import Pose, describe
from astar_planner.planners.planner import Plan, Planner
from astar_planner.ros.frames import FramedPose, Frames, TransformError
from astar_planner.ros.messages import DEFAULT_FRAME, FramedMap
from astar_planner.ros.node_settings import NodeSettings
from astar_planner.ros.outputs import ERROR, NO_POSES, OK, WARN, Outputs

_TF_POLL_SECONDS = 0.02
_ROBOT_POLL_SECONDS = 0.2


@dataclass(eq=False)
class Goal:
    """A goal stands until the next one, so it is planned again whenever another input changes."""

    pose: FramedPose | None
    refusal: str = ""  # why it has no pose


@dataclass(frozen=True)
class Inputs:
    """The latest of everything. A newer value replaces one that the worker has not yet seen."""

    settings: NodeSettings
    map: FramedMap | None = None
    goal: Goal | None = None
    initial_pose: FramedPose | None = None


class _RefusedGoalError(Exception):
    """The goal is dropped for good."""


class Worker:
    """Plans whenever an input changes. Only a new goal cuts a search short.

    A new map does not, or maps that came faster than a search would starve it.
    """

    def __init__(self, settings: NodeSettings, frames: Frames, outputs: Outputs) -> None:
        self._frames, self._outputs = frames, outputs
        self._inputs = Inputs(settings)
        self._changed = threading.Condition()
        self._closing = False
        self._built: tuple[FramedMap, NodeSettings, Planner] | None = None
        self._waiting_for_robot = False
        self._thread = threading.Thread(target=self._run, name="planner", daemon=True)
        self._thread.start()

    def submit(self, **changes: Any) -> None:
        """Replaces fields of `Inputs`."""
        with self._changed:
            self._inputs = dataclasses.replace(self._inputs, **changes)
            self._changed.notify()

    def close(self) -> None:
        """Cancels the work in hand, and waits for the thread to end."""
        self._closing = True
        self.submit()
        self._thread.join()

    def _run(self) -> None:
        inputs = None
        while True:
            inputs = self._next_inputs(inputs)
            if self._closing:
                return
            self._waiting_for_robot = False
            try:
                self._serve(inputs)
            except PlanningCancelledError:
                pass
            except TransformError as error:
                self._waiting_for_robot = True
                self._fail(inputs, f"No start pose: {error}", error)
            except _RefusedGoalError as error:
                self._fail(inputs, str(error), error)
            except (PlanningError, ValueError) as error:
                self._fail(inputs, f"Cannot plan: {error}", error)
            except Exception as error:  # the next request must still be served
                traceback.print_exc()
                self._fail(inputs, f"Cannot plan: unexpected {error!r}", error)

    def _next_inputs(self, served: Inputs | None) -> Inputs:
        """Waits for an input to change, or for a missing robot to turn up."""
        while True:
            with self._changed:
                timeout = _ROBOT_POLL_SECONDS if self._waiting_for_robot else None
                if self._changed.wait_for(lambda: self._inputs is not served, timeout):
                    return self._inputs
            if served and served.map:
                try:
                    self._start(served, served.map.frame, True)
                except (TransformError, ValueError):
                    continue
                return served

    def _serve(self, inputs: Inputs) -> None:
        goal, settings = inputs.goal, inputs.settings
        planner = self._planner_for(inputs.map, settings) if inputs.map else None
        if goal and goal.refusal:
            raise _RefusedGoalError(goal.refusal)
        if not (inputs.map and planner):
            self._outputs.report(WARN, "Waiting for a map on the topic 'map'")
            if goal and goal.pose:
                with suppress(TransformError):  # now, as TF may forget the stamp before a map comes
                    self._await_tf(inputs, partial(self._frames.pin, goal.pose, DEFAULT_FRAME))
            return
        if not (goal and goal.pose):
            self._outputs.report(OK, f"Waiting for a goal, as {planner.costmap.robot}")
            return

        frame = inputs.map.frame
        try:
            target = self._await_tf(inputs, partial(self._frames.pin, goal.pose, frame))
        except TransformError as error:
            # Kept, it could set the robot moving long after it was sent.
            goal.pose, goal.refusal = None, f"Goal refused: {error}"
            raise _RefusedGoalError(goal.refusal) from error
        start = self._await_tf(inputs, partial(self._start, inputs, frame))
        plan = planner.plan(
            start, target, settings.tolerance, settings.timeout, lambda: self._superseded(inputs)
        )
        if self._still_safe(plan, planner, frame) and not self._superseded(inputs):
            self._outputs.publish_path(plan.poses, frame)
            self._report_plan(plan, target)

    def _still_safe(self, plan: Plan, made_by: Planner, frame: str) -> bool:
        """Whether the plan holds for a map or a robot that has changed during the search."""
        latest = self._inputs
        if not latest.map or latest.map.frame != frame:
            return False
        planner = self._planner_for(latest.map, latest.settings)
        return planner is made_by or planner.costmap.is_path_valid(plan.poses)

    def _planner_for(self, framed: FramedMap, settings: NodeSettings) -> Planner:
        if not self._built or self._built[:2] != (framed, settings):
            self._built = None  # frees the old one first
            planner = build_planner(build_costmap(framed.grid, settings), settings)
            self._outputs.publish_costmap(planner.costmap, framed.frame)
            self._built = framed, settings, planner
        return self._built[2]

    def _start(self, inputs: Inputs, frame: str, late: bool) -> Pose:
        try:
            return self._frames.robot_pose(frame, inputs.settings)
        except TransformError as error:
            if self._frames.has_seen_robot:
                raise
            if inputs.initial_pose is None:
                raise TransformError(f"{error}, and nothing has come on 'initialpose'") from error
            return self._frames.pin(inputs.initial_pose, frame, late)

    def _await_tf(self, inputs: Inputs, look_up: Callable[[bool], Pose]) -> Pose:
        """Tries `look_up` for the transform tolerance, telling it when that is its last chance."""
        deadline = time.monotonic() + inputs.settings.transform_tolerance
        while time.monotonic() < deadline:
            try:
                return look_up(False)
            except TransformError:
                time.sleep(_TF_POLL_SECONDS)
            if self._superseded(inputs) or self._inputs.initial_pose is not inputs.initial_pose:
                raise PlanningCancelledError
        return look_up(True)

    def _superseded(self, inputs: Inputs) -> bool:
        return self._closing or self._inputs.goal is not inputs.goal

    def _fail(self, inputs: Inputs, reason: str, error: Exception) -> None:
        if inputs.goal and not self._superseded(inputs):
            self._outputs.publish_path(NO_POSES, inputs.map.frame if inputs.map else DEFAULT_FRAME)
        self._outputs.report(ERROR, reason, {"error": type(error).__name__.lstrip("_")})

    def _report_plan(self, plan: Plan, goal: Pose) -> None:
        level, text = OK, f"Planned {plan.length:.2f} m to {describe(goal)}"
        if not plan.reached_goal:
            level, text = WARN, f"{text}, but it is out of reach: the path ends within tolerance"
        if plan.escaped_start:
            level, text = WARN, f"{text}; the start is too near an obstacle, so it first gets clear"
        figures = {name: value for name, value in vars(plan).items() if name != "poses"}
        self._outputs.report(level, text, figures)
