"""Builds the plugin against stand-ins for Nav2's headers, and drives it as the server does."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import astar_planner
from astar_planner import Costmap, GridMap, Pose, Robot

HERE = Path(__file__).parent
HUMBLE, JAZZY, LYRICAL = 1, 3, 5  # Nav2's minor versions; Kilted's interface is Jazzy's
ROBOT = Robot(footprint=[(0.3, 0.2), (-0.3, 0.2), (-0.3, -0.2), (0.3, -0.2)])  # the stand-in's
ORIGIN = Pose(-1, 2)
START, GOAL = (0, 3, 0.5), (6, 3, -2)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (shutil.which("cmake") and shutil.which("c++")), reason="no C++ tools"),
]


class ServerError(Exception):
    pass


class StandInServer:
    def __init__(self, folder, release):
        stand_ins, self.folder = HERE / "stand_ins", folder
        configure = ["cmake", "-S", HERE.parents[1] / "nav2_plugin", "-B", folder / "build"]
        options = {
            "CMAKE_PREFIX_PATH": stand_ins,
            "CMAKE_INSTALL_PREFIX": folder,
            "CMAKE_CXX_FLAGS": "-Werror",
            "Python3_EXECUTABLE": sys.executable,
        }
        compile_server = ["c++", "-std=c++17", f"-DNAV2_MINOR_VERSION={release}", "-pthread"]
        source = [f"-I{stand_ins}/include", HERE / "stand_in_server.cpp", "-ldl"]
        for command in (
            [*configure, *(f"-D{name}={value}" for name, value in options.items())],
            ["cmake", "--build", folder / "build", "--target", "install"],
            [*compile_server, *source, "-o", folder / "server"],
        ):
            subprocess.run(
                command, check=True, env=os.environ | {"NAV2_STAND_IN_VERSION": str(release)}
            )

    def start(self, python_path):
        self.process = subprocess.Popen(
            [self.folder / "server", self.folder / "lib/libastar_planner_nav2_plugin.so"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": str(python_path)},
        )

    def ask(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        outcome, _, rest = self.process.stdout.readline().strip().partition(" ")
        if outcome != "ok":
            raise ServerError(f"{outcome}: {rest}")
        return rest

    def parameter(self, command, name, value):
        self.ask(command, name, type(value).__name__, value)

    def load(self, is_wall):
        np.where(is_wall, 254, 0).astype(np.uint8).tofile(self.folder / "cells")
        self.ask("costmap", self.folder / "cells", is_wall.shape[1], 0.05, *ORIGIN[:2])

    def plan(self, name, *poses):
        frame, stamp, *numbers = self.ask("plan", name, *np.ravel(poses)).split()
        assert (frame, stamp) == ("map", "12.5")
        return np.array(numbers, float).reshape(-1, 3)

    def stop(self):
        self.process.communicate()
        assert self.process.returncode == 0


def built_server(tmp_path, release):
    server = StandInServer(tmp_path, release)
    server.start(Path(astar_planner.__file__).parents[1])
    server.load(wall())
    return server


def wall(door=slice(80, 105)):
    is_wall = np.zeros((120, 160), bool)
    is_wall[:, 78:82] = True
    is_wall[door] = False
    return is_wall


def assert_goes_through(path, is_wall, *poses):
    assert Costmap(GridMap(is_wall, 0.05, ORIGIN), ROBOT).is_path_valid(path)
    assert path[[0, -1]] == pytest.approx(np.array([poses[0], poses[-1]]))
    assert all(np.isclose(path[:, :2], pose[:2]).all(axis=1).any() for pose in poses)


def test_it_serves_goals_parameters_and_the_lifecycle(tmp_path):
    server = built_server(tmp_path, JAZZY)
    index = tmp_path / "share/ament_index/resource_index/nav2_core__pluginlib__plugin/astar_planner"
    assert "astar_planner::Planner" in (tmp_path / index.read_text().strip()).read_text()

    server.parameter("override", "Bad.tolerance", "wide")
    with pytest.raises(ServerError, match=r"Bad.tolerance must be a number .* got 'wide'"):
        server.ask("configure", "Bad")
    server.parameter("override", "Car.minimum_turning_radius", 1)
    server.parameter("override", "Car.smooth_path", False)
    server.ask("configure", "GridBased")
    server.ask("configure", "Car")
    assert [server.ask("get", f"{name}.tolerance") for name in ("GridBased", "Car")] == [
        "0.5",
        "0.25",
    ]
    assert_goes_through(server.plan("GridBased", START, GOAL), wall(), START, GOAL)
    steps = np.diff(server.plan("Car", (0, 3, 1.5), (6, 3, -1.5)), axis=0)
    assert (np.abs(steps[:, 2]) <= 1.01 * np.hypot(*steps[:, :2].T)).all()

    in_the_wall = (3, 3, 0)
    assert len(server.plan("GridBased", START, in_the_wall))
    with pytest.raises(ServerError, match=r"GridBased.tolerance must be"):
        server.parameter("set", "GridBased.tolerance", -1)
    server.parameter("set", "GridBased.tolerance", 0)
    for start, goal, failure in [
        (START, in_the_wall, "GoalOccupied: the goal .* is on an obstacle"),
        (START, (50, 3, 0), "GoalOutsideMapBounds"),
        ((50, 3, 0), GOAL, "StartOutsideMapBounds"),
    ]:
        with pytest.raises(ServerError, match=f"nav2_core::{failure}"):
            server.plan("GridBased", start, goal)
    server.load(wall(door=slice(0)))
    with pytest.raises(ServerError, match="NoValidPathCouldBeFound: the robot cannot get"):
        server.plan("GridBased", START, GOAL)
    server.load(other_door := wall(door=slice(5, 30)))
    for command, stop, go in [("cancel", True, False), ("state", 14, 3)]:
        server.ask(command, stop)
        with pytest.raises(ServerError, match="PlannerCancelled"):
            server.plan("GridBased", START, GOAL)
        server.ask(command, go)
    server.parameter("set", "Car.max_planning_time", 0.0)
    with pytest.raises(ServerError, match="PlannerTimedOut"):
        server.plan("Car", START, GOAL)

    for _ in range(20):
        server.ask("unload")
        server.ask("configure", "GridBased")
        assert_goes_through(server.plan("GridBased", START, GOAL), other_door, START, GOAL)
    with pytest.raises(ServerError, match="GoalOccupied"):  # the tolerance that was set stays
        server.plan("GridBased", START, (3, 6, 0))
    assert server.ask("interrupt") == "1"  # the handler of Ctrl-C is still the server's
    server.stop()

    (tmp_path / "astar_planner.py").write_text("raise SystemExit('a broken install')")
    server.start(tmp_path)
    with pytest.raises(ServerError, match="a broken install"):
        server.ask("configure", "GridBased")
    server.stop()


def test_humble_has_one_exception_for_all(tmp_path):
    server = built_server(tmp_path, HUMBLE)
    server.ask("configure", "GridBased")
    assert_goes_through(server.plan("GridBased", START, GOAL), wall(), START, GOAL)
    with pytest.raises(ServerError, match=r"nav2_core::PlannerException: the goal .* outside"):
        server.plan("GridBased", START, (50, 3, 0))
    server.stop()


def test_lyricals_viapoints_are_passed(tmp_path):
    server = built_server(tmp_path, LYRICAL)
    server.ask("configure", "GridBased")
    poses = START, (0, 7, 0), (6, 7, 0), GOAL
    assert_goes_through(server.plan("GridBased", *poses), wall(), *poses)
    server.stop()
