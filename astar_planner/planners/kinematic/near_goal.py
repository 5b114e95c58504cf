"""Ends within the tolerance where reaching the exact goal would take a loop or a shuffle."""

import math

import numpy as np

from astar_planner.planners.kinematic import _paths
from astar_planner.planners.kinematic._curves import all_curves
from astar_planner.planners.kinematic.motion_model import CellPoseDict, Moves
from astar_planner.planners.kinematic.problem import KinematicProblem

# A robot that turns on the spot can reach any goal without a loop, so it stays only where a path
# follower would call it arrived.
_ARRIVED_METRES, _ARRIVED_RADIANS = 0.05, 0.03
_HEADING_PERIODS = (math.tau, math.pi, 1e-9)  # for each of `HEADING_MODES`


def short_approach(problem: KinematicProblem, tolerance: float) -> Moves | None:
    """At most an arc and a straight that end on the goal's heading, within `tolerance` metres.

    None if the exact goal is no harder to reach. The moves have not been checked for collisions.
    """
    start, goal, model = problem.start, problem.target["pose"], problem.options.model
    cell = problem.costmap.grid.resolution
    turn = math.remainder(goal["yaw"] - start["yaw"], _HEADING_PERIODS[problem.target["headings"]])
    if model.turns_in_place:
        tolerance = min(tolerance, _ARRIVED_METRES)
        if abs(turn) > _ARRIVED_RADIANS:
            return None
        options = [np.array([(0, turn, 0)])]
    else:
        options = []
        for gear in model.gears:
            arc = np.array([(gear * abs(turn) * model.turning_radius / cell, turn, 0)])
            left = _offset(_paths.end_of(start, arc), goal)
            for yaw, order in ((start["yaw"], -1), (start["yaw"] + turn, 1)):
                ahead = gear * (left.real * math.cos(yaw) + left.imag * math.sin(yaw))
                options.append(np.vstack([arc, (gear * max(ahead, 0), 0, 0)])[::order])
    misses = [abs(_offset(_paths.end_of(start, moves), goal)) for moves in options]
    if min(misses) > tolerance / cell:
        return None
    curves = all_curves(model.in_cells(cell), start, problem.target)
    if len(curves):
        lengths, turns, _ = curves[0].T
        has_cusp = lengths.min(initial=0) < 0 < lengths.max(initial=0)
        most_turning = _ARRIVED_RADIANS if model.turns_in_place else math.pi
        if not has_cusp and np.abs(turns).sum() - abs(turn) <= most_turning:
            return None
    return options[int(np.argmin(misses))]


def _offset(a: CellPoseDict, b: CellPoseDict) -> complex:
    return complex(b["x"] - a["x"], b["y"] - a["y"])
