"""What a `NoPathError` says is in the way, and a plan's least clearance."""

import copy
import math
import pickle

import numpy as np
import pytest
import shapely
from scipy import ndimage

from astar_planner import AStar, Costmap, GridMap, HybridAStar, NoPathError, Pose, Robot
from astar_planner.costmap.widest_gap import widest_gap
from astar_planner.planners import bottleneck
from astar_planner.planners.registry import PLANNERS, make_planner

START, GOAL = Pose(1, 2, 0), Pose(5, 2, 0)
CART = [(0.4, 0.25), (-0.3, 0.25), (-0.3, -0.25), (0.4, -0.25)]


def wall_with(*gaps):
    """6 x 4 m, with a wall at x = 3 m. Each gap is from one row up to another."""
    data = np.zeros((80, 120), np.int8)
    data[:, 59:61] = 100
    for low, high in gaps:
        data[low:high, 59:61] = 0
    return data


def error_of(planner, start=START, goal=GOAL, **options):
    with pytest.raises(NoPathError) as caught:
        planner.plan(start, goal, **options)
    return caught.value


@pytest.mark.parametrize("name", PLANNERS)
def test_every_planner_names_the_widest_of_the_gaps(name):
    costmap = Costmap(GridMap(wall_with((10, 17), (36, 41), (60, 68))), Robot(0.25, padding=0.02))
    error = error_of(make_planner(name, costmap))
    found = error.bottleneck
    assert (found.y, found.width, found.needed_width) == pytest.approx((3.2, 0.4, 0.54))
    assert (found.x, found.source) == (pytest.approx(3, abs=0.051), "map")
    assert "widest gap is 0.40 m at" in str(error)
    assert "needs 0.54 m" in str(error)


def widest_by_flooding(lethal, start, goal):
    """The highest clearance, at the cells' centres, corners and sides, that joins the two."""
    fine = np.zeros((2 * lethal.shape[0] + 1, 2 * lethal.shape[1] + 1), bool)
    fine[1::2, 1::2] = lethal
    fine = ndimage.binary_dilation(fine, np.ones((3, 3)))
    fine[[0, -1]] = fine[:, [0, -1]] = True
    widths = ndimage.distance_transform_edt(~fine)
    ends = [(2 * row + 1, 2 * column + 1) for column, row in (start, goal)]
    for level in np.unique(widths)[:0:-1]:
        labels, _ = ndimage.label(widths >= level, np.ones((3, 3)))
        if labels[ends[0]] == labels[ends[1]] != 0:
            return level
    return 0.0


