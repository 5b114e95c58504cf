"""Robots, grids and costs."""

import math
import tracemalloc

import numpy as np
import pytest
import reference
from hypothesis import given
from scenes import floor, random_grid, repeatable, seeds

from astar_planner import AStar, Costmap, GridMap, MapError, Pose, Robot
from astar_planner.costmap.layers import _inflation, overlap_masks


@repeatable(300)
@given(seeds)
def test_253_is_where_the_disc_overlaps_and_other_costs_follow_nav2s_formula(seed):
    rng = np.random.default_rng(seed)
    grid, allow_unknown = random_grid(rng), rng.random() < 0.5
    # At 1.5 and 2.5 cells, the disc just touches the side of a square.
    radius = rng.choice([0, 0.1, 0.15, 0.22, 0.5, 1.5 * grid.resolution, 2.5 * grid.resolution])
    inflation, scaling = rng.choice([0, 0.2, 0.55, 1.5, 50]), rng.choice([0, 3.0, 10.0])
    threshold = rng.choice([1, 65, 100])
    costmap = Costmap(grid, Robot(radius), inflation, scaling, allow_unknown, threshold)
    expected = reference.cell_costs(
        grid.data, grid.resolution, radius, inflation, scaling, threshold, allow_unknown
    )
    assert (costmap.costs == expected).all()


@pytest.mark.parametrize("reach", [0, 1, 15, 16, 17, 32, 33, 50])
def test_distances_and_overlaps_on_each_side_of_where_their_method_changes(reach):
    lethal = np.random.default_rng(reach).random((90, 131)) < 4e-4
    rows, columns = np.indices(lethal.shape)
    offsets = [
        (np.abs(rows - row), np.abs(columns - column)) for row, column in np.argwhere(lethal)
    ]
    squared = np.min([dy**2 + dx**2 for dy, dx in offsets], axis=0)
    found = _inflation.squared_distances(lethal.view(np.uint8), reach)
    assert np.array_equal(found, np.minimum(squared, reach**2 + 1))
    gaps = np.min([np.hypot(*(np.array(each) - 0.5).clip(0)) for each in offsets], axis=0)
    overlaps = overlap_masks.at_the_centre(np.pad(lethal, 1).view(np.uint8), reach + 0.3)
    assert np.array_equal(overlaps, 253 * (gaps < reach + 0.3))


def test_a_value_of_65_is_an_obstacle_and_64_is_free():
    costmap = Costmap(GridMap([[64, 65]]), Robot(0), inflation_radius=0)
    assert costmap.costs.tolist() == [[0, 254]]


def test_arrays_are_read_only_and_the_callers_stays_its_own():
    data = floor(1, 1)
    grid = GridMap(data)
    data[0, 0] = 100
    assert grid.data[0, 0] == 0
    for array in (grid.data, Costmap(grid, Robot(0.1)).costs):
        with pytest.raises(ValueError, match="read-only"):
            array[0, 0] = 1


@pytest.mark.parametrize("dtype", ["i1", "u1", "i8", ">i2", "f4", "f8"])
def test_any_dtype_and_stride(dtype):
    data = np.arange(48).reshape(6, 8).astype(dtype)
    for view in (data.T, data[::-1, ::2], np.asfortranarray(data)):
        assert (GridMap(view).data == view).all()
        assert Costmap(GridMap(view), Robot(0.1)).costs.shape == view.shape


def test_true_is_occupied():
    assert GridMap([[True, False]]).data.tolist() == [[100, 0]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"data": [0, 0]}, "2D"),
        ({"data": [["a"]]}, "numbers"),
        ({"data": np.zeros((0, 3))}, "empty"),
        ({"data": [[255]]}, "255"),
        ({"data": [[-2]]}, "-2"),
        ({"data": [[0.9]]}, "whole"),
        ({"data": [[math.nan]]}, "nan"),
        ({"data": np.broadcast_to(0, (16385, 16384))}, "too large"),
        ({"resolution": 0}, "resolution"),
        ({"resolution": None}, "resolution"),
        ({"resolution": math.nan}, "resolution"),
        ({"origin": (math.inf, 0, 0)}, "origin"),
        ({"origin": (1e300, 0, 0)}, "origin"),
    ],
)
def test_bad_grids(arguments, cause):
    with pytest.raises(MapError, match=cause):
        GridMap(**{"data": [[0]]} | arguments)


def test_the_origins_yaw_is_honoured():
    grid = GridMap(np.zeros((20, 20)), 0.1, Pose(0, 0, math.pi / 2))
    assert grid.centre_of((10, 0)) == pytest.approx((-0.05, 1.05))
    assert grid.cell_at(-0.05, 1.05) == (10, 0)
    assert grid.cell_at(0.05, 1.05) is None


@pytest.mark.parametrize(
    ("footprint", "inscribed", "circumscribed"),
    [
        ([(-0.2, -0.4), (1, -0.4), (1, 0.4), (-0.2, 0.4)], 0.2, math.hypot(1, 0.4)),
        ([(1, 1), (1, -1), (-1, -1), (-1, 1), (1, 1)], 1, math.sqrt(2)),  # closed, clockwise
        ([(1, 1), (2, 1), (2, 2)], 0, math.sqrt(8)),  # not around the origin
    ],
)
def test_radii_of_a_polygon(footprint, inscribed, circumscribed):
    robot = Robot(footprint=footprint, padding=0.05)
    assert robot.radius == pytest.approx(inscribed + 0.05)
    assert robot.circumscribed_radius == pytest.approx(circumscribed + 0.05)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "either"),
        ({"radius": 1, "footprint": [(0, 0), (1, 0), (0, 1)]}, "either"),
        ({"radius": -0.1}, "radius"),
        ({"radius": math.nan}, "radius"),
        ({"radius": 1, "padding": -1}, "padding"),
        ({"radius": 1, "padding": "auto"}, "padding"),
        ({"footprint": [(0, 0), (1, 0)]}, "footprint"),
        ({"footprint": [(0, 0), (1, 0), (1,)]}, "footprint"),
        ({"footprint": [(0, 0), (1, 0), (0, math.nan)]}, "footprint"),
        ({"footprint": [(0, 0), (1, 0), (2, 0)]}, "no area"),
        ({"footprint": [(0, 0), (0, 0), (0, 0)]}, "no area"),
        ({"footprint": [(1, 1), (1, -1), (-2, 1), (-2, -2)]}, "crosses itself"),
    ],
)
def test_bad_robots(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Robot(**arguments)


@pytest.mark.parametrize(
    "name", ["inflation_radius", "cost_scaling_factor", "lethal_cost_threshold"]
)
@pytest.mark.parametrize("value", [-1, math.nan, math.inf, "1", None, True])
def test_bad_settings_are_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        Costmap(GridMap([[0]]), Robot(0), **{name: value})


def test_inflation_past_the_limit_is_refused():
    with pytest.raises(ValueError, match=r"inflation_radius.*2048 cells"):
        Costmap(GridMap(np.zeros((1, 3000)), 0.01), Robot(0), inflation_radius=25)


@pytest.mark.parametrize("robot", [Robot(0.2), Robot(footprint=[(0.3, 0), (-0.2, 0.2), (0, -0.2)])])
def test_costmap_and_planner_hold_at_most_24_bytes_a_cell(robot):
    data = floor(50, 50)
    tracemalloc.start()
    planner = AStar(Costmap(GridMap(data), robot))
    planner.plan(Pose(1, 1), Pose(49, 40))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 8 < peak / data.size <= 24
