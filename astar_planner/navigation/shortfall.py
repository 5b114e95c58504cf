"""Says why a route ends short of its goal."""

import enum
import math
from typing import NamedTuple

from astar_planner.costmap.connected_components import ConnectedComponents
from astar_planner.costmap.costs import LETHAL, MAX_OPEN
from astar_planner.geometry import Pose
from astar_planner.planners.planner import Planner


class ShortfallCause(enum.Enum):
    """What keeps the robot from its goal."""

    BLOCKED = "the robot does not fit at the goal"
    CUT_OFF = "it would fit there, but no way leads there"
    KINEMATICS = "a way leads there, but it is too tight for the robot's shape or turning radius"


class Shortfall(NamedTuple):
    """A route ends `distance` metres from its goal. `reason` gives the `cause` in words."""

    distance: float
    cause: ShortfallCause
    reason: str

    def __str__(self) -> str:
        return f"{self.distance:.2f} m short of the goal: {self.reason}"


def find_shortfall(planner: Planner, end: Pose, goal: Pose) -> Shortfall:
    """For a route of `planner` that ends at `end`, judged by the present costmap."""
    costmap, cause = planner.costmap, ShortfallCause.BLOCKED
    is_polygon = costmap.robot.footprint is not None  # a grid planner needs room for it to turn
    with costmap.read_lock():
        end_cell, cell = (costmap.grid.cell_at(pose.x, pose.y) for pose in (end, goal))
        if not (cell and end_cell):
            reason = "it is off the map"
        elif (cost := planner.terrain[cell[1] + 1, cell[0] + 1]) == LETHAL:
            reason = f"it is blocked, as it lies {costmap.why_blocked(cell)}"
        elif (is_polygon and cost > MAX_OPEN) or not costmap.is_path_valid([goal]):
            reason = "it is blocked, as the robot does not fit there"
        elif planner.uses_heading and ConnectedComponents(planner.terrain).joins(end_cell, cell):
            cause = ShortfallCause.KINEMATICS
            reason = "the robot's shape or turning radius keeps it from getting nearer"
        else:
            cause = ShortfallCause.CUT_OFF
            reason = "it is cut off, as every way there is closed or too narrow"
    return Shortfall(math.dist(end[:2], goal[:2]), cause, reason)
