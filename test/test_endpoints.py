"""Starts and goals that are blocked, cut off or off the map."""

import math
import pickle

import numpy as np
import pytest
import reference
import shapely
from hypothesis import example, given
from scenes import floor, random_grid, random_pose, repeatable, seeds

import astar_planner as ap
from astar_planner import AStar, Costmap, GridMap, Pose, Robot
from astar_planner.planners.registry import PLANNERS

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
@example(153)  # another wall is 0.015 of a cell from the body at the start
@example(841454947)  # the shortest way out passes a second cell's corner
def test_clearance_never_falls_during_an_escape(seed):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng)
    costmap = Costmap(grid, Robot(rng.uniform(1, 6) * grid.resolution))
    start = random_pose(rng, grid, costmap.costs == 253)
    try:
        plan = AStar(costmap).plan(start, random_pose(rng, grid), tolerance=100)
    except ap.StartOccupiedError:
        return
    solid, radius = reference.solid_cells(grid.data), costmap.robot.radius
    walls = reference.walls(grid, solid)
    clearances = shapely.distance(walls, shapely.points(plan.poses[:, :2]))
    assert plan.escaped_start == (clearances[0] < radius)
    assert (np.diff(np.minimum(clearances, radius)) > -reference.TOUCHING).all()
    assert reference.overlap_fault(grid, solid, costmap.robot, plan.poses) is None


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


def test_a_polygon_that_overlaps_a_wall_backs_off_it_unless_the_wall_runs_through_it():
    data, robot = room(), Robot(footprint=BOX)
    plan = planner_on(data, robot).plan(Pose(0.54, 2, math.pi), Pose(3, 2))
    assert plan.escaped_start
    assert reference.overlap_fault(GridMap(data), data > 0, robot, plan.poses) is None
    data[:, 40] = 100
    with pytest.raises(ap.StartOccupiedError):
        planner_on(data, robot).plan(Pose(2.025, 2, math.pi), Pose(3, 2))


@pytest.mark.parametrize("name", PLANNERS)
@pytest.mark.parametrize("gap", [0, 0.001])
def test_an_end_at_which_the_body_fits_is_reached_though_its_cell_is_blocked(name, gap):
    data = room()
    costmap = Costmap(GridMap(data), Robot(0.24))
    tight = Pose(0.29 + gap, 0.29 + gap, 0.8)  # in a corner
    assert costmap.costs[5, 5] == 253
    for start, goal in [(tight, Pose(2, 3)), (Pose(2, 3), tight)]:
        plan = ap.make_planner(name, costmap, cost_weight=0).plan(start, goal)
        assert plan.poses[[0, -1]].tolist() == [list(start), list(goal)]
        assert (plan.reached_goal, plan.escaped_start) == (True, False)
        assert reference.disc_gap(costmap.grid, data > 0, 0.24, plan.poses) > -reference.TOUCHING


@pytest.mark.parametrize("name", ["astar", "hybrid"])
def test_a_goal_that_just_touches_a_wall_is_reached(name):
    data = floor(6, 4)
    data[:, 100] = 100
    planner = ap.make_planner(name, Costmap(GridMap(data), Robot(0.25)))  # five whole cells
    assert planner.plan(Pose(1, 1), Pose(4.75, 3, math.pi / 2)).reached_goal


@pytest.mark.parametrize("name", PLANNERS)
def test_a_goal_at_which_the_body_overlaps_is_refused_though_its_cell_is_open(name):
    costmap = Costmap(GridMap(room()), Robot(0.22))
    assert costmap.costs[40, 5] < 253
    with pytest.raises(ap.GoalOccupiedError, match="too near"):
        ap.make_planner(name, costmap, cost_weight=0).plan(Pose(2, 3), Pose(0.269, 2.02))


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
    if not weights:
        return
    first = tuple(rng.choice(list(weights)).tolist())
    start, reachable = grid.centre_of(first), reference.dijkstra(weights, first)
    goal, tolerance = random_pose(rng, grid), rng.choice([0, 0.1, 0.3, 50])

    # The goal is reached from an open cell nearby, if the disc can go straight from its centre.
    walls = reference.walls(grid, reference.solid_cells(grid.data))
    distances = {cell: math.dist(goal[:2], grid.centre_of(cell)) for cell in weights}
    in_sight = {
        cell
        for cell, distance in distances.items()
        if distance <= 2 * (0.06 + grid.resolution)
        and shapely.LineString([goal[:2], grid.centre_of(cell)]).distance(walls) >= 0.06
    }

    def distance_to(cells):
        return 0 if in_sight & cells.keys() else min(distances[cell] for cell in cells)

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
    if (last := grid.cell_at(*end)) in in_sight or not plan.reached_goal:
        least = reachable[last] * grid.resolution
    else:  # the last step leaves the grid, and weighs as much as the most expensive cell
        last = min(in_sight & reachable.keys(), key=distances.get)
        least = reachable[last] * grid.resolution + 3 * distances[last]
    assert plan.cost == pytest.approx(least, rel=1e-6)
