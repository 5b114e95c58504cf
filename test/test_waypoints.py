"""Paths through several goals, gentle bends, and docks."""

import math
import pickle

import numpy as np
import pytest
from drivable import sharpest_turn
from hypothesis import given
from scenes import (
    box_robot,
    floor,
    random_pose,
    repeatable,
    seeds,
    small_robot_on_a_random_grid,
)

import astar_planner as ap
from astar_planner import Costmap, DockingPlanner, GridMap, Pose, Robot
from astar_planner.control.path_segments import split_path
from astar_planner.geometry import distances_along, travels_of, turn_between
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.sim.driving import Driver
from astar_planner.sim.presets import PRESETS
from astar_planner.sim.scene import Disc, Door
from astar_planner.sim.trips import Trip

SQUARE = [Pose(2, 2), Pose(6, 2), Pose(6, 6), Pose(2, 6), Pose(2, 2, -math.pi / 2)]


def drive(grid, robot, trip, **settings):
    """How it ended, and at each scan: x, y, yaw, speed and the goals reached."""
    preset, log = PRESETS[robot], []
    outcome = Driver.on(grid, preset, DriveSettings(**{**preset.settings, **settings})).drive(
        trip, lambda it, pilot: log.append((*it.pose, it.velocity.linear, pilot.goals_reached))
    )
    return outcome, np.array(log)


def near(log, place, metres):
    return log[np.hypot(*(log[:, :2] - place[:2]).T) < metres]


@pytest.mark.parametrize("door", [0.8, 1.0, 1.4])
@pytest.mark.parametrize("name", ["astar", "theta", "dstar_lite"])
def test_a_door_is_taken_in_a_gentle_bend_and_through_its_middle(door, name):
    data = floor(8, 8)
    data[78:82] = 100
    data[78:82, 80 - round(door * 10) : 80 + round(door * 10)] = 0
    plan = ap.make_planner(name, Costmap(GridMap(data), Robot(0.22))).plan((1, 3), (1, 5))
    assert sharpest_turn(plan.poses) < 15
    assert plan.clearance.distance > min(door / 2 - 0.22, 0.33) - 0.07


def test_a_faster_robot_gets_wider_bends():
    data = floor(12, 12)
    data[:120, :120] = 100
    planner, turns = ap.AStar(Costmap(GridMap(data), Robot(0.22))), []
    for speed in (0.2, 1.5):
        planner.motion = ap.MotionSettings(desired_linear_vel=speed)
        turns.append(sharpest_turn(planner.plan((7, 1), (1, 7)).poses))
    assert turns[1] < 1.15 * math.degrees(0.1 / 1.5) < turns[0]


@pytest.mark.parametrize("name", ["astar", "dstar_lite", "hybrid"])
def test_one_plan_passes_exactly_through_each_waypoint_in_a_curve(name):
    plan = ap.make_planner(name, Costmap(GridMap(floor(8, 8)), Robot(0.2))).plan_through(SQUARE)
    places = plan.poses[[0, *plan.waypoints, -1], :2]
    assert places.tolist() == [[*pose[:2]] for pose in SQUARE]
    assert 16 < plan.length < 17
    assert sharpest_turn(plan.poses[np.append(np.diff(distances_along(plan.poses)) > 0, True)]) < 16
    assert (
        np.diff(distances_along(plan.poses))[plan.waypoints[0] - 3 : plan.waypoints[-1] + 3] > 0
    ).all()
    assert pickle.loads(pickle.dumps(plan)).duration == plan.duration > 16 / 0.22


@pytest.mark.parametrize("name", ["astar", "hybrid"])
def test_a_stop_is_on_its_own_heading(name):
    planner, stop = ap.make_planner(name, Costmap(GridMap(floor(8, 8)), Robot(0.2))), Pose(6, 2, -1)
    twice = planner.plan_through([SQUARE[0], stop, stop, SQUARE[2]])
    by_setting = planner.plan_through([SQUARE[0], stop, SQUARE[2]], stop_at_waypoints=True)
    assert twice.poses[list(twice.waypoints)].tolist() == [[*stop]]
    assert np.array_equal(twice.poses, by_setting.poses)


def test_a_car_passes_a_waypoint_in_an_aisle_at_whatever_heading_fits():
    data = floor(10, 10)
    data[60:140, :88] = data[60:140, 112:] = 100
    car = ap.HybridAStar(Costmap(GridMap(data), box_robot(1.4, 0.6)), 0.8, turn_in_place=False)
    plan = car.plan_through([(2, 1.5, 0), (5, 5), (8, 8.5, 0)])
    assert plan.poses[plan.waypoints[0], 2] == pytest.approx(math.pi / 2, abs=0.3)
    assert (travels_of(plan.poses) > 0).all()


