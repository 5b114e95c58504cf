"""What `KinematicPlanner` asks of a search algorithm, and what it gets back."""

import enum
import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from astar_planner.costmap.costmap import Costmap
from astar_planner.maps.grid_map import Cell
from astar_planner.planners.kinematic._motion_checker import MotionChecker
from astar_planner.planners.kinematic._obstacle_heuristic import CostToGoal
from astar_planner.planners.kinematic.motion_model import (
    CellPoseDict,
    CurveTargetDict,
    MotionModel,
    Moves,
)
from astar_planner.planners.traffic.rules import WRONG_WAY, CellRules
from astar_planner.search.termination import TerminationCondition


class KinematicOptions(NamedTuple):
    """A kinematic planner's arguments, checked."""

    model: MotionModel
    cost_weight: float
    smooth: bool
    goal_heading_mode: str
    memory_limit: float
    may_back_out: bool  # it otherwise only drives forwards


class KinematicProblem(NamedTuple):
    """Two collision-free poses, in cells, and the rules for connecting them."""

    costmap: Costmap
    options: KinematicOptions
    start: CellPoseDict
    target: CurveTargetDict
    goals: list[CellPoseDict]  # the target, at each allowed heading at which the robot fits
    termination: TerminationCondition
    patience: float = math.inf  # expansions without progress, after which the search has stalled
    cell_rules: CellRules | None = None

    @property
    def fits_where_a_star_goes(self) -> bool:
        """Whether the robot is a disc that turns on the spot."""
        return self.options.model.turns_in_place and self.costmap.robot.footprint is None

    def checker(self, is_turned_round: bool = False) -> MotionChecker:
        """For motions between them. A search from the goal has the footprint turned round."""
        field = self.costmap.field
        robot, cell = field.robot, field.grid.resolution
        scale = -cell if is_turned_round else cell
        checker = MotionChecker(
            self.options.model.in_cells(cell),
            field.terrain,
            self.costmap.centre_terrain,
            None if robot.footprint is None else robot.footprint / scale,
            field.disc_radius if robot.footprint is None else robot.padding / cell,
            self.options.cost_weight,
            [(pose["x"], pose["y"]) for pose in (self.start, self.target["pose"])],
        )
        if self.cell_rules is not None:
            checker.obey(self.cell_rules, is_backward=is_turned_round)
        return checker

    def without_rules(self) -> "KinematicProblem":
        """For getting out of a tight start, which may take a move against a one-way zone."""
        return self._replace(cell_rules=None)


class Heuristics(NamedTuple):
    """Each gives the cost to the cell of one end, and is told the cell of the other."""

    to_goal: Callable[[Cell, Cell], CostToGoal]
    to_start: Callable[[Cell, Cell], CostToGoal]


class Failure(enum.Enum):
    """Why two poses were not connected, in words that end an error message."""

    CUT_OFF = ""
    START_SIDE = "it has no room to manoeuvre on the start's side"
    GOAL_SIDE = "it has no room to manoeuvre on the goal's side"
    TOO_NARROW = "it fits through no way"
    TOO_TIGHT = "every way is closed, or leaves it less than a cell to spare"
    AGAINST_TRAFFIC = WRONG_WAY
    STALLED = "the search made no progress"
    LIMIT = "the search reached its limit"
    TOO_CLOSE = "the only path found just touches an obstacle"


class Proof(NamedTuple):
    """A search's cost in cells, which is at most `bound` times the least on its graph."""

    cost: float
    bound: float


class KinematicSolution(NamedTuple):
    """The moves from the start to one of the goals, or why there are none.

    Attributes:
        stuck_at: After a failure, the pose at which the search came nearest to the other end.
    """

    outcome: Moves | Failure
    expanded: int
    stuck_at: CellPoseDict | None = None


Search: TypeAlias = Callable[[KinematicProblem, Heuristics], KinematicSolution]
