"""Hybrid A*: drivable, clear of obstacles, and honest when it fails."""

import math
import threading

import numpy as np
import parking_cases
import pytest
import reference
import shapely
from drivable import assert_drivable, travels_and_turns
from hypothesis import example, given
from scenes import (
    floor,
    random_change,
    random_footprint,
    random_grid,
    random_pose,
    repeatable,
    seeds,
)
from shared_data import files

from astar_planner import (
    AStar,
    Costmap,
    GoalOccupiedError,
    GridMap,
    HybridAStar,
    Navigator,
    NoPathError,
    PlanningCancelledError,
    PlanningError,
    PlanningTimeoutError,
    Pose,
    Robot,
    SearchLimitError,
    StartOccupiedError,
)
from astar_planner.planners.kinematic.obstacle_heuristic import ObstacleHeuristic

DUBINS = {"turn_in_place": False}
REEDS_SHEPP = {"turn_in_place": False, "allow_reverse": True}
MODELS = pytest.mark.parametrize("model", [{}, DUBINS, REEDS_SHEPP], ids=["spins", "dubins", "rs"])
ROUND = Robot(0.22)
BOX = Robot(footprint=[(0.5, 0.3), (-0.5, 0.3), (-0.5, -0.3), (0.5, -0.3)])


def plan_on(data, start, goal, robot=ROUND, tolerance=0.0, **options):
    """A plan that has been checked."""
    costmap = Costmap(GridMap(data), robot)
    plan = HybridAStar(costmap, **options).plan(Pose(*start), Pose(*goal), tolerance)
    assert costmap.is_path_valid(plan.poses)
    assert tuple(plan.poses[0]) == Pose(*start)
    model = {"turning_radius", "allow_reverse", "turn_in_place"} & options.keys()
    assert_drivable(plan, 0.05, **{name: options[name] for name in model})
    if robot.footprint is None:
        assert reference.overlap_fault(costmap.grid, data > 0, robot, plan.poses) is None
    else:
        assert reference.polygon_gap(costmap.grid, data > 0, robot.footprint, plan.poses, 4) > 0
    return plan


def random_model(rng):
    return {
        "turning_radius": rng.choice([0, 0.02, 0.15, 0.4]),
        "allow_reverse": rng.random() < 0.5,
        "turn_in_place": rng.random() < 0.5,
    }


def random_plan(rng, costmap, model):
    """None if there is no path."""
    grid, tolerance = costmap.grid, rng.choice([0, 0, 0.3])
    start, goal = (random_pose(rng, grid, costmap.costs < rng.choice([253, 254])) for _ in "12")
    options = {"smooth": rng.random() < 0.8, "allow_reverse_escape": rng.random() < 0.7}
    planner = HybridAStar(costmap, memory_limit=1, **options, **model)
    try:
        plan = planner.plan(start, goal, tolerance)
    except PlanningError:
        return None
    assert costmap.is_path_valid(plan.poses)
    spins = model["turn_in_place"] or not model["turning_radius"]
    is_polygon = costmap.robot.footprint is not None
    if options["allow_reverse_escape"] and spins and is_polygon and not model["allow_reverse"]:
        # It may reverse, but only until it has had room to turn on the spot.
        model = model | {"allow_reverse": True}
        last = np.flatnonzero(travels_and_turns(plan.poses)[0] < -1e-9).max(initial=-1)
        for x, y, _ in plan.poses[: last + 1]:
            column, row = grid.cell_at(x, y)
            assert costmap.terrain[row + 1, column + 1] > 252
    assert_drivable(plan, grid.resolution, **model)
    assert tuple(plan.poses[0]) == start
    assert plan.reached_goal == (tuple(plan.poses[-1]) == goal)
    assert math.dist(plan.poses[-1, :2], goal[:2]) <= tolerance + 1e-9
    assert plan.poses[-1, 2] == goal.yaw
    assert plan.cost >= plan.length - 1e-3
    return plan


