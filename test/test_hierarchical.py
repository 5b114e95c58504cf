"""Hierarchical A*, against the optimal one."""

import numpy as np
import pytest
import shared_data
from hypothesis import given
from scenes import floor, random_change, random_pose, repeatable, seeds, terraces

from astar_planner import AStar, Costmap, GridMap, HierarchicalAStar, NoPathError, Robot, load_map
from astar_planner.search.termination import TerminationCondition


@repeatable(60)
@given(seed=seeds)
def test_it_follows_every_change_and_joins_what_astar_joins(seed):
    rng = np.random.default_rng(seed)
    costmap, weight = terraces(rng, 400), rng.choice([0, 2, 1000])
    planner, optimal = (kind(costmap, weight, smooth=False) for kind in (HierarchicalAStar, AStar))
    for _ in range(6):
        for _ in range(rng.choice([0, 1, 5, 80])):
            random_change(rng, costmap)
        grid, is_open = costmap.grid, costmap.terrain[1:-1, 1:-1] < 253
        if not is_open.any():
            return
        cells = [grid.cell_at(*random_pose(rng, grid, is_open)[:2]) for _ in range(2)]
        ends = [grid.centre_of(cell) for cell in cells]
        try:
            least = optimal.plan(*ends).cost
        except NoPathError:
            with pytest.raises(NoPathError):
                planner.plan(*ends)
            continue
        plan = planner.plan(*ends)
        assert costmap.is_path_valid(plan.poses)
        assert plan.cost == pytest.approx(planner.path_cost(plan.poses), rel=1e-5)
        assert least * (1 - 1e-6) <= plan.cost <= least * (plan.bound or np.inf) * (1 + 1e-6)
        fresh = HierarchicalAStar(costmap, weight, smooth=False).plan(*ends)
        assert np.array_equal(plan.poses, fresh.poses)


@pytest.mark.parametrize("column", [62, 63, 64, 65, 127, 128])
def test_a_door_on_the_side_of_a_cluster_opens_and_closes(column):
    for turned in (np.array, np.transpose):
        data = np.zeros((130, 200))
        data[:, column] = 100
        costmap = Costmap(GridMap(turned(data), 1.0), Robot(0), inflation_radius=0)
        planner, order = HierarchicalAStar(costmap), 1 if turned is np.array else -1
        ends = (1.5, 5.5)[::order], (198.5, 5.5)[::order]
        for row in (0, 63, 64, 129):
            costmap.update(*(column, row)[::order], [[0]])
            assert planner.plan(*ends).cost < 1.1 * AStar(costmap).plan(*ends).cost
            costmap.update(*(column, row)[::order], [[100]])
            with pytest.raises(NoPathError):
                planner.plan(*ends)


@pytest.mark.slow
def test_a_change_costs_only_the_clusters_that_it_touches(monkeypatch):
    data = floor(100, 100)
    data[::50, ::50] = 100
    data[1000, :-100] = 100
    costmap = Costmap(GridMap(data), Robot(0.22))
    planner = HierarchicalAStar(costmap)
    monkeypatch.setattr(TerminationCondition, "expansions_between_checks", 4096)

    def slices():
        polls = []
        planner.plan((1, 1), (1, 99), cancel=lambda: polls.append(None))
        return len(polls)

    before = slices()
    for value in [100, 0] * 50 + [100]:  # more than the costmap remembers
        costmap.update(900, 300, [[value]])
    assert slices() <= before + 4
    costmap.set_map(GridMap(np.roll(data, 7, axis=0)))
    assert slices() > 3 * before


@shared_data.needs_data
@pytest.mark.filterwarnings("ignore::astar_planner.MapWarning")
@pytest.mark.parametrize(
    "file",
    [
        "ros_maps/nav2_warehouse/warehouse.yaml",
        "ros_maps/nav2_100by100_15/100by100_15.yaml",
        "ros_maps/mit_building_31/building_31.yaml",
        "movingai/Berlin_0_1024.map",
        "movingai/16room_000.map",
        "movingai/random512-35-0.map",
    ],
)
def test_it_is_within_three_percent_in_the_mean(file):
    grid, rng = load_map(shared_data.DATA / file), np.random.default_rng(0)
    costmap = Costmap(grid, Robot(0.22))
    planners, ratios = (HierarchicalAStar(costmap), AStar(costmap)), []
    cells = np.argwhere(costmap.costs < 253)[:, ::-1]
    for pair in rng.choice(cells, (60, 2)).tolist():
        try:
            ours, least = (planner.plan(*map(grid.centre_of, pair)).cost for planner in planners)
        except NoPathError:
            continue
        ratios.append(ours / least)
    assert len(ratios) > 20
    assert 1 - 1e-6 < min(ratios) <= np.mean(ratios) < 1.03
