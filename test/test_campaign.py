"""A seeded sample of `make campaign`, and tests that its geometry finds what it should."""

import numpy as np
import pytest
from shared_data import SHARED, needs_data

shapely = pytest.importorskip("shapely", "2")

from campaign import overlaps, refusals  # noqa: E402
from campaign.escapes import escape_fault  # noqa: E402
from campaign.geometry import BlockedCells, Disc, Polygon  # noqa: E402
from campaign.indoor_trips import CARTS  # noqa: E402
from campaign.report import run  # noqa: E402
from campaign.scenes import SHAPES  # noqa: E402

BOX = Polygon([(3, 2), (-3, 2), (-3, -2), (3, -2)])
FORK = Polygon([(3, 2), (-3, 2), (-3, -2), (3, -2), (3, -1), (0, -1), (0, 1), (3, 1)])


@pytest.mark.parametrize("shape", SHAPES)
def test_no_path_overlaps(shape):
    variants = len(overlaps.VARIANTS)
    seeds = range(2 * variants * len(SHAPES))
    report = run(overlaps.trial, [seed for seed in seeds if overlaps.shape_of(seed) == shape])
    assert report.failures == []
    assert report.done > 1000
    assert sum(key[::2] == ("planner", "paths") for key in report.counts) == variants


@pytest.mark.parametrize(
    "seed",
    [
        5651,  # a polygon that touches a corner may not pivot on it
        6380,  # a disc's clearance may not dip as it passes a corner
        6720,
        704672,  # a needle may not swing through a thin keep-out line
    ],
)
def test_the_finest_cases_of_leaving_a_start(seed):
    assert run(overlaps.trial, [seed]).failures == []


def test_a_wider_gap_or_a_narrower_robot_never_loses_a_path():
    assert run(refusals.gap_trial, range(18)).failures == []


@needs_data
@pytest.mark.parametrize("name", ["mit_building_31", "turtlebot3_house", "willow_garage"])
def test_carts_reach_what_wider_carts_reach(name):
    report = run(refusals.map_trial, [(SHARED, name, cart, range(12)) for cart in CARTS])
    assert report.failures == []
    assert all(report.counts["map, cart", f"{name}, {cart}", "paths"] for cart in CARTS)


@needs_data
@pytest.mark.parametrize(
    ("name", "cart", "seed"),
    [
        ("mit_building_31", "large", 775),  # gaps on the way, and it must pass the goal and return
        ("mit_building_31", "large", 962),  # gaps on the way, and the goal is along the map's edge
        ("nav2_tb3_sandbox", "medium", 890),  # no room to turn, and the goal is just behind it
        ("aws_small_warehouse", "large", 5052),  # the guided search is long without progress
    ],
)
def test_carts_make_the_hardest_trips(name, cart, seed):
    report = refusals.map_trial((SHARED, name, cart, [seed]))
    assert (report.failures, report.counts["map, cart", f"{name}, {cart}", "paths"]) == ([], 1)


def room():
    """30 x 30 cells, with a thin wall at x = 20..21, and a post at x = 10..11, y = 10..11."""
    blocked = np.zeros((30, 30), bool)
    blocked[3:27, 20] = blocked[10, 10] = True
    return BlockedCells(blocked)


@pytest.mark.parametrize(
    ("body", "path", "is_overlap"),
    [
        (Disc(2), [(18, 5, 0), (18, 25, 0)], False),  # touches the wall
        (Disc(2), [(18, 5, 0), (18.001, 25, 0)], True),
        (Disc(2), [(5, 1.999, 0)], True),  # the map's edge
        (Disc(0), [(15, 15, 0), (25, 15, 0)], True),
        (BOX, [(17, 5, 0), (17, 25, 0)], False),
        (BOX, [(5, 12.999, 0), (15, 12.999, 0)], True),  # only between its poses
        (BOX, [(16.4, 20, 0), (16.4, 20, 1.5)], True),  # its corner reaches 3.606
        (BOX, [(16.39, 20, 0), (16.39, 20, 1.5)], False),
        (BOX, [(16.6, 20, 3.1), (16.6, 20, -3.1)], False),  # turns the shorter way
        (BOX, [(10.5, 10.5, 0)], True),  # the post is wholly under it
        (FORK, [(5, 10.5, 0), (10, 10.5, 0)], False),
        (FORK, [(5, 10.5, 0), (10.001, 10.5, 0)], True),
    ],
)
def test_the_geometry_tells_overlapping_from_touching(body, path, is_overlap):
    assert body.overlaps_along(np.array(path, float), room()) == is_overlap


def test_the_sweep_agrees_with_dense_sampling():
    rng, cells, between_poses = np.random.default_rng(0), room(), 0
    for _ in range(300):
        path = rng.uniform((5, 5, -3), (17, 17, 3)) + rng.uniform(-1.5, 1.5, (2, 3))
        gaps = shapely.distance(FORK.at(np.linspace(*path, 200)), cells.union)
        if not 0 < gaps.min() < 0.04:  # the samples cannot tell
            assert FORK.overlaps_along(path, cells) == (gaps.min() == 0)
            between_poses += gaps.min() == 0 < gaps[[0, -1]].min()
    assert between_poses > 10


@pytest.mark.parametrize(
    ("body", "path", "fault"),
    [
        (Disc(2), [(18.5, 20, 0), (18.5, 22, 0), (17, 22, 0)], None),
        (Disc(2), [(18.5, 20, 0), (18.51, 20, 0), (17, 20, 0)], "loses clearance"),
        (Disc(2), [(18.5, 20, 0), (18.2, 20, 0)], "never gets clear"),
        (Disc(2), [(18.5, 20, 0), (17, 20, 0), (18.1, 20, 0)], "overlaps again"),
        (Disc(4.7), [(16, 15, 0), (15.6, 10.5, 0), (15.2, 15, 0)], "meets another"),
        (BOX, [(17.5, 20, 0), (17.5, 22, 0), (16, 22, 0)], None),
        (BOX, [(17.2, 20, 0), (17.2, 20, 0.01), (16, 20, 0.01)], None),  # 0.02 deeper
        (BOX, [(17.2, 20, 0), (17.2, 20, 0.02), (16, 20, 0.02)], "goes deeper"),
        (BOX, [(7.1, 10.5, 0), (15, 10.5, 0)], "goes deeper"),  # over a post at its bumper
        (BOX, [(17.9, 20, 0), (25, 20, 0)], "goes deeper"),  # through the thin wall
        (BOX, [(8.5, 10.5, 0), (15, 10.5, 0)], None),  # off a post that is under it
        (BOX, [(10.5, 10.5, 0), (15, 10.5, 0), (17.5, 10.5, 0)], "overlaps again"),
        (
            Polygon([(5, 1), (-5, 1), (-5, -1), (5, -1)]),
            [(15.5, 13, 0), (15.5, 8, 0), (14, 8, 0)],
            "meets another",
        ),
    ],
)
def test_each_rule_of_an_escape_is_enforced(body, path, fault):
    found = escape_fault(body, np.array(path, float), room())
    assert found is None if fault is None else found.startswith(fault)
