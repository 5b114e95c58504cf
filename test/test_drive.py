"""The simulated robot, and `astar-planner drive`."""

import math
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import reference
import shapely
import yaml
from hypothesis import given
from PIL import Image
from scenes import floor, random_grid, random_pose, repeatable, seeds
from shared_data import DATA, needs_data

from astar_planner import GridMap, Pose, Robot, load_map
from astar_planner.cli.main import main
from astar_planner.geometry import Velocity
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.planners.registry import PLANNERS
from astar_planner.sim.demo_scene import DEMO_MAP
from astar_planner.sim.driving import Driver
from astar_planner.sim.presets import PRESETS
from astar_planner.sim.scene import Disc, Door, Scene
from astar_planner.sim.simulated_robot import SimulatedRobot
from astar_planner.sim.trips import TripKind, TripMaker

SHORT_TRIP = f"{shlex.quote(str(DEMO_MAP))} --start 24 2 1.5 --goal 24 7 0"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(["drive", *shlex.split(line)]), *capsys.readouterr())


def shape_of(body):
    if body.radius:
        return shapely.Point(0, 0).buffer(body.radius, 64)
    return shapely.Polygon([(corner.real, corner.imag) for corner in body.corners])


@repeatable(200)
@given(seeds)
def test_contact_and_ranges_match_shapely(seed):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng)
    scene, pose, body = Scene(grid), random_pose(rng, grid), rng.choice(list(PRESETS))
    body, centre = PRESETS[body].body, random_pose(rng, grid)[:2]
    scene.discs = [Disc(complex(*centre), 0.1)]
    things = reference.squares(grid, grid.data >= 65).union(shapely.Point(centre).buffer(0.1, 256))
    placed = reference.placed(shape_of(body), pose)
    if placed.buffer(-1e-4).intersects(things) or not placed.buffer(1e-4).intersects(things):
        assert scene.touches(body, pose) == placed.intersects(things)

    origin, angles = shapely.Point(pose[:2]), rng.uniform(0, math.tau, 8)
    if not origin.intersects(things):
        for angle, found in zip(angles + pose.yaw, scene.ranges(pose, angles, 1.5), strict=True):
            end = pose.x + 1.5 * math.cos(angle), pose.y + 1.5 * math.sin(angle)
            met = shapely.LineString([pose[:2], end]).intersection(things)
            assert found == pytest.approx(
                math.inf if met.is_empty else met.distance(origin), abs=1e-3
            )


def test_the_robot_has_limits_a_noisy_lidar_and_stops_at_a_wall():
    data = floor(4, 4)
    data[:, 60] = 100
    robot = SimulatedRobot(PRESETS["burger"], Scene(GridMap(data)), Pose(1, 2, 0))
    ahead = [robot.scan()[0] for _ in range(300)]
    assert (np.mean(ahead), np.std(ahead)) == pytest.approx((2.032, 0.01), abs=0.002)
    assert robot.scan()[180] == math.inf
    robot.drive(Velocity(5, 0), 0.1)
    assert robot.velocity.linear == pytest.approx(0.1)
    robot.drive(Velocity(5, 0), 5)
    assert (robot.velocity.linear, robot.collisions) == (0.22, 0)
    robot.drive(Velocity(5, 0), 10)
    assert robot.collisions == 1
    assert robot.pose.x == pytest.approx(3 - 0.038, abs=0.012)
    assert robot.scan()[0] == -math.inf


def test_a_walker_paces_and_turns_back_before_the_robot():
    scene = Scene(GridMap(floor(6, 4)))
    scene.discs = [walker := Disc(1 + 2j, 0.2, (5 + 2j, 1 + 2j))]
    robot, places = SimulatedRobot(PRESETS["turtlebot4"], scene, Pose(4, 2)), []
    for _ in range(200):
        robot.drive(Velocity(), 0.1)
        places.append(walker.centre.real)
    assert max(places) == pytest.approx(4 - 0.171 - 0.2 - 0.25, abs=0.04)
    assert min(places[100:]) == pytest.approx(1, abs=0.04)


def test_a_passer_by_leaves_at_a_shut_door_and_comes_back_only_while_the_robot_could_stop():
    scene, body = Scene(GridMap(floor(6, 4))), PRESETS["turtlebot4"].body
    walker = Disc(1 + 2j, 0.25, (5 + 2j, 1 + 2j), 1.0, yields=False, passes_by=True)
    scene.begin([walker], [Door(3 + 1j, 3 + 3j, 0, 99)])
    for speed, is_there in (1.0, False), (0.0, True):
        for _ in range(8 if is_there else 60):
            scene.advance(0.1, body, Pose(5, 2), speed)
        assert (walker in scene.all_discs) is is_there
        assert walker.centre.real == pytest.approx(2.0 if is_there else 2.7)


def test_a_random_door_shuts_before_the_robot_can_be_there_and_each_trip_has_its_own_noise():
    maker = TripMaker(load_map(DEMO_MAP), 0.25)
    trips = [maker.make(7, number, TripKind(2, 1, 0.5, 8)) for number in range(4)]
    assert len({trip.seed for trip in trips}) == 4
    for trip in trips:
        [door] = trip.doors
        assert door.shuts_at < 8 / 0.5
        assert door.opens_at > 2 + door.distance_to(complex(*trip.start[:2])) / 0.5
        assert [disc.yields for disc in trip.discs if disc.passes_by] == [False, True]


def test_any_trip_of_a_seed_can_be_repeated_by_itself(run):
    def metres(trips):
        options = "--walkers 1 --doors 1 --localisation-noise 0.02 --longest-trip 4"
        return float(re.search(r"drove ([\d.]+) m", run(f"{options} {trips}")[1])[1])

    first, second = metres("--trips 1"), metres("--trips 1 --first-trip 2")
    assert first != second
    assert metres("--trips 2") == pytest.approx(first + second, abs=0.11)


