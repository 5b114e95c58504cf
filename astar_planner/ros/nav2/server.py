"""The lifecycle and the actions, which both ways of running with Nav2 share."""

import gc
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from geometry_msgs.msg import Polygon, PolygonStamped
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from nav_msgs.msg import Path
from rclpy.lifecycle import LifecycleNode, State, TransitionCallbackReturn
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile

from astar_planner.assembly import build_shape, planner_name
from astar_planner.ros.common.diagnostics import ERROR, OK, Diagnostics
from astar_planner.ros.common.error_reporting import logging_exceptions
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.private_api import parameter_overrides, wrap_service_callback
from astar_planner.ros.common.subscriptions import Subscriptions, SubscriptionSpec
from astar_planner.ros.nav2.actions import PathAction
from astar_planner.ros.nav2.costmap_source import CostmapSource
from astar_planner.ros.nav2.error_codes import GoalError
from astar_planner.ros.nav2.jobs import JobQueue
from astar_planner.ros.nav2.worker import ActionWorker
from astar_planner.ros.params.costmap_section import CostmapSection
from astar_planner.ros.params.parameters import Parameters
from astar_planner.ros.params.planner_section import PlannerSection

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
_SHUTDOWN_SECONDS = 2.0  # at most, to answer the open goals before the process ends
_Value = TypeVar("_Value")


class PlannerServerBase(LifecycleNode):  # type: ignore[misc]  # rclpy is untyped where mypy runs
    """The base of both servers. A subclass says where the parameters and the costmap come from.

    Actions, services and publishers last as long as the node, so that no client has to discover
    them again. Everything that `on_configure` creates is destroyed by `on_cleanup`.
    """

    costmap_node: Node  # which has the parameters of the `global_costmap` section

    def __init__(self, name: str, action_prefix: str = "", **options: Any) -> None:
        super().__init__(name, **options)
        self.diagnostics = Diagnostics(self, "planning")
        self.frames, self.queue = Frames(self), JobQueue()
        self._plan_topic = self.create_publisher(Path, "plan", 1)
        self._actions = [
            PathAction(self, kind, action_prefix + action, self.queue)
            for kind, action in [
                (ComputePathToPose, "compute_path_to_pose"),
                (ComputePathThroughPoses, "compute_path_through_poses"),
            ]
        ]
        self.until_cleanup = ExitStack()
        wrap_service_callback(self, ChangeState, self._change_state)
        self.diagnostics.report(OK, "Waiting to be configured")

    def read_sections(self) -> tuple[Parameters[PlannerSection], Parameters[CostmapSection]]:
        """Reads the planners' and the costmap's parameters. A ValueError names a bad one."""
        raise NotImplementedError

    def make_costmap_source(self, section: CostmapSection) -> CostmapSource:
        """The source of the costmap."""
        raise NotImplementedError

    def unused(self, names: set[str]) -> set[str]:
        """Of the given parameters that it has not read, those that the user should know of."""
        return names - {"use_sim_time", "autostart"}

    def start_unmanaged(self) -> None:
        """Configures and activates, or raises ValueError."""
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

        planners, costmap = self.read_sections()
        source = self.make_costmap_source(costmap.value)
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
            self.get_clock(),
            self._plan_topic,
        )
        undo.callback(worker.close)
        follow(planners, partial(setattr, worker, "planners"))
        self._log_mapping(planners, costmap)

    def _footprint_subscription(self, section: CostmapSection) -> SubscriptionSpec:
        kind = PolygonStamped if section.global_costmap.subscribe_to_stamped_footprint else Polygon
        callback = self.diagnostics.reporting_errors("Footprint", self._on_footprint)
        return SubscriptionSpec(kind, "global_costmap/footprint", QoSProfile(depth=1), callback)

    def _on_footprint(self, message: Polygon | PolygonStamped) -> None:
        points = getattr(message, "polygon", message).points
        text = str([[round(point.x, 4), round(point.y, 4)] for point in points])
        [result] = self.costmap_node.set_parameters([Parameter("footprint", value=text)])
        if not result.successful:
            raise ValueError(result.reason)

    def _log_mapping(
        self, planners: Parameters[PlannerSection], costmap: Parameters[CostmapSection]
    ) -> None:
        body = costmap.value.settings
        robot = build_shape(body)
        shape = f"radius {body.robot_radius:g} m" if robot.footprint is None else body.footprint
        lines = [
            f"Planning for a robot of {shape}, with footprint_padding {body.footprint_padding}"
        ]
        for name, choice in planners.value.planners.items():
            ours, settings = planner_name(robot, choice.settings, replans=True), choice.settings
            lines.append(
                f"{name}: {choice.plugin} is served by {ours}, with tolerance "
                f"{settings.tolerance:g} m and cost_travel_multiplier {settings.cost_weight:g}"
            )
        if layers := costmap.value.plugins:
            lines.append(f"Layers and filters: {', '.join(layers)}")
        given = {*parameter_overrides(self), *parameter_overrides(self.costmap_node)}
        if unread := self.unused(given - planners.names - costmap.names):
            lines.append(f"Of no use here: {', '.join(sorted(unread))}")
        self.get_logger().info("\n  ".join(lines))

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
