"""Awkward starts, as the Nav2 server answers them with the settings of a parameter file."""

import math

import numpy as np
import pytest
import reference
import shapely
from drivable import travels_and_turns
from scenes import floor
from test_nav2_parameters import COSTMAP, planner, reader

from astar_planner import GridMap, PlanningError, Pose
from astar_planner.assembly import build_costmap
from astar_planner.navigation.multi_goal import PlannerCache
from astar_planner.params.costmap_section import read_costmap

NAVFN = "nav2_navfn_planner::NavfnPlanner"


def box(length, width):
    return [[x * length / 2, y * width / 2] for x, y in [(1, 1), (-1, 1), (-1, -1), (1, -1)]]


def path(data, corners, start, goal, **given):
    settings = read_costmap(reader(COSTMAP, {"footprint": str(corners)})).settings
    costmap = build_costmap(GridMap(data), settings)
    server = PlannerCache().get("GridBased", planner(NAVFN, **given), costmap, settings)
    [leg] = server.legs(Pose(*start), [Pose(*goal)], now=0)
    assert leg.poses[[0, -1]] == pytest.approx(np.array([start, goal]))
    assert costmap.is_path_valid(leg.poses)
    return leg.poses


def test_a_robot_whose_bumper_is_5_mm_into_a_wall_gets_clear_and_goes():
    data, corners = floor(8, 6), box(0.51, 0.43)
    data[:10] = 100
    poses = path(data, corners, (3, 0.75, -math.pi / 2), (6, 4, 0))
    bodies = [reference.placed(shapely.Polygon(corners), pose) for pose in poses]
    overlaps = shapely.area(shapely.intersection(bodies, shapely.box(0, 0, 8, 0.5)))
    assert overlaps[0] == pytest.approx(0.005 * 0.43)
    assert (np.diff(overlaps) < 1e-9).all()
    travels = travels_and_turns(poses)[0]
    assert 0 < -travels[travels < 0].sum() < 0.3


@pytest.mark.parametrize("behind", [1.0, 0.3])
def test_for_a_goal_behind_it_the_robot_turns_drives_and_turns(behind):
    poses = path(floor(10, 10), box(0.66, 0.4), (5, 5, 0), (5 - behind, 5, 0))
    travels = travels_and_turns(poses)[0]
    assert (travels >= 0).all()
    assert travels.sum() == pytest.approx(behind, abs=0.05)


def test_it_backs_out_of_a_bay_and_no_further_unless_that_is_forbidden():
    data = floor(8, 6)
    data[:30] = 100
    data[6:30, 71:89] = 0  # 0.9 m wide and 1.2 m deep
    trip = data, box(0.9, 0.6), (4, 0.85, -math.pi / 2), (4, 5, -math.pi / 2)
    travels = travels_and_turns(path(*trip))[0]
    backwards = np.flatnonzero(travels < 0)
    assert 0.3 < -travels[backwards].sum() < 1.3
    assert (travels[: backwards[-1]] <= 0).all()
    with pytest.raises(PlanningError):
        path(*trip, allow_reverse_escape=False)


def test_a_round_robot_that_cannot_turn_in_place_keeps_its_turning_radius():
    poses = path(floor(10, 10), [], (5, 5, 0), (4, 5, 3), turn_in_place=False)
    travels, _, turns = travels_and_turns(poses)
    assert (np.abs(turns) <= travels / 0.4 * 1.01 + 1e-6).all()
