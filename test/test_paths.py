"""What every returned path is like, smoothed or not."""

import math

import numpy as np
import pytest
import reference
import shared_data
from hypothesis import example, given
from scenes import floor, random_footprint, random_grid, random_pose, repeatable, seeds
from scipy.ndimage import distance_transform_edt

import astar_planner as ap
from astar_planner import AStar, Costmap, GridMap, Pose, Robot

BOX = Robot(footprint=[(0.5, 0.3), (-0.5, 0.3), (-0.5, -0.3), (0.5, -0.3)])


def planner_on(data, robot=None, origin=(0, 0, 0), **options):
    return AStar(Costmap(GridMap(data, 0.05, Pose(*origin)), robot or Robot(0.22)), **options)


def check_form(costmap, plan, start, goal):
    poses = plan.poses
    assert poses.dtype == np.float64
    assert tuple(poses[0]) == start
    assert tuple(poses[-1]) == goal
    steps = np.diff(poses[:, 0] + 1j * poses[:, 1])
    assert (abs(steps) <= 1.5 * costmap.grid.resolution).all()
    assert plan.length == pytest.approx(abs(steps).sum())
    if not plan.escaped_start:
        assert (abs(steps) > 0).all()
        assert np.exp(1j * poses[1:-1, 2]) == pytest.approx(steps[1:] / abs(steps[1:]), abs=1e-6)
    assert (abs(poses[1:-1, 2]) <= math.pi).all()
    assert costmap.is_path_valid(poses)


def random_plans(rng, costmap, starts, goals):
    planner = AStar(costmap, rng.choice([0, 2, 30]), smooth=rng.random() < 0.7)
    for _ in range(4):
        start, goal = (random_pose(rng, costmap.grid, where) for where in (starts, goals))
        try:
            plan = planner.plan(start, goal)
        except ap.PlanningError:
            continue
        check_form(costmap, plan, start, goal)
        yield plan


@repeatable(600)
@given(seeds)
def test_a_round_body_overlaps_nothing_without_any_padding(seed):
    rng = np.random.default_rng(seed)
    grid, allow_unknown = random_grid(rng), rng.random() < 0.5
    radius = rng.choice([0, 0.07, 0.15, rng.uniform(0.1, 5) * grid.resolution])
    costmap = Costmap(grid, Robot(radius), rng.choice([0, 0.3, 0.55]), allow_unknown=allow_unknown)
    solid, is_open = reference.solid_cells(grid.data, allow_unknown), costmap.costs < 253
    walls = reference.walls(grid, solid)
    for plan in random_plans(rng, costmap, is_open, is_open):
        first, least = (
            reference.centre_line(p).distance(walls) for p in (plan.poses[:1], plan.poses)
        )
        assert plan.escaped_start == (first < radius)
        if plan.escaped_start:
            assert reference.overlap_fault(grid, solid, costmap.robot, plan.poses) is None
        else:
            assert least > max(radius - reference.TOUCHING, 0)


@repeatable(300)
@given(seeds)
@example(546)  # a turn would push a wall's corner further into the polygon's side
def test_a_polygon_touches_nothing_but_what_it_starts_on(seed):
    rng = np.random.default_rng(seed)
    grid, allow_unknown = random_grid(rng, largest=50), rng.random() < 0.5
    footprint = random_footprint(rng, rng.uniform(0.5, 5) * grid.resolution)
    robot = Robot(footprint=footprint, padding=rng.choice([0, grid.resolution]))
    costmap = Costmap(grid, robot, allow_unknown=allow_unknown)
    solid = reference.solid_cells(grid.data, allow_unknown)
    for plan in random_plans(rng, costmap, ~solid, costmap.terrain[1:-1, 1:-1] < 253):
        if not reference.polygon_gap(grid, solid, footprint, plan.poses):
            assert not reference.polygon_gap(grid, solid, footprint, plan.poses[:1])
            assert plan.escaped_start
            assert reference.overlap_fault(grid, solid, robot, plan.poses) is None


@pytest.mark.parametrize("path", shared_data.files("ros_maps/*/*.yaml"))
@pytest.mark.filterwarnings("ignore::astar_planner.MapWarning")
def test_on_real_maps_smoothing_shortens_and_keeps_its_distance(path):
    grid = ap.load_map(path)
    costmap = Costmap(grid, Robot(0.22))
    smoothing, rough = AStar(costmap), AStar(costmap, smooth=False)
    clearance = np.minimum(distance_transform_edt(grid.data < 65), 0.55 / grid.resolution)
    rng, planned = np.random.default_rng(0), 0
    for _ in range(12):
        start, goal = (random_pose(rng, grid, costmap.costs == 0) for _ in range(2))
        try:
            plans = smoothing.plan(start, goal), rough.plan(start, goal)
        except ap.NoPathError:
            continue
        planned += 1
        least = []
        for plan in plans:
            check_form(costmap, plan, start, goal)
            least.append(min(clearance[grid.cell_at(x, y)[::-1]] for x, y, _ in plan.poses))
        assert plans[0].cost == plans[1].cost
        assert plans[0].length <= plans[1].length
        assert least[0] >= least[1] - 2
    assert planned


