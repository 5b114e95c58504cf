"""Starts and goals that are blocked, cut off or off the map."""

import math
import pickle

import numpy as np
import pytest
import reference
from hypothesis import given
from scenes import floor, random_grid, random_pose, repeatable, seeds
from scipy.ndimage import distance_transform_edt

import astar_planner as ap
from astar_planner import AStar, Costmap, GridMap, Pose, Robot

BOX = [(0.5, 0.3), (-0.5, 0.3), (-0.5, -0.3), (0.5, -0.3)]


def planner_on(data, robot, resolution=0.05, **options):
    return AStar(Costmap(GridMap(data, resolution), robot, **options))


def room(width=3.9):
    return np.pad(floor(width, 3.9), 1, constant_values=100)


@pytest.mark.parametrize("outside", [(-0.01, 0.5), (1.0, 0.5), (50, 50), (1e308, 0)])
def test_off_the_map(outside):
    planner = planner_on(floor(1, 1), Robot(0.1))
    for ends, end in [(((0.5, 0.5), outside), "goal"), ((outside, (0.5, 0.5)), "start")]:
        with pytest.raises(ap.OutsideMapError, match=f"the {end}") as raised:
            planner.plan(*ends, tolerance=1.0)
        assert pickle.loads(pickle.dumps(raised.value)).end == end
    assert planner.plan((0.5, 0.5), (0.9, 0.5)).reached_goal


@pytest.mark.parametrize(
    ("blocked", "cause"),
    [((0.01, 2), "on an obstacle"), ((3, 3), "unknown space")],
)
def test_the_error_names_the_end_and_the_cause(blocked, cause):
    data = room()
    data[55:65, 55:65] = -1
    planner = planner_on(data, Robot(0.3), allow_unknown=False)
    with pytest.raises(ap.StartOccupiedError, match=cause):
        planner.plan(blocked, (2, 2))
    with pytest.raises(ap.GoalOccupiedError, match=cause):
        planner.plan((2, 2), blocked)


@pytest.mark.parametrize("start", [Pose(0.175, 2.02, math.pi), Pose(0.06, 0.06, 0)])
def test_a_start_in_the_band_moves_away_from_the_wall(start):
    planner = planner_on(room(), Robot(0.3))
    plan = planner.plan(start, Pose(2, 2))
    assert plan.escaped_start
    assert plan.reached_goal
    assert tuple(plan.poses[0]) == start
    assert (np.diff(plan.poses[:, 0]) > 0).all()
    assert plan.cost > plan.length
    assert not planner.plan(Pose(1, 1), Pose(2, 2)).escaped_start


@repeatable(300)
@given(seeds)
def test_clearance_never_falls_during_an_escape(seed):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng)
    costmap = Costmap(grid, Robot(rng.uniform(1, 6) * grid.resolution))
    start = random_pose(rng, grid, costmap.costs == 253)
    try:
        plan = AStar(costmap).plan(start, random_pose(rng, grid), tolerance=100)
    except ap.StartOccupiedError:
        return
    cells = [grid.cell_at(x, y)[::-1] for x, y, _ in plan.poses]
    in_band = [costmap.costs[cell] == 253 for cell in cells]
    left = in_band.index(False)
    assert plan.escaped_start == (left > 0)
    assert not any(in_band[left:])
    clearance = distance_transform_edt(grid.data < 65)
    assert (np.diff([clearance[cell] for cell in cells[: left + 1]]) >= 0).all()
    assert not reference.centre_line(plan.poses).intersects(
        reference.squares(grid, grid.data >= 65)
    )


def test_no_escape_through_a_wall_or_down_a_long_narrow_corridor():
    data = floor(8, 3)
    data[[26, 34], :] = 100
    with pytest.raises(ap.StartOccupiedError, match="no safe move"):
        planner_on(data, Robot(0.3)).plan(Pose(4, 1.52), Pose(4, 2.6))


@pytest.mark.parametrize("goal_x", [0.5, 3.5])
def test_from_a_narrow_door_the_escape_is_to_the_goals_side(goal_x):
    data = floor(4, 2)
    data[:16, 40] = data[25:, 40] = 100
    plan = planner_on(data, Robot(0.3)).plan(Pose(2.02, 1.02), Pose(goal_x, 1))
    assert plan.escaped_start
    assert plan.reached_goal


@pytest.mark.parametrize(
    ("start", "gap", "backs_out"),
    [
        (Pose(0.65, 2.0, math.pi), 0.05, True),  # nose to the wall
        (Pose(0.62, 2.013, math.pi - 0.03), 0.05, True),
        (Pose(0.57, 2.0, math.pi), 0.01, True),  # docked, within its padding
        (Pose(1.0, 0.45, 0), 0.05, False),  # alongside the wall
    ],
)
def test_a_polygon_gets_clear_of_a_wall_without_slipping_sideways(start, gap, backs_out):
    planner = planner_on(room(5.9), Robot(footprint=BOX, padding=0.05))
    plan, grid = planner.plan(start, Pose(2, 2)), planner.costmap.grid
    assert plan.escaped_start
    assert reference.polygon_gap(grid, grid.data > 0, BOX, plan.poses) > gap
    steps = np.diff(plan.poses[:, 0] + 1j * plan.poses[:, 1]) * np.exp(-1j * plan.poses[:-1, 2])
    step = steps[steps != 0][0]
    assert step / abs(step) == pytest.approx(-1 if backs_out else 1)


def test_a_polygon_that_already_touches_does_not_move():
    with pytest.raises(ap.StartOccupiedError):
        planner_on(room(), Robot(footprint=BOX)).plan(Pose(0.54, 2, math.pi), Pose(3, 2))


def test_tolerance_is_in_metres_from_the_requested_pose():
    data = np.zeros((10, 10))
    plan = planner_on(data, Robot(0), 1.0).plan((0.5, 0.5), (5.2, 5.2), tolerance=0.01)
    assert plan.poses[-1].tolist() == [5.2, 5.2, 0]
    data[5, 5] = 100
    with pytest.raises(ap.GoalOccupiedError):
        planner_on(data, Robot(0), 1.0).plan((0.5, 0.5), (5.2, 5.2), tolerance=0.01)


@repeatable(400)
@given(seeds)
def test_the_path_ends_at_the_nearest_reachable_cell_or_the_error_is_the_true_one(seed):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng, largest=25)
    costmap = Costmap(grid, Robot(0.06))
    weights = reference.cell_weights(costmap.costs, grid.data, 2.0)
    start = random_pose(rng, grid, ~np.isin(costmap.costs, (253, 254)))
    if not weights:
        return
    reachable = reference.dijkstra(weights, grid.cell_at(*start[:2]))
    goal, tolerance = random_pose(rng, grid), rng.choice([0, 0.1, 0.3, 50])

    def distance_to(cells):
        if grid.cell_at(*goal[:2]) in cells:
            return 0
        return min(math.dist(goal[:2], grid.centre_of(cell)) for cell in cells)

    if distance_to(reachable) > tolerance:
        error = ap.GoalOccupiedError if distance_to(weights) > tolerance else ap.NoPathError
        with pytest.raises(error):
            AStar(costmap).plan(start, goal, tolerance)
        return
    plan = AStar(costmap).plan(start, goal, tolerance)
    *end, yaw = plan.poses[-1]
    assert math.dist(end, goal[:2]) == pytest.approx(distance_to(reachable))
    assert yaw == goal.yaw
    assert plan.reached_goal == (distance_to(reachable) == 0)
    assert plan.cost == pytest.approx(reachable[grid.cell_at(*end)] * grid.resolution, rel=1e-6)
