"""What a new kinematic search gets from the base class."""

import math

import numpy as np
import pytest
from drivable import assert_drivable
from scenes import floor

from astar_planner import Costmap, GridMap, NoPathError, Pose, Robot
from astar_planner.planners.kinematic.kinematic_planner import KinematicPlanner
from astar_planner.planners.kinematic.motion_model import MotionModel, cell_of
from astar_planner.planners.kinematic.problem import KinematicSolution


class StraightAhead(KinematicPlanner):
    """A car whose search only drives on until it is level with the goal, and checks nothing."""

    def __init__(self, data):
        model = MotionModel(0.4, False, False, 2.0, 1.2, 0.2, 5.0)
        super().__init__(Costmap(GridMap(data), Robot(0.3), 1.0), model, smooth=False)
        self.estimates = []

    def _search(self, problem, heuristics):
        heuristic = heuristics.to_goal(cell_of(problem.target["pose"]), cell_of(problem.start))
        self.estimates.append(heuristic.cost_from(cell_of(problem.start), 10**6))
        length = problem.target["pose"]["x"] - problem.start["x"]
        return KinematicSolution(np.array([(length, 0.0, 0.0)]), expanded=1)


def test_it_gets_the_start_escape_the_goal_tolerance_and_the_obstacle_heuristic():
    data = floor(6, 4)
    data[:, [0, 100]] = 100
    planner = StraightAhead(data)
    plan = planner.plan(Pose(0.2, 2.025), Pose(4.9, 2.025), tolerance=0.5)
    assert plan.escaped_start
    assert not plan.reached_goal
    assert 0.3 <= 5 - plan.poses[-1, 0] < 0.35
    assert planner.costmap.is_path_valid(plan.poses)
    assert_drivable(plan, 0.05, turn_in_place=False)
    assert 4 / 0.05 < planner.estimates[0] < math.inf
    assert (planner.uses_heading, planner.min_turning_radius) == (True, 0.4)


def test_the_final_check_refuses_a_search_that_collides():
    data = floor(6, 4)
    data[40, 60] = 100
    with pytest.raises(NoPathError, match="touches an obstacle"):
        StraightAhead(data).plan(Pose(1, 2.025), Pose(5, 2.025))
