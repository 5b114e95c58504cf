"""The search: optimal, repeatable, and easy to stop."""

import itertools
import math
import os
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
import shared_data
from hypothesis import given
from scenes import floor, random_grid, random_pose, repeatable, seeds

import astar_planner as ap
from astar_planner import AStar, Costmap, GridMap, Pose, Robot


def plain(data, **options):
    """A point robot on cells of 1 m, without inflation."""
    return AStar(Costmap(GridMap(data, 1.0), Robot(0), inflation_radius=0), **options)


@pytest.mark.parametrize("scenario", shared_data.files("movingai/*.scen"))
def test_published_optima(scenario):
    queries = [line.split() for line in scenario.read_text().splitlines()[1:] if line.strip()]
    if not os.environ.get("ALL_QUERIES"):
        queries = np.random.default_rng(0).choice(queries, 150, replace=False).tolist()
    grid = ap.load_map(scenario.parent / os.path.basename(queries[0][1]))
    planner = plain(grid.data)
    for *_, x0, y0, x1, y1, optimum in queries:
        start, goal = ((int(x) + 0.5, grid.height - int(y) - 0.5) for x, y in ((x0, y0), (x1, y1)))
        plan = planner.plan(start, goal)
        assert plan.cost == pytest.approx(float(optimum), rel=1e-5)
        assert plan.length <= plan.cost + 1e-9


@repeatable(400)
@given(seeds)
def test_cost_and_route_match_a_plain_dijkstra(seed):
    rng = np.random.default_rng(seed)
    grid, allow_unknown = random_grid(rng), rng.random() < 0.7
    cost_weight = rng.choice([0, 1e-3, 2, rng.uniform(0, 20), 1000])
    costmap = Costmap(grid, Robot(rng.choice([0, 0.06])), allow_unknown=allow_unknown)
    weights = reference.cell_weights(costmap.costs, grid.data, cost_weight, allow_unknown)
    if not weights:
        return
    start, *goals = map(tuple, rng.choice(list(weights), 6).tolist())
    optimum = reference.dijkstra(weights, start)
    planner = AStar(costmap, cost_weight, smooth=False)
    for goal in goals:
        if goal not in optimum:
            with pytest.raises(ap.NoPathError):
                planner.plan(grid.centre_of(start), grid.centre_of(goal))
            continue
        plan = planner.plan(grid.centre_of(start), grid.centre_of(goal))
        assert plan.cost == pytest.approx(optimum[goal] * grid.resolution, rel=1e-6)
        cells = [grid.cell_at(x, y) for x, y, _ in plan.poses]
        assert plan.poses[:, :2] == pytest.approx(np.array([grid.centre_of(c) for c in cells]))
        steps = itertools.pairwise(cells)
        walked = sum(math.dist(a, b) * (weights[a] + weights[b]) / 2 for a, b in steps)
        assert walked * grid.resolution == pytest.approx(plan.cost, rel=1e-9)


@pytest.mark.slow
def test_a_route_of_a_million_steps():
    data = np.full((1999, 1001), -1, np.int8)  # unknown, so that every step is expensive
    data[1::4, :-1] = data[3::4, 1:] = 100
    tracemalloc.start()
    plan = plain(data, cost_weight=999.7).plan((0.5, 0.5), (0.5, 1998.5))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 300e6
    assert plan.cost == pytest.approx((1000 * 1000 + 1998) * 1000.7, rel=1e-9)


def test_the_metric_is_euclidean():
    planner = plain(np.zeros((5, 5)), smooth=False)
    assert planner.plan((0.5, 2.5), (4.5, 2.5)).length == pytest.approx(4)
    assert planner.plan((0.5, 0.5), (4.5, 4.5)).length == pytest.approx(4 * math.sqrt(2))


@pytest.mark.parametrize("smooth", [False, True])
def test_nothing_slips_between_cells_that_touch_at_corners(smooth):
    with pytest.raises(ap.NoPathError):
        plain(np.eye(20) * 100, smooth=smooth).plan((15.5, 2.5), (2.5, 15.5))


def test_ties_on_open_floor_are_not_explored():
    plan = plain(np.zeros((1000, 1000))).plan((0.5, 0.5), (999.5, 400.5))
    assert plan.expanded == 999


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1)])
def test_thin_maps(shape):
    plan = plain(np.zeros(shape)).plan((0.25, 0.25), (shape[1] - 0.25, shape[0] - 0.25))
    assert plan.cost == max(shape) - 1


