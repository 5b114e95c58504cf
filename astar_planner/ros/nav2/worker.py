"""The one thread that owns a server's costmap and planners, and answers its goals."""

import copy
import dataclasses
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Literal, TypeVar

from geometry_msgs.msg import PoseStamped, Quaternion
from rclpy.publisher import Publisher
from rclpy.time import Time
from std_msgs.msg import Header

from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import PlanningCancelledError, TransformError
from astar_planner.geometry import Floats, Pose
from astar_planner.navigation.planner_choice import PlannerChoice
from astar_planner.navigation.request_handler import RequestHandler
from astar_planner.navigation.session_interfaces import StampedPose
from astar_planner.params.planner_section import PlannerSection
from astar_planner.planners.waypoints import check_waypoint_count
from astar_planner.ros.common.diagnostics import ERROR, OK, WARN, Diagnostics
from astar_planner.ros.common.error_reporting import logging_exceptions, reason_of
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.conversions.paths import path_message
from astar_planner.ros.conversions.poses import frame_of, stamped_pose_from
from astar_planner.ros.costmap.placed_sites import PlacedSites
from astar_planner.ros.nav2.error_codes import GoalError, goal_error
from astar_planner.ros.nav2.internal_costmap import InternalCostmap
from astar_planner.ros.nav2.jobs import ALL_GOALS, Job, JobQueue, PathResult

_POLL_SECONDS = 0.02
_IDLE_SECONDS = 0.2
_ATTEMPTS = 3  # to find a path that is not blocked by obstacles sensed during its search
_Awaited = TypeVar("_Awaited")


