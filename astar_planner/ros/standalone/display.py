"""What `planner_node` publishes only for people to look at, and only while someone does."""

from contextlib import suppress

from geometry_msgs.msg import PolygonStamped
from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from astar_planner.assembly import build_shape
from astar_planner.errors import TransformError
from astar_planner.geometry import Pose
from astar_planner.maps.grid_map import GridMap
from astar_planner.navigation.goal_session import GoalSession
from astar_planner.navigation.session_status import StatusReporter
from astar_planner.params.node_settings import NodeSettings
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.conversions.footprints import footprint_message
from astar_planner.ros.conversions.markers import Overlay, overlay_message
from astar_planner.ros.conversions.tracks import tracks_message
from astar_planner.ros.costmap.updater import CostmapUpdater
from astar_planner.viz.view import Viewport, viewport_of


class Display:
    """The worker's thread calls `publish` after each step."""

    def __init__(self, node: Node, frames: Frames, updater: CostmapUpdater) -> None:
        self._node, self._frames, self._updater = node, frames, updater
        self._footprint = node.create_publisher(PolygonStamped, "published_footprint", 1)
        self._markers = node.create_publisher(MarkerArray, "planner_markers", TRANSIENT_LOCAL)
        self._tracks = node.create_publisher(MarkerArray, "tracks", 1)
        self._showed_tracks = False
        self._shown: Overlay | None = None
        self._viewport: tuple[GridMap, Viewport] | None = None

    def publish(self, session: GoalSession[NodeSettings], status: StatusReporter) -> None:
        """The footprint, and the markers if they have changed."""
        if self._tracks.get_subscription_count():
            if (tracks := self._updater.motion.tracks()) or self._showed_tracks:
                self._tracks.publish(tracks_message(tracks, self._updater.frame))
            self._showed_tracks = bool(tracks)
        wants_footprint = self._footprint.get_subscription_count()
        wants_markers = self._markers.get_subscription_count()
        if not (wants_footprint or wants_markers):
            return
        settings, frame, pose = session.settings, self._updater.frame, None
        robot = build_shape(settings)
        with suppress(TransformError):
            pose = self._frames.robot_pose(frame, settings.robot_base_frame)
        if pose and wants_footprint:
            header = Header(stamp=ros_time(self._node).to_msg(), frame_id=frame)
            self._footprint.publish(footprint_message(robot, pose, header))
        if wants_markers:
            viewport = self._viewport_now()
            overlay = Overlay(
                frame,
                robot,
                settings.robot_base_frame.removeprefix("/") if pose else "",
                None if pose else session.initial_pose(),
                session.target,
                session.waypoints,
                status.level,
                status.headline,
                status.bottleneck,
                viewport.caption_at,
                viewport.letter_height,
            )
            if overlay != self._shown:
                self._markers.publish(overlay_message(overlay))
                self._shown = overlay

    def _viewport_now(self) -> Viewport:
        if not (grid := self._updater.shown_map):
            return Viewport(Pose(0, 0), 10.0, 10.0)
        if not (self._viewport and self._viewport[0] is grid):
            self._viewport = grid, viewport_of(grid)
        return self._viewport[1]