def test_trips_repeat_and_have_obstacles_of_both_kinds():
    maker = TripMaker(load_map(DEMO_MAP), 0.25)
    trips = [maker.make(7, number) for number in range(6)]
    assert maker.make(7, 3) == trips[3] != maker.make(8, 3)
    assert all(trip.discs for trip in trips)
    assert {bool(disc.waypoints) for trip in trips for disc in trip.discs} == {True, False}


@pytest.mark.slow
def test_the_demo_goes_round_the_blocked_aisle(run, tmp_path):
    status, out, err = run("--gif demo.gif")
    assert (status, err) == (0, "")
    assert "1 of 1 arrived, 0 collided" in out
    assert float(out.split("drove ")[1].split()[0]) > 38  # the map's own route is 35 m
    with Image.open(tmp_path / "demo.gif") as gif:
        assert 120 <= gif.n_frames <= 242


@needs_data
@pytest.mark.parametrize("planner", PLANNERS)
@pytest.mark.parametrize(
    ("name", "robot"),
    [
        ("nav2_tb3_sandbox", "waffle"),
        ("nav2_depot", "turtlebot4"),
        ("aws_hospital", "burger"),
        ("willow_garage", "turtlebot4"),
    ],
)
def test_a_sample_of_trips_on_public_maps(run, name, robot, planner):
    [path] = (DATA / "ros_maps" / name).glob("*.yaml")
    status, out, _ = run(f"{shlex.quote(str(path))} --trips 2 --robot {robot} --planner {planner}")
    assert " 0 collided" in out
    if planner != "jps":  # which passes so near to things that noise can close its way
        assert (status, "2 of 2 arrived" in out) == (0, True), out


@needs_data
@pytest.mark.filterwarnings("ignore::astar_planner.MapWarning")
@pytest.mark.parametrize(
    ("name", "robot"),
    [("nav2_tb3_sandbox", "waffle"), ("nav2_depot", "turtlebot4"), ("aws_hospital", "burger")],
)
def test_a_sample_of_trips_with_a_whole_path_requested_each_second_as_under_nav2(name, robot):
    grid, preset = load_map(*(DATA / "ros_maps" / name).glob("*.yaml")), PRESETS[robot]
    driver = Driver.on(grid, preset, DriveSettings(**preset.settings), like_nav2=True)
    maker = TripMaker(grid, driver.planner.costmap.robot.circumscribed_radius)
    for number in range(2):
        result = driver.drive(maker.make(0, number))
        assert (result.problem, result.has_collided) == ("", False)
        assert result.goal_distance < 0.25
        assert result.seconds - 10 < result.routes <= result.seconds + 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            "--obstacle 24.01 2.11 0.03 --robot burger --no-allow-reversing",
            "no progress (Stopped: an obstacle",
        ),
        ("--obstacle 24 7 0.5", "it made no progress ("),
        ("--obstacle 24 4 0.3 --robot-radius 0 --inflation-radius 0", "it collided"),
    ],
)
def test_a_collision_or_a_missed_goal_is_explained_and_fails(run, options, words):
    status, out, err = run(f"{SHORT_TRIP} {options}")
    assert (status, err) == (1, "astar-planner: 1 of 1 trips failed\n")
    assert words in out


def test_a_trip_that_ends_short_of_its_goal_says_so(run):
    status, out, _ = run(f"{SHORT_TRIP} --obstacle 24 7 0.1 --tolerance 0.75")
    assert status == 0
    assert "1 of 1 arrived (1 short of the goal)" in out
    assert re.search(r"Trip 1 ended 0\.\d\d m short of the goal: it is blocked", out)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--start 1 1", "both --start and --goal"),
        (f"{SHORT_TRIP} --trips 2", "draws its own"),
        ("--trips 0", "--trips"),
        ("--doors 1", "--doors needs --trips"),
        ("--first-trip 2", "--first-trip needs --trips"),
        ("--trips 1 --longest-trip 2", "--longest-trip"),
        ("--trips 1 --seed -1", "--seed"),
        ("--obstacle 1 1 -1", "--obstacle"),
        ("--robot tank", "--robot"),
        ("--desired-linear-vel 0", "--desired-linear-vel"),
        ("--start 0 5 --goal 6 1", "touches an obstacle"),
        ("--start 6 1 --goal 99 1", "off the map"),
        ("--start -9 5 --goal 6 1", "off the map"),
    ],
)
def test_bad_input_is_one_line(run, line, cause):
    status, out, err = run(line)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize("name", PRESETS)
def test_each_parameter_file_matches_its_preset_and_covers_the_body(name):
    path = Path(__file__).parents[1] / "config" / f"{name}.yaml"
    written, preset = yaml.safe_load(path.read_text())["/**"]["ros__parameters"], PRESETS[name]
    assert written.items() >= {"robot": name, **preset.settings}.items()
    assert written["desired_linear_vel"] <= preset.top_speed
    assert written["max_angular_vel"] <= preset.top_turn_rate
    robot = Robot(written.get("robot_radius"), yaml.safe_load(written.get("footprint", "")))
    assert not robot.gaps_to(np.array(shape_of(preset.body).exterior.coords) @ (1, 1j)).any()


@pytest.mark.parametrize(
    "options",
    ["--robot burger --obstacle 24.16 2 0.1", "--robot waffle --obstacle 24 2.26 0.1"],
)
def test_the_planner_learns_of_a_box_that_is_nearer_than_the_lidars_least_range(run, options):
    status, out, _ = run(f"--start 24 2 0 --goal 26 2.6 0 {options}")
    assert status == 0, out