def test_earlier_searches_leave_no_trace_even_when_the_count_wraps():
    rng = np.random.default_rng(1)
    data = (rng.random((40, 40)) < 0.1) * 100
    grid, planner = GridMap(data, 1.0), plain(data)
    planner._kernel().zero = -(2**62) + 70_000 * 2**22  # room for about half of these searches
    for _ in range(16):
        ends = [random_pose(rng, grid, data == 0) for _ in range(2)]
        assert (planner.plan(*ends).poses == plain(data).plan(*ends).poses).all()
    assert planner._kernel().zero > -(2**61)


@pytest.fixture(scope="module")
def far_corner():
    """A planner, and ends between which it must search millions of cells."""
    data = floor(100, 100)
    data[700, :-40] = data[1400, 40:] = 100
    return AStar(Costmap(GridMap(data), Robot(0.22))), Pose(1, 1), Pose(99.5, 99.5)


def test_timeout(far_corner):
    planner, start, goal = far_corner
    for timeout in (0, 0.002):
        with pytest.raises(ap.PlanningTimeoutError):
            planner.plan(start, goal, timeout=timeout)
    assert planner.plan(start, Pose(2, 1), timeout=math.inf).length == pytest.approx(1)


def test_another_thread_runs_during_a_search_and_can_cancel_it(far_corner):
    planner, start, goal = far_corner
    polls, searching, cancelled = itertools.count(), threading.Event(), threading.Event()

    def is_cancelled():
        if next(polls) == 2:
            searching.set()
        return cancelled.is_set()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so this thread wakes only if the kernel gives up the GIL
    try:
        with ThreadPoolExecutor() as pool:
            search = pool.submit(planner.plan, start, goal, cancel=is_cancelled)
            assert searching.wait(60)
            cancelled.set()
    finally:
        sys.setswitchinterval(interval)
    assert isinstance(search.exception(), ap.PlanningCancelledError)
    with pytest.raises(ap.PlanningCancelledError):
        planner.plan(start, Pose(2, 1), cancel=cancelled)
    assert planner.plan(start, Pose(2, 1), cancel=threading.Event()).length == pytest.approx(1)


def test_timeout_holds_while_waiting_for_a_busy_planner():
    planner, busy, finished = plain([[0]]), threading.Event(), threading.Event()
    with ThreadPoolExecutor() as pool:
        pool.submit(planner.plan, (0, 0), (0, 0), cancel=lambda: busy.set() or finished.wait(60))
        assert busy.wait(60)
        waiting = pool.submit(planner.plan, (0, 0), (0, 0), timeout=0.01)
        error = waiting.exception(30)
        finished.set()
    assert isinstance(error, ap.PlanningTimeoutError)


def test_threads_may_share_a_planner():
    rng = np.random.default_rng(2)
    data = floor(20, 20)
    data[50:350, 100] = data[200, 150:] = 100
    planner = AStar(Costmap(GridMap(data), Robot(0.2)))
    grid, free = planner.costmap.grid, planner.costmap.costs == 0
    queries = [[random_pose(rng, grid, free) for _ in range(2)] for _ in range(60)]
    with ThreadPoolExecutor(4) as pool:
        costs = list(pool.map(lambda ends: planner.plan(*ends).cost, queries))
    assert costs == [planner.plan(*ends).cost for ends in queries]


@pytest.mark.parametrize(
    "argument",
    [
        {"start": (math.nan, 0, 0)},
        {"goal": (0, 0, math.inf)},
        {"goal": (0,)},
        {"goal": None},
        {"goal": "00"},
        {"tolerance": -1},
        {"tolerance": math.nan},
        {"timeout": -1},
        {"timeout": math.nan},
        {"cancel": True},
    ],
)
def test_bad_arguments_are_refused_by_name(argument):
    with pytest.raises(ValueError, match=next(iter(argument))):
        plain([[0]]).plan(**{"start": (0, 0), "goal": (0, 0)} | argument)


def test_planners_by_name():
    costmap = Costmap(GridMap([[0]]), Robot(0))
    assert isinstance(ap.make_planner("astar", costmap, smooth=False), AStar)
    with pytest.raises(ValueError, match="planner must be 'astar'"):
        ap.make_planner("rrt", costmap)
    with pytest.raises(ValueError, match="cost_weight"):
        ap.make_planner("astar", costmap, cost_weight=-1)
