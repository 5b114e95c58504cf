"""Obstacles that age, waiting for them, and planning in time among people."""

import math
from pathlib import Path

import desk
import numpy as np
import pytest
from PIL import Image
from shared_data import DATA, needs_data

from astar_planner import (
    AStar,
    Autopilot,
    Costmap,
    DStarLite,
    Follower,
    GridMap,
    HybridAStar,
    Navigator,
    Pose,
    Robot,
    Track,
    load_map,
)
from astar_planner.geometry import Velocity, travels_of, wrap
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.navigation.avoidance import Avoidance
from astar_planner.navigation.contact import must_brake
from astar_planner.navigation.navigator import State
from astar_planner.perception.observations import SensorSettings, cloud_observation
from astar_planner.perception.tracks import predicted_ways
from astar_planner.planners.timed.space_time_planner import SpaceTimePlanner, with_buffers
from astar_planner.sim.crowd_file import load_crowd
from astar_planner.sim.demo_scene import DEMO_MAP
from astar_planner.sim.driving import Driver
from astar_planner.sim.presets import PRESETS, Body, Lidar, Preset
from astar_planner.sim.scene import Disc, Door, Scene
from astar_planner.sim.trips import Trip, crossing_of

run = desk.run
MOTION = {
    "desired_linear_vel": 1.0,
    "max_linear_accel": 1.0,
    "max_angular_vel": 1.5,
    "max_angular_accel": 3.0,
}
DISC = Preset(
    Body(radius=0.25),
    Lidar("laser", 0, 720, 0, 8, period=0.1),
    1.0,
    1.5,
    {"robot_radius": 0.25, **MOTION},
)
ROBOTS = {"disc": DISC, **PRESETS}


def driver_on(grid, robot="disc", **settings):
    preset = ROBOTS[robot]
    return Driver.on(grid, preset, DriveSettings(**{**preset.settings, **settings}))


def hall(width=14, height=8):
    return GridMap(np.zeros((20 * height, 20 * width), np.int8))


def doors_at(*ys, value=0):
    """12 x 20 m, with a wall at x = 6 m that has a door 1 m wide above each y."""
    data = hall(12, 20).data.copy()
    data[:, 120] = 100
    for y in ys:
        data[20 * y : 20 * y + 20, 120] = 0
    data[200:, 100:140] = np.where(data[200:, 100:140], 100, value)
    return GridMap(data)


def see_door_shut(costmap, y, **options):
    offsets = np.linspace(-0.49, 0.49, 60)
    costmap.add_scan(
        Pose(4.5, y + 0.5), np.arctan2(offsets, 1.47), np.hypot(offsets, 1.47), **options
    )


def test_someone_who_stood_in_the_only_door_an_hour_ago_is_only_a_cost():
    costmap = Costmap(doors_at(2), Robot(0.22))
    navigator, clear = Navigator(DStarLite(costmap)), AStar(costmap).plan(Pose(1, 1), Pose(9, 1))
    see_door_shut(costmap, 2)
    navigator.set_goal(Pose(9, 1))
    assert [navigator.step(Pose(1, 1), now) for now in (0, 29)] == [State.LOST] * 2
    assert navigator.step(Pose(1, 1), 3600) is State.FOLLOWING
    assert navigator.plan.cost > clear.cost + 1
    see_door_shut(costmap, 2)
    assert navigator.step(Pose(1, 1), 3601) is State.LOST


@pytest.mark.parametrize(("other_door", "takes_it"), [(4, True), (12, False)])
def test_it_prefers_another_way_only_if_that_is_fair(other_door, takes_it):
    costmap = Costmap(doors_at(2, other_door), Robot(0.22))
    see_door_shut(costmap, 2, now=0)
    navigator = Navigator(AStar(costmap))
    navigator.set_goal(Pose(11, 2.5))
    navigator.step(Pose(1, 2.5), 100)
    assert (navigator.plan.poses[:, 1].max() > 4) == takes_it