@repeatable(400)
@given(seeds)
def test_a_round_robots_path_is_drivable_and_overlaps_nothing(seed):
    rng = np.random.default_rng(seed)
    grid, allow_unknown = random_grid(rng, 70), rng.random() < 0.5
    robot = Robot(rng.choice([0, 0.1, 0.15]), padding=rng.choice([0, 0.05]))
    costmap = Costmap(grid, robot, allow_unknown=allow_unknown)
    if plan := random_plan(rng, costmap, random_model(rng)):
        solid = reference.solid_cells(grid.data, allow_unknown)
        if plan.escaped_start:
            assert reference.disc_gap(grid, solid, robot.radius, plan.poses[:1]) <= 0
            assert reference.overlap_fault(grid, solid, robot, plan.poses) is None
        else:
            gap = reference.disc_gap(grid, solid, robot.radius, plan.poses)
            assert gap > (-reference.TOUCHING if robot.radius else 0)


@repeatable(400)
@given(seeds)
@example(310322860)  # one corner leaves the wall just before another meets it
def test_a_polygon_is_drivable_and_touches_nothing_but_what_it_starts_on(seed):
    rng = np.random.default_rng(seed)
    grid, footprint = random_grid(rng, 70), random_footprint(rng, rng.choice([0.15, 0.3]))
    robot, allow_unknown = (
        Robot(footprint=footprint, padding=rng.choice([0, 0.03])),
        rng.random() < 0.5,
    )
    costmap = Costmap(grid, robot, allow_unknown=allow_unknown)
    if plan := random_plan(rng, costmap, random_model(rng)):
        solid = reference.solid_cells(grid.data, allow_unknown)
        if reference.polygon_gap(grid, solid, footprint, plan.poses[:1]):
            gap = reference.polygon_gap(grid, solid, footprint, plan.poses, samples=5)
            assert gap > (0 if plan.escaped_start else robot.padding)
        else:
            assert plan.escaped_start
            assert reference.overlap_fault(grid, solid, robot, plan.poses) is None


@repeatable(400)
@given(seeds)
def test_a_round_robot_that_can_spin_gets_as_far_as_astar_does(seed):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng, 50)
    costmap = Costmap(grid, Robot(rng.choice([0, 0.06, 0.12]), padding=rng.choice([0, 0.05])))
    start, goal = (random_pose(rng, grid, costmap.costs < 254) for _ in "12")
    tolerance = rng.choice([0, 0.4])
    try:
        expected = AStar(costmap).plan(start, goal, tolerance)
    except PlanningError:
        return
    plan = HybridAStar(costmap).plan(start, goal, tolerance)
    assert_drivable(plan, grid.resolution)
    assert costmap.is_path_valid(plan.poses)
    ours, theirs = (math.dist(found.poses[-1, :2], goal[:2]) for found in (plan, expected))
    assert ours <= theirs + 1e-9


@MODELS
def test_open_floor_gives_a_straight_line_and_no_weaving_round_a_box(model):
    plan = plan_on(floor(10, 6), (1, 1, math.atan2(3, 7)), (8, 4, math.atan2(3, 7)), **model)
    assert plan.length == pytest.approx(math.hypot(3, 7))

    data = floor(20, 12)
    data[100:140, 190:210] = 100
    for y in (4.5, 5.5, 6, 7.3):
        plan = plan_on(data, (1, y, 0), (19, 6, 0), **model)
        turns = travels_and_turns(plan.poses)[2]
        assert np.abs(turns).sum() < 2.2 * np.ptp(plan.poses[:, 2]) + 0.05  # out, across and back
        assert np.abs(turns).sum() < 1


def test_it_prefers_arcs_and_turns_on_the_spot_only_where_they_do_not_fit():
    def spins(plan):
        travels, _, turns = travels_and_turns(plan.poses)
        return np.abs(turns[travels == 0]).sum()

    assert spins(plan_on(floor(6, 6), (1, 1, 0), (4, 4, math.pi / 2))) == 0
    corridor = floor(6, 1)
    corridor[[0, -1]] = 100
    assert spins(plan_on(corridor, (1, 0.5, math.pi), (5, 0.5, 0))) > 2
    with pytest.raises(
        NoPathError, match=r"no room to manoeuvre.*start's side, and allow_reverse is off"
    ):
        plan_on(corridor, (1, 0.5, math.pi), (5, 0.5, 0), **DUBINS)


