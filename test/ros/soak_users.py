"""Clients that shower a node with goals and parameters, and check each answer. None blocks."""

import random
import time
import uuid
from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
from action_msgs.srv import CancelGoal
from diagnostic_msgs.msg import DiagnosticArray
from harness import PATIENCE, goal_message, poses_of
from nav2_client import ABORTED, CANCELED, SUCCEEDED
from nav_msgs.msg import Path
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sabotaged import RAISES, SLOW
from soak_robot import is_emulated
from soak_site import RADII
from unique_identifier_msgs.msg import UUID
from visualization_msgs.msg import MarkerArray

_PLANNERS = "auto", "astar", "jps", "theta", "hybrid", "hierarchical"
_VIA = 5.0, 3.0  # apart from all goals, as Hybrid A* stays where it is within 5 cm of one
_MOST_UNANSWERED = 8  # beyond the 10 that a service's queue holds, DDS would drop requests


@dataclass
class Request:
    x: float
    y: float
    yaw: float
    oldest_map: int  # that the node can have planned it on
    sent: float
    start_x: float | None = None  # of its latest path
    is_timed: bool = False  # that path, as it gives way to a track
    has_raised: bool = False
    is_answered: bool = False
    is_cancelled: bool = False


class User:
    def __init__(self, client, robot):
        self.counts, self.slowest = Counter(), 0.0
        self._client, self._node, self._robot = client, client.node, robot
        self._random = random.Random(client.node_name)
        self._services, self._calls = [], {}
        self._setters = {
            node: self._service(SetParameters, f"{node}/set_parameters")
            for node, _, _ in self.CHANGES
        }

    @property
    def is_connected(self):
        return all(service.service_is_ready() for service in self._services)

    @property
    def is_idle(self):
        return not self._calls

    @property
    def has_room(self):
        return len(self._calls) < _MOST_UNANSWERED

    def check_nothing_is_overdue(self):
        for what, sent in self._calls.values():
            assert time.monotonic() - sent < PATIENCE, f"no answer on {what}"

    def send_any_goal(self):
        return self.send_goal(self._random.choices([0.0, SLOW, RAISES], [96, 2, 2])[0])

    def change_a_parameter(self):
        node, name, values = self._random.choice(self.CHANGES)
        parameter = Parameter(name, value=self._random.choice(values)).to_parameter_msg()
        self._call(self._setters[node], self._on_changed, parameters=[parameter])

    def _on_changed(self, response):
        assert response.results[0].successful, response
        self.counts["parameter changes"] += 1

    def _new_request(self, yaw):
        self.counts["goals sent"] += 1
        x, y = round(self._random.uniform(5.2, 7.3), 6), self._random.uniform(0.7, 5.3)
        return Request(x, y, yaw, self._robot.known_map, time.monotonic())

    def _note_answer(self, request, kind):
        if not request.is_answered:
            request.is_answered = True
            self.counts.update(["goals answered", f"goals answered: {kind}"])
            self.slowest = max(self.slowest, time.monotonic() - request.sent)

    def _check_path(self, request, poses):
        assert np.allclose(poses[-1, :2], (request.x, request.y)), (request, poses[-1])
        assert self._robot.site.is_clear(poses, request.oldest_map), f"collides: {request}\n{poses}"
        request.start_x = poses[0, 0]
        self.counts["paths checked"] += 1
        self._note_answer(request, "path")

    def _check_exception(self, request, text):
        assert request.yaw == RAISES, f"an exception failed the wrong goal: {text}"
        assert f"at {request.x:.6f}" in text
        request.has_raised = True
        self._note_answer(request, "exception")

    def _service(self, kind, name):
        self._services.append(self._node.create_client(kind, name))
        return self._services[-1]

    def _call(self, service, then, **fields):
        def on_response(future):
            then(future.result())
            del self._calls[future]

        future = service.call_async(service.srv_type.Request(**fields))
        self._calls[future] = service.srv_name, time.monotonic()
        future.add_done_callback(on_response)


