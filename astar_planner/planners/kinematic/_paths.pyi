from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.planners.kinematic._motion_checker import MotionChecker
from astar_planner.planners.kinematic.motion_model import CellPoseDict, CurveTargetDict, Moves

def free_curve(
    checker: MotionChecker, start: CellPoseDict, target: CurveTargetDict
) -> Moves | None:
    """The best curve, if it meets no cost at all: then no path can be better."""

def distance_to_clear(
    checker: MotionChecker, pose: CellPoseDict, limit: float, slip: float = 0
) -> float | None:
    """How far ahead at that slip, or back if `limit` is negative, the robot is first clear."""

def clear_moves(checker: MotionChecker, pose: CellPoseDict, moves: Moves) -> int:
    """How many of them the robot can drive before one collides."""

def step_counts(moves: Moves) -> NDArray[np.int_]:
    """How many poses the path gives each."""

def smooth(
    checker: MotionChecker,
    start: CellPoseDict,
    target: CurveTargetDict,
    moves: Moves,
    shortcuts: bool,
    check: Callable[[], None],
) -> tuple[Moves, float]:
    """The moves, bettered if `shortcuts`, and their cost in cells. `check` may raise."""

def end_of(pose: CellPoseDict, moves: Moves) -> CellPoseDict:
    """Where the moves lead."""

def poses_along(pose: CellPoseDict, moves: Moves) -> Floats:
    """(N, 3), in cells, from `pose` on."""
