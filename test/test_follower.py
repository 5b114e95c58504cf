"""The follower, on a robot that does exactly as it is told."""

import math

import numpy as np
import pytest
import reference
import shapely
from hypothesis import given
from scenes import box_robot, floor, random_footprint, repeatable, seeds

from astar_planner import (
    AStar,
    Costmap,
    Follower,
    FollowerSettings,
    GridMap,
    HybridAStar,
    Pose,
    Robot,
)
from astar_planner.control.follower import Activity
from astar_planner.geometry import Velocity

PERIOD = 0.05
ROUND = Robot(0.2)
LINE = np.column_stack([np.linspace(0, 3, 61), np.zeros((61, 2))])


def follow(path, robot=ROUND, start=None, obstacles=None, ticks=6000, delay=0, **settings):
    """The follower at the end, each pose, and each velocity."""
    follower = Follower(robot, FollowerSettings(**settings))
    follower.set_path(path)
    poses, velocities = [Pose(*(path[0] if start is None else start))], [(0.0, 0.0)] * (1 + delay)
    obstacles = None if obstacles is None else np.array(obstacles, float)
    while follower.activity is not Activity.ARRIVED and len(poses) < ticks:
        velocities.append(follower.command(poses[-1], PERIOD, obstacles))
        length, turn = np.multiply(velocities[-1 - delay], PERIOD)
        step = Pose(length * math.cos(turn / 2), length * math.sin(turn / 2), turn)
        poses.append(poses[-1].compose(step))
    return follower, np.array(poses), np.array(velocities)


def assert_ends_on(poses, goal):
    assert math.dist(poses[-1, :2], goal[:2]) <= 0.06
    assert abs(math.remainder(poses[-1, 2] - goal[2], math.tau)) <= 0.05


@repeatable(40)
@given(seeds)
def test_it_keeps_to_any_planners_path_within_its_limits_and_ends_on_the_goal(seed):
    rng = np.random.default_rng(seed)
    data = floor(6, 6)
    data[40:80, 55:65] = 100
    costmap = Costmap(GridMap(data), ROUND)
    planner = rng.choice(
        [
            AStar(costmap),
            HybridAStar(costmap),
            HybridAStar(costmap, 0),
            HybridAStar(costmap, 0.5, allow_reverse=True, turn_in_place=False),
        ]
    )
    start, goal = (Pose(rng.uniform(*xs), *rng.uniform(1, 5, 2)) for xs in [(1, 2), (4, 5)])
    path, speed = planner.plan(start, goal).poses, rng.choice([0.22, 0.5])
    follower, poses, velocities = follow(path, desired_linear_vel=speed, delay=rng.integers(3))

    assert follower.activity is Activity.ARRIVED
    assert_ends_on(poses, goal)
    assert shapely.distance(shapely.points(poses[:, :2]), reference.centre_line(path)).max() < 0.035
    assert (np.abs(velocities) <= (speed + 1e-9, 1 + 1e-9)).all()
    assert (np.abs(np.diff(velocities, axis=0)) <= (0.5 * PERIOD + 1e-9, 2 * PERIOD + 1e-9)).all()
    assert tuple(velocities[-1]) == (0, 0)


@pytest.mark.parametrize("speed", [0.22, 0.5])
@pytest.mark.parametrize("error", [0.2, 0.4, 0.55, 0.58])
def test_it_keeps_to_the_path_from_a_heading_error_too_small_to_turn_on_the_spot(speed, error):
    # The worst case for tracking, which random starts seldom draw.
    _, poses, _ = follow(LINE, start=(0, 0, error), desired_linear_vel=speed, ticks=120)
    assert poses[-1, 0] > 0.5
    assert np.abs(poses[:, 1]).max() < 0.035


def test_it_reverses_between_cusps_and_only_there():
    costmap = Costmap(GridMap(floor(6, 6)), ROUND)
    plan = HybridAStar(costmap, 0.5, True, False).plan(Pose(3, 3, 0), Pose(3, 3, math.pi))
    _, poses, velocities = follow(plan.poses)
    directions = np.sign(velocities[np.abs(velocities[:, 0]) > 0.03, 0])
    assert np.count_nonzero(np.diff(directions)) == len(plan.cusps) == 2
    assert_ends_on(poses, (3, 3, math.pi))

    backwards = LINE[::-1]
    assert follow(backwards)[2][:, 0].max() <= 0
    assert follow(backwards, allow_reversing=False)[2][:, 0].min() >= 0