class ActionWorker:
    """Keeps the costmap up to date between goals, and takes the goals in the order they came."""

    def __init__(
        self,
        planners: PlannerSection,
        source: InternalCostmap,
        queue: JobQueue,
        frames: Frames,
        diagnostics: Diagnostics,
        now: Callable[[], Time],
        plan_topic: Publisher,
    ) -> None:
        self.planners = planners
        self._source, self._queue, self._frames = source, queue, frames
        self._diagnostics, self._now, self._plan_topic = diagnostics, now, plan_topic
        self.handler = RequestHandler(is_plugin=False)
        self._sites, self._closing = PlacedSites(frames), False
        self._thread = threading.Thread(target=self._run, name="planner", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Waits for the thread to end. Stop the jobs first."""
        self._closing = True
        self._queue.woken.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closing:
            self._queue.woken.clear()
            if job := self._queue.take():
                with logging_exceptions():
                    self._serve(job)
            with logging_exceptions():
                self._update_costmap()
            if not self._queue.has_more:
                self._queue.woken.wait(_IDLE_SECONDS)

    def _update_costmap(self) -> None:
        try:
            self._frames.catch_up()
            self._source.refresh()
            if not self._queue.has_more:  # publishing a large costmap takes longer than a plan
                self._source.publish()
            self._diagnostics.report_recovery("costmap", "The costmap is up to date again")
        except Exception as error:  # new input may mend it
            self._diagnostics.report(ERROR, f"No costmap: {reason_of(error)}", part="costmap")

    def _serve(self, job: Job) -> None:
        try:
            answer = self._answer(job)
        except PlanningCancelledError:
            self._fail(job, "UNKNOWN", "the search was cancelled")
        except GoalError as error:
            self._fail(job, error.code, str(error))
        except Exception as error:
            self._fail(job, "UNKNOWN", reason_of(error))
        else:
            job.finish(answer)
            self._diagnostics.report(OK, "Serving goals")
            if self._plan_topic.get_subscription_count():
                self._plan_topic.publish(answer.path)

    def _fail(self, job: Job, code: str, reason: str) -> None:
        try:
            if not job.stopped_by:
                self._diagnostics.report(WARN, f"Cannot plan: {reason}", {"error": code})
        finally:
            job.finish(job.stopped_by or GoalError(code, reason))

    def _answer(self, job: Job) -> PathResult:
        began, planners = self._now(), self.planners
        if not (planner_id := planners.resolve(job.planner_id)):
            known = ", ".join(planners.planners)
            raise GoalError("INVALID_PLANNER", f"no planner has the id {job.planner_id!r}: {known}")
        if not job.goals:
            raise GoalError("NO_VIAPOINTS_GIVEN", "the list of goals is empty")
        check_waypoint_count(len(job.goals))

        section = self._source.section
        await_costmap = partial(self._await, job, planners.server.costmap_update_timeout)
        await_tf = partial(self._await, job, section.settings.transform_tolerance)
        costmap = await_costmap(self._current_costmap)
        goals = [
            await_tf(partial(self._in_global_frame, _stamped(goal, "goal"))) for goal in job.goals
        ]
        locate = (
            partial(self._in_global_frame, _stamped(job.start, "start"))
            if job.start
            else self._robot
        )
        for _ in range(_ATTEMPTS):
            ends = [await_tf(locate), *goals]
            poses, last_reached = self._route(job, planner_id, costmap, ends)
            costmap = self._source.refresh() or costmap
            choice = planners.planners[planner_id]
            if self.handler.costmap_for(choice, costmap, ends).is_path_valid(poses):
                now = self._now()
                header = Header(stamp=now.to_msg(), frame_id=section.global_frame)
                return PathResult(path_message(poses, header), (now - began).to_msg(), last_reached)
        raise GoalError("NO_VALID_PATH", f"new obstacles blocked {_ATTEMPTS} paths in a row")

    def _route(
        self, job: Job, planner_id: str, costmap: Costmap, poses: list[Pose]
    ) -> tuple[Floats, int]:
        """The path, and the index of the last goal on it."""
        planners, now = self.planners, self._now().nanoseconds / 1e9
        choice, built = (
            self._placed(planners.planners[planner_id]),
            (costmap, self._source.section.settings),
        )
        answer = self.handler.answer(
            planner_id, choice, built, poses, now, lambda: job.stopped_by is not None
        )
        if not answer.error:
            self._diagnostics.report_recovery("partial path", "The path reaches all its goals")
            return answer.poses, ALL_GOALS
        failure = goal_error(answer, poses[1:], bool(job.start))
        may_be_partial = job.allows_partial_path and planners.server.allow_partial_planning
        if not (answer.goals_reached and may_be_partial):
            raise failure
        self._diagnostics.report(WARN, f"The path ends before {failure}", part="partial path")
        return answer.poses, answer.goals_reached - 1

    def _placed(self, choice: PlannerChoice) -> PlannerChoice:
        """With its lanes in the costmap's frame, and with the speed filter's zones."""
        assert choice.site
        section = self._source.section
        zones = self._source.speed_filter.zones(section)
        return dataclasses.replace(
            choice, site=self._sites.get(choice.site, section.global_frame, zones)
        )

    def _await(self, job: Job, seconds: float, attempt: Callable[[bool], _Awaited]) -> _Awaited:
        """Retries `attempt` for that many seconds. Its argument is True on the last try."""
        deadline = time.monotonic() + seconds
        while not job.stopped_by:
            is_last_try = time.monotonic() >= deadline
            try:
                return attempt(is_last_try)
            except TransformError as error:
                if is_last_try:
                    raise GoalError("TF_ERROR", str(error)) from None
            except GoalError:
                if is_last_try:
                    raise
            time.sleep(_POLL_SECONDS)
        raise PlanningCancelledError

    def _current_costmap(self, _: bool) -> Costmap:
        costmap = self._source.refresh()
        missing = self._source.missing_input(self.planners.server.costmap_update_timeout > 0)
        if missing or not costmap:
            raise GoalError("TIMEOUT", missing)
        return costmap

    def _robot(self, _: bool) -> Pose:
        section = self._source.section
        base, max_age = section.settings.robot_base_frame, section.settings.max_pose_age
        return self._frames.robot_pose(section.global_frame, base, max_age, "max_pose_age")

    def _in_global_frame(self, pose: StampedPose, is_last_try: bool) -> Pose:
        return self._frames.transform_pose(pose, self._source.section.global_frame, is_last_try)


def _stamped(message: PoseStamped, end: Literal["start", "goal"]) -> StampedPose:
    pose = copy.copy(message.pose)
    if pose.orientation == Quaternion(w=0.0):  # left unset; Nav2 drives to such a goal, at yaw 0
        pose.orientation = Quaternion(w=1.0)
    try:
        return stamped_pose_from(message.header, pose)
    except ValueError as error:
        code = f"{end.upper()}_OUTSIDE_MAP" if frame_of(message.header) else "TF_ERROR"
        raise GoalError(code, f"the {end} is malformed: {error}") from None