def test_what_it_saw_on_this_trip_does_not_turn_it_back():
    costmap = Costmap(doors_at(2, 12), Robot(0.22))
    navigator = Navigator(AStar(costmap))
    navigator.set_goal(Pose(11, 2.5))
    see_door_shut(costmap, 2, now=0)
    navigator.step(Pose(1, 2.5), 0)
    detour = navigator.plan
    navigator.step(Pose(1, 2.5), 500)
    assert navigator.plan is detour


def test_an_old_low_obstacle_that_it_has_not_seen_gone_keeps_the_body_off():
    costmap = Costmap(hall(), Robot(0.22))
    pallet = np.array([(6, y, 0.1) for y in np.linspace(3.6, 4.4, 30)])
    costmap.observe(
        [cloud_observation(np.array([4, 4, 0.5]), pallet, SensorSettings(), 0.05)], now=0
    )
    through = [(x, 4, 0) for x in (5, 7)]
    costmap.age_marks(70, 100, Pose(1, 4))
    assert costmap.is_path_valid(through)
    costmap.add_scan(Pose(3, 4), np.linspace(-1, 1, 300), [math.inf] * 300, 8)  # looks over it
    costmap.age_marks(70, 101, Pose(4.4, 4))
    assert not costmap.is_path_valid(through)


@pytest.mark.parametrize("seed", range(10))
def test_when_all_has_been_cleared_the_costs_are_those_of_the_map(seed):
    random, costmap = np.random.default_rng(seed), Costmap(doors_at(2), Robot(0.22))
    fresh = costmap.costs.copy()
    for now in range(12):
        pose = Pose(*random.uniform(1, 11, 2))
        costmap.add_scan(pose, np.arange(60) / 9.5, random.uniform(0.5, 5, 60), now=now)
        costmap.age_marks(now - 3, now, pose)
        costmap.set_predictions(random.uniform(-1, 13, (now % 3, 2)))
        rebuilt = costmap.with_map(costmap.grid)
        rebuilt.set_layers(costmap.layers())
        assert (rebuilt.costs == costmap.costs).all()
    costmap.set_predictions(np.empty((0, 2)))
    costmap.clear_marks()
    assert (costmap.costs == fresh).all()


def test_a_lidar_clears_a_door_from_as_far_as_it_sees():
    driver = driver_on(load_map(DEMO_MAP), "turtlebot4", obstacle_persistence=0)
    blockers, states = [Disc(4.55 + 14.5j, 0.3), Disc(4.55 + 15.1j, 0.3)], []

    def carry_off_and_clear(robot, pilot):
        states.append(pilot.state)
        if states.count(State.LOST) == 1 and robot.scene.discs:
            robot.place(Pose(0.9, 15, 0))
            robot.scene.discs = []

    assert not driver.drive(Trip(Pose(3, 15), Pose(6, 16.8), blockers), carry_off_and_clear).problem
    assert 0 < states.count(State.LOST) < 5


def drive_to_shut_door(grid, opens_at, start=Pose(1, 2.5), **settings):  # noqa: B008
    waits, door = [], Door(6.02 + 2j, 6.02 + 3j, 0, opens_at)
    trip = Trip(start, Pose(8, 2.5), [], [door])
    result = driver_on(grid, **settings).drive(
        trip,
        lambda robot, pilot: (
            pilot.navigator.waiting and waits.append((robot.pose, pilot.navigator.waiting))
        ),
    )
    assert not result.problem
    return result, waits


@pytest.mark.parametrize("robot", ["disc", "amr"])
@pytest.mark.parametrize("start", [Pose(1, 2.5), Pose(3.5, 2.5)], ids=["far", "in sight at once"])
def test_it_waits_at_a_polite_distance_for_a_door_that_saves_a_long_way(robot, start):
    result, waits = drive_to_shut_door(doors_at(2, 18), 12, start, robot=robot)
    pose, wait = waits[-1]
    assert result.metres < 8
    assert 12 < result.seconds < 22
    assert 1.2 < 6 - pose.x < 2.2
    assert "for an obstacle at (5." in str(wait)


