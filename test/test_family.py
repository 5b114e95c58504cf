"""The variants of A*, each held to its own promise."""

import itertools
import math
import os
import threading

import numpy as np
import pytest
import reference
import shapely
import shared_data
from hypothesis import given
from scenes import floor, random_change, random_grid, random_pose, repeatable, seeds

import astar_planner as ap
from astar_planner import Costmap, GridMap, Pose, Robot, make_planner
from astar_planner.maps.scenarios import read_scenario

HEURISTICS = ["octile", "manhattan", "chebyshev", "euclidean", "zero"]
OPTIMAL = [
    *((name, {}) for name in ("astar", "dijkstra", "bidirectional", "jps", "ara")),
    *(("astar", {"heuristic": name}) for name in ("chebyshev", "euclidean", "zero")),
]
EVERY_KERNEL = [
    *OPTIMAL[:5],
    ("theta", {}),
    ("hierarchical", {}),
    ("astar", {"weight": 2, "connectivity": 4}),
]


def label(value):
    return value if isinstance(value, str) else "-".join(map(str, value.values()))


def point_costmap(data):
    return Costmap(GridMap(data, 1.0), Robot(0), inflation_radius=0)


def sample_of(scenario, count):
    name = scenario.read_text().splitlines()[1].split()[1]
    grid = ap.load_map(scenario.parent / os.path.basename(name))
    queries = read_scenario(scenario, grid)
    if not os.environ.get("ALL_QUERIES"):
        queries = [
            queries[i] for i in np.random.default_rng(0).choice(len(queries), count, replace=False)
        ]
    return point_costmap(grid.data), queries


@pytest.mark.parametrize("scenario", shared_data.files("movingai/*.scen"))
@pytest.mark.parametrize(("name", "options"), OPTIMAL[1:], ids=label)
def test_published_optima(scenario, name, options):
    costmap, queries = sample_of(scenario, 150 if name == "jps" else 15)
    planner = make_planner(name, costmap, smooth=False, **options)
    for query in queries:
        plan = planner.plan(*query.endpoints_on(costmap.grid))
        assert (plan.cost, plan.length, plan.bound) == pytest.approx(
            (query.optimum, query.optimum, 1), rel=1e-5
        )


@pytest.mark.parametrize("scenario", shared_data.files("movingai/*.scen"))
def test_theta_is_no_longer_than_the_grid_optimum_in_the_mean(scenario):
    costmap, queries = sample_of(scenario, 25)
    planner = ap.ThetaStar(costmap, smooth=False)
    lengths = [planner.plan(*query.endpoints_on(costmap.grid)).length for query in queries]
    assert sum(lengths) <= sum(query.optimum + query.rounding for query in queries)


def random_questions(rng, cost_weight, connectivity=8):
    """A costmap as it changes, with a start, a goal and the least cost, or None."""
    allow_unknown = rng.random() < 0.7
    grid = random_grid(rng, rng.choice([40, 40, 40, 90]))
    costmap = Costmap(grid, Robot(rng.choice([0, 0, 0.06])), allow_unknown=allow_unknown)
    yield costmap
    for _ in range(2):
        unknown = np.where(costmap.terrain[1:-1, 1:-1] == 254, -1, 0)
        weights = reference.cell_weights(costmap.costs, unknown, cost_weight, allow_unknown)
        if weights:
            start, *goals = map(tuple, rng.choice(list(weights), 5).tolist())
            least, grid = reference.dijkstra(weights, start, connectivity), costmap.grid
            for goal in goals:
                cost = least[goal] * grid.resolution if goal in least else None
                yield grid.centre_of(start), grid.centre_of(goal), cost
        for _ in range(3):
            random_change(rng, costmap)


def plans_with_optima(planner, questions):
    for start, goal, least in questions:
        if least is None:
            with pytest.raises(ap.NoPathError):
                planner.plan(start, goal)
        else:
            yield planner.plan(start, goal), least