@pytest.mark.parametrize(
    ("origin", "start", "goal"),
    [
        ((0, 0, 0), (0.512, 0.537, 0), (2.013, 1.041, 0.3)),
        ((0, 0, 0), (0.22, 0.22, 0), (7, 0.22, 0)),  # touching the map's edge
        ((0, 0, 0), (0.25, 0.25, 7), (7, 0.35, -9)),
        ((-1, -1, 0), (2, 0, 0), (6, 0, 0)),
        ((0, 0, 2.5), (-1, 0, 0), (-6, 1, 0)),
        ((4.5e9, -3e9, 0), (4.5e9 + 1, -3e9 + 1, 0), (4.5e9 + 7, -3e9 + 3, 0)),
    ],
)
def test_open_floor_gives_one_straight_line(origin, start, goal):
    plan = planner_on(floor(8, 6), origin=origin).plan(start, goal)
    assert [tuple(plan.poses[0]), tuple(plan.poses[-1])] == [start, goal]
    assert plan.length == pytest.approx(math.dist(start[:2], goal[:2]), abs=1e-6)
    assert plan.poses[1:-1, 2] == pytest.approx(math.atan2(goal[1] - start[1], goal[0] - start[0]))


@pytest.mark.parametrize("angle", [0, 0.2, math.pi / 4])
def test_a_corridor_is_taken_down_its_middle(angle):
    y, x = (np.mgrid[:200, :200] + 0.5) * 0.05 - 1
    data = abs(y * math.cos(angle) - x * math.sin(angle)) > 0.5
    along = Pose(1, 1, angle)
    plan = planner_on(data).plan(along.compose(Pose(0, 0.2)), along.compose(Pose(8, 0.2)))
    local = (plan.poses[:, 0] - 1 + 1j * (plan.poses[:, 1] - 1)) * np.exp(-1j * angle)
    assert abs(local.imag[(local.real > 1.5) & (local.real < 6.5)]).max() < 0.06


def test_corners_are_rounded():
    data = floor(8, 8)
    data[:100, 80] = 100
    plan = planner_on(data).plan(Pose(2, 1), Pose(6, 1))
    turns = np.diff(np.unwrap(plan.poses[1:-1, 2]))
    assert turns.sum() < -2
    assert abs(turns).max() < math.radians(25)


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("robot", [Robot(0.2), BOX])
def test_a_goal_at_the_start(robot, smooth):
    planner = planner_on(floor(3, 3), robot, smooth=smooth)
    here, about_turn = Pose(1.51, 1.52, 0), Pose(1.51, 1.52, math.pi)
    assert planner.plan(here, here).poses.tolist() == [list(here)]
    turn = planner.plan(here, about_turn)
    assert turn.poses.tolist() == [list(here), list(about_turn)]
    assert turn.length == turn.cost == 0
    assert len(planner.plan((1.5, 1.5, 1e308), (1.5, 1.5, -1e308)).poses) == 2


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("robot", [BOX, Robot(0.5), Robot(1.5)])
def test_passing_a_pillar(robot, smooth):
    data = floor(10, 8)
    data[76:84, 96:104] = 100
    planner, start, goal = planner_on(data, robot, smooth=smooth), Pose(2, 4), Pose(8, 4)
    check_form(planner.costmap, planner.plan(start, goal), start, goal)


def test_a_box_rounds_a_corner_only_where_its_circle_fits():
    def corridor(cells):
        data = floor(6, 6) + 100
        data[10 : 10 + cells, 2:110] = data[10:118, 110 - cells : 110] = 0
        return planner_on(data, BOX), Pose(1, 0.5 + cells / 40), Pose(5.5 - cells / 40, 5, 1.57)

    planner, start, goal = corridor(26)
    grid, poses = planner.costmap.grid, planner.plan(start, goal).poses
    assert reference.polygon_gap(grid, grid.data > 0, BOX.footprint, poses) > 0

    planner, start, goal = corridor(24)  # 1.2 m: no cell has room for it to spin
    with pytest.raises(ap.GoalOccupiedError, match="turns in"):
        planner.plan(start, goal)
