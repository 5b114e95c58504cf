"""`planner_node`: a map, sensor readings and a goal in, a `nav_msgs/Path` out."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import LaserScan, PointCloud2
from std_srvs.srv import Empty

from astar_planner.assembly import build_shape
from astar_planner.ros.frames import FramedPose, Frames, TransformError
from astar_planner.ros.health import ERROR
from astar_planner.ros.messages import LATCHED, VOLATILE
from astar_planner.ros.node_settings import NodeSettings, SourceSettings
from astar_planner.ros.outputs import Outputs
from astar_planner.ros.parameters import Parameters, Reader
from astar_planner.ros.running import run
from astar_planner.ros.subscriptions import Subscriptions, Wanted
from astar_planner.ros.timers import repeat
from astar_planner.ros.worker import Goal, Worker
from astar_planner.ros.world import World

Sources: TypeAlias = Mapping[str, SourceSettings]
_PATCHES = QoSProfile(depth=1000)  # unlike a map, a patch does not make up for a lost one
_READINGS = {"LaserScan": LaserScan, "PointCloud2": PointCloud2}


class PlannerNode(Node):  # type: ignore[misc]  # rclpy is untyped where mypy runs
    """Checks each message, and hands it to the worker."""

    def __init__(self) -> None:
        super().__init__("planner_node")
        parameters = Parameters(self, _read)
        self._settings = parameters.value[0]
        self._outputs = Outputs(self)
        self._frames = Frames(self)
        self._world = World(self._frames, self._outputs)
        self._worker = Worker(self._settings, self._world, self._frames, self._outputs)
        self._inputs = Subscriptions(self)
        parameters.follow(self._on_settings)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 10)
        self.create_subscription(
            PoseWithCovarianceStamped, "initialpose", self._on_initial_pose, 10
        )
        self.create_service(Empty, "~/clear_marks", self._on_clear_marks)
        repeat(self, 0.1, self._show_footprint)
        self._worker.start()

    def destroy_node(self) -> None:
        """Stops the worker before the publishers that it uses go."""
        self._worker.close()
        super().destroy_node()

    def _on_settings(self, changed: tuple[NodeSettings, Sources]) -> None:
        settings, sources = changed
        self._inputs.keep(self._wanted_topics(settings, sources))
        self._world.sensors.configure(sources)
        if settings != self._settings:
            self._settings = settings
            self._worker.submit(settings=settings)

    def _wanted_topics(self, settings: NodeSettings, sources: Sources) -> dict[str, Wanted]:
        inbox = self._world.inbox
        map_qos = LATCHED if settings.map_subscribe_transient_local else VOLATILE
        on_map = partial(self._hand_over, "Map", inbox.receive_map)
        wanted = {"map": Wanted(OccupancyGrid, "map", map_qos, on_map)}
        if settings.subscribe_to_updates:
            on_patch = partial(self._hand_over, "Map update", inbox.receive_patch)
            topic = self.resolve_topic_name("map") + "_updates"  # follows a remapped map
            wanted["subscribe_to_updates"] = Wanted(OccupancyGridUpdate, topic, _PATCHES, on_patch)
        if settings.mask_topic:
            on_mask = partial(self._hand_over, "Keep-out mask", inbox.receive_mask)
            wanted["mask_topic"] = Wanted(OccupancyGrid, settings.mask_topic, LATCHED, on_mask)
        for name, source in sources.items():
            on_reading = partial(self._on_reading, name)
            kind, topic = _READINGS[source.data_type], source.topic or name
            wanted[f"{name}.topic"] = Wanted(kind, topic, qos_profile_sensor_data, on_reading)
        return wanted

    def _hand_over(self, what: str, receive: Callable[[Any], None], message: object) -> None:
        try:
            receive(message)
        except ValueError as error:
            self._outputs.report(ERROR, f"{what} ignored: {error}", part=what)
        else:
            self._outputs.report_recovery(what, f"{what} taken")
        self._worker.wake()

    def _on_reading(self, source: str, message: LaserScan | PointCloud2) -> None:
        self._world.sensors.receive(source, message)
        self._worker.wake()

    def _show_footprint(self) -> None:
        if self._outputs.is_footprint_watched:
            settings, frame = self._settings, self._world.frame
            with suppress(TransformError):
                pose = self._frames.robot_pose(frame, settings.robot_base_frame)
                self._outputs.publish_footprint(build_shape(settings), pose, frame)

    def _on_clear_marks(self, _: Empty.Request, response: Empty.Response) -> Empty.Response:
        self._world.clear_marks.set()
        self._worker.wake()
        return response

    def _on_goal(self, message: PoseStamped) -> None:
        try:
            goal = Goal(FramedPose.from_message(message.header, message.pose))
        except ValueError as error:
            goal = Goal(None, f"Goal refused: {error}")
            self._outputs.report(ERROR, goal.refusal)  # now, in case the next goal overtakes it
        self._worker.submit(goal=goal)

    def _on_initial_pose(self, message: PoseWithCovarianceStamped) -> None:
        try:
            pose = FramedPose.from_message(message.header, message.pose.pose)
        except ValueError as error:
            self._outputs.report(ERROR, f"Initial pose ignored: {error}")
            return
        if not self._frames.has_seen_robot:  # with a robot, it is meant for the localiser
            self._worker.submit(initial_pose=pose)


def _read(read: Reader) -> tuple[NodeSettings, Sources]:
    settings = read.group(NodeSettings)
    build_shape(settings)  # refuses a bad footprint now, not at the next map
    names = settings.observation_sources.split()
    if bad := [name for name in names if not name.replace("-", "_").isidentifier()]:
        raise ValueError(f"observation_sources must be names with spaces between, got {bad}")
    return settings, {name: read.group(SourceSettings, f"{name}.") for name in names}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the node until SIGINT or SIGTERM."""
    return run(PlannerNode, "planner_node", argv)


if __name__ == "__main__":
    sys.exit(main())