@pytest.mark.parametrize("seed", range(60))
def test_the_width_is_that_of_a_plain_flood(seed):
    random = np.random.default_rng(seed)
    lethal = random.random((50, 70)) < random.choice([0.003, 0.02, 0.1, 0.4])
    for x, y, length in random.integers(0, 50, (random.integers(8), 3)):
        lethal[y : y + length, x + 10] = lethal[y, x : x + length // 2] = True
    lethal[14:37, :24] = lethal[14:37, 46:] = False
    start, goal = (11, 25), (58, 25)
    corners = widest_gap(np.pad(lethal, 1, constant_values=True) * np.uint8(254), start, goal, 20)
    expected = widest_by_flooding(lethal, start, goal)
    if corners is None:
        assert expected > 19.5
    else:  # the flood's points lie half a cell apart, so it errs at a slanting gap
        assert (math.dist(*corners) if corners else 0) == pytest.approx(expected, abs=0.5)


def close_by_sensor(costmap, rows):
    ys = (np.array(rows) + 0.5) * 0.05 - 2
    costmap.add_scan(Pose(2, 2), np.arctan2(ys, 0.98), np.hypot(ys, 0.98))


def close_by_zone(costmap, rows):
    mask = np.zeros((80, 120), np.int8)
    mask[rows, 55:65] = 100
    costmap.set_keep_out(GridMap(mask))


def close_by_unknown(costmap, rows):
    costmap.update(59, rows[0], np.full((len(rows), 2), -1))


CLOSERS = {"sensor": close_by_sensor, "keep_out": close_by_zone, "unknown": close_by_unknown}


@pytest.mark.parametrize("source", CLOSERS)
@pytest.mark.parametrize(("rows", "width"), [(range(50, 70), 0), (range(50, 64), 0.3)])
def test_it_names_what_narrows_or_closes_a_door(source, rows, width):
    costmap = Costmap(GridMap(wall_with((50, 70))), Robot(0.22), allow_unknown=False)
    CLOSERS[source](costmap, rows)
    found = error_of(AStar(costmap)).bottleneck
    assert (found.source, found.width) == (source, pytest.approx(width))
    assert abs(found.x - 3) < 0.15
    assert 2.5 < found.y < 3.5


def test_a_crack_in_the_map_does_not_hide_the_closed_door():
    costmap = Costmap(GridMap(wall_with((5, 7), (50, 70))), Robot(0.22))
    close_by_sensor(costmap, range(50, 70))
    error = error_of(AStar(costmap))
    assert (error.bottleneck.width, error.bottleneck.source) == (pytest.approx(0.1), "map")
    assert error.bottleneck.closed_way.source == "sensor"
    assert "A wider way is closed at (2.9" in str(error)


def test_the_edge_and_a_turned_map():
    origin = Pose(10, -3, 0.7)
    costmap = Costmap(GridMap(wall_with((74, 80)), origin=origin), Robot(0.22))
    found = error_of(AStar(costmap), origin.compose(START), origin.compose(GOAL)).bottleneck
    assert (found.source, found.width) == ("edge", pytest.approx(0.3))
    assert math.dist(found[:2], origin.compose(Pose(3, 3.85))[:2]) < 0.051


def test_a_sealed_wall_is_named_where_it_is_thinnest():
    data = wall_with()
    data[:60, 50:70] = 100
    found = error_of(AStar(Costmap(GridMap(data), Robot(0.22)))).bottleneck
    assert (found.width, found.source, round(found.x)) == (0, "map", 3)
    assert found.y > 3


def test_a_polygon_needs_its_width_or_its_turning_circle():
    costmap = Costmap(GridMap(wall_with((36, 44))), Robot(footprint=CART))
    assert error_of(HybridAStar(costmap)).bottleneck.needed_width == pytest.approx(0.5)
    assert error_of(AStar(costmap)).bottleneck.needed_width == pytest.approx(0.943, abs=1e-3)


@pytest.mark.parametrize(
    ("robot", "options"),
    [
        (Robot(footprint=[(0.8, 0.25), (-0.8, 0.25), (-0.8, -0.25), (0.8, -0.25)]), {}),
        (Robot(0.25), {"turning_radius": 1.5, "turn_in_place": False}),
    ],
)
def test_a_kinematic_planner_says_where_the_turn_does_not_fit(robot, options):
    data = np.full((200, 200), 100, np.int8)
    data[2:60, 2:60] = data[140:198, 120:180] = 0
    data[23:37, 60:157] = data[23:140, 143:157] = 0  # a corridor with a corner at (7.5, 1.5)
    planner = HybridAStar(Costmap(GridMap(data), robot), **options)
    error = error_of(planner, Pose(1.2, 1.5, 0), Pose(7.5, 8.5, math.pi / 2))
    assert error.bottleneck.is_turn
    assert math.dist(error.bottleneck[:2], (7.5, 1.5)) < 1
    assert 0.65 < error.bottleneck.width < 1.1 < error.bottleneck.needed_width
    assert "The turn does not fit at" in str(error)


def test_it_is_worked_out_only_when_asked_and_for_the_costmap_as_it_was(monkeypatch):
    calls = []
    monkeypatch.setattr(bottleneck, "widest_gap", lambda *a: calls.append(a) or widest_gap(*a))
    costmap = Costmap(GridMap(wall_with((60, 68))), Robot(0.25))
    error = error_of(AStar(costmap))
    costmap.set_map(GridMap(np.zeros((10, 10))))
    costmap.update(0, 0, [[100]])
    assert not calls
    assert error.bottleneck.width == pytest.approx(0.4)
    assert "0.40" in str(error)
    assert len(calls) == 1


def test_errors_and_plans_cross_to_other_processes():
    error = error_of(AStar(Costmap(GridMap(wall_with((60, 68))), Robot(0.25))))
    plan = AStar(Costmap(GridMap(wall_with((60, 76))), Robot(0.25))).plan(START, GOAL)
    for clone in (copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))):
        assert (str(clone(error)), clone(error).bottleneck) == (str(error), error.bottleneck)
        assert clone(plan).clearance == plan.clearance is not None


@pytest.mark.parametrize("seed", range(6))
def test_the_least_clearance_is_shapelys(seed):
    random = np.random.default_rng(seed)
    data = wall_with((20 + seed, 45))
    data[random.integers(0, 80, 3), random.integers(40, 80, 3)] = 100
    robot = Robot(footprint=CART, padding=0.02) if seed % 2 else Robot(0.2, padding=0.02)
    plan = HybridAStar(Costmap(GridMap(data), robot)).plan(START, GOAL)
    rows, columns = np.nonzero(np.pad(data, 1, constant_values=100))
    walls = shapely.union_all(
        shapely.box(*(0.05 * v for v in (columns - 1, rows - 1, columns, rows)))
    )
    steps = np.linspace(0, len(plan.poses) - 1, 10 * len(plan.poses))
    tracks = *plan.poses[:, :2].T, np.unwrap(plan.poses[:, 2])
    poses = [
        Pose(*p) for p in zip(*(np.interp(steps, range(len(t)), t) for t in tracks), strict=True)
    ]
    gaps = np.array(
        [
            walls.distance(shapely.Polygon([pose.compose(Pose(*corner))[:2] for corner in CART]))
            if seed % 2
            else walls.distance(shapely.Point(pose[:2])) - 0.2
            for pose in poses
        ]
    )
    assert plan.clearance.distance == pytest.approx(gaps.min(), abs=0.006)
    nearest = [p for p, gap in zip(poses, gaps, strict=True) if gap < gaps.min() + 0.01]
    assert min(math.dist(pose[:2], plan.clearance[1:]) for pose in nearest) < 0.01


def test_a_hollow_shelf_at_the_goal_does_not_hide_the_door():
    data = wall_with((10, 18))
    data[32:48, 84:100] = 100
    data[33:47, 85:99] = 0
    planner = AStar(Costmap(GridMap(data), Robot(0.22)))
    found = error_of(planner, goal=Pose(4.6, 2), tolerance=0.7).bottleneck
    assert (found.y, found.width) == pytest.approx((0.7, 0.4))