def test_it_goes_round_when_it_has_waited_as_long_as_that_takes_and_at_once_if_that_is_short():
    result, waits = drive_to_shut_door(doors_at(2, 12), 1000)
    assert len(waits) / 10 == pytest.approx(waits[0][1].detour, abs=1)
    assert result.metres > 20
    assert not drive_to_shut_door(doors_at(2, 5), 1000)[1]


def test_a_trip_that_begins_with_a_wait_gets_the_time_for_its_whole_route():
    slow = {"desired_linear_vel": 0.3, "robot": "turtlebot4"}
    result, waits = drive_to_shut_door(doors_at(2, 18), 1000, Pose(4.7, 2.5), **slow)
    assert (bool(waits), result.seconds > 150) == (True, True)


def test_it_waits_for_the_only_door_too_up_to_the_limit():
    result, waits = drive_to_shut_door(doors_at(2), 12)
    assert 1.2 < 6 - waits[-1][0].x < 2.2
    assert (result.seconds < 22, str(waits[0][1]).endswith("no other way")) == (True, True)
    assert len(drive_to_shut_door(doors_at(2), 12, max_wait=3.0)[1]) == pytest.approx(30, abs=1)


def test_a_goal_that_keeps_shifting_does_not_prolong_a_wait():
    costmap = Costmap(doors_at(2, 18), Robot(0.22))
    navigator, states = Navigator(AStar(costmap), speed=1.0), []
    for now in range(0, 60, 5):
        see_door_shut(costmap, 2, now=now)
        navigator.set_goal(Pose(8, 2.5 + now / 1000))
        states.append(navigator.step(Pose(4.5, 2.5), now))
    assert states == [State.WAITING] * 6 + [State.FOLLOWING] * 6  # the way round takes 29 s more


def test_a_door_on_unknown_floor_is_not_waited_for_but_is_cleared_from_afar():
    data, states = doors_at(2).data.copy(), []
    data[:, 100:] = np.where(data[:, 100:], 100, -1)
    driver = driver_on(GridMap(data))
    driver.scene = Scene(doors_at(2))
    trip = Trip(Pose(1, 2.5), Pose(8, 2.5), [], [Door(6.02 + 2j, 6.02 + 3j, 0, 10)])
    result = driver.drive(trip, lambda _, pilot: states.append(pilot.state))
    assert (result.problem, result.seconds < 20, State.WAITING in states) == ("", True, False)


def test_it_never_leaves_through_unknown_space_for_a_passing_obstacle():
    result, waits = drive_to_shut_door(doors_at(2, 10, value=-1), 30)
    assert (result.metres < 8, waits[0][1].leaves_map) == (True, True)


@needs_data
@pytest.mark.filterwarnings("ignore::astar_planner.MapWarning")
def test_the_hospitals_door_is_waited_for():
    driver = driver_on(load_map(DATA / "ros_maps/aws_hospital/hospital.yaml"), "turtlebot4")
    door = Door(6.5 - 23.9j, 6.5 - 22.2j, 0, 35)
    result = driver.drive(Trip(Pose(5, -17, -1.57), Pose(8.5, -20, 1.57), [], [door]))
    assert (result.problem, result.metres < 12) == ("", True)


WALKS = {
    "head-on": (13 + 4j, 0.5 + 4j),
    "crossing": (4.2 + 0.2j, 4.2 + 7.8j),
    "overtaking": (-1.5 + 4j, 14 + 4j),
    "slanting": (9 + 0.5j, 1 + 7j),
}


