"""`is_path_valid`, against Shapely."""

import math

import numpy as np
import pytest
import reference
from hypothesis import given
from scenes import floor, random_footprint, random_grid, random_pose, repeatable, seeds

from astar_planner import Costmap, GridMap, Pose, Robot

LONG_NOSE = Robot(footprint=[(-0.2, -0.4), (1.0, -0.4), (1.0, 0.4), (-0.2, 0.4)])


def one_obstacle(robot, x, y):
    data = floor(6, 6)
    data[int(y / 0.05), int(x / 0.05)] = 100
    return Costmap(GridMap(data), robot)


@repeatable(400)
@given(seeds)
def test_a_round_robots_centre_may_not_meet_a_blocked_cell(seed):
    rng = np.random.default_rng(seed)
    grid, allow_unknown = random_grid(rng), rng.random() < 0.5
    costmap = Costmap(grid, Robot(rng.choice([0, 0.1])), allow_unknown=allow_unknown)
    blocked = np.isin(costmap.costs, (253, 254)) | ((grid.data < 0) & (not allow_unknown))
    if blocked.all():
        return
    poses = np.array([random_pose(rng, grid, ~blocked) for _ in range(rng.integers(1, 4))])
    hits = reference.centre_line(poses).intersects(reference.squares(grid, blocked))
    assert costmap.is_path_valid(poses) != hits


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
    solid = (grid.data >= 65) | ((grid.data < 0) & (not allow_unknown))
    start = random_pose(rng, grid, costmap.costs < 253)
    poses = np.array([start, start + rng.uniform(-1, 1, 3) * (3 * cell, 3 * cell, 2)])

    gap = reference.polygon_gap(grid, solid, footprint, poses, samples=400)
    if costmap.is_path_valid(poses):
        first, last = (reference.polygon_gap(grid, solid, footprint, [pose]) for pose in poses)
        assert gap > (padding if first > padding + 0.005 * cell else min(first, padding) / 2)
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