class TopicUser(User):
    """Of planner_node, which need not answer a goal that a newer one has replaced."""

    COSTMAP = "costmap"
    CHANGES = (
        ("planner_node", "robot_radius", RADII),
        ("planner_node", "planner", _PLANNERS),
        ("planner_node", "cost_travel_multiplier", (1.0, 2.0, 4.0)),
    )

    def __init__(self, client, robot):
        super().__init__(client, robot)
        self._requests = {}  # by x
        self._node.create_subscription(Path, "plan", self._on_path, 100)
        if not is_emulated():
            self._node.create_subscription(MarkerArray, "tracks", self._on_tracks, 1)
        # A status that is lost comes again in a second, but a long queue would take many to read.
        self._node.create_subscription(DiagnosticArray, "/diagnostics", self._on_statuses, 10)

    def send_goal(self, yaw):
        request = self._new_request(yaw)
        self._requests[request.x] = request
        self._client.goal.publish(goal_message(request.x, request.y, yaw))
        return request

    def _on_path(self, path):
        if not path.poses:
            self.counts["empty paths"] += 1
            return
        poses = poses_of(path)
        assert round(poses[-1, 0], 6) in self._requests, f"a path to no goal of its: {poses[-1]}"
        request = self._requests[round(poses[-1, 0], 6)]
        self._check_path(request, poses)
        stamps = [(pose.header.stamp.sec, pose.header.stamp.nanosec) for pose in path.poses]
        assert stamps == sorted(stamps)
        request.is_timed = stamps[0] != stamps[-1]
        self.counts["paths with times"] += request.is_timed

    def _on_tracks(self, message):
        """A reported track has the default radius, which is twice that of the lidar's walker."""
        discs = message.markers[1::2]
        self.counts["tracks from scans"] += sum(disc.scale.x < 0.5 for disc in discs)

    def _on_statuses(self, message):
        for status in message.status:
            is_ours = status.name.startswith(self._client.namespace[1:] + "/")
            if is_ours and "unexpected" in status.message:
                _, is_ours, x = status.message.partition("SabotageError('at ")
                assert is_ours, f"an exception failed the wrong goal: {status.message}"
                self._check_exception(self._requests[float(x.rstrip("')"))], status.message)


class ActionUser(User):
    """Of planner_server, which must answer every goal and every cancel.

    It calls the actions' services itself: rclpy's client spends its time reading their statuses.
    """

    COSTMAP = "global_costmap/costmap"
    CHANGES = (
        ("global_costmap/global_costmap", "robot_radius", RADII),
        ("planner_server", "GridBased.planner", _PLANNERS),
        ("planner_server", "GridBased.switch_margin", (0.0, 0.5)),
    )

    def __init__(self, client, robot):
        super().__init__(client, robot)
        client.to_pose.destroy()
        client.through_poses.destroy()
        self._actions = [
            self._action("ComputePathToPose", "compute_path_to_pose"),
            self._action("ComputePathThroughPoses", "compute_path_through_poses"),
        ]
        self._node.create_subscription(Path, "plan", lambda _: None, 1, raw=True)

    def send_any_goal(self):
        request = super().send_any_goal()
        request.is_cancelled = self._random.random() < 0.5
        return request

    def send_goal(self, yaw):
        request, is_through = self._new_request(yaw), self._random.random() < 0.25
        kind, send, get_result, cancel = self._actions[is_through]
        pose, goal_id = goal_message(request.x, request.y, yaw), UUID(uuid=list(uuid.uuid4().bytes))
        goal = kind.Goal(goals=[goal_message(*_VIA), pose]) if is_through else kind.Goal(goal=pose)

        def on_accepted(response):
            assert response.accepted
            if request.is_cancelled:
                which = CancelGoal.Request().goal_info
                which.goal_id = goal_id
                self._call(cancel, lambda _: self.counts.update(["cancels"]), goal_info=which)
            self._call(get_result, partial(self._on_result, request), goal_id=goal_id)

        self._call(send, on_accepted, goal_id=goal_id, goal=goal)
        return request

    def _action(self, name, topic):
        kind = self._client.type(f"action.{name}")
        return (
            kind,
            self._service(kind.Impl.SendGoalService, f"{topic}/_action/send_goal"),
            self._service(kind.Impl.GetResultService, f"{topic}/_action/get_result"),
            self._service(CancelGoal, f"{topic}/_action/cancel_goal"),
        )

    def _on_result(self, request, response):
        result = response.result
        if response.status == SUCCEEDED:
            self._check_path(request, poses_of(result.path))
        elif response.status == CANCELED:
            assert request.is_cancelled
            self._note_answer(request, "cancelled")
        else:
            assert response.status == ABORTED, response
            # The other releases give no reason, or no code.
            reason, code = getattr(result, "error_msg", ""), getattr(result, "error_code", None)
            if "unexpected" in reason or code in (200, 300):
                self._check_exception(request, reason)
            else:
                self._note_answer(request, f"code {code % 100 + 200}" if code else "replaced")