@pytest.mark.parametrize("robot", ["disc", "amr"])
@pytest.mark.parametrize("walk", WALKS)
def test_someone_who_never_yields_is_passed_untouched_and_leaves_no_trace(robot, walk):
    here, there = WALKS[walk]
    driver, timed = driver_on(hall(), robot), []
    walker = Disc(here, 0.25, (there, there), 1.5 if walk == "overtaking" else 1.3, yields=False)
    result = driver.drive(
        Trip(Pose(1.5, 4), Pose(11, 4), [walker]), lambda _, pilot: timed.append(pilot.timed_path)
    )
    assert (result.problem, result.touches) == ("", 0)
    assert any(timed)
    assert result.seconds < 17
    rows, columns = np.nonzero(driver.planner.costmap.costs == 254)
    assert (np.abs((columns + 1j * rows) / 20 - there) < 0.5).all()  # but where they stopped


@pytest.mark.parametrize("speed", [0.6, 1.3])
@pytest.mark.parametrize("aside", [-0.1, 0.0, 0.2])
def test_a_slow_robot_steps_aside_in_time_for_someone_who_comes_head_on(speed, aside):
    there = complex(-9, 4 + aside)
    walker = Disc(complex(3.5 + 7 * speed, 4 + aside), 0.25, (there, there), speed, yields=False)
    result = driver_on(hall(), "turtlebot4").drive(Trip(Pose(1.5, 4), Pose(7, 4), [walker]))
    assert (result.problem, result.touches) == ("", 0)


@needs_data
def test_a_cart_that_is_speeding_up_does_not_drive_into_someone_who_steps_out_of_a_group(run):
    office = DATA / "ros_maps/willow_garage/willow-2010-02-18-0.10.yaml"
    world = "--walkers 2 --doors 1 --localisation-noise 0.02 --longest-trip 7"
    trip = "--seed 2026 --first-trip 2074 --trips 1"
    status, out, _ = run(f"drive '{office}' --robot amr {world} {trip}")
    assert status == 0, out


def test_it_brakes_sooner_for_someone_whose_velocity_is_not_yet_known():
    discs, limits = np.array([(0.0, 0.3)]), DriveSettings(**MOTION)
    beside = Track(0.6, 1.0, 0, 0, radius=0.25, velocity_std=0.3)
    unknown = beside._replace(velocity_std=1.3)
    assert not must_brake(Pose(0, 0), Velocity(1.0), discs, [beside], limits)
    assert must_brake(Pose(0, 0), Velocity(1.0), discs, [unknown], limits)
    assert must_brake(Pose(0, 0), Velocity(1.0), discs, [beside._replace(vy=-1.0)], limits)
    assert not must_brake(Pose(0, 0), Velocity(0.1), discs, [unknown], limits)
    assert must_brake(Pose(0, 0, math.pi), Velocity(-1.0), discs, [unknown], limits)
    assert not must_brake(Pose(0, 0), Velocity(), discs, [Track(0.6, 0, 0, 0)], limits)


def test_a_robot_that_waits_steps_aside():
    walker = Disc(-14 + 2.5j, 0.25, (5.7 + 2.5j, 5.7 + 2.5j), 1.3, yields=False)
    trip = Trip(Pose(1, 2.5), Pose(8, 2.5), [walker], [Door(6.02 + 2j, 6.02 + 3j, 0, 20)])

    def leave(robot, _):
        robot.scene.discs = [disc for disc in robot.scene.discs if disc.centre.real < 5.6]

    result = driver_on(doors_at(2, 18)).drive(trip, leave)
    assert (result.problem, result.touches) == ("", 0)


@pytest.mark.parametrize("rate", [5, 40])
def test_a_walker_is_avoided_at_any_scan_rate(rate):
    preset = DISC._replace(lidar=DISC.lidar._replace(period=1 / rate))
    walker = Disc(9 + 4j, 0.25, (-1 + 4j, -1 + 4j), 1.3, yields=False)
    driver = Driver.on(hall(), preset, DriveSettings(**preset.settings))
    result = driver.drive(Trip(Pose(1, 4), Pose(7, 4), [walker]))
    assert (result.problem, result.touches) == ("", 0)


