"""For a robot that turns on the spot: A*'s path, through gaps that no motion primitive hits."""

import math

import numpy as np

from astar_planner.errors import (
    NoPathError,
    PlanningCancelledError,
    PlanningError,
    PlanningTimeoutError,
)
from astar_planner.geometry import Floats, wrap
from astar_planner.planners.kinematic import _paths
from astar_planner.planners.planner import Plan, Planner, Query


def plan_with_turns(grid_planner: Planner, query: Query) -> tuple[Plan, Floats] | None:
    """Its plan, and the same path with a turn on the spot at each corner; None if there is none."""
    try:
        plan = grid_planner.plan(
            query.start, query.goal, query.tolerance, cancel=query.termination.is_over
        )
    except (PlanningTimeoutError, PlanningCancelledError):
        raise
    except PlanningError as error:
        if isinstance(error, NoPathError) and grid_planner.costmap.robot.footprint is None:
            raise  # for a disc, that is the true reason: no way leaves it a cell to spare
        return None
    poses = _with_turns(plan.poses)
    # A polygon's escape may not leave room for the turns.
    return (plan, poses) if grid_planner.costmap.is_path_valid(poses) else None


def _with_turns(poses: Floats) -> Floats:
    """The same places, with the body facing along each step and turning between them."""
    steps = np.diff(poses[:, :2], axis=0)
    is_step = steps.any(axis=1)
    places = np.vstack([poses[:1, :2], poses[1:, :2][is_step]]).tolist()
    yaws = np.arctan2(steps[is_step, 1], steps[is_step, 0]).tolist()
    first, last = (math.remainder(poses[index, 2], math.tau) for index in (0, -1))
    turns = [
        _paths.poses_along(
            {"x": x, "y": y, "yaw": arriving},
            np.array([(0, math.remainder(leaving - arriving, math.tau), 0)]),
        )
        for (x, y), arriving, leaving in zip(places, [first, *yaws], [*yaws, last], strict=True)
    ]
    turned = np.vstack(turns)
    turned[:, 2] = wrap(turned[:, 2])
    turned[0], turned[-1] = poses[0], poses[-1]
    return turned
