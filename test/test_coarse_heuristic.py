"""The searches that the coarse grid guides, on maps that are large enough for them to ask it."""

import numpy as np
import pytest
import reference
from hypothesis import given
from scenes import floor, random_change, repeatable, seeds

import astar_planner as ap
from astar_planner import AStar, Costmap, Dijkstra, GridMap, Robot


def rooms(rng, largest):
    """Long walls, unknown patches and expensive zones, for a robot of 2 to 8 cells."""
    shape = rng.integers(largest // 2, largest, 2)
    data, zones = np.zeros((2, *shape), np.int8)
    for layer, values in ((data, [100, 100, 100, -1]), (zones, [1, 30, 99])):
        for value in rng.choice(values, rng.integers(0, 9)):
            (row, column), sides = rng.integers(shape), rng.integers(1, largest // 2, 2)
            sides[rng.integers(2)] = rng.choice([1, 3, 20])
            layer[row : row + sides[0], column : column + sides[1]] = value
    robot = Robot(rng.choice([0.1, 0.22, 0.37]))
    costmap = Costmap(GridMap(data), robot, inflation_radius=rng.choice([0, 0.55, 1.5]))
    costmap.set_keep_out(GridMap(zones))
    return costmap


def questions(rng, costmap):
    """Pairs of open cells, as the costmap changes."""
    for _ in range(3):
        cells = np.argwhere(costmap.costs < 253)[:, ::-1]
        for ends in rng.choice(cells, (3, 2)).tolist() if len(cells) else ():
            yield [tuple(cell) for cell in ends]
        for _ in range(3):
            random_change(rng, costmap)


def cost_of(planner, *cells):
    try:
        return planner.plan(*map(planner.costmap.grid.centre_of, cells)).cost
    except ap.NoPathError:
        return np.inf


@repeatable(6)
@given(seeds)
def test_the_cost_is_that_of_a_plain_dijkstra(seed):
    rng = np.random.default_rng(seed)
    costmap = rooms(rng, 130)
    weights = reference.cell_weights(costmap.costs, np.zeros_like(costmap.costs, int), 4.0)
    start, *goals = map(tuple, rng.choice(list(weights), 20).tolist())
    least, planner = reference.dijkstra(weights, start), AStar(costmap, 4.0, smooth=False)
    for goal in goals:
        assert cost_of(planner, start, goal) == pytest.approx(0.05 * least.get(goal, np.inf))


@repeatable(120)
@given(seeds)
def test_each_keeps_its_promise_as_the_map_changes(seed):
    rng = np.random.default_rng(seed)
    costmap, seen = rooms(rng, 260), []
    options = {"cost_weight": rng.choice([0, 2, 20, 1000]), "smooth": False}
    weight = rng.choice([1.001, 1.1, 1.5, 4])
    blind, weighted = Dijkstra(costmap, **options), AStar(costmap, weight=weight, **options)
    optimal = AStar(costmap, **options), ap.ARAStar(costmap, on_path=seen.append, **options)
    any_angle = ap.ThetaStar(costmap, **options)
    for ends in questions(rng, costmap):
        least = cost_of(blind, *ends)
        for planner in optimal:
            assert cost_of(planner, *ends) == pytest.approx(least)
        assert least / 1.09 <= cost_of(any_angle, *ends) <= 1.05 * least
        if least < np.inf:
            seen.append(weighted.plan(*map(costmap.grid.centre_of, ends)))
            assert 1 <= seen[-1].bound <= weight
        assert all(plan.cost <= least * plan.bound * (1 + 1e-6) for plan in seen)
        seen.clear()


@pytest.mark.parametrize("radius", [0.22, 0.4])
def test_a_dead_end_is_not_searched_until_it_opens(radius):
    data = floor(30, 30)
    data[100:500, 400] = data[[100, 500], 100:401] = 100
    costmap, ends = Costmap(GridMap(data), Robot(radius)), ((18, 15), (23, 15))
    planner, textbook = AStar(costmap), AStar(costmap, heuristic="octile")
    guided, plain = planner.plan(*ends), textbook.plan(*ends)
    assert guided.cost == pytest.approx(plain.cost)
    assert guided.expanded < 0.6 * plain.expanded

    costmap.update(400, 440, np.zeros((40, 1)))
    assert planner.plan(*ends).cost == pytest.approx(textbook.plan(*ends).cost)
    assert planner.plan(*ends).cost < guided.cost / 2


@repeatable(15)
@given(seeds)
def test_earlier_queries_and_the_length_of_a_slice_change_nothing(seed):
    rng = np.random.default_rng(seed)
    costmap = rooms(rng, 260)
    used = AStar(costmap, weight=(weight := rng.choice([1, 1.5])))
    for ends in questions(rng, costmap):
        if cost_of(used, *ends) < np.inf:
            poses = [costmap.grid.centre_of(cell) for cell in ends]
            again, _ = used.record(*poses, every=97)
            fresh = AStar(costmap, weight=weight).plan(*poses)
            assert again.expanded == fresh.expanded
            assert np.array_equal(again.poses, fresh.poses)
