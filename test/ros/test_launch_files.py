"""The launch files, where `ros2 launch` is installed with this package. The test bed lacks it."""

import os
import signal
import subprocess
from contextlib import contextmanager

import harness
import pytest
from ament_index_python.packages import get_package_share_path
from nav_msgs.msg import Odometry

from astar_planner.sim.demo_scene import DEMO_MAP


@contextmanager
def launched(tmp_path, *arguments, **environment):
    file, *rest = arguments
    launch = get_package_share_path("astar_planner") / "launch" / file
    command = ["ros2", "launch", str(launch), *rest]
    environment = os.environ | {"ROS_LOG_DIR": str(tmp_path), **environment}
    with (tmp_path / "launch.log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(harness.PATIENCE)


def test_a_map_on_a_desk_with_the_launch_files_own_clock(tmp_path):
    (tmp_path / "mine.yaml").write_text("planner_node: {ros__parameters: {use_sim_time: false}}")
    client = harness.RunningPlanner(tmp_path, executables=())
    options = f"map:={DEMO_MAP}", f"params_file:={tmp_path}/mine.yaml", "use_sim_time:=true"
    with launched(tmp_path, "planner.launch.py", f"namespace:={client.namespace}", *options):
        assert client.get_parameter("use_sim_time", "planner_node") is True
        client.wait_for(lambda: client.costmaps and client.initial.get_subscription_count())
        client.set_initial_pose(24, 8, 0)
        assert client.plan(27, 8)[-1, 0] == 27


def test_closing_rviz_ends_the_launch(tmp_path):
    prefix = tmp_path / "prefix"
    for folder in ("lib/rviz2", "share/ament_index/resource_index/packages", "share/rviz2"):
        (prefix / folder).mkdir(parents=True)
    (prefix / "share/ament_index/resource_index/packages/rviz2").touch()
    (prefix / "lib/rviz2/rviz2").write_text('#!/bin/sh\ncp "$2" "$0.rviz"; sleep 3\n')
    (prefix / "lib/rviz2/rviz2").chmod(0o755)
    path = f"{prefix}:{os.environ['AMENT_PREFIX_PATH']}"
    with launched(tmp_path, "demo.launch.py", AMENT_PREFIX_PATH=path) as launch:
        launch.wait(harness.PATIENCE)
    assert "X: 15." in (prefix / "lib/rviz2/rviz2.rviz").read_text()  # the warehouse's middle


@pytest.mark.parametrize("model", ["burger_cam", "mine"])
def test_any_turtlebot3_model_gets_as_far_as_the_arguments(tmp_path, model):
    with launched(tmp_path, "turtlebot3.launch.py", "sim:=false", TURTLEBOT3_MODEL=model) as launch:
        launch.wait(harness.PATIENCE)
    assert "needs map:=" in (tmp_path / "launch.log").read_text()


def test_the_fleet_sets_off_at_once(tmp_path):
    client = harness.RunningPlanner(tmp_path, executables=())
    odometry = []
    client.node.create_subscription(Odometry, "/gus/odom", odometry.append, 1)
    with launched(tmp_path, "fleet.launch.py", "count:=7", "rviz:=false"):
        client.wait_for(lambda: odometry and odometry[-1].twist.twist.linear.x > 0.1)