@MODELS
def test_the_finish_keeps_as_far_from_a_pillar_as_astar_does(model):
    data = floor(8, 6)
    data[66, 110] = 100  # 0.3 m from the straight line, and 1.5 m before the goal
    trip = (1, 3.025, 0), (7, 3.025, 0)
    astar = AStar(Costmap(GridMap(data), ROUND)).plan(*trip)
    for smooth in (True, False):
        plan = plan_on(data, *trip, smooth=smooth, **model)
        ours, theirs = (np.hypot(*(p.poses[:, :2] - (5.525, 3.325)).T).min() for p in (plan, astar))
        assert ours > theirs - 0.06 > 0.4


@pytest.mark.parametrize("blocked", [False, True])
@MODELS
def test_the_goals_heading_may_be_exact_either_way_or_free(model, blocked):
    data = floor(8, 6)
    data[50:70, 70:80] = 100 * blocked
    exact, either, free = (
        plan_on(data, (1, 3, 0), (7, 3, 2.6), goal_heading_mode=mode, **model)
        for mode in ("DEFAULT", "BIDIRECTIONAL", "ALL_DIRECTION")
    )
    assert exact.poses[-1].tolist() == [7, 3, 2.6]
    assert either.poses[-1] == pytest.approx((7, 3, 2.6 - math.pi))
    assert free.poses[-1, :2].tolist() == [7, 3]
    assert abs(free.poses[-1, 2]) < 0.6
    # More freedom lowers the least cost, but a weighted search does not promise the least. Round
    # the box, each search ends on its own nodes, and their costs scatter by about 1% either way.
    assert blocked or either.cost >= free.cost - 1e-9
    assert exact.cost > either.cost >= 0.98 * free.cost


def test_penalties_steer_the_choice():
    def plan(goal, **options):
        return plan_on(floor(8, 8), (4, 4, 0), goal, **options)

    behind = (2.5, 4, 0)
    assert plan(behind, **REEDS_SHEPP).length == pytest.approx(1.5)
    assert travels_and_turns(plan(behind, reverse_penalty=9, **REEDS_SHEPP).poses)[0].min() > 0
    about = (4, 4, math.pi)
    assert len(plan(about, **REEDS_SHEPP).cusps) == 2
    assert not plan(about, change_penalty=5, **REEDS_SHEPP).cusps
    assert plan(about).length == 0
    assert plan(about, rotation_penalty=50).length > 2
    assert plan((5, 5, 1), non_straight_penalty=50).length == pytest.approx(math.sqrt(2))


@pytest.mark.parametrize("yaw", [0.3, 7, -1e6, 1e300])
@pytest.mark.parametrize("origin", [(0, 0, 0), (4.5e9, -3e9, 0), (-7, 3, 2.5)])
def test_any_yaw_and_coordinates_in_the_billions(origin, yaw):
    data = floor(8, 6)
    data[30:90, 70:80] = 100
    costmap = Costmap(GridMap(data, 0.05, Pose(*origin)), BOX)
    start, goal = (Pose(*costmap.grid.to_world(x, 60.0), yaw) for x in (30.0, 130.0))
    plan = HybridAStar(costmap, **REEDS_SHEPP).plan(start, goal)
    assert plan.poses[[0, -1]].tolist() == [list(start), list(goal)]
    assert costmap.is_path_valid(plan.poses)
    assert_drivable(plan, 0.05, **REEDS_SHEPP)


def test_the_filled_footprint_and_what_it_sweeps_are_checked():
    long_nose = Robot(footprint=[(1, 0.4), (-0.2, 0.4), (-0.2, -0.4), (1, -0.4)])
    data = floor(8, 8)
    data[80, 92] = 100  # 0.6 m ahead of the goal
    with pytest.raises(GoalOccupiedError, match="footprint"):
        plan_on(data, (2, 2, 0), (4, 4, 0), long_nose)

    data = floor(8, 8)
    data[92, 92] = 100  # 0.9 m away at 45 degrees
    plan = plan_on(data, (4, 4, 0), (4, 4, math.pi / 2), long_nose)
    assert travels_and_turns(plan.poses)[2].sum() < 0  # the long way round


