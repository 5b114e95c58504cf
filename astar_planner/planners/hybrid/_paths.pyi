from collections.abc import Callable

from astar_planner.geometry import Floats
from astar_planner.planners.hybrid._tracer import Tracer
from astar_planner.planners.hybrid.vehicle import CellPose, Moves, Target

def free_curve(tracer: Tracer, start: CellPose, target: Target) -> Moves | None:
    """The best curve, if it meets no cost at all: then no path can be better."""

def distance_to_clear(tracer: Tracer, pose: CellPose, limit: float) -> float | None:
    """How far straight ahead, or back if `limit` is negative, the robot is first clear."""

def smooth(
    tracer: Tracer,
    start: CellPose,
    target: Target,
    moves: Moves,
    shortcuts: bool,
    check: Callable[[], None],
) -> tuple[Moves, float]:
    """The moves, bettered if `shortcuts`, and their cost in cells. `check` may raise."""

def end_of(pose: CellPose, moves: Moves) -> CellPose:
    """Where the moves lead."""

def poses_along(pose: CellPose, moves: Moves) -> Floats:
    """(N, 3), in cells, from `pose` on."""
