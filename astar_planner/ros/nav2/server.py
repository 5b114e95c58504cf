"""The lifecycle node that ties the actions, the costmap, the worker and the bond together."""

import gc
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, TypeVar

from geometry_msgs.msg import Polygon, PolygonStamped
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from nav_msgs.msg import Path
from rclpy.lifecycle import LifecycleNode, State, TransitionCallbackReturn
from rclpy.qos import QoSProfile
from std_srvs.srv import SetBool

from astar_planner.assembly import build_shape, planner_name
from astar_planner.errors import TransformError
from astar_planner.navigation.request import PlanningRequest
from astar_planner.navigation.settings import SavingSettings
from astar_planner.params.costmap_section import CostmapSection, read_costmap
from astar_planner.params.node_settings import ServerSettings
from astar_planner.params.planner_section import PlannerSection, read_planners
from astar_planner.ros.common.diagnostics import ERROR, OK, Diagnostics
from astar_planner.ros.common.error_reporting import logging_exceptions
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.parameters import Parameters
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.common.private_api import wrap_service_callback
from astar_planner.ros.common.save_service import serve_save_request
from astar_planner.ros.common.subscriptions import Subscriptions, SubscriptionSpec
from astar_planner.ros.common.timers import repeat, set_pause
from astar_planner.ros.nav2.actions import PathAction
from astar_planner.ros.nav2.bond import Heartbeat
from astar_planner.ros.nav2.costmap_node import CostmapNode
from astar_planner.ros.nav2.costmap_services import CostmapServices
from astar_planner.ros.nav2.costmap_topics import CostmapTopics
from astar_planner.ros.nav2.error_codes import GoalError
from astar_planner.ros.nav2.internal_costmap import InternalCostmap
from astar_planner.ros.nav2.jobs import JobQueue
from astar_planner.ros.nav2.worker import ActionWorker

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
_SHUTDOWN_SECONDS = 2.0  # at most, to answer the open goals before the process ends
_POSE_PAUSE, _IDLE_PAUSE = 0.2, 1.0  # seconds between looks at the robot's pose
_Value = TypeVar("_Value")


