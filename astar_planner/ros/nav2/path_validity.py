"""The answer to `is_path_valid`: the planners' own collision check, with Nav2's options."""

from dataclasses import dataclass

import numpy as np

from astar_planner.assembly import build_shape
from astar_planner.costmap.cost_field import CostField
from astar_planner.costmap.costs import INSCRIBED, LETHAL, NO_INFORMATION
from astar_planner.geometry import Floats, Pose, distances_along
from astar_planner.settings import ShapeSettings


@dataclass(frozen=True)
class ValidityOptions:
    """The fields of Lyrical's request. Earlier releases have fewer, and get these defaults."""

    max_cost: int = LETHAL
    consider_unknown_as_obstacle: bool = False
    layer_name: str = ""
    footprint: str = ""
    stop_at_first_collision: bool = True
    max_lookahead_distance: float = -1.0


def blocked_poses(
    field: CostField,
    path: Floats,
    robot: Pose | None,
    options: ValidityOptions,
    may_leave_map: bool = False,
) -> list[int]:
    """The indices at which the path is blocked, from the pose nearest the `robot` on.

    Raises:
        ValueError: The question cannot be answered.
    """
    if not len(path) or not np.isfinite(path).all():
        raise ValueError("the path is empty, or holds NaN or infinity")
    if options.layer_name:
        raise ValueError("single layers cannot be checked; leave layer_name empty")
    first = int(np.hypot(*(path[:, :2] - robot[:2]).T).argmin()) if robot else 0
    ahead = path[first:]
    if options.max_lookahead_distance > 0:
        ahead = ahead[distances_along(ahead) <= options.max_lookahead_distance]
    field = _as_asked(field, options)
    if (stop := field.first_blocked(ahead)) is None:
        return []
    reach = field.robot.circumscribed_radius + field.grid.resolution
    if may_leave_map and field.grid.distance_to_edge(*ahead[stop, :2].tolist()) < reach:
        return []
    blocked = [stop]
    if not options.stop_at_first_collision:
        blocked += [i for i in range(stop + 1, len(ahead)) if not field.is_clear(ahead[i : i + 1])]
    return [first + index for index in blocked]


def _as_asked(field: CostField, options: ValidityOptions) -> CostField:
    robot, costs = field.robot, field.costs
    if options.footprint:
        robot = build_shape(ShapeSettings(footprint=options.footprint))
        if robot.footprint is None:
            raise ValueError("footprint has no corners")
    is_stricter = options.max_cost < (INSCRIBED if robot.footprint is None else LETHAL)
    if robot is field.robot and not (is_stricter or options.consider_unknown_as_obstacle):
        return field
    lethal = costs >= (options.max_cost if is_stricter else LETHAL)
    if not options.consider_unknown_as_obstacle:
        lethal &= costs != NO_INFORMATION
    return field.stricter(robot, lethal)
