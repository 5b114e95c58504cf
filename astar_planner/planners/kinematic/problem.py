"""What `KinematicPlanner` asks of a search algorithm, and what it gets back."""

import enum
from typing import NamedTuple

from astar_planner.costmap.costmap import Costmap
from astar_planner.planners.kinematic._motion_checker import MotionChecker
from astar_planner.planners.kinematic.motion_model import (
    CellPoseDict,
    CurveTargetDict,
    MotionModel,
    Moves,
)
from astar_planner.search.termination import TerminationCondition


class KinematicOptions(NamedTuple):
    """A kinematic planner's arguments, checked."""

    model: MotionModel
    cost_weight: float
    smooth: bool
    goal_heading_mode: str
    memory_limit: float


class KinematicProblem(NamedTuple):
    """Two collision-free poses, in cells, and how to check the motions between them."""

    start: CellPoseDict
    target: CurveTargetDict
    goals: list[CellPoseDict]  # the target, at each allowed heading at which the robot fits
    checker: MotionChecker
    termination: TerminationCondition


class Failure(enum.Enum):
    """Why two poses were not connected, in words that end an error message."""

    CUT_OFF = ""
    START_SIDE = "it has no room to manoeuvre on the start's side"
    GOAL_SIDE = "it has no room to manoeuvre on the goal's side"
    LIMIT = "the search reached its limit"
    TOO_CLOSE = "the only path found just touches an obstacle"


class KinematicSolution(NamedTuple):
    """The moves from the start to one of the goals, or why there are none."""

    outcome: Moves | Failure
    expanded: int


def motion_checker(
    costmap: Costmap,
    options: KinematicOptions,
    start: CellPoseDict,
    goal: CellPoseDict,
    is_turned_round: bool = False,
) -> MotionChecker:
    """For motions between two poses. A search from the goal has the footprint turned round."""
    robot, resolution = costmap.robot, costmap.grid.resolution
    scale = -resolution if is_turned_round else resolution
    return MotionChecker(
        options.model.in_cells(resolution),
        costmap.terrain,
        costmap.centre_terrain,
        None if robot.footprint is None else robot.footprint / scale,
        robot.padding / resolution,
        options.cost_weight,
        [(pose["x"], pose["y"]) for pose in (start, goal)],
    )
