"""Smooths a search's moves, samples them as poses in metres, and checks those for collisions."""

import math
from typing import NamedTuple

import numpy as np

from astar_planner.geometry import Floats, Pose, cusps_of
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic.motion_model import Moves, split_moves, to_cells, to_map_frame
from astar_planner.planners.kinematic.problem import KinematicProblem, Proof
from astar_planner.planners.kinematic.start_escape import KinematicEscape
from astar_planner.planners.planner import Query

# Followers take yaws of exactly 0 to be unset, and would turn to face along a sideways path.
_ALL_BUT_ZERO = 1e-12
_SLIDE_STEPS, _SHORTEST_SLIDE = 4, 0.2  # the second in cells


class CheckedPath(NamedTuple):
    """A path that has passed the collision check. Its fields are those of `Plan`."""

    poses: Floats
    cost: float
    reached_goal: bool
    escaped_start: bool
    cusps: tuple[int, ...]
    bound: float | None = None


def checked_path(
    query: Query,
    problem: KinematicProblem,
    escape: KinematicEscape,
    moves: Moves,
    end: Pose,
    proof: Proof | None = None,
) -> CheckedPath | None:
    """From the query's start by `escape` and then `moves` to `end`; None if that collides."""
    costmap, options, checker = problem.costmap, problem.options, problem.checker()
    grid = costmap.grid
    # The kernels run the same check in cells, but rounding to metres can change its answer.
    for shortcuts in (True, False) if options.smooth else (False,):
        smoothed, cost = _paths.smooth(
            checker,
            problem.start,
            problem.target,
            moves,
            shortcuts,
            query.termination.check,
        )
        whole = np.concatenate([escape.moves, smoothed])
        in_cells = _paths.poses_along(to_cells(grid, query.start), _with_slides_split(whole))
        poses = _with_exact_endpoints(query.start, end, to_map_frame(grid, in_cells))
        if whole[:, 2].any():
            poses[1:-1, 2][poses[1:-1, 2] == 0] = _ALL_BUT_ZERO
        if cost < math.inf and costmap.is_path_valid(poses):
            cost = proof.cost if proof else cost
            cost += float(np.abs(escape.moves[:, 0]).sum()) * (1 + options.cost_weight)
            return CheckedPath(
                poses,
                cost * grid.resolution,
                reached_goal=end[:2] == query.goal[:2],
                escaped_start=escape.was_too_near,
                cusps=cusps_of(poses) if whole[:, 0].min(initial=0) < 0 else (),
                bound=proof.bound if proof else None,
            )
    return None


def _with_slides_split(moves: Moves) -> Moves:
    """So that a follower can tell even a short slide from an end pose that faces another way."""
    if not moves[:, 2].any():
        return moves
    is_short = (np.abs(moves[:, 0]) > _SHORTEST_SLIDE) & (_paths.step_counts(moves) < _SLIDE_STEPS)
    return split_moves(moves, np.where(is_short & (moves[:, 2] != 0), _SLIDE_STEPS, 1))


def _with_exact_endpoints(start: Pose, goal: Pose, poses: Floats) -> Floats:
    """`poses` with the very numbers that were asked for at each end, and in the turns there."""
    yaw = float(poses[-1, 2])
    # The goal's heading may have been left open, and another one taken.
    is_as_asked = abs(math.remainder(yaw - math.remainder(goal.yaw, math.tau), math.tau)) < 1e-3
    if len(poses) == 1 and goal[:2] != start[:2]:
        poses = np.vstack([poses, poses])
    places = poses[:, 0] + 1j * poses[:, 1]
    poses[places == places[-1], :2] = goal[:2]
    poses[places == places[0], :2] = start[:2]
    poses[0], poses[-1] = start, goal if is_as_asked else goal._replace(yaw=yaw)
    return poses