@pytest.mark.parametrize(("name", "options"), OPTIMAL, ids=label)
@repeatable(70)
@given(seeds)
def test_optimal_planners_match_a_plain_dijkstra_as_the_map_changes(name, options, seed):
    rng = np.random.default_rng(seed)
    cost_weight = 0 if name == "jps" else rng.choice([0, 2, rng.uniform(0, 20), 1000])
    questions = random_questions(rng, cost_weight)
    planner = make_planner(name, next(questions), cost_weight=cost_weight, smooth=False, **options)
    for plan, least in plans_with_optima(planner, questions):
        assert (plan.cost, plan.bound) == pytest.approx((least, 1), rel=1e-6)
        assert planner.path_cost(plan.poses) == pytest.approx(least, rel=1e-6)


@repeatable(250)
@given(seeds)
def test_a_weight_bounds_the_cost_with_any_steps_and_heuristic(seed):
    rng = np.random.default_rng(seed)
    cost_weight, connectivity = rng.choice([0, 2, 1000]), rng.choice([4, 8])
    weight, heuristic = (
        rng.choice([1, 1, 1.01, 1.3, 3, 1e30, math.inf]),
        rng.choice(["auto", *HEURISTICS]),
    )
    if (weight, connectivity, heuristic) == (1, 8, "manhattan"):
        return
    questions = random_questions(rng, cost_weight, connectivity)
    options = {"weight": weight, "connectivity": connectivity, "heuristic": str(heuristic)}
    planner = ap.AStar(next(questions), cost_weight, smooth=False, **options)
    for plan, least in plans_with_optima(planner, questions):
        assert least * (1 - 1e-6) <= plan.cost <= least * plan.bound * (1 + 1e-6)
        assert 1 <= plan.bound <= weight
        steps = np.hypot(*np.diff(plan.poses[:, :2], axis=0).T) / planner.costmap.grid.resolution
        assert connectivity == 8 or np.allclose(steps, 1)


@repeatable(100)
@given(seeds)
def test_each_of_aras_paths_keeps_its_bound(seed):
    rng = np.random.default_rng(seed)
    cost_weight, seen = rng.choice([0, 2, 50]), []
    questions = random_questions(rng, cost_weight)
    first = rng.choice([1.5, 5, math.inf])
    planner = ap.ARAStar(next(questions), cost_weight, initial_weight=first, on_path=seen.append)
    for plan, least in plans_with_optima(planner, questions):
        assert seen[-1] is plan
        assert seen[0].bound <= first
        for earlier, later in itertools.pairwise(seen):
            assert earlier.cost <= least * earlier.bound * (1 + 1e-6)
            assert later.cost <= earlier.cost
            assert later.bound < earlier.bound
            assert planner.costmap.is_path_valid(earlier.poses)
        seen.clear()


def test_ara_reuses_its_work_and_returns_the_best_so_far_at_the_deadline(monkeypatch):
    data = (np.random.default_rng(3).random((300, 300)) < 0.25) * 100
    data[:3, :3] = data[-3:, -3:] = 0
    costmap, ends, seen = point_costmap(data), ((0.5, 0.5), (299.5, 299.5)), []
    best = ap.ARAStar(costmap, on_path=seen.append).plan(*ends)
    assert seen[0].expanded < best.expanded / 10
    weights = [3, *((plan.bound + 1) / 2 for plan in seen[:-2]), 1]
    assert best.expanded < sum(ap.AStar(costmap, weight=w).plan(*ends).expanded for w in weights)

    clock = [0]
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    hurried = ap.ARAStar(costmap, on_path=lambda _: clock.__setitem__(0, clock[0] + 1))
    plan = hurried.plan(*ends, timeout=1.5)
    assert (plan.cost, plan.bound) == (seen[1].cost, seen[1].bound)
    assert plan.bound > 1
    cancel = threading.Event()
    with pytest.raises(ap.PlanningCancelledError):
        ap.ARAStar(costmap, on_path=lambda _: cancel.set()).plan(*ends, cancel=cancel)


