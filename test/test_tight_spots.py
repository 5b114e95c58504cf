"""Planner, follower and simulated robot together, from starts that could strand a robot."""

import math
from itertools import product

import pytest
from scenes import floor

from astar_planner import GridMap, Pose
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.sim.driving import Driver
from astar_planner.sim.presets import PRESETS, Body, Lidar, Preset
from astar_planner.sim.scene import Scene
from astar_planner.sim.trips import Trip

CART = Preset(
    Body.box(back=-0.45, front=0.45, half_width=0.3),
    Lidar("lidar", 0.0, 360, 0.12, 8.0),
    top_speed=0.5,
    top_turn_rate=1.0,
    settings={"footprint": "[[0.45, 0.3], [-0.45, 0.3], [-0.45, -0.3], [0.45, -0.3]]"},
)
SNUG = CART._replace(body=Body(radius=0.21), settings={"robot_radius": 0.21})
GOAL = Pose(1.5, 1.5, 2.0)
both_ways = pytest.mark.parametrize("like_nav2", [False, True], ids=["navigator", "nav2"])


def room():
    """6 x 5 m, with a wall whose face is at x = 5."""
    data = floor(6, 5)
    data[:2] = data[-2:] = data[:, :2] = data[:, 100:] = 100
    return data


def arrives(preset, start, like_nav2, goal=GOAL, data=None, truth=None):
    """Asserts a trip without collision. `truth` is the world, if that is not as the map says."""
    grid, velocities = GridMap(room() if data is None else data), []
    driver = Driver.on(grid, preset, DriveSettings(**preset.settings), like_nav2)
    driver.scene = Scene(truth or grid)
    result = driver.drive(Trip(start, goal, []), lambda robot, _: velocities.append(robot.velocity))
    assert (result.problem, result.has_collided) == ("", False)
    assert result.goal_distance < 0.25
    assert result.seconds < 60
    return [velocity.linear for velocity in velocities]


@both_ways
@pytest.mark.parametrize("gap", [0.005, 0.02, 0.05, 0.1])
@pytest.mark.parametrize("yaw", [0, 0.3])
def test_the_waffle_leaves_a_wall_that_it_faces(gap, yaw, like_nav2):
    reach = 0.07 * math.cos(yaw) + 0.155 * math.sin(yaw)
    arrives(PRESETS["waffle"], Pose(5 - reach - gap, 2.5, yaw), like_nav2)


@both_ways
@pytest.mark.parametrize("offset", [0.001, 0.015, 0.03, 0.045])
def test_the_waffle_leaves_a_sensed_box_4_cm_from_its_side(offset, like_nav2):
    data = room()
    data[54:62, 55:65] = 100
    truth = GridMap(data, origin=Pose(0, offset))
    arrives(PRESETS["waffle"], Pose(3.05, 2.7 + offset - 0.04 - 0.155), like_nav2, truth=truth)


@both_ways
def test_a_differential_drive_backs_slowly_out_of_a_bay_and_no_further(like_nav2):
    data = room()
    data[:41, 76:] = data[59:, 76:] = 100
    speeds = arrives(CART, Pose(4.45, 2.5), like_nav2, data=data)
    assert min(speeds) >= -0.1
    assert 0.7 < -0.2 * sum(speed for speed in speeds if speed < 0) < 1.6


@both_ways
@pytest.mark.parametrize(
    ("name", "yaw"),
    # Side on, any turn of the amr would swing a corner deeper in, which docs/python.md rules out.
    [case for case in product(PRESETS, (0, math.pi / 2, math.pi)) if case != ("amr", math.pi / 2)],
)
def test_it_leaves_a_start_that_localisation_puts_5_mm_into_a_wall(name, yaw, like_nav2):
    reaches = {"burger": [0.14] * 3, "turtlebot4": [0.175] * 3, "waffle": [0.07, 0.155, 0.2]}
    reaches["amr"] = [0.45, 0.3, 0.45]
    start = Pose(5.005 - reaches[name][round(2 * yaw / math.pi)], 2.5, yaw)
    arrives(PRESETS[name], start, like_nav2, truth=GridMap(room(), origin=Pose(0.03, 0)))


@pytest.mark.parametrize("name", PRESETS)
def test_it_reaches_a_goal_as_near_a_wall_as_the_planner_allows(name):
    reaches = {"burger": 0.14 + 0.0146, "turtlebot4": 0.175 + 0.0146, "waffle": 0.07 + 0.051}
    reach = (reaches | {"amr": 0.45 + 0.051})[name]
    arrives(PRESETS[name], Pose(3, 1.5), False, goal=Pose(5 - reach, 2.5))


@pytest.mark.parametrize(
    ("preset", "cells"),
    [(PRESETS["burger"], 7), (PRESETS["turtlebot4"], 9), (PRESETS["waffle"], 9), (SNUG, 9)],
    ids=["burger", "turtlebot4", "waffle", "only its padding to spare"],
)
@pytest.mark.parametrize("start", [Pose(4, 1.5), Pose(4, 3.5, 2)])
def test_it_passes_the_narrowest_door_that_the_planner_takes(preset, cells, start):
    data = room()
    data[:45, 58:62] = data[45 + cells :, 58:62] = 100
    arrives(preset, start, False, data=data)
