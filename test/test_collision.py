"""`is_path_valid`, against Shapely."""

import math

import numpy as np
import pytest
import reference
from hypothesis import given
from scenes import floor, random_footprint, random_grid, random_pose, repeatable, seeds

from astar_planner import AStar, Costmap, GridMap, HybridAStar, Pose, Robot

LONG_NOSE = Robot(footprint=[(-0.2, -0.4), (1.0, -0.4), (1.0, 0.4), (-0.2, 0.4)])


def one_obstacle(robot, x, y):
    data = floor(6, 6)
    data[int(y / 0.05), int(x / 0.05)] = 100
    return Costmap(GridMap(data), robot)


@repeatable(400)
@given(seeds)
def test_a_round_robots_path_is_valid_exactly_when_it_overlaps_nothing(seed):
    rng = np.random.default_rng(seed)
    grid, allow_unknown = random_grid(rng), rng.random() < 0.5
    robot = Robot(rng.choice([0, 0.01, 0.1, rng.uniform(0, 0.2)]), padding=rng.choice([0, 0, 0.02]))
    costmap = Costmap(grid, robot, allow_unknown=allow_unknown)
    solid = reference.solid_cells(grid.data, allow_unknown)
    poses = np.array(
        [random_pose(rng, grid, costmap.costs < 253) for _ in range(rng.integers(1, 4))]
    )
    gaps = [reference.disc_gap(grid, solid, robot.radius, part) for part in (poses[:1], poses)]
    if gaps[0] > 0:
        assert costmap.is_path_valid(poses) == (gaps[1] > 0)
    elif costmap.is_path_valid(poses):
        assert reference.overlap_fault(grid, solid, Robot(robot.radius), poses) is None


@pytest.mark.parametrize("origin", [(0, 0, 0), (-31.7, 12.3, 2.1)])
@pytest.mark.parametrize("wall", ["occupied", "unknown", "keep-out", "edge"])
def test_touching_is_not_overlap(wall, origin):
    data = floor(3, 0.45) if wall == "edge" else np.pad(floor(3, 0.45), 1, constant_values=100)
    grid = GridMap({"unknown": -(data // 100), "keep-out": 0 * data}.get(wall, data), 0.05, origin)
    ends = [Pose(*grid.to_world(column, grid.height / 2), origin[2]) for column in (10.5, 50.5)]
    for radius, fits in [(0.225, True), (0.225 + 1e-6, False)]:
        costmap = Costmap(grid, Robot(radius), allow_unknown=False)
        if wall == "keep-out":
            costmap.set_keep_out(GridMap(data, 0.05, origin))
        assert costmap.is_path_valid(ends) == fits
        assert (costmap.costs < 253).any() == fits
        for planner in (AStar(costmap), HybridAStar(costmap)) if fits else ():
            assert planner.plan(*ends).length == pytest.approx(2)


@repeatable(400)
@given(seeds)
def test_a_polygon_is_valid_exactly_when_it_touches_nothing(seed):
    rng = np.random.default_rng(seed)
    grid, allow_unknown = random_grid(rng), rng.random() < 0.5
    cell = grid.resolution
    footprint, padding = random_footprint(rng, rng.uniform(0.5, 6) * cell), rng.choice([0, cell])
    costmap = Costmap(
        grid, Robot(footprint=footprint, padding=padding), allow_unknown=allow_unknown
    )
    solid = reference.solid_cells(grid.data, allow_unknown)
    start = random_pose(rng, grid, costmap.costs < 253)
    poses = np.array([start, start + rng.uniform(-1, 1, 3) * (3 * cell, 3 * cell, 2)])

    gap = reference.polygon_gap(grid, solid, footprint, poses, samples=400)
    if costmap.is_path_valid(poses):
        first, last = (reference.polygon_gap(grid, solid, footprint, [pose]) for pose in poses)
        if first:
            assert gap > (padding if first > padding + 0.005 * cell else min(first, padding) / 2)
        else:
            assert reference.overlap_fault(grid, solid, costmap.robot, poses) is None
        assert last > padding
    elif all(grid.cell_at(x, y) for x, y, _ in poses):
        assert gap < padding + 0.05 * cell


def test_the_footprint_is_filled():
    costmap = one_obstacle(LONG_NOSE, 3.6, 3.0)
    assert not costmap.is_path_valid([(3, 3, 0)])
    assert costmap.is_path_valid([(3, 3, math.pi)])


def test_a_turn_on_the_spot_sweeps_an_area():
    costmap = one_obstacle(LONG_NOSE, 3 + 0.9 * math.sqrt(0.5), 3 + 0.9 * math.sqrt(0.5))
    east, north = (3, 3, 0), (3, 3, math.pi / 2)
    assert costmap.is_path_valid([east])
    assert costmap.is_path_valid([north])
    assert not costmap.is_path_valid([east, north])
    assert costmap.is_path_valid([east, (3, 3, -2), (3, 3, -4), north])  # the long way round


@pytest.mark.parametrize("side", [-0.9, 0.9])
def test_a_half_turn_must_be_clear_either_way(side):
    assert not one_obstacle(LONG_NOSE, 3, 3 + side).is_path_valid([(3, 3, 0), (3, 3, math.pi)])


def test_an_obstacle_may_stand_between_the_forks():
    forks = [(-0.3, -0.4), (1, -0.4), (1, -0.3), (0.2, -0.3), (0.2, 0.3), (1, 0.3), (1, 0.4)]
    costmap = one_obstacle(Robot(footprint=[*forks, (-0.3, 0.4)]), 3.6, 3.0)
    assert costmap.is_path_valid([(2, 3, 0), (3, 3, 0)])
    assert not costmap.is_path_valid([(2, 3, 0), (3.5, 3, 0)])


@pytest.mark.parametrize("data", [[[0, 100], [100, 0]], [[0, 100], [0, 0]], [[0, 0], [100, 0]]])
def test_a_diagonal_needs_both_side_cells(data):
    costmap = Costmap(GridMap(data, 1.0), Robot(0))
    assert not costmap.is_path_valid([(0.5, 0.5, 0), (1.5, 1.5, 0)])


def test_the_band_may_be_left_but_not_entered_followed_or_stayed_in():
    data = floor(4, 2)
    data[0] = 100
    costmap = Costmap(GridMap(data), Robot(0.3))
    inside, clear = Pose(1, 0.2), Pose(1, 1)
    assert costmap.is_path_valid([inside, clear])
    assert not costmap.is_path_valid([clear, inside])
    assert not costmap.is_path_valid([inside])
    assert not costmap.is_path_valid([inside, Pose(1, 0.12), clear])
    assert not costmap.is_path_valid([inside, Pose(3, 0.2), Pose(3, 1)])
    assert not costmap.is_path_valid([inside, clear, inside, clear])


@pytest.mark.parametrize("robot", [Robot(0.1), LONG_NOSE])
def test_paths_that_are_not_paths(robot):
    costmap = Costmap(GridMap(floor(6, 6)), robot)
    assert not costmap.is_path_valid([])
    for pose in [(-0.01, 3, 0), (6, 3, 0), (1e200, 3, 0), (math.nan, 3, 0), (3, 3, math.inf)]:
        assert not costmap.is_path_valid([(3, 3, 0), pose])
        assert not costmap.is_path_valid([pose, (3, 3, 0)])
    with pytest.raises(ValueError, match="shape"):
        costmap.is_path_valid([(3, 3)])