@pytest.mark.parametrize(
    ("poses", "error", "words"),
    [
        ([(1, 1)], ValueError, "at least one goal"),
        ([(1, 1), (2, math.nan), (3, 3)], ValueError, "goal 1 must be finite"),
        ([(1, 1), (9, 9), (3, 3)], ap.OutsideMapError, r"\(9, 9\) is outside"),
        ([(1, 1)] * 10_002, ValueError, "the limit is 10,000"),
    ],
)
def test_bad_waypoints_are_named(poses, error, words):
    with pytest.raises(error, match=words):
        ap.AStar(Costmap(GridMap(floor(8, 8)), Robot(0.2))).plan_through(poses)


@repeatable(200)
@given(seeds)
def test_no_path_through_waypoints_or_into_a_dock_collides(seed):
    rng = np.random.default_rng(seed)
    costmap = small_robot_on_a_random_grid(rng)
    grid = costmap.grid
    planner = ap.make_planner(rng.choice(["astar", "hybrid"], p=[0.7, 0.3]), costmap)
    if rng.random() < 0.3:
        planner = DockingPlanner(planner, 0.2, backwards=rng.random() < 0.5)
    poses = [random_pose(rng, grid, costmap.costs < 253) for _ in range(4)]
    try:
        plan = planner.plan_through(poses, 0.2, timeout=2, stop_at_waypoints=rng.random() < 0.3)
    except ap.PlanningError:
        return
    assert costmap.is_path_valid(plan.poses)
    assert np.diff(distances_along(plan.poses)).max(initial=0) <= 1.5 * grid.resolution
    misses = np.hypot(*(plan.poses[[0, *plan.waypoints, -1], :2] - np.array(poses)[:, :2]).T)
    assert misses.max() <= (0 if plan.reached_goal else 0.2)
    assert list(plan.waypoints) == sorted(plan.waypoints)


@pytest.mark.parametrize("robot", ["turtlebot4", "amr"])
def test_the_robot_drives_a_round_without_stopping_at_a_waypoint(robot):
    trip = Trip(SQUARE[0], SQUARE[-1], [], via=SQUARE[1:-1])
    outcome, log = drive(GridMap(floor(8, 8)), robot, trip)
    assert (outcome.problem, outcome.goal_distance < 0.05) == ("", True)
    assert np.unique(log[:, 4]).tolist() == [0, 1, 2, 3, 4]
    for waypoint in trip.via:
        assert len(near(log, waypoint, 0.08))
        assert near(log, waypoint, 0.5)[:, 3].min() > 0.08


def test_it_stops_and_pauses_where_it_is_asked_to():
    stop = Pose(6, 2, 2)
    trip = Trip(SQUARE[0], SQUARE[3], [], via=[stop, stop, SQUARE[2]])
    outcome, log = drive(GridMap(floor(8, 8)), "amr", trip, waypoint_pause=5)
    at_rest = near(log, stop, 0.02)
    assert not outcome.problem
    assert 50 <= sum(turn_between(yaw, 2) < 0.03 for yaw in at_rest[:, 2]) <= 65  # scans, at 10 Hz


def test_a_long_row_of_waypoints_is_planned_a_few_at_a_time_and_driven_at_speed():
    via = [Pose(x, 2) for x in range(3, 58, 2)]
    outcome, log = drive(GridMap(floor(60, 4)), "amr", Trip(Pose(1, 2), Pose(59, 2), [], via=via))
    assert (outcome.problem, 3 < outcome.routes < 9) == ("", True)
    assert log[(log[:, 0] > 3) & (log[:, 0] < 56), 3].min() > 1.1


def test_a_later_waypoint_behind_a_shut_door_holds_up_no_earlier_one():
    data = floor(10, 6)
    data[:50, 120] = data[70:, 120] = 100
    door = Door(6 + 2.5j, 6 + 3.5j, 0, 40)
    trip = Trip(Pose(4, 3), Pose(9, 1), [], [door], via=[Pose(2, 5), Pose(8, 3)])
    outcome, log = drive(GridMap(data), "turtlebot4", trip)
    assert not outcome.problem
    assert np.flatnonzero(log[:, 4] == 1)[0] * 0.2 < 20


def test_a_waypoint_under_a_box_is_passed_within_the_tolerance():
    trip = Trip(Pose(1, 2), Pose(7, 2), [Disc(4 + 2j, 0.15)], via=[Pose(4, 2)])
    outcome, log = drive(GridMap(floor(8, 4)), "turtlebot4", trip, tolerance=0.6)
    assert (outcome.problem, outcome.shortfall, log[-1, 4]) == ("", None, 2)


def bay():
    """0.8 m wide and 1 m deep, in the north wall."""
    data = floor(10, 8)
    data[136:] = 100
    data[136:156, 92:108] = 0
    return GridMap(data)


def dock_of(backwards):
    return Pose(5, 7.2, -math.pi / 2 if backwards else math.pi / 2)