def test_it_takes_another_door_than_the_one_in_which_someone_paces():
    pacer = Disc(5.6 + 2.5j, 0.25, (5.6 + 2.5j, 6.6 + 2.5j), 0.5, yields=False)
    result = driver_on(doors_at(2, 6)).drive(Trip(Pose(1, 2.5), Pose(11, 2.5), [pacer]))
    assert (result.problem, result.touches, result.metres > 12) == ("", 0, True)


def test_an_outside_track_that_stands_is_an_obstacle_and_a_late_one_evicts_no_other():
    pilot = Autopilot(doors_at(2, 5), Robot(0.25))
    pilot.set_goal(Pose(11, 2.5))
    pilot.add_track(10.0, "in the door", Track(6, 2.5, 0, 0))
    pilot.add_track(8.0, "late", Track(9, 9, 1, 0))
    pilot.step(10.0, Pose(1, 2.5), [0], [math.inf])
    assert (len(pilot.tracks), pilot.navigator.plan.poses[:, 1].max() > 5) == (1, True)


def test_a_pose_that_comes_late_is_brought_up_to_date():
    planner = AStar(Costmap(hall(), Robot(0.25)))
    route, walker = planner.plan(Pose(1, 4), Pose(11, 4)).poses, Track(6, 4, -1.3, 0)
    avoidance = Avoidance(planner, DriveSettings(**MOTION))
    path = avoidance.step(0.0, Pose(1, 4), Velocity(0.8, 0), route, [walker], delay=0.1)
    assert tuple(path.poses[0]) == pytest.approx((1.08, 4, 0))


def test_a_route_is_dropped_if_a_footprint_cannot_turn_back_onto_it():
    data = hall(8, 4).data.copy()
    data[48:50, 66:69] = 100  # in the way of its nose, as it turns from north to east
    box = Robot(footprint=[(0.6, 0.2), (-0.2, 0.2), (-0.2, -0.2), (0.6, -0.2)])
    navigator = Navigator(HybridAStar(Costmap(GridMap(data), box), cost_weight=0))
    navigator.set_goal(Pose(7, 2))
    navigator.step(Pose(3, 2))
    straight = navigator.plan
    navigator.step(Pose(3, 2, math.pi / 2))
    assert navigator.plan is not straight
    assert navigator.plan.poses[0, 2] == pytest.approx(math.pi / 2)


def test_a_robot_that_stands_beside_its_route_gets_one_new_route():
    navigator = Navigator(AStar(Costmap(hall(), Robot(0.25))), speed=1.0)
    navigator.set_goal(Pose(7, 2))
    navigator.step(Pose(1, 2), 0)
    plans = [navigator.step(Pose(1, 2.2), now) and navigator.plan for now in range(1, 20)]
    assert [plan.poses[0, 1] for plan in plans] == [2] * 6 + [2.2] * 13
    assert plans[6] is plans[-1]


def test_a_follower_that_was_halted_starts_from_rest():
    follower, line = Follower(Robot(0.25), DriveSettings(**MOTION)), [(0, 0, 0), (9, 0, 0)]
    follower.set_path(line)
    assert [follower.command(Pose(0, 0), 0.1).linear for _ in range(12)][-1] == 1
    follower.halt()
    follower.set_path(line, times=[100, 109])
    assert follower.command(Pose(0, 0), 0.1, now=100).linear == pytest.approx(0.1)


def test_times_that_it_cannot_keep_do_not_carry_it_past_a_corner_or_the_end():
    path = np.array(
        [(x / 20, 0, 0) for x in range(120)] + [(6, y / 20, math.pi / 2) for y in range(61)]
    )
    follower, pose = Follower(Robot(0.25), DriveSettings(**MOTION)), Pose(0, 0)
    follower.set_path(path, times=np.sqrt(np.arange(181) / 20 * (np.arange(181) / 20 + 1)))
    for tick in range(400):
        pose = pose.after(follower.command(pose, 0.05, now=tick / 20), 0.05)
        assert np.hypot(*(path[:, :2] - pose[:2]).T).min() < 0.06
    assert math.dist(pose[:2], (6, 3)) < 0.05