def test_it_turns_the_long_way_round_if_the_path_does():
    path = np.column_stack([np.zeros((40, 2)), np.linspace(0, -1.5 * math.pi, 40)])
    _, poses, velocities = follow(path)
    assert velocities[:, 1].sum() * PERIOD == pytest.approx(-1.5 * math.pi, abs=0.05)
    assert not poses[:, :2].any()


def test_it_slows_in_a_curve_and_beside_an_obstacle():
    angles = np.linspace(0, 5, 40)
    circle = np.column_stack([0.25 * np.sin(angles), 0.25 * (1 - np.cos(angles)), angles])
    speeds = {
        "open": follow(LINE),
        "curve": follow(circle),
        "wall": follow(LINE, obstacles=[(x, 0.3) for x in np.arange(-1, 4, 0.02)]),
    }
    top = {name: velocities[:, 0].max() for name, (_, _, velocities) in speeds.items()}
    assert top["open"] == pytest.approx(0.22)
    assert max(top["curve"], top["wall"]) < 0.16
    assert all(follower.activity is Activity.ARRIVED for follower, _, _ in speeds.values())


@repeatable(60)
@given(seeds)
def test_it_stops_short_of_an_obstacle_whatever_its_shape_speed_and_direction(seed):
    rng = np.random.default_rng(seed)
    footprint = random_footprint(rng, 0.3)
    body = shapely.Polygon(footprint)
    path = LINE[:: rng.choice([1, -1])]
    point = shapely.Point(1.5, body.representative_point().y)
    follower, poses, velocities = follow(
        path,
        Robot(footprint=footprint),
        obstacles=point.coords,
        ticks=400,
        delay=2,
        desired_linear_vel=rng.choice([0.22, 0.45]),
    )
    assert follower.activity is Activity.BLOCKED
    assert tuple(velocities[-1]) == (0, 0)
    assert 0.01 < reference.placed(body, poses[-1]).distance(point) < 0.4


def test_a_polygon_does_not_turn_into_an_obstacle_but_may_leave_one():
    long_nose = Robot(footprint=[(0.6, 0.1), (-0.1, 0.1), (-0.1, -0.1), (0.6, -0.1)])
    follower, poses, _ = follow([(0, 0, 1.5)], long_nose, (0, 0, 0), [(0.3, 0.4)], ticks=200)
    assert follower.activity is Activity.BLOCKED
    assert poses[-1, 2] < math.atan2(0.4, 0.3) - 0.2
    behind_and_within = [(-0.205, 0), (-0.05, 0.05)]
    follower = Follower(ROUND)
    follower.set_path(LINE)
    assert follower.command(Pose(0, 0), PERIOD, np.array(behind_and_within)).linear > 0


@pytest.mark.parametrize("start", [(1.5, 0.4, 2), (3.3, 0.3, 0), (-0.5, 0, 3)])
def test_it_joins_a_path_from_beside_or_beyond_it(start):
    _, poses, _ = follow(LINE, start=start)
    assert_ends_on(poses, LINE[-1])
    assert poses[:, 0].min() > start[0] - 0.4


def test_it_turns_first_if_the_arc_onto_the_path_is_blocked():
    follower, *_ = follow(LINE, start=(0, 0, 0.55), obstacles=[(0.07, 0.222)], ticks=900)
    assert follower.activity is Activity.ARRIVED


def test_it_goes_straight_back_to_the_path_if_a_shallow_join_is_blocked():
    follower, *_ = follow(LINE, start=(0, 0.1, -0.3), obstacles=[(0.15, 0.26)], ticks=900)
    assert follower.activity is Activity.ARRIVED


def test_a_return_within_the_footprint_is_never_neared_unless_that_is_said_to_be_the_robot():
    for radius, may_reverse, speed in [(0, False, 0), (0, True, -0.025), (0.15, True, 0.025)]:
        settings = FollowerSettings(self_filter_radius=radius, allow_reversing=may_reverse)
        follower = Follower(ROUND, settings)
        follower.set_path(LINE)
        assert follower.command(Pose(0, 0), PERIOD, np.array([(0.1, 0)])).linear == speed


ARC = np.column_stack([np.cos(np.arange(0, 3, 0.03)), np.sin(np.arange(0, 3, 0.03)), np.zeros(100)])
LOOP = [(math.sin(angle), 1 - math.cos(angle), angle) for angle in np.linspace(0, math.tau, 99)]


