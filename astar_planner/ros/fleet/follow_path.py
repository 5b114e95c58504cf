"""Gives a robot its released path as goals of Nav2's `follow_path` action."""

import math
import time

from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from nav2_msgs.action import FollowPath
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import Header

from astar_planner.geometry import Floats
from astar_planner.params.fleet_settings import FleetNodeSettings
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.conversions.paths import path_message
from astar_planner.ros.fleet.path_output import NO_PATH

_RETRY_SECONDS = 1.0
_ANSWER_SECONDS = 5.0  # after which a request is taken to be lost


class FollowPathClient:
    """A `PathOutput` that sends the path again until the controller has driven it.

    One request is open at a time, so that a cancel cannot overtake the goal that it is meant for.
    """

    def __init__(self, node: Node, namespace: str, settings: FleetNodeSettings) -> None:
        self._node, self._settings = node, settings
        self._name = node.resolve_topic_name(f"{namespace}/follow_path")
        self._action = ActionClient(node, FollowPath, self._name)
        # An action client can cancel only its own goals, and not those of an earlier run.
        self._cancel = node.create_client(CancelGoal, f"{self._name}/_action/cancel_goal")
        self._ahead, self._frame = NO_PATH, ""
        self._request: Future | None = None
        self._result: Future | None = None
        self._requested_at, self._due_at = 0.0, 0.0
        self.fault = f"{self._name} has not answered"

    def send(self, poses: Floats, frame: str, limits: Floats) -> None:
        """The action has no place for limits; the robot's own speed filter must keep to them."""
        self._ahead, self._frame, self._due_at = poses, frame, 0.0

    def update(self, ahead: Floats) -> None:
        self._ahead = ahead  # a controller looks for the robot only near the start of a new path
        if not (self._action.server_is_ready() and self._cancel.service_is_ready()):
            self._retry("has no server")
            return
        if self._request:
            self._check_request(self._request)
        elif self._result and self._result.done():
            self._check_result(self._result)
        if not self._request and time.monotonic() >= self._due_at:
            self._make_request()

    def _make_request(self) -> None:
        self._result, self._requested_at, self._due_at = None, time.monotonic(), math.inf
        if not len(self._ahead):
            self._request = self._cancel.call_async(CancelGoal.Request())  # no id means all goals
            return
        header = Header(stamp=ros_time(self._node).to_msg(), frame_id=self._frame)
        goal = FollowPath.Goal(
            path=path_message(self._ahead, header),
            controller_id=self._settings.controller_id,
            goal_checker_id=self._settings.goal_checker_id,
        )
        self._request = self._action.send_goal_async(goal)

    def _check_request(self, request: Future) -> None:
        if not request.done():
            if time.monotonic() - self._requested_at > _ANSWER_SECONDS:
                self._retry("has not answered")
            return
        answer, self._request = request.result(), None
        if isinstance(answer, CancelGoal.Response):
            self.fault = ""  # its code may be an error merely because there was no goal
        elif answer.accepted:
            self._result, self.fault = answer.get_result_async(), ""
        else:
            self._retry("rejected the path; is the controller active?")

    def _check_result(self, result: Future) -> None:
        self._result = None
        if result.result().status != GoalStatus.STATUS_SUCCEEDED:
            self._retry("gave up on the path")

    def _retry(self, reason: str) -> None:
        self._request = self._result = None
        self._due_at = min(self._due_at, time.monotonic() + _RETRY_SECONDS)
        self.fault = f"{self._name} {reason}"