def test_it_stops_for_what_it_sees_whatever_the_times_say():
    follower, pose = Follower(Robot(0.25), DriveSettings(**MOTION)), Pose(0, 0)
    xs = np.linspace(0, 6, 121)
    follower.set_path(np.column_stack([xs, 0 * xs, 0 * xs]), times=np.sqrt(xs * (xs + 4)))
    for tick in range(80):
        follower.command(pose, 0.1, np.array([(3.0, 0.05)]), now=tick / 10)
        pose = pose.after(follower.wheel_velocity, 0.1)
    assert 2.2 < pose.x < 2.75


def test_the_follower_keeps_to_the_times():
    follower, pose = Follower(Robot(0.25), DriveSettings(**MOTION)), Pose(0, 0)
    times = np.linspace(0, 8, 161)
    xs = np.interp(times, (0, 2, 5, 8), (0, 0.6, 0.6, 1.8))  # with a wait
    follower.set_path(np.column_stack([xs, 0 * xs, 0 * xs]), 100 + times)
    for now in times[:-1:2]:
        assert abs(pose.x - np.interp(now, times, xs)) < 0.1
        pose = pose.after(follower.command(pose, 0.1, now=100 + now), 0.1)


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize(("top_speed", "horizon"), [(1.0, 3.2), (0.3, 4.8), (0.1, 6.4)])
def test_a_timed_path_is_valid_drivable_and_ends_at_the_goal(seed, top_speed, horizon):
    random, data = np.random.default_rng(seed), hall().data.copy()
    data[random.integers(0, 160, 12), random.integers(50, 220, 12)] = 100
    origin = Pose(*random.uniform(-3, 3, 3))
    robot = (
        Robot(0.25)
        if seed % 2
        else Robot(footprint=[(0.4, 0.25), (-0.2, 0.25), (-0.2, -0.25), (0.4, -0.25)])
    )
    planner = AStar(Costmap(GridMap(data, origin=origin), robot))
    limits = DriveSettings(**MOTION | {"desired_linear_vel": top_speed})
    start, goal = origin.compose(Pose(1, 4, random.uniform(-1, 1))), origin.compose(Pose(13, 4))
    tracks = [
        Track(*origin.compose(Pose(*random.uniform(2, 7, 2)))[:2], *random.normal(0, 1, 2))
        for _ in range(6)
    ]
    route, velocity = planner.plan(start, goal).poses, Velocity(random.uniform(0, top_speed), 0)
    poses, times = SpaceTimePlanner(planner).plan(
        start, velocity, route, with_buffers(tracks, 0.35, 1), limits
    )
    assert planner.costmap.is_path_valid(poses)
    assert (tuple(poses[0]), tuple(poses[-1]), times[0]) == (start, goal, 0)
    assert (np.diff(times) >= 0).all()
    first = np.flatnonzero(times[1:] <= horizon)
    seconds = np.diff(times)[first]
    assert ((speeds := travels_of(poses)[first] / seconds) >= 0).all()
    assert speeds.max() < top_speed + 1e-9
    assert abs(speeds[0] - velocity.linear) < 0.06
    assert (np.abs(wrap(np.diff(poses[:, 2])))[first] / seconds).max() < 1.5 + 1e-9


def test_with_nothing_moving_the_drive_is_the_same_as_without_tracking():
    trip = Trip(Pose(1, 4), Pose(12, 5), [Disc(5 + 4.3j, 0.3), Disc(8 + 5j, 0.25)])
    with_it, without = (
        driver_on(hall(), avoid_moving_obstacles=on).drive(trip) for on in (True, False)
    )
    assert with_it == without


def test_predictions_as_costs_make_a_path_pass_behind_a_walker():
    costmap = Costmap(hall(), Robot(0.22))
    costmap.set_predictions(predicted_ways([Track(7, 3, 0, 1.2)]))
    poses = AStar(costmap, cost_weight=4).plan(Pose(1, 4), Pose(13, 4)).poses
    assert poses[np.abs(poses[:, 0] - 7).argmin(), 1] < 3