@pytest.mark.parametrize("smooth", [True, False])
@MODELS
def test_a_box_rounds_a_corridor_too_narrow_for_its_circle(model, smooth):
    data = floor(6, 6) + 100
    data[10:34, 10:110] = data[10:110, 86:110] = 0  # 1.2 m wide
    plan_on(data, (1.5, 1.1, 0), (4.9, 4.5, math.pi / 2), BOX, smooth=smooth, **model)


@pytest.mark.parametrize("smooth", [True, False])
@pytest.mark.parametrize("radius", [0.5, 1.5])
@MODELS
def test_a_box_passes_a_pillar(model, radius, smooth):
    data = floor(12, 8)
    data[76:84, 116:124] = 100
    plan_on(data, (2, 4, 0), (10, 4, 0), BOX, turning_radius=radius, smooth=smooth, **model)


@MODELS
def test_nothing_slips_between_cells_that_touch_at_corners(model):
    with pytest.raises(NoPathError, match="too narrow"):
        plan_on(100 * np.eye(20), (0.2, 0.8, -0.8), (0.8, 0.2, -0.8), Robot(0), **model)


@pytest.mark.parametrize("robot", [ROUND, BOX])
@MODELS
def test_a_goal_at_the_start(model, robot):
    assert len(plan_on(floor(6, 6), (3, 3, 1), (3, 3, 1), robot, **model).poses) == 1
    plan = plan_on(floor(6, 6), (3, 3, 0), (3, 3, math.pi), robot, **model)
    assert plan.poses[-1].tolist() == [3, 3, math.pi]


def test_in_reverse_the_yaw_is_still_the_bodys():
    data = floor(6, 6)
    data[:, 100] = 100
    plan = plan_on(data, (4.6, 3, 0), (3.6, 3, math.pi), **REEDS_SHEPP)
    assert travels_and_turns(plan.poses)[0].min() < 0
    assert plan.cusps
    assert plan.poses[-1].tolist() == [3.6, 3, math.pi]


def test_joints_are_clean_in_200_queries_round_a_box():
    data, rng = floor(10, 10), np.random.default_rng(0)
    data[85:115, 85:115] = 100
    planner = HybridAStar(Costmap(GridMap(data), ROUND), **DUBINS)
    for _ in range(200):
        ends = [
            (rng.uniform(*xs), rng.uniform(2, 8), rng.uniform(-4, 4)) for xs in [(1, 3), (7, 9)]
        ]
        assert_drivable(planner.plan(*ends), 0.05, **DUBINS)


def test_a_radius_of_zero_turns_on_the_spot_and_bad_settings_are_refused_by_name():
    plan = plan_on(floor(4, 4), (1, 1, 0), (3, 3, 2), turning_radius=0, **DUBINS)
    assert plan.length == pytest.approx(math.sqrt(8))
    for name, value in [
        ("turning_radius", -1),
        ("turning_radius", math.nan),
        ("allow_reverse", "yes"),
        ("reverse_penalty", 0.5),
        ("goal_heading_mode", "any"),
        ("memory_limit", 0),
    ]:
        with pytest.raises(ValueError, match=name):
            HybridAStar(Costmap(GridMap([[0]]), ROUND), **{name: value})


@pytest.mark.parametrize(
    ("model", "yaw", "gets_out"),
    [({}, -1.5, True), (DUBINS, 0, True), (DUBINS, -1.5, False), (REEDS_SHEPP, -1.5, True)],
)
def test_a_start_beside_a_wall_is_left_by_moves_that_the_robot_has(model, yaw, gets_out):
    data = floor(6, 6)
    data[0] = 100
    trip = (data, (2, 0.175, yaw), (3, 3, 0), Robot(0.3))
    if gets_out:
        assert plan_on(*trip, **model).escaped_start
    else:
        with pytest.raises(StartOccupiedError, match="no safe move"):
            plan_on(*trip, **model)


@MODELS
def test_a_box_parked_within_its_padding_of_a_wall_gets_out(model):
    data = floor(8, 6)
    data[0] = 100
    robot = Robot(footprint=BOX.footprint, padding=0.1)
    assert plan_on(data, (2, 0.43, 0), (6, 3, 0), robot, **model).escaped_start


