"""The work that searches skip on uniform cost, and for goals that are cut off."""

import numpy as np
import pytest
import reference
from hypothesis import given
from scenes import floor, random_grid, random_pose, repeatable, seeds, terraces
from scipy.ndimage import label

from astar_planner import (
    AStar,
    Costmap,
    DStarLite,
    GridMap,
    NoPathError,
    PlanningCancelledError,
    Robot,
    make_planner,
)
from astar_planner.costmap.connected_components import ConnectedComponents
from astar_planner.planners.grid import grid_planner
from astar_planner.search.termination import TerminationCondition


@repeatable(80)
@given(seed=seeds)
def test_runs_find_the_least_cost_among_terraces(seed):
    rng = np.random.default_rng(seed)
    costmap, weight = terraces(rng, 70), rng.choice([0, 0.3, 2, 1000])
    grid, is_open = costmap.grid, costmap.terrain[1:-1, 1:-1] < 253
    if not is_open.any():
        return
    start = random_pose(rng, grid, is_open)
    weights = reference.cell_weights(costmap.costs, grid.data, weight)
    least = reference.dijkstra(weights, grid.cell_at(*start[:2]))
    planners = [
        make_planner(n, costmap, cost_weight=weight) for n in ("astar", "dijkstra", "dstar_lite")
    ]
    for cell in rng.choice(list(least), 12).tolist():
        for planner in planners:
            cost = planner.plan(start, grid.centre_of(cell)).cost
            assert cost == pytest.approx(least[tuple(cell)], rel=1e-6)


@repeatable(150)
@given(seed=seeds)
def test_a_tree_that_is_stopped_half_grown_is_sound(seed):
    rng = np.random.default_rng(seed)
    costmap = terraces(rng, 90)
    grid, planner = costmap.grid, DStarLite(costmap)
    goal = random_pose(rng, grid, costmap.costs < 253)

    def cost(plan, *request):
        try:
            return plan(start, goal, *request).cost
        except NoPathError:
            return -1

    for _ in range(4):
        patch = np.full(np.minimum(rng.integers(1, 9, 2), grid.data.shape), rng.choice([0, 100]))
        costmap.update(*rng.integers(np.subtract(grid.data.shape, patch.shape)[::-1] + 1), patch)
        if costmap.costs[grid.cell_at(*goal[:2])[::-1]] in (253, 254):
            return
        start = random_pose(rng, grid, costmap.costs < 253)
        polls = iter(range(rng.integers(1, 12), -1, -1))
        termination = TerminationCondition(None, lambda polls=polls: not next(polls))
        termination.expansions_between_checks = 50
        try:
            cost(planner._serve, 0, termination)
        except PlanningCancelledError:
            if rng.random() < 0.7:
                continue
        assert cost(planner.plan) == pytest.approx(cost(AStar(costmap).plan), rel=1e-9)


@repeatable(200)
@given(seed=seeds)
def test_regions_are_scipys(seed):
    rng = np.random.default_rng(seed)
    terrain = Costmap(random_grid(rng, 60), Robot(rng.choice([0, 0.1]))).terrain
    expected, count = label(terrain[1:-1, 1:-1] < 253)
    regions, (rows, columns) = ConnectedComponents(terrain), np.indices(expected.shape)
    for number in range(1, count + 1):
        inside = expected == number
        region = regions.of(rng.choice(np.argwhere(inside))[::-1])
        assert np.array_equal(regions.cells(region), inside)
        x, y = rng.uniform(0, expected.shape[::-1])
        distances = np.where(inside, np.hypot(columns + 0.5 - x, rows + 0.5 - y), np.inf)
        assert distances[regions.nearest(region, (x, y), 100)[::-1]] == distances.min()
        assert regions.nearest(region, (x, y), 0.99 * distances.min()) is None


@pytest.mark.parametrize("name", ["astar", "theta", "ara", "dstar_lite", "hybrid"])
def test_a_goal_that_is_cut_off_is_not_searched_for_again_until_the_map_changes(name, monkeypatch):
    monkeypatch.setattr(grid_planner, "_PATIENCE", 0)
    data = floor(50, 50)
    data[-40, -40:] = data[-40:, -40] = 100
    costmap = Costmap(GridMap(data), Robot(0.22))
    planner, polls = make_planner(name, costmap), []
    for start in ((1, 1), (30, 2)):
        polls.clear()
        with pytest.raises(NoPathError):
            planner.plan(start, (49.5, 49.5), cancel=lambda: polls.append(None))
    assert len(polls) <= 2  # a search asks after every slice
    assert not planner.plan((45, 45), (49.5, 49.5), tolerance=3).reached_goal
    costmap.update(965, 960, np.zeros((1, 30)))
    assert planner.plan((45, 45), (49.5, 49.5)).reached_goal
