from collections.abc import Mapping

from astar_planner.planners.hybrid.vehicle import CellPose, Moves, Target

def all_curves(vehicle: Mapping[str, float], start: CellPose, target: Target) -> list[Moves]:
    """Every curve that the kernels choose from, the least effort first."""