def straight_length(poses, dock):
    """Of the first poses, that lie on the dock's axis and have its heading."""
    is_on = (np.abs(poses[:, 0] - dock.x) < 1e-9) & (np.abs(poses[:, 2] - dock.yaw) < 1e-9)
    return distances_along(poses[: is_on.argmin()])[-1]


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    ("kind", "robot"), [(ap.AStar, Robot(0.25)), (ap.HybridAStar, box_robot(0.9, 0.6))]
)
def test_a_dock_is_entered_straight_and_left_the_same_way(kind, robot, backwards):
    costmap, dock, home = Costmap(bay(), robot), dock_of(backwards), Pose(2.5, 3, 0)
    planner = DockingPlanner(kind(costmap), 1.5, backwards)
    way_in, way_out = planner.plan(home, dock), planner.plan(dock, home)
    switched_on_there = DockingPlanner(kind(costmap), 1.5, backwards).plan(
        dock._replace(y=7.3), home
    )
    assert straight_length(way_in.poses[::-1], dock) >= 1.5 - 1e-9
    for plan in (way_out, switched_on_there):
        assert straight_length(plan.poses, dock) >= 1.5 - 1e-9
        assert (travels_of(plan.poses)[0] > 0) == backwards
    assert (travels_of(way_in.poses)[-1] < 0) == backwards
    assert all(costmap.is_path_valid(plan.poses) for plan in (way_in, way_out))


def test_a_replan_on_the_straight_goes_on_and_one_that_is_askew_backs_out_first():
    planner = DockingPlanner(ap.HybridAStar(Costmap(bay(), box_robot(0.9, 0.6))), 1.5)
    dock = dock_of(False)
    planner.plan(Pose(2.5, 3), dock)
    assert planner.plan(Pose(5.02, 6.2, 1.55), dock).length == pytest.approx(1, abs=0.01)
    askew = planner.plan(Pose(5.1, 6.1, 1.5), dock)
    assert travels_of(askew.poses)[0] < 0
    assert straight_length(askew.poses[::-1], dock) >= 1.5 - 1e-9


def test_a_blocked_approach_is_refused_whatever_the_tolerance():
    costmap = Costmap(bay(), Robot(0.25))
    costmap.update(99, 124, [[100]])
    with pytest.raises(ap.GoalOccupiedError, match=r"1\.5 m of approach_distance"):
        DockingPlanner(ap.AStar(costmap), 1.5).plan(Pose(2, 2), dock_of(False), tolerance=1)


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_the_amr_docks_in_a_bay_with_10_cm_a_side_and_leaves(backwards, seed):
    dock, start = dock_of(backwards), Pose(*np.random.default_rng(seed).uniform(2.2, 4.6, 3))
    trip = Trip(start, Pose(7, 3), [], via=[dock, dock], seed=seed)
    outcome, log = drive(bay(), "amr", trip, approach_distance=1.5, approach_backwards=backwards)
    assert not outcome.problem
    assert turn_between(near(log, dock, 0.02)[-3, 2], dock.yaw) < 0.02


@pytest.mark.parametrize(
    "poses", [[(1, 3, 0), (6, 3), (11, 3, 0)], [(9, 2, 1.57), (9, 7.4), (9, 1.5, -1.57)]]
)
def test_a_car_passes_a_waypoint_on_a_heading_from_which_it_can_drive_on(poses):
    data = floor(14, 8)
    data[56:64, 128:136] = 100
    car = ap.HybridAStar(Costmap(GridMap(data), Robot(0.2)), 0.8, turn_in_place=False)
    plan = car.plan_through(poses)
    assert (plan.reached_goal, plan.cusps) == (True, ())
    assert tuple(plan.poses[plan.waypoints[0], :2]) == poses[1]


@pytest.mark.parametrize("yaw", [0.235, -0.765, 2.5])
def test_a_robot_on_the_staging_pose_turns_there_and_backs_in(yaw):
    planner = DockingPlanner(ap.AStar(Costmap(GridMap(floor(10, 8)), Robot(0.18))), 1.5, True)
    start = Pose(4.995, 5.694, yaw)
    segments = split_path(planner.plan(start, Pose(5, 7.2, -math.pi / 2)).poses, start, True)
    assert [getattr(segment, "direction", 0) for segment in segments] == [0, -1, 0]


def test_a_docked_robot_waits_while_something_stands_behind_it():
    costmap = Costmap(GridMap(floor(10, 8)), Robot(0.18))
    planner, dock = DockingPlanner(ap.AStar(costmap), 1.5), Pose(5, 7.2, math.pi / 2)
    planner.plan(Pose(2, 2), dock)
    costmap.update(96, 120, np.full((8, 8), 100))
    with pytest.raises(ap.NoPathError, match="straight out of the dock"):
        planner.plan(dock, Pose(3, 3))
