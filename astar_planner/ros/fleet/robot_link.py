"""The fleet's link to one robot: its pose in, and its path out."""

import math
from collections.abc import Callable

import numpy as np
from rclpy.node import Node

from astar_planner.errors import TransformError
from astar_planner.geometry import Floats, Pose
from astar_planner.params.fleet_settings import FleetNodeSettings, RobotEntry
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.fleet.path_output import NO_PATH, PathOutput, PlanTopic

_SEARCHED_POSES = 10  # few, as a path that makes way for another robot comes back on itself


class RobotLink:
    """A robot may still be driving a path from an earlier run of the node.

    So its poses count only from `stopping_time` after that path has been withdrawn.

    Attributes:
        pose: The latest, whether it counts or not.
        path: What it has yet to drive of the latest that it was given.
    """

    def __init__(self, node: Node, entry: RobotEntry, settings: FleetNodeSettings) -> None:
        self.entry, self.frames = entry, Frames(node, entry.namespace)
        self.pose: Pose | None = None
        self.path = NO_PATH
        self._settings, self._output = settings, _output_for(node, entry.namespace, settings)
        self._withdrawn_at, self._has_stopped, self._pose_fault = math.inf, False, ""

    @property
    def fault(self) -> str:
        """What is wrong with the link; empty if nothing is."""
        return self._pose_fault or self._output.fault

    def report_pose(self, map_frame: str, set_pose: Callable[[Pose, float], None]) -> None:
        """Passes on the latest pose if it counts, with its own time on `robot_seconds`' clock."""
        try:
            self.pose = self.frames.robot_pose(map_frame, self.entry.base_frame)
            age, now = self.frames.robot_pose_age(), self.frames.seconds()
            is_silent = age > self._settings.pose_timeout
            self._pose_fault = "its TF pose is older than pose_timeout" if is_silent else ""
            self._has_stopped = self._has_stopped or self._had_time_to_stop(now, age)
            if self._has_stopped:
                set_pose(self.pose, now - age)
        except (TransformError, ValueError) as error:
            self._pose_fault = str(error)

    def _had_time_to_stop(self, now: float, pose_age: float) -> bool:
        # A simulation's clock reads 0 until it is first heard, and may go back.
        if not 0 < self._withdrawn_at <= now:
            self._withdrawn_at = math.inf if self.fault else now
        return now - pose_age >= self._withdrawn_at + self._settings.stopping_time

    def send(self, path: Floats, map_frame: str, limits: Floats) -> None:
        """Replaces its path. An empty one stops it."""
        self.path = path
        self._output.send(path, map_frame, limits)

    def update(self) -> None:
        """Call it often, also while there is no map."""
        self.frames.catch_up()
        if self.pose and len(self.path) > 2:
            distances = np.hypot(*(self.path[:-1][:_SEARCHED_POSES, :2] - self.pose[:2]).T)
            self.path = self.path[int(distances.argmin()) :]
        self._output.update(self.path)


def _output_for(node: Node, namespace: str, settings: FleetNodeSettings) -> PathOutput:
    if settings.path_output == "plan":
        return PlanTopic(node, namespace)
    try:
        from astar_planner.ros.fleet.follow_path import FollowPathClient
    except ImportError as error:
        raise ValueError(f"path_output: follow_path needs nav2_msgs: {error}") from error
    return FollowPathClient(node, namespace, settings)
