"""`is_path_valid`, and the services under `global_costmap/`. They answer from a snapshot."""

import array
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav2_msgs import srv
from rclpy.node import Node
from std_msgs.msg import Header

from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costs import LETHAL
from astar_planner.errors import TransformError
from astar_planner.geometry import Pose, planar_pose
from astar_planner.ros.common.diagnostics import WARN, Diagnostics
from astar_planner.ros.common.error_reporting import reason_of
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.polling import ros_time
from astar_planner.ros.conversions.paths import poses_from_path
from astar_planner.ros.conversions.poses import frame_of, stamped_pose_from
from astar_planner.ros.costmap.updater import ClearRegion
from astar_planner.ros.nav2 import distros
from astar_planner.ros.nav2.costmap_topics import raw_message
from astar_planner.ros.nav2.internal_costmap import InternalCostmap
from astar_planner.ros.nav2.path_validity import ValidityOptions, blocked_poses

_Handler = Callable[[InternalCostmap, Any, Any], None]


class CostmapServices:
    """A service that cannot answer logs why, and returns the default response.

    Attributes:
        costmap: None while the server is not configured.
        may_leave_map: A planner plans beyond the map, so only the part of a path on it is checked.
    """

    def __init__(self, node: Node, frames: Frames, diagnostics: Diagnostics) -> None:
        self.costmap: InternalCostmap | None = None
        self.may_leave_map = False
        self._node, self._frames, self._diagnostics = node, frames, diagnostics
        services: list[tuple[type | None, str, _Handler]] = [
            (srv.GetCostmap, "get_costmap", self._get_costmap),
            (distros.GetCosts, "get_cost_global_costmap", self._get_costs),
            (srv.ClearEntireCostmap, "clear_entirely_global_costmap", self._clear_all),
            (srv.ClearCostmapAroundRobot, "clear_around_global_costmap", self._clear_near),
            (srv.ClearCostmapExceptRegion, "clear_except_global_costmap", self._clear_far),
            (distros.ClearCostmapAroundPose, "clear_around_pose_global_costmap", self._clear_at),
        ]
        services = [(kind, f"global_costmap/{name}", handle) for kind, name, handle in services]
        for kind, name, handle in [*services, (srv.IsPathValid, "is_path_valid", self._check)]:
            if kind:
                node.create_service(kind, name, partial(self._respond, name, handle))

    def _respond(self, name: str, handle: _Handler, request: Any, response: Any) -> Any:
        try:
            if not self.costmap:
                raise ValueError("the server is not configured")
            handle(self.costmap, request, response)
        except Exception as error:  # the client must still get its response
            reason = error if isinstance(error, TransformError) else reason_of(error)
            self._diagnostics.report(WARN, f"{name} failed: {reason}", part=name)
            return response
        self._diagnostics.report_recovery(name, f"{name} answers again")
        return distros.filled(response, success=True)

    def _check(self, costmap: InternalCostmap, request: Any, response: Any) -> None:
        frame, path = costmap.section.global_frame, poses_from_path(request.path)
        if (path_frame := frame_of(request.path.header)) not in ("", frame):
            transform = planar_pose(self._frames.lookup_matrix(path_frame, frame))
            path = np.array([transform.compose(Pose(*pose)) for pose in path.tolist()])
        robot = None
        with suppress(TransformError):  # then all of the path is checked
            robot = self._robot(costmap)
        options = ValidityOptions(**distros.validity_options(request))
        with costmap.snapshot.held() as field:
            blocked = blocked_poses(_required(field), path, robot, options, self.may_leave_map)
        response.is_valid, response.invalid_pose_indices = not blocked, array.array("i", blocked)

    def _get_costmap(self, costmap: InternalCostmap, _: Any, response: Any) -> None:
        header = Header(stamp=ros_time(self._node).to_msg(), frame_id=costmap.section.global_frame)
        with costmap.snapshot.held() as field:
            response.map = raw_message(_required(field), header)

    def _get_costs(self, costmap: InternalCostmap, request: Any, response: Any) -> None:
        poses = distros.cost_query_poses(request, partial(self._in_global_frame, costmap))
        with costmap.snapshot.held() as field:
            costs = [_cost_at(_required(field), pose, request.use_footprint) for pose in poses]
        distros.filled(response, cost=costs[0] if costs else 0.0, costs=array.array("f", costs))

    def _clear_all(self, costmap: InternalCostmap, request: Any, _: Any) -> None:
        _clear(costmap, request, None)

    def _clear_near(self, costmap: InternalCostmap, request: Any, _: Any) -> None:
        _clear(costmap, request, ClearRegion(self._robot(costmap), request.reset_distance))

    def _clear_far(self, costmap: InternalCostmap, request: Any, _: Any) -> None:
        _clear(
            costmap,
            request,
            ClearRegion(self._robot(costmap), request.reset_distance, outside=True),
        )

    def _clear_at(self, costmap: InternalCostmap, request: Any, _: Any) -> None:
        _clear(
            costmap,
            request,
            ClearRegion(self._in_global_frame(costmap, request.pose), request.reset_distance),
        )

    def _robot(self, costmap: InternalCostmap) -> Pose:
        section = costmap.section
        return self._frames.robot_pose(section.global_frame, section.settings.robot_base_frame)

    def _in_global_frame(self, costmap: InternalCostmap, message: PoseStamped) -> Pose:
        pose = stamped_pose_from(message.header, message.pose)
        return self._frames.transform_pose(pose, costmap.section.global_frame, may_be_ahead=True)


def _required(field: CostField | None) -> CostField:
    if not field:
        raise ValueError("no map has come yet")
    return field


def _clear(costmap: InternalCostmap, request: Any, where: ClearRegion | None) -> None:
    if where and not where.side >= 0:
        raise ValueError(f"reset_distance must be 0 or more, got {where.side}")
    if others := set(distros.layers_to_clear(request)) - set(costmap.section.sensor_layers):
        raise ValueError(f"only obstacle layers can be cleared, not {', '.join(sorted(others))}")
    costmap.clear_marks(where)


def _cost_at(field: CostField, pose: Pose, use_footprint: bool) -> float:
    """The cost at the centre, or the highest in the footprint. Off the map, Nav2's -1 or 254."""
    grid, robot = field.grid, field.robot
    if not (cell := grid.cell_at(pose.x, pose.y)):
        return float(LETHAL if use_footprint else -1)
    if not use_footprint:
        return float(field.costs[cell[::-1]])
    box = grid.square_around(pose.x, pose.y, 2 * robot.circumscribed_radius)
    rows, columns = np.mgrid[box.slices].reshape(2, -1)
    covered = robot.covers(pose, np.column_stack(grid.to_world(columns + 0.5, rows + 0.5)))
    costs = np.append(field.costs[rows[covered], columns[covered]], field.costs[cell[::-1]])
    return float(LETHAL if LETHAL in costs else costs.max())  # unknown must not hide an obstacle