@pytest.mark.parametrize(
    ("path", "start", "metres"),
    [
        pytest.param(LINE[::-1], (3, 0, 3), 3, id="no headings, straight"),
        pytest.param(ARC, (1, 0, 1.5), 3, id="no headings, curved"),
        pytest.param(LINE.repeat(2, axis=0), (0, 0, 0), 3, id="doubled"),
        pytest.param([(0, 0, 0), (2, 0, 0), (2, 0, 1.5)], (1.2, 0, 0), 0.8, id="near a last turn"),
        pytest.param([(0, 0, 0), (4, 0, 0), (4, 4, 1.57)], (2.5, 0, 0), 5.5, id="sparse"),
        pytest.param([(0, 0, 0), (2, 0, 0), (0, 0, math.pi)], (0, 0, 0), 4, id="out and back"),
        pytest.param(LOOP, (-0.35, 0, 0), 6.6, id="loop"),
        pytest.param([(-0.5, 0, 0)], (0, 0, 0), 0.5, id="one pose"),
    ],
)
def test_other_planners_paths_are_driven_forwards_to_their_end(path, start, metres):
    _, poses, velocities = follow(np.array(path, float), start=start)
    assert_ends_on(poses, path[-1])
    assert velocities[:, 0].min() >= 0
    assert velocities[:, 0].sum() * PERIOD == pytest.approx(metres, abs=0.15)
    assert len(poses) * PERIOD < 15 + metres / 0.2


@pytest.mark.parametrize("path", [[(8, 0, 0)], [(2, 0, 0), (5, 0, 0), (5, 0, 2)][::-1]])
def test_a_turn_far_away_is_not_made_here(path):
    follower, _, velocities = follow(path, start=(0, 0, 1), ticks=9)
    assert follower.activity is Activity.OFF_PATH
    assert not velocities.any()


def test_a_jump_of_localisation_does_not_stop_it():
    velocities = follow(LINE, start=(0, 0.08, 0))[2]
    assert velocities[2:100, 0].min() > 0


def test_it_stands_still_with_no_path_a_bad_one_or_one_far_away():
    assert follow(LINE, start=(1, 2, 0), ticks=9)[0].activity is Activity.OFF_PATH
    follower = Follower(ROUND)
    for bad in ([], [(0, math.nan, 0)], [(1e300, 0, 0)], [(0, 0)]):
        follower.set_path(LINE)
        assert follower.command(Pose(0, 0), 1).linear > 0
        if bad:
            with pytest.raises(ValueError, match="a path must be"):
                follower.set_path(bad)
        else:
            follower.set_path(bad)
        assert follower.command(Pose(0, 0), PERIOD) == (0, 0)


@pytest.mark.parametrize("trouble", ["the path ends", "the path leads into the wall"])
def test_an_emergency_stop_keeps_the_turn_that_leads_away_from_a_wall(trouble):
    cart, pose, wheels = box_robot(0.9, 0.6, 0), Pose(0, 0, -0.52), np.array([0.96, 1.0])
    limits = {"max_linear_accel": 1.0, "max_angular_accel": 3.0, "max_angular_vel": 1.0}
    follower = Follower(cart, FollowerSettings(desired_linear_vel=1.0, **limits))
    follower.wheel_velocity = follower._velocity = Velocity(*wheels)
    if trouble == "the path leads into the wall":
        follower.set_path(np.linspace(pose, pose.compose(Pose(3, 0)), 60), np.linspace(0, 3, 60))
    wall = np.column_stack([np.linspace(-1, 2, 300), np.full(300, -0.55)])
    for tick in range(22):
        command = follower.command(pose, PERIOD, wall, tick * PERIOD)
        wheels += np.clip(command - wheels, (-PERIOD, -3 * PERIOD), (PERIOD, 3 * PERIOD))
        pose = pose.after(Velocity(*wheels), PERIOD)
        assert reference.placed(shapely.Polygon(cart.footprint), pose).bounds[1] > -0.55
    assert wheels[0] < 0.2


def test_with_no_stop_margin_it_still_stops_short():
    _, poses, _ = follow(LINE, obstacles=[(1.5, 0)], ticks=400, stop_margin=0)
    assert np.hypot(*(poses[:, :2] - (1.5, 0)).T).min() >= 0.2
