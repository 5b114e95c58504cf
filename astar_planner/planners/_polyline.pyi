from astar_planner.geometry import Floats

def length_of(poses: Floats) -> float:
    """Length of the line through the first two columns."""

def densify(corners: Floats, map_yaw: float, same_place: float) -> Floats:
    """(x, y, yaw) about a cell apart through two or more corners, each facing the next.

    A corner within `same_place` of the one before, or of the last, is left out.
    """