@needs_data
def test_recorded_crowds_are_crossed():
    crowd = load_crowd(DATA / "crowds/crowds_zara01.txt")
    driver = driver_on(crowd.floor())
    results = [driver.drive(crossing_of(crowd, 7, number)) for number in range(6)]
    assert [(result.problem, result.touches) for result in results] == [("", 0)] * 6


def test_localisation_noise_is_survived():
    driver = Driver(hall(), DISC, driver_on(hall())._setup, localisation_noise=0.03)
    walker = Disc(13 + 4j, 0.25, (0.5 + 4j, 0.5 + 4j), 1.3, yields=False)
    result = driver.drive(Trip(Pose(1.5, 4), Pose(11, 4), [walker, Disc(8 + 3j, 0.3)]))
    assert (result.problem, result.touches) == ("", 0)


def test_the_autopilot_refuses_bad_settings_and_stops_without_scans():
    with pytest.raises(ValueError, match="did you mean desired_linear_vel"):
        Autopilot(hall(), Robot(0.25), desired_linear_speed=1)
    with pytest.raises(ValueError, match="robot_radius is given by the robot"):
        Autopilot(hall(), Robot(0.25), robot_radius=1)
    pilot = Autopilot(hall(), Robot(0.25), obstacle_max_range=2.0)
    pilot.set_goal(Pose(5, 4))
    assert pilot.step(0, Pose(1, 4)) == (0, 0)
    assert pilot.step(0.1, Pose(1, 4), [0], [math.inf]).linear > 0
    assert pilot.step(0.6, Pose(1, 4)).linear > 0
    assert pilot.step(1.2, Pose(1, 4), [0], [math.nan]) == (0, 0)
    pilot.clear_goal()
    assert pilot.step(1.3, Pose(1, 4), [0], [math.inf]) == (0, 0)


def test_a_robot_that_sees_its_own_mast_still_arrives():
    follower, pose = Follower(Robot(0.22)), Pose(0, 0)
    follower.set_path([(0, 0, 0), (1, 0, 0), (1, 1, 1.57)])
    for _ in range(200):
        mast = np.array([pose.compose(Pose(-0.15, 0))[:2]])
        pose = pose.after(follower.command(pose, 0.1, mast), 0.1)
    assert math.dist(pose[:2], (1, 1)) < 0.06


def test_drive_takes_a_crowd_a_door_and_walkers_and_shows_any_trip(run):
    rows = [
        f"{frame}\t{who}\t{who + frame / 250}\t{frame / 50 * (who % 2) + who}"
        for frame in range(0, 200, 10)
        for who in (1, 2, 3)
    ]
    Path("crowd.txt").write_text("\r\n".join(rows), encoding="utf-8-sig")
    status, out, _ = run(
        "drive --crowd crowd.txt --trips 2 --desired-linear-vel 1 --gif a.gif --gif-trip 2"
    )
    assert (status, "Animation of trip 2" in out) == (0, True)
    assert Image.open("a.gif").n_frames > 5
    out = run(
        "drive map.yaml --start 1 3 --goal 5 3 --door 3 2.5 3 3.5 0 40 --localisation-noise 0.01"
    )[1]
    assert "1 of 1 arrived" in out
    assert "of 1 arrived" in run("drive map.yaml --trips 1 --walkers 2")[1]


@pytest.mark.parametrize(
    "text",
    ["", "1 2 3\n1 2 3", "frame id x y\n1 2 3 4", "0 1 0 0\n10 1 900 0", "0 1 nan 0\n1 1 0 0"],
)
def test_a_bad_crowd_file_is_named(run, text):
    Path("crowd.txt").write_text(text)
    status, _, err = run("drive --crowd crowd.txt")
    assert (status, len(err.splitlines()), "crowd.txt: " in err) == (2, 1, True)
