"""Hybrid A*: paths that a robot can drive as they are, with its real footprint.

Dolgov, Thrun, Montemerlo and Diebel, "Practical Search Techniques in Path Planning for Autonomous
Driving", 2008.
"""

from astar_planner.costmap.costmap import Costmap
from astar_planner.planners.kinematic.kinematic_planner import KinematicPlanner
from astar_planner.planners.kinematic.motion_model import MotionModel
from astar_planner.settings import Settings


class HybridAStar(KinematicPlanner):
    """Plans arcs, straights and turns on the spot that end on the exact goal pose.

    Args:
        costmap: What to plan on.
        turning_radius: Of its arcs, in metres. With 0, it has only straights and turns on the spot.
        allow_reverse: Whether it may drive backwards.
        turn_in_place: Whether it may turn on the spot. Without, it is a car.
        cost_weight: A metre over a cell adds `cost_weight * cell cost / 252`.
        smooth: Replace stretches of the search's path with better curves.
        goal_heading_mode: End on the goal's yaw ("DEFAULT"), on that or its opposite
            ("BIDIRECTIONAL"), or on any ("ALL_DIRECTION").
        reverse_penalty: Factor on lengths driven backwards.
        non_straight_penalty: Factor on the lengths of arcs.
        change_penalty: Metres added for a cusp, or for steering from one lock to the other.
        rotation_penalty: Cost of turning 22.5 degrees on the spot, in units of 5 cm.
        memory_limit: Megabytes that a search may take for its poses.
        allow_reverse_escape: Whether a polygon that turns on the spot may back away from its start,
            as far as it must to get clear, even without `allow_reverse`.

    >>> import math
    >>> from astar_planner import Costmap, GridMap, Pose, Robot
    >>> costmap = Costmap(GridMap([[0] * 60] * 60), Robot(radius=0.2))
    >>> car = HybridAStar(costmap, turning_radius=0.5, turn_in_place=False)
    >>> round(car.plan(Pose(1, 1, 0), Pose(1, 2, math.pi)).length, 2)  # half a circle
    1.57
    """

    def __init__(
        self,
        costmap: Costmap,
        turning_radius: float = Settings.turning_radius,
        allow_reverse: bool = Settings.allow_reverse,
        turn_in_place: bool = Settings.turn_in_place,
        *,
        cost_weight: float = Settings.cost_weight,
        smooth: bool = Settings.smooth,
        goal_heading_mode: str = Settings.goal_heading_mode,
        reverse_penalty: float = Settings.reverse_penalty,
        non_straight_penalty: float = Settings.non_straight_penalty,
        change_penalty: float = Settings.change_penalty,
        rotation_penalty: float = Settings.rotation_penalty,
        memory_limit: float = Settings.memory_limit,
        allow_reverse_escape: bool = Settings.allow_reverse_escape,
    ) -> None:
        model = MotionModel(
            turning_radius,
            allow_reverse,
            turn_in_place,
            reverse_penalty,
            non_straight_penalty,
            change_penalty,
            rotation_penalty,
        )
        super().__init__(
            costmap,
            model,
            cost_weight,
            smooth,
            goal_heading_mode,
            memory_limit,
            allow_reverse_escape,
        )
