"""The topics and services on which the fleet's robots are given goals, and have them cancelled."""

import math
from collections import deque
from collections.abc import Mapping
from functools import partial

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_srvs.srv import Empty

from astar_planner.errors import PlanningError, TransformError
from astar_planner.fleet import Fleet, RobotState
from astar_planner.geometry import Pose
from astar_planner.ros.common.diagnostics import ERROR, Diagnostics
from astar_planner.ros.conversions.poses import stamped_pose_from
from astar_planner.ros.fleet.robot_link import RobotLink

_QUEUE_DEPTH = 100


class GoalInputs:
    """Keeps each robot's latest goal until there is a map to check it against."""

    def __init__(
        self, node: Node, diagnostics: Diagnostics, links: Mapping[str, RobotLink]
    ) -> None:
        self._diagnostics, self._links = diagnostics, links
        self._goals: dict[str, PoseStamped | Pose] = {
            name: link.entry.first_goal for name, link in links.items() if link.entry.first_goal
        }
        self._cancelled: set[str] = set()
        self._unassigned: deque[PoseStamped] = deque(maxlen=_QUEUE_DEPTH)
        node.create_subscription(PoseStamped, "goal_pose", self._on_any_goal, _QUEUE_DEPTH)
        for name, link in links.items():
            namespace = link.entry.namespace
            on_goal, on_cancel = partial(self._on_goal, name), partial(self._on_cancel, name)
            node.create_subscription(PoseStamped, f"{namespace}/goal_pose", on_goal, 10)
            node.create_service(Empty, f"{namespace}/cancel_goal", on_cancel)

    def hand_over(self, fleet: Fleet, frame: str) -> None:
        """Passes on all that has come. A goal that is refused leaves the robot its old one."""
        while self._cancelled:
            fleet.cancel(self._cancelled.pop())
        goals, self._goals = self._goals, {}
        for name, goal in goals.items():
            self._assign(fleet, frame, goal, name)
        while self._unassigned:
            self._assign(fleet, frame, self._unassigned.popleft())

    def _on_goal(self, name: str, message: PoseStamped) -> None:
        self._goals[name] = message

    def _on_any_goal(self, message: PoseStamped) -> None:
        self._unassigned.append(message)

    def _on_cancel(self, name: str, _: Empty.Request, response: Empty.Response) -> Empty.Response:
        self._goals.pop(name, None)
        self._cancelled.add(name)
        return response

    def _assign(self, fleet: Fleet, frame: str, goal: PoseStamped | Pose, name: str = "") -> None:
        """With no `name`, to the nearest robot that has no goal."""
        part = f"Goal of {name}" if name else "Goal"
        try:
            pose = goal if isinstance(goal, Pose) else self._on_the_map(goal, frame, name)
            fleet.set_goal(name or self._nearest_free_robot(fleet, pose), pose)
        except (ValueError, PlanningError, TransformError) as error:
            self._diagnostics.report(ERROR, f"{part} refused: {error}", part=part)
        else:
            self._diagnostics.report_recovery(part, f"{part} taken")

    def _on_the_map(self, goal: PoseStamped, frame: str, name: str) -> Pose:
        stamped = stamped_pose_from(goal.header, goal.pose)
        if not name and stamped.frame != frame:
            raise ValueError(f"a goal for any robot must be in frame '{frame}'")
        link = self._links[name or next(iter(self._links))]
        return link.frames.transform_pose(stamped, frame, may_be_ahead=True)

    def _nearest_free_robot(self, fleet: Fleet, goal: Pose) -> str:
        distances = {
            name: math.dist(link.pose[:2], goal[:2])
            for name, link in self._links.items()
            if link.pose
            and not link.fault
            and not (status := fleet.status(name)).goal
            and status.state is not RobotState.STALLED
        }
        if not distances:
            raise ValueError("no robot is idle; wait for one, or use a robot's own goal_pose")
        return min(distances, key=distances.__getitem__)
