"""Gaps that the inscribed disc passes and the body does not, and those with little to spare."""

import math

import numpy as np
import pytest
from scenes import floor
from shared_data import DATA, needs_data

import astar_planner as ap
from astar_planner import Costmap, GridMap, HybridAStar, Pose, Robot

CART = Robot(footprint=[(0.4, 0.25), (-0.3, 0.25), (-0.3, -0.25), (0.4, -0.25)], padding=0.05)
SHORT_TAIL = Robot(footprint=[(1, 0.5), (-0.2, 0.5), (-0.2, -0.5), (1, -0.5)], padding=0.05)
MODELS = pytest.mark.parametrize("model", [{}, {"turn_in_place": False}], ids=["diff", "car"])


def hall(*gaps):
    """20 m square, with a wall at x = 10 that has gaps (lowest y, width)."""
    data = floor(20, 20)
    data[:, 200] = 100
    for y, width in gaps:
        data[round(y / 0.05) : round((y + width) / 0.05), 200] = 0
    return GridMap(data)


@MODELS
@pytest.mark.parametrize(("robot", "gap", "door"), [(CART, 0.6, 0.9), (SHORT_TAIL, 0.9, 1.4)])
def test_a_gap_that_is_too_narrow_does_not_hide_the_door(robot, gap, door, model):
    def plan(*gaps):
        planner = HybridAStar(Costmap(hall(*gaps), robot), memory_limit=2, **model)
        return planner.plan(Pose(6, 2.3), Pose(14, 2.3))

    with_gap, without = plan((2, gap), (17, door)), plan((17, door))
    assert with_gap.poses[:, 1].max() > 17
    assert with_gap.cost == pytest.approx(without.cost, rel=0.03)


@MODELS
@pytest.mark.parametrize("back", [-0.2, -0.6])
def test_a_door_that_is_too_narrow_is_no_path_and_not_a_search_that_gives_up(back, model):
    robot = Robot(footprint=[(1, 0.5), (back, 0.5), (back, -0.5), (1, -0.5)], padding=0.05)
    planner = HybridAStar(Costmap(hall((9, 0.9)), robot), memory_limit=2, **model)
    with pytest.raises(ap.NoPathError, match="too narrow"):
        planner.plan(Pose(6, 2.3), Pose(14, 2.3))
    plan = planner.plan(Pose(6, 2.3), Pose(11.5, 5), tolerance=3)
    assert 8.5 < plan.poses[-1, 0] < 9


@needs_data
@pytest.mark.filterwarnings("ignore::astar_planner.MapWarning")
def test_the_cart_crosses_mit_building_31():
    [file] = (DATA / "ros_maps" / "mit_building_31").glob("*.yaml")
    planner = HybridAStar(Costmap(ap.load_map(file), CART), memory_limit=2)
    assert planner.plan((-23.18, 13.03, -0.18), (-8.32, 2.78, -2.91)).reached_goal


@pytest.mark.parametrize("bend", [1.0, 1.53, 2.21])
@pytest.mark.parametrize("radius", [0.15, 0.22, 0.27])
def test_a_round_car_follows_a_curved_corridor_with_half_a_cell_to_spare(bend, radius):
    # Each square is free if any of it lies within the corridor.
    edges = np.abs(np.arange(120) * 0.05 - 3.013 + np.array([[0], [0.05]]))
    near, far = (np.hypot(*np.meshgrid(each, each)) for each in (edges.min(0), edges.max(0)))
    half_width = radius + 0.0125
    is_free = (far > bend - half_width) & (near < bend + half_width)
    planner = HybridAStar(Costmap(GridMap(~is_free), Robot(radius)), turn_in_place=False)
    start, goal = (
        Pose(3.013 + bend * math.cos(angle), 3.013 + bend * math.sin(angle), angle + math.pi / 2)
        for angle in (0.2, 3.0)
    )
    assert planner.plan(start, goal).length == pytest.approx(2.8 * bend, rel=0.03)