@pytest.mark.parametrize("gap", [0.002, 0.01, 0.025])
@MODELS
def test_a_box_leaves_and_reaches_a_pose_right_beside_a_wall(model, gap):
    data = floor(12, 6)
    data[0] = 100
    beside = (6, 0.35 + gap, 0)
    assert not plan_on(data, beside, (10, 3, 0), BOX, **model).escaped_start
    assert plan_on(data, (2, 3, 0), beside, BOX, **model).reached_goal


@pytest.mark.parametrize("edge", [0, -1])
def test_a_strip_along_the_edge_or_the_unknown_does_not_lure_a_box(edge):
    data = floor(30, 20)
    data[8:300, 300] = 100  # the short way is 0.4 m wide
    costmap = Costmap(
        GridMap(np.pad(data, -edge * 30, constant_values=-1)), BOX, allow_unknown=False
    )
    assert HybridAStar(costmap, memory_limit=1, **DUBINS).plan((12, 3), (20, 3)).expanded < 2000


def test_a_goal_just_behind_is_reached_by_turning_and_not_by_a_loop():
    for behind in (0.01, 0.5):
        assert plan_on(floor(8, 8), (4, 4, 0), (4 - behind, 4, 0)).length == pytest.approx(behind)


@pytest.mark.parametrize("robot", [ROUND, BOX])
@MODELS
def test_a_blocked_or_cut_off_goal_gives_a_near_pose_within_tolerance(model, robot):
    data = floor(8, 6)
    data[:, 120] = 100
    edge = 6 - (0.22 if robot is ROUND else 0.3)
    for x, error in [(6.02, GoalOccupiedError), (6.5, NoPathError)]:
        with pytest.raises(error):
            plan_on(data, (1, 1, 0), (x, 3, math.pi / 2), robot, **model)
        plan = plan_on(data, (1, 1, 0), (x, 3, math.pi / 2), robot, tolerance=1, **model)
        assert not plan.reached_goal
        assert math.dist(plan.poses[-1, :2], (x, 3)) == pytest.approx(x - edge, abs=0.1)
        assert plan.poses[-1, 2] == math.pi / 2


def test_a_goal_that_a_car_cannot_enter_fails_early_or_is_neared():
    data = floor(40, 40)
    data[:, 700] = 100
    trip = data, (2, 2, 0), (34.6, 20, math.pi)  # its back to the wall
    with pytest.raises(NoPathError, match="no room to manoeuvre"):
        plan_on(*trip, memory_limit=2, **DUBINS)
    assert 0.1 < 34.6 - plan_on(*trip, tolerance=0.5, **DUBINS).poses[-1, 0] < 0.35


@pytest.mark.parametrize("end", [0, 1])
def test_an_end_that_is_walled_in_fails_without_expanding_a_pose(end):
    data = floor(100, 100)
    data[60, :61] = data[:61, 60] = 100
    trip = [(1.5, 1.5, 0), (90, 90, 0)]
    planner = HybridAStar(Costmap(GridMap(data), ROUND), memory_limit=0.1, **DUBINS)
    with pytest.raises(NoPathError, match="too narrow"):
        planner.plan(trip[end], trip[1 - end])
    assert planner._to_goal._tracker.current.expanded < data.size / 5


@pytest.fixture
def hopeless():
    """Two halls, joined by a bend that a point can take and this car cannot."""
    data = floor(100, 50)
    data[:, 980:1020] = 100
    data[480:492, 980:1006] = data[480:532, 994:1006] = data[520:532, 994:1020] = 0
    return Costmap(GridMap(data), ROUND), (Pose(40, 25), Pose(60, 25))


def test_past_the_limit_the_tolerance_still_counts(hopeless):
    costmap, (start, _) = hopeless
    planner = HybridAStar(costmap, 2.0, memory_limit=3, **DUBINS)
    plan = planner.plan(start, Pose(52, 10, -math.pi / 2), tolerance=5)
    assert math.dist(plan.poses[-1, :2], (52, 10)) <= 5


def test_timeout_and_cancel(hopeless):
    costmap, trip = hopeless
    planner, cancel = HybridAStar(costmap, 2.0, memory_limit=1e4, **DUBINS), threading.Event()
    with pytest.raises(PlanningTimeoutError):
        planner.plan(*trip, timeout=0.05)
    threading.Timer(0.05, cancel.set).start()
    with pytest.raises(PlanningCancelledError):
        planner.plan(*trip, cancel=cancel)
    assert planner.plan(trip[0], Pose(30, 30)).reached_goal


