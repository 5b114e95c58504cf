"""Raytracing clears the obstacles that have gone, and only those."""

import math

import numpy as np
import pytest
from hypothesis import given
from scenes import floor, repeatable, seeds

from astar_planner import Costmap, GridMap, Pose, Robot
from astar_planner.perception.observations import (
    TRUSTED_AT_ANY_RANGE,
    SensorSettings,
    cloud_observation,
    scan_observation,
)

ALL_ROUND = np.radians(np.arange(360))
LIDARS = {
    "all round": ALL_ROUND,
    "forward": np.radians(np.arange(-50, 51)),
    "clockwise": np.radians(np.arange(135, -135, -0.25)),
    "sparse": np.radians(np.arange(0, 360, 5)),
}


def ranges_to(walls, pose, angles):
    """Exact ranges to line segments, each a pair of points x + iy."""
    beams = np.exp(1j * (angles + pose.yaw))
    a, b = ((np.array(walls)[:, end, None] - complex(*pose[:2])) / beams for end in (0, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        ranges = a.real + (b.real - a.real) * a.imag / (a.imag - b.imag)
    return np.where((a.imag * b.imag <= 0) & (ranges > 0), ranges, math.inf).min(axis=0)


def empty_costmap(data=None):
    return Costmap(GridMap(floor(14, 8) if data is None else data), Robot(0), inflation_radius=0)


def drive_past(costmap, y, scan):
    """Asserts that no cell is ever cleared, and returns how many are marked."""
    marked = costmap.costs == 254
    for x in np.arange(1, 13, 0.043):
        scan(Pose(x, y))
        assert not np.argwhere(marked & (costmap.costs != 254)).tolist(), x
        marked = costmap.costs == 254
    return marked[100, 128:152].sum()


@pytest.mark.parametrize("lidar", LIDARS)
@pytest.mark.parametrize("depth", [0.001, 0.025, 0.045])
@pytest.mark.parametrize(("distance", "has_wall"), [(1.4, True), (1.4, False), (0.3, True)])
def test_a_shut_door_stays_shut_while_the_robot_drives_past(lidar, depth, distance, has_wall):
    data, face, angles = floor(14, 8), 1j * (5 + depth), LIDARS[lidar]
    left, right, wall = 6.4001, 7.5999, 5.0001j
    walls = [(left + face, right + face), *((x + face, x + 5.0499j) for x in (left, right))]
    if has_wall:
        data[100:104, :128] = data[100:104, 152:] = 100
        walls += [(wall, left + wall), (right + wall, 14 + wall)]
        walls += [(x + wall, x + face) for x in (left, right)]
    costmap = empty_costmap(data)

    def scan(pose):
        costmap.add_scan(pose, angles, ranges_to(walls, pose, angles))

    assert drive_past(costmap, 5 - distance, scan) >= 23  # a jamb may hide one


@pytest.mark.parametrize("depth", [0.001, 0.025, 0.045])
def test_a_depth_camera_does_not_clear_a_door_at_the_edge_of_its_view(depth):
    costmap, angles = empty_costmap(), np.radians(np.arange(-40, 40, 0.3))
    door = [(6.4 + 1j * (5 + depth), 7.6 + 1j * (5 + depth))]

    def scan(pose):
        ends = complex(*pose[:2]) + ranges_to(door, pose, angles).clip(max=9) * np.exp(1j * angles)
        points = np.column_stack([ends.real, ends.imag, np.full(len(ends), 0.5)])
        origin = np.array([pose.x, pose.y, 0.5])
        costmap.observe([cloud_observation(origin, points, SensorSettings(), 0.05)])

    assert drive_past(costmap, 4, scan) == 24


@repeatable(30)
@given(seeds)
def test_a_long_surface_at_any_angle_keeps_its_cells(seed):
    rng, costmap = np.random.default_rng(seed), empty_costmap()
    middle, along = complex(*rng.uniform(3.9, 4.1, 2)), np.exp(1j * rng.uniform(0, math.tau))
    wall = [(middle - 9 * along, middle + 9 * along)]
    sensor = TRUSTED_AT_ANY_RANGE if rng.random() < 0.5 else SensorSettings()
    marked = costmap.costs == 254
    for _ in range(40):
        at = middle + along * complex(rng.uniform(-3, 3), rng.uniform(0.15, 3))
        pose = Pose(at.real, at.imag, rng.uniform(0, math.tau))
        ranges = ranges_to(wall, pose, ALL_ROUND)
        costmap.observe([scan_observation(pose.matrix(), ALL_ROUND, ranges, 0, 3.5, sensor, 0.05)])
        assert (costmap.costs[marked] == 254).all()
        marked = costmap.costs == 254
    assert marked.sum() > 80


@pytest.mark.parametrize("dropouts", [0, 0.3])
@pytest.mark.parametrize("gap", [0.03, 0.5])
def test_a_box_that_has_gone_is_cleared_even_beside_a_wall(gap, dropouts):
    data, rng, pose = floor(14, 8), np.random.default_rng(0), Pose(6, 3.6)
    data[100:] = 100
    costmap, wall, box = empty_costmap(data), (5.001j, 14 + 5.001j), 1j * (5 - gap)
    costmap.add_scan(pose, ALL_ROUND, ranges_to([wall, (6.4 + box, 7 + box)], pose, ALL_ROUND))
    assert (costmap.costs[:100] == 254).sum() >= 12
    for _ in range(5 if dropouts else 1):
        ranges = ranges_to([wall], pose, ALL_ROUND)
        costmap.add_scan(pose, ALL_ROUND, np.where(rng.random(360) < dropouts, math.nan, ranges))
    assert not (costmap.costs[:100] == 254).any()


@pytest.mark.parametrize("x", [6.2, 6.7, 7.0])
def test_an_obstacle_that_has_gone_from_beside_a_jamb_is_cleared_without_moving(x):
    data, pose = floor(14, 8), Pose(x, 4.4)
    data[100, :128] = data[100, 152:] = 100
    jamb = [(5.001j, 6.399 + 5.001j), (6.399 + 5.001j, 6.399 + 5.049j)]
    costmap = empty_costmap(data)
    costmap.add_scan(Pose(6.425, 4), [math.pi / 2], [1.025])
    assert costmap.costs[100, 128] == 254
    costmap.add_scan(pose, ALL_ROUND, ranges_to(jamb, pose, ALL_ROUND))
    assert costmap.costs[100, 128] == 0


def test_noise_is_filtered_near_the_lidar_but_a_thin_post_is_kept():
    rng, pose, costmap = np.random.default_rng(0), Pose(6, 4.82), empty_costmap()
    ranges = ranges_to([(5.85 + 5.02j, 6.15 + 5.02j)], pose, ALL_ROUND) + rng.normal(0, 0.01, 360)
    ranges[[70, 250]] = 0.15
    costmap.observe(
        [scan_observation(pose.matrix(), ALL_ROUND, ranges, 0, 3, SensorSettings(), 0.05)]
    )
    assert np.argwhere(costmap.costs[:100] == 254).tolist() == [[93, 118], [99, 121]]


def test_a_mapped_walls_noise_does_not_keep_an_obstacle_that_has_gone_from_before_it():
    data, rng, pose = floor(14, 8), np.random.default_rng(0), Pose(6, 4.75)
    data[100:] = 100
    costmap = empty_costmap(data)
    costmap.add_scan(pose, [1.5], [0.21])
    assert costmap.costs[99, 120] == 254
    ranges = ranges_to([(5j, 14 + 5j)], pose, ALL_ROUND) + rng.normal(0, 0.008, 360)
    costmap.observe(
        [scan_observation(pose.matrix(), ALL_ROUND, ranges, 0, 3, SensorSettings(), 0.05)]
    )
    assert not (costmap.costs[:100] == 254).any()


@pytest.mark.parametrize(
    ("beams", "radius", "marks"),
    [(60, 0.1, True), (60, 0.2, True), (8, 0.1, False), (60, 0.4, False)],
)
def test_beams_of_minus_infinity_mark_an_obstacle_but_not_the_robots_own_parts(
    beams, radius, marks
):
    costmap, pose = Costmap(GridMap(np.zeros((40, 40))), Robot(radius)), Pose(1, 1)
    ranges = np.roll([-np.inf] * beams + [np.inf] * (360 - beams), -beams // 2)
    angles = np.radians(np.arange(360))
    seen = scan_observation(pose.matrix(), angles, ranges, 0.15, 3.5, SensorSettings(), 0.05)
    costmap.observe([seen.without_body(costmap.robot, pose)], pose)
    assert (costmap.costs == 254).any() == marks
    assert costmap.is_path_valid([pose, (1.5, 1, 0)]) != marks


@pytest.mark.parametrize(
    ("beams", "nearer", "is_marked"), [(1, 0.04, False), (2, 0.04, True), (1, 0.07, True)]
)
def test_only_a_lone_return_just_off_a_mapped_wall_is_taken_for_noise(beams, nearer, is_marked):
    data = np.zeros((40, 40), np.int8)
    data[:, 30] = 100
    costmap, angles = Costmap(GridMap(data), Robot(0.1)), np.radians(np.arange(-20, 20, 0.5))
    ranges = 0.5 / np.cos(angles)
    ranges[40 : 40 + beams] -= nearer
    costmap.observe(
        [scan_observation(Pose(1, 1).matrix(), angles, ranges, 0, 8, SensorSettings(), 0.05)]
    )
    assert (costmap.costs[:, :30] == 254).any() == is_marked
