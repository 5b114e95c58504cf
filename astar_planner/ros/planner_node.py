"""`planner_node`: a map, sensor readings and a goal in, a `nav_msgs/Path` out."""

import sys
from collections.abc import Sequence

from geometry_msgs.msg import PoseArray, PoseStamped, PoseWithCovarianceStamped
from rclpy.node import Node
from std_srvs.srv import Empty

from astar_planner.navigation.session_interfaces import Goal
from astar_planner.params.node_settings import NodeSettings, Sources, read_planner_node
from astar_planner.planners.waypoints import check_waypoint_count
from astar_planner.ros.common.diagnostics import ERROR, Diagnostics
from astar_planner.ros.common.error_reporting import reason_of
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.parameters import Parameters
from astar_planner.ros.common.process import run
from astar_planner.ros.common.save_service import serve_save_request
from astar_planner.ros.conversions.poses import stamped_pose_from
from astar_planner.ros.costmap.speed_mask import SpeedMaskSubscription
from astar_planner.ros.costmap.subscriptions import CostmapSubscriptions
from astar_planner.ros.costmap.updater import CostmapUpdater
from astar_planner.ros.standalone.current_planner import CurrentPlanner
from astar_planner.ros.standalone.display import Display
from astar_planner.ros.standalone.map_file import MapFilePublisher
from astar_planner.ros.standalone.publishers import PlannerPublishers
from astar_planner.ros.standalone.robot_parameters import RobotPublisher
from astar_planner.ros.standalone.worker import SessionWorker


class PlannerNode(Node):  # type: ignore[misc]  # rclpy is untyped where mypy runs
    """Checks each message, and hands it to the worker."""

    def __init__(self) -> None:
        super().__init__("planner_node")
        parameters = Parameters(self, read_planner_node)
        self._settings = parameters.value[0]
        self._diagnostics = diagnostics = Diagnostics(self, "planning")
        self._topics = PlannerPublishers(self)
        self._robot_publisher, self._map_file = RobotPublisher(self), MapFilePublisher(self)
        self._frames = Frames(self)
        self._updater = CostmapUpdater(self._frames, diagnostics, self._topics.publish_costmap)
        self._speed_mask = SpeedMaskSubscription(self, self._frames, diagnostics, self._plan_again)
        self._worker = SessionWorker(
            self._settings,
            self._updater,
            CurrentPlanner(self._frames, self._updater, self._speed_mask),
            self._frames,
            self._topics,
            diagnostics,
            Display(self, self._frames, self._updater),
        )
        self._costmap_subscriptions = CostmapSubscriptions(
            self, self._updater, diagnostics, self._worker.wake
        )
        parameters.follow(self._on_settings)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 10)
        self.create_subscription(PoseArray, "goal_poses", self._on_goals, 10)
        self.create_subscription(
            PoseWithCovarianceStamped, "initialpose", self._on_initial_pose, 10
        )
        self.create_service(Empty, "~/clear_marks", self._on_clear_marks)
        self.create_service(Empty, "~/cancel_goal", self._on_cancel_goal)
        serve_save_request(self, self._worker.last_request)
        self._worker.start()

    def destroy_node(self) -> None:
        """Stops the worker before the publishers that it uses go."""
        self._worker.close()
        super().destroy_node()

    def _on_settings(self, changed: tuple[NodeSettings, Sources]) -> None:
        settings, sources = changed
        self._costmap_subscriptions.configure(settings, sources)
        self._speed_mask.configure("speed_filter_info_topic", settings.speed_filter_info_topic)
        self._map_file.configure(settings)
        self._robot_publisher.publish(settings)
        if settings != self._settings:
            self._settings = settings
            self._worker.submit(settings=settings)

    def _on_cancel_goal(self, _: Empty.Request, response: Empty.Response) -> Empty.Response:
        self._worker.submit(goal=None)
        return response

    def _on_clear_marks(self, _: Empty.Request, response: Empty.Response) -> Empty.Response:
        self._updater.clear_marks()
        self._worker.wake()
        return response

    def _plan_again(self) -> None:
        self._worker.submit()

    def _on_goal(self, message: PoseStamped) -> None:
        self._on_goals(PoseArray(header=message.header, poses=[message.pose]))

    def _on_goals(self, message: PoseArray) -> None:
        try:
            check_waypoint_count(len(message.poses))
            poses = [stamped_pose_from(message.header, pose) for pose in message.poses]
            goal = Goal(poses[-1], via=poses[:-1]) if poses else None
        except Exception as error:  # whatever the error, the old goal must end
            goal = Goal(None, f"Goal refused: {reason_of(error)}")
            self._diagnostics.report(ERROR, goal.refusal)  # the next goal may replace it unread
        self._worker.submit(goal=goal)

    def _on_initial_pose(self, message: PoseWithCovarianceStamped) -> None:
        try:
            pose = stamped_pose_from(message.header, message.pose.pose)
        except ValueError as error:
            self._diagnostics.report(ERROR, f"Initial pose ignored: {error}")
            return
        if not self._frames.has_seen_robot:  # otherwise it is meant for localisation
            self._worker.submit(initial_pose=pose)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the node until SIGINT or SIGTERM."""
    return run(PlannerNode, "planner_node", argv, survives_exceptions=True)


if __name__ == "__main__":
    sys.exit(main())