def test_the_memory_limit_is_a_clear_error(hopeless):
    costmap, trip = hopeless
    with pytest.raises(SearchLimitError, match="memory_limit of 3 MB"):
        HybridAStar(costmap, 2.0, memory_limit=3, **DUBINS).plan(*trip)


@repeatable(150)
@given(seeds)
def test_the_kept_heuristic_equals_a_plain_dijkstra_after_every_change(seed):
    rng = np.random.default_rng(seed)
    costmap = Costmap(random_grid(rng, 50), Robot(0), inflation_radius=rng.choice([0, 0.15]))
    heuristic, goal = ObstacleHeuristic(costmap, 2.0), None
    for _ in range(6):
        weights = reference.cell_weights(costmap.costs, costmap.grid.data, 2.0)
        if weights:
            start, other, spare = map(tuple, rng.choice(list(weights), 3).tolist())
            goal = goal if goal in weights else spare
            field, costs = heuristic.toward(goal, start), reference.dijkstra(weights, goal)
            for cell in (start, other):
                expected = costs.get(cell, math.inf)
                assert field.cost_from(cell, 10**6) == pytest.approx(expected, abs=0.3)
        random_change(rng, costmap)


def test_a_navigators_replans_reuse_the_heuristic():
    data = floor(40, 30)
    data[:450, 250] = data[150:, 500] = 100
    planner = HybridAStar(costmap := Costmap(GridMap(data), ROUND), **DUBINS)
    navigator = Navigator(planner)
    navigator.set_goal(Pose(38, 28))
    navigator.step(Pose(2, 2, 1))
    field, first = planner._to_goal._tracker.current, navigator.plan
    work = field.expanded

    costmap.update(*costmap.grid.cell_at(*first.poses[60, :2]), [[100]])
    navigator.step(Pose(*first.poses[10]))
    assert navigator.plan is not first
    assert field.expanded - work < work / 4
    fresh = HybridAStar(costmap, **DUBINS).plan(first.poses[10], Pose(38, 28))
    assert navigator.plan.cost == pytest.approx(fresh.cost, rel=0.01)


def assert_clear_of_the_real_shapes(case, footprint, plan):
    poses = plan.poses - (*case.start[:2], 0)
    poses[:, 2] = np.unwrap(poses[:, 2])
    times = np.linspace(0, len(poses) - 1, 4 * len(poses))
    x, y, yaw = (np.interp(times, np.arange(len(poses)), values)[:, None] for values in poses.T)
    corners = x + 1j * y + np.exp(1j * yaw) * (np.array(footprint) @ (1, 1j))
    bodies = shapely.polygons(np.dstack([corners.real, corners.imag]))
    assert not shapely.intersects(bodies, case.obstacles).any()
    assert plan.poses[[0, -1]].tolist() == [list(case.start), list(case.goal)]


@pytest.mark.parametrize(
    "path", [case for case in files("kinematic/tpcap/*.csv") if "Case7" not in str(case.id)]
)
def test_tpcap_parking(path):
    case = parking_cases.tpcap_case(path, resolution=0.1)
    model = REEDS_SHEPP | {"turning_radius": parking_cases.CAR_TURNING_RADIUS}
    costmap = Costmap(case.grid, Robot(footprint=parking_cases.CAR))
    plan = HybridAStar(costmap, **model).plan(case.start, case.goal)
    assert_drivable(plan, 0.1, **model)
    assert_clear_of_the_real_shapes(case, parking_cases.CAR, plan)


@pytest.mark.parametrize("path", files("kinematic/barn/*.world"))
@MODELS
def test_barn_worlds(path, model):
    case = parking_cases.barn_world(path)
    costmap = Costmap(case.grid, Robot(footprint=parking_cases.JACKAL, padding=0.05))
    plan = HybridAStar(costmap, **model).plan(case.start, case.goal)
    assert_drivable(plan, 0.05, **model)
    assert_clear_of_the_real_shapes(case, parking_cases.JACKAL, plan)
