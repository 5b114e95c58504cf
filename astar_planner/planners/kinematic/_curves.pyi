from collections.abc import Mapping

from astar_planner.planners.kinematic.motion_model import CellPoseDict, CurveTargetDict, Moves

def all_curves(
    model: Mapping[str, float], start: CellPoseDict, target: CurveTargetDict
) -> list[Moves]:
    """Every curve that the kernels choose from, the least motion cost first."""