@repeatable(120)
@given(seeds)
def test_theta_pays_for_what_it_crosses_and_touches_nothing(seed):
    rng = np.random.default_rng(seed)
    cost_weight = rng.choice([0, 2, 20])
    questions = random_questions(rng, cost_weight)
    planner = ap.ThetaStar(next(questions), cost_weight, smooth=False)
    for plan, least in plans_with_optima(planner, questions):
        grid, terrain = planner.costmap.grid, planner.terrain[1:-1, 1:-1]
        line = reference.centre_line(plan.poses)
        assert not line.distance(reference.squares(grid, terrain > 252)) < 0.34 * grid.resolution
        if plan.length:
            points = shapely.line_interpolate_point(
                line, (np.arange(4000) + 0.5) / 4000, normalized=True
            )
            columns, rows = grid.to_grid(*shapely.get_coordinates(points).T)
            mean_cost = terrain[rows.astype(int), columns.astype(int)].mean()
            assert plan.cost == pytest.approx(
                plan.length * (1 + cost_weight * mean_cost / 252), rel=0.01
            )
        assert plan.cost <= 1.05 * least + 1e-9


def test_theta_keeps_to_the_middle_when_that_is_cheaper():
    data = floor(10, 3)
    data[:25, 90:110] = 100
    costmap, ends = Costmap(GridMap(data), Robot(0.2)), ((1, 0.5), (9, 0.5))
    near, far = (
        ap.ThetaStar(costmap, weight, smooth=False).plan(*ends).poses[:, 1].max()
        for weight in (0, 5)
    )
    assert near < 1.55 < 1.75 < far


def test_the_worked_example():
    data = np.zeros((4, 4))
    data[[1, 2], 1] = 100
    plan = ap.AStar(point_costmap(data), smooth=False, connectivity=4).plan((0.5, 0.5), (3.5, 3.5))
    assert (plan.cost, len(plan.poses) - 1) == (6, 6)


@pytest.mark.parametrize(
    ("options", "steps"), [({"connectivity": 4}, 139), ({"weight": math.inf}, 99)]
)
def test_ties_go_to_the_larger_g(options, steps):
    planner = ap.AStar(point_costmap(np.zeros((100, 100))), **options)
    assert planner.plan((0.5, 0.5), (99.5, 40.5)).expanded == steps


def test_bidirectional_sees_at_once_that_a_goal_is_walled_in():
    data = np.zeros((300, 300))
    data[-5, -5:] = data[-5:, -5] = 100
    planner = ap.BidirectionalAStar(point_costmap(data))
    with pytest.raises(ap.NoPathError):
        planner.plan((0.5, 0.5), (299.5, 299.5))
    assert planner.explored().sum() < 300


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("astar", {"heuristic": "manhattan"}, "overestimates a diagonal step"),
        ("astar", {"heuristic": "taxi"}, "heuristic must be"),
        ("astar", {"connectivity": 6}, "connectivity must be 4 or 8"),
        ("astar", {"weight": 0.5}, "weight must be"),
        ("astar", {"weight": math.nan}, "weight must be"),
        ("ara", {"initial_weight": 0}, "initial_weight must be"),
        ("jps", {"cost_weight": 2}, "uniform cost"),
    ],
)
def test_bad_options_are_refused_with_the_reason(name, options, words):
    with pytest.raises(ValueError, match=words):
        make_planner(name, point_costmap([[0]]), **options)


