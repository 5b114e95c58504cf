"""Rounds the kink where two paths that ignore heading have been joined."""

import numpy as np

from astar_planner.geometry import Floats, Pose, distances_along
from astar_planner.planners.grid import _bends
from astar_planner.planners.grid.poses import poses_through
from astar_planner.planners.planner import Planner

_REACH = 8.0  # times the bend radius, to each side


def with_round_joint(planner: Planner, poses: Floats, joint: int, must_pass: bool) -> Floats:
    """The same path, if that has no room for a curve. Its two ends stay as they are.

    With `must_pass`, the curve goes through the joint's exact place.
    """
    field, radius = planner.costmap.field, planner.motion.bend_radius
    steps, along = np.diff(poses[:, 0] + 1j * poses[:, 1]), distances_along(poses)
    # A turn on the spot, or a stretch in reverse, stays too. The first pose may face anywhere.
    stays = (steps * np.exp(-1j * poses[:-1, 2])).real <= 0
    stays[0] = not steps[0]
    stays |= np.abs(along[:-1] - along[joint]) > _REACH * radius
    first = int(np.flatnonzero(stays[:joint]).max(initial=-1)) + 1
    last = joint + int(np.append(stays[joint:], True).argmax())
    if not first < joint < last:
        return poses
    corners = np.column_stack(field.grid.to_grid(*poses[first : last + 1, :2].T))
    corners = _bends.widen(
        field.terrain,
        planner.cell_rules(),
        corners,
        field.disc_radius,
        radius / field.grid.resolution,
        joint - first,
        must_pass,
    )
    curve = poses_through(field.grid, Pose(*poses[first]), corners, Pose(*poses[last]))
    if must_pass:  # converting to cells and back has moved it a little
        curve[np.hypot(*(curve[:, :2] - poses[joint, :2]).T).argmin(), :2] = poses[joint, :2]
    rounded = np.vstack([poses[:first], curve, poses[last + 1 :]])
    return rounded if field.is_clear(rounded) else poses