class PlannerServer(LifecycleNode):  # type: ignore[misc]  # rclpy is untyped where mypy runs
    """Nav2's `planner_server`, with a global costmap of our own.

    Actions, services and publishers last as long as the node, so that no client has to discover
    them again. Everything that `on_configure` creates is destroyed by `on_cleanup`.
    """

    def __init__(self) -> None:
        super().__init__("planner_server")
        self.diagnostics = Diagnostics(self, "planning")
        self.frames, self.queue = Frames(self), JobQueue()
        self._plan_topic = self.create_publisher(Path, "plan", 1)
        self._actions = [
            PathAction(self, ComputePathToPose, "compute_path_to_pose", self.queue),
            PathAction(self, ComputePathThroughPoses, "compute_path_through_poses", self.queue),
        ]
        self.until_cleanup = ExitStack()
        wrap_service_callback(self, ChangeState, self._change_state)
        self.costmap_node = CostmapNode(self)
        self.hosted_nodes = [self.costmap_node]
        self._heartbeat, self._topics = Heartbeat(self), CostmapTopics(self)
        self._costmap_services = CostmapServices(self, self.frames, self.diagnostics)
        self._toggles: set[str] = set()
        self._worker: ActionWorker | None = None
        serve_save_request(self, self._last_request)
        self._timer = repeat(self, _POSE_PAUSE, self._publish_at_robot_pose)
        self.diagnostics.report(OK, "Waiting to be configured")
        # RViz asks for `planner_plugins` without checking that it has been declared.
        if Parameters(self, lambda read: read.group(ServerSettings)).value.autostart_node:
            if self.trigger_configure() != SUCCESS:
                raise ValueError("it cannot be configured")
            self.trigger_activate()

    def on_configure(self, state: State) -> TransitionCallbackReturn:
        """Reads the parameters, and starts to build the costmap."""
        try:
            self._configure()
        except Exception as error:  # rclpy would swallow it without a word
            if not isinstance(error, ValueError):
                traceback.print_exc()
            self.diagnostics.report(ERROR, f"Cannot configure: {error}")
            self.until_cleanup.close()
            return FAILURE
        self.diagnostics.report(OK, "Waiting to be activated")
        return SUCCESS

    def on_activate(self, state: State) -> TransitionCallbackReturn:
        """Accepts goals. It does not wait for the map or TF: each goal does, for a while."""
        self._heartbeat.start(float(self.get_parameter("bond_heartbeat_period").value))
        for action in self._actions:
            action.accepts_goals = True
        self.diagnostics.report(OK, "Serving goals")
        return SUCCESS

    def on_deactivate(self, state: State) -> TransitionCallbackReturn:
        """Rejects goals, and ends those that it has."""
        for action in self._actions:
            action.accepts_goals = False
        self.queue.stop_all(GoalError("UNKNOWN", "the planner server has been deactivated"))
        self.diagnostics.report(OK, "Inactive")
        self._heartbeat.stop()
        return SUCCESS

    def on_cleanup(self, state: State) -> TransitionCallbackReturn:
        """Drops the costmap and the planners."""
        self.until_cleanup.close()
        gc.collect()  # now, as callbacks hold the large arrays in reference cycles
        return SUCCESS

    def on_shutdown(self, state: State) -> TransitionCallbackReturn:
        """Deactivates and cleans up, whatever the state."""
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def destroy_node(self) -> None:
        """Answers its goals, and stops the threads before the publishers that they use go."""
        if any(action.is_busy for action in self._actions):
            with logging_exceptions():
                self._abort_goals()
        self.on_shutdown(None)
        super().destroy_node()
        self.costmap_node.destroy_node()

    def _abort_goals(self) -> None:
        """Aborts the open goals, so that their clients get a result."""
        self.on_deactivate(None)
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        while any(action.is_busy for action in self._actions) and time.monotonic() < deadline:
            self.executor.spin_once(timeout_sec=0.01)
        for _ in range(20):  # each result is sent by a further task
            self.executor.spin_once(timeout_sec=0.01)

    def _configure(self) -> None:
        undo = self.until_cleanup

        def follow(parameters: Parameters[_Value], apply: Callable[[_Value], None]) -> None:
            parameters.follow(apply)
            undo.callback(parameters.unfollow)

        planners = Parameters(self, read_planners)
        costmap = Parameters(self.costmap_node, read_costmap)
        ignored = planners.declare_ignored() | costmap.declare_ignored()
        source = self._make_costmap(costmap.value)
        undo.callback(source.close)
        follow(costmap, source.configure)
        footprint = Subscriptions(self)
        footprint.update({"footprint": self._footprint_subscription(costmap.value)})
        undo.callback(footprint.update, {})
        worker = ActionWorker(
            planners.value,
            source,
            self.queue,
            self.frames,
            self.diagnostics,
            partial(ros_time, self),
            self._plan_topic,
        )
        undo.callback(worker.close)
        self._worker = worker
        undo.callback(setattr, self, "_worker", None)
        follow(planners, partial(self._on_planners, worker))
        self.get_logger().info(_summary(planners.value, costmap.value, ignored))

    def _on_planners(self, worker: ActionWorker, section: PlannerSection) -> None:
        worker.planners, choices = section, section.planners.values()
        self._costmap_services.may_leave_map = any(c.beyond_map.plan_beyond_map for c in choices)

    def _last_request(self) -> tuple[PlanningRequest, SavingSettings] | None:
        return self._worker.handler.last if self._worker else None

    def _make_costmap(self, section: CostmapSection) -> InternalCostmap:
        """Also serves `toggle_filter` for each filter."""
        for name in {chosen.name for chosen in (section.keep_out, section.speed) if chosen}:
            if name not in self._toggles:
                toggle = partial(self.costmap_node.toggle_filter, name)
                self.create_service(SetBool, f"global_costmap/{name}/toggle_filter", toggle)
                self._toggles.add(name)
        wake = self.queue.woken.set
        costmap = InternalCostmap(self, section, self.frames, self.diagnostics, self._topics, wake)
        self._costmap_services.costmap = costmap
        self.until_cleanup.callback(setattr, self._costmap_services, "costmap", None)
        return costmap

    def _footprint_subscription(self, section: CostmapSection) -> SubscriptionSpec:
        kind = PolygonStamped if section.global_costmap.subscribe_to_stamped_footprint else Polygon
        callback = self.diagnostics.reporting_errors("Footprint", self.costmap_node.set_footprint)
        return SubscriptionSpec(kind, "global_costmap/footprint", QoSProfile(depth=1), callback)

    def _publish_at_robot_pose(self) -> None:
        if not (costmap := self._costmap_services.costmap):
            return
        section, frame = costmap.section, costmap.section.global_frame
        has_listeners = self._topics.footprint_has_subscribers
        set_pause(self._timer, _POSE_PAUSE if has_listeners or section.speed else _IDLE_PAUSE)
        costmap.speed_filter.tick(section)
        with costmap.snapshot.held() as field:
            robot = field.robot if field else None
        if robot and has_listeners:
            with suppress(TransformError):
                pose = self.frames.robot_pose(frame, section.settings.robot_base_frame)
                self._topics.publish_footprint(robot, pose, frame, self.frames.robot_stamp)

    def _change_state(
        self,
        change: Callable[..., Any],
        request: ChangeState.Request,
        response: ChangeState.Response,
    ) -> Any:
        try:
            return change(request, response)
        except RuntimeError as error:  # on Humble and Jazzy, it would end the process
            self.get_logger().error(f"Transition refused: {str(error).partition(', at ')[0]}")
            return response


def _summary(planners: PlannerSection, costmap: CostmapSection, ignored: set[str]) -> str:
    body = costmap.settings
    robot = build_shape(body)
    shape = f"radius {body.robot_radius:g} m" if robot.footprint is None else body.footprint
    lines = [f"Planning for a robot of {shape}, with footprint_padding {body.footprint_padding}"]
    for name, choice in planners.planners.items():
        lines.append(f"{name}: {choice.summary(planner_name(robot, choice.settings, True))}")
    lines.append(f"Layers and filters: {', '.join(costmap.plugins)}")
    if ignored := ignored - {"use_sim_time", "autostart"}:
        lines.append(f"Of no use here: {', '.join(sorted(ignored))}")
    return "\n  ".join(lines)