@pytest.mark.parametrize(("name", "options"), EVERY_KERNEL, ids=label)
class TestWhatAllShare:
    @repeatable(60)
    @given(seed=seeds)
    def test_they_fail_as_astar_does_and_their_paths_are_valid(self, name, options, seed):
        rng = np.random.default_rng(seed)
        costmap = Costmap(random_grid(rng), Robot(0.08))
        planner = make_planner(name, costmap, smooth=rng.random() < 0.7, **options)
        for _ in range(4):
            question = (
                random_pose(rng, costmap.grid),
                random_pose(rng, costmap.grid),
                rng.choice([0, 0.3]),
            )
            try:
                expected = ap.AStar(costmap).plan(*question)
            except ap.PlanningError as error:
                with pytest.raises(type(error)):
                    planner.plan(*question)
                continue
            plan = planner.plan(*question)
            assert np.array_equal(plan.poses[[0, -1]], expected.poses[[0, -1]])
            assert (
                np.hypot(*np.diff(plan.poses[:, :2], axis=0).T).max()
                <= 1.5 * costmap.grid.resolution
            )
            assert costmap.is_path_valid(plan.poses)
            assert np.array_equal(plan.poses, planner.plan(*question).poses)

    def test_nothing_slips_between_cells_that_touch_at_corners(self, name, options):
        with pytest.raises(ap.NoPathError):
            make_planner(name, point_costmap(np.eye(20) * 100), **options).plan(
                (15.5, 2.5), (2.5, 15.5)
            )

    @pytest.mark.slow
    def test_a_long_search_can_be_stopped(self, name, options):
        data = (np.random.default_rng(0).random((1200, 1200)) < 0.1) * 100
        data[:4, :4] = data[-4:, -4:] = 0
        data[600, 3:] = data[900, :-3] = 100
        planner, polls = make_planner(name, point_costmap(data), **options), itertools.count()
        with pytest.raises(ap.PlanningCancelledError):
            planner.plan((0.5, 0.5), (1199.5, 1199.5), cancel=lambda: next(polls) > 1)
        with pytest.raises(ap.PlanningTimeoutError):
            planner.plan((0.5, 0.5), (1199.5, 1199.5), timeout=0.001)
        assert planner.plan((0.5, 0.5), (2.5, 0.5)).cost == 2

    @pytest.mark.parametrize("shape", [(1, 1), (1, 62), (1, 200), (63, 1)])
    def test_thin_maps(self, name, options, shape):
        planner = make_planner(name, point_costmap(np.zeros(shape)), **options)
        ends = (0.25, 0.25), (shape[1] - 0.25, shape[0] - 0.25)
        assert planner.plan(*ends).cost == planner.plan(*ends[::-1]).cost == max(shape) - 1

    def test_a_recording_shows_the_same_search_in_order(self, name, options):
        data = np.zeros((60, 60))
        data[10:50, [20, 40]] = 100
        planner, ends = (
            make_planner(name, point_costmap(data), **options),
            (Pose(1.5, 30.5), Pose(58.5, 30.5)),
        )
        plain = planner.plan(*ends)
        plan, reached_by = planner.record(*ends, every=1)
        assert (plan.cost, plan.expanded) == (plain.cost, plain.expanded)
        assert np.array_equal(reached_by >= 0, planner.explored())
        assert reached_by[30, 1] <= 1 < reached_by.max() <= plan.expanded
        assert len(np.unique(reached_by)) > 4


@pytest.mark.parametrize(
    ("name", "options", "last"), [("ara", {}, 255), ("astar", {"weight": 9}, 2**31 - 1)]
)
def test_rounds_that_wrap_leave_no_trace(name, options, last):
    data = (np.random.default_rng(1).random((40, 40)) < 0.2) * 100
    data[0, :2] = data[-1, -2:] = 0
    planner, ends = make_planner(name, point_costmap(data), **options), ((0.5, 0.5), (39.5, 39.5))
    first = planner.plan(*ends)
    planner._kernel().round = last
    again = planner.plan(*ends)
    assert (again.cost, again.expanded) == (first.cost, first.expanded)
    assert planner._kernel().round < 100
