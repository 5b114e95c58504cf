"""One fault at a time: goals that come too fast, exceptions, a pause and a shutdown."""

import itertools
import math
from contextlib import contextmanager

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
import pytest
from harness import (
    goal_message,
    header,
    map_message,
    patch_message,
    poses_of,
    scan_message,
    transform_message,
)
from map_msgs.msg import OccupancyGridUpdate
from nav2_client import ABORTED, SUCCEEDED, floor
from nav_msgs.msg import Path
from sabotaged import BAD_CALLBACK, BAD_FRAME, BAD_TAKE, MUTES, RAISES, SLOW, VERY_SLOW
from sabotaged_clients import SabotagedNode, SabotagedServer
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Empty

start_planner, start_shared_planner = harness.start_planner, harness.start_shared_planner


@contextmanager
def repeating(client, publisher, make_message):
    timer = client.node.create_timer(0.05, lambda: publisher.publish(make_message()))
    yield
    client.node.destroy_timer(timer)


def wait_for_path(planner, condition):
    planner.wait_for(lambda: planner.paths and condition(poses_of(planner.paths[-1])))


def wait_for_no_path(planner):
    wait_for_path(planner, lambda poses: not poses.size)


@pytest.fixture(scope="module")
def node(start_shared_planner):
    return start_shared_planner(kind=SabotagedNode)


@pytest.fixture
def robot(node):
    """With a path out, and nothing left of the test before."""
    assert node.set_parameter("robot_radius", 0.22).successful
    node.place_robot(1, 1, 0)
    node.set_map(floor(6, 4))
    x = 2 + len(node.paths) / 1000
    node.goal.publish(goal_message(x, 1))
    wait_for_path(node, lambda poses: poses.size and poses[-1, 0] == x)
    node.status_with(f"to ({x:g}, 1)")
    node.take_paths()
    return node


@pytest.fixture(scope="module")
def server(start_shared_planner):
    """In a simulation that is paused."""
    options = {"kind": SabotagedServer, "costmap": {"filters": []}}
    return start_shared_planner("-p", "use_sim_time:=true", **options).bring_up(floor(6, 4))


def test_goals_that_come_faster_than_it_plans(robot):
    steps = itertools.count()

    def moving_target():
        return goal_message(4 + 0.3 * math.sin(next(steps) / 10), 3, VERY_SLOW)

    with repeating(robot, robot.goal, moving_target):
        wait_for_path(robot, lambda poses: poses.size and poses[-1, 1] == 3)

    # Each of these is far from the others, and only the last will be planned.
    robot.goal.publish(goal_message(2, 1))
    wait_for_path(robot, lambda poses: poses.size and poses[-1, 1] == 1)
    robot.statuses.clear()
    places = itertools.cycle(itertools.product((2, 3.5, 5), (0.5, 2, 3.5)))
    with repeating(robot, robot.goal, lambda: goal_message(*next(places), VERY_SLOW)):
        wait_for_no_path(robot)
        robot.status_with("faster than they can be planned")
    robot.goal.publish(goal_message(5.5, 1, SLOW))
    wait_for_path(robot, lambda poses: poses.size and poses[-1, 0] == 5.5)


def test_one_cancelled_search_is_no_stream(robot):
    robot.goal.publish(goal_message(5, 1, VERY_SLOW))
    wait_for_no_path(robot)
    robot.goal.publish(goal_message(2, 3))
    wait_for_path(robot, lambda poses: poses.size and poses[-1, 1] == 3)
    robot.wait_for(lambda: any("to (2, 3)" in status.message for status in robot.statuses))
    assert not any("faster" in status.message for status in robot.statuses)


def test_a_stream_of_goals_does_not_wait_for_tf_for_ever(robot):
    with repeating(robot, robot.goal, lambda: goal_message(2, 1, frame="nowhere")):
        wait_for_no_path(robot)
        robot.status_with("Goal refused")

    def ahead_of_tf():
        return goal_message(1, 2, frame="camera", seconds=200)

    robot.tf.publish(transform_message("map", "camera", (3, 0, 0), seconds=100))
    with repeating(robot, robot.goal, ahead_of_tf):
        wait_for_path(robot, np.size)
    assert poses_of(robot.paths[-1])[-1, :2].tolist() == [4, 2]


def test_a_robot_that_grows_in_mid_search_gets_no_path_for_its_old_size(robot):
    data = floor(6, 4)
    data[:30, 60] = data[46:, 60] = 100
    robot.set_map(data)
    robot.goal.publish(goal_message(5, 1, VERY_SLOW))
    wait_for_no_path(robot)  # which shows that the search has run for a second
    assert robot.set_parameter("robot_radius", 0.5).successful
    robot.status_with("every way is closed")
    assert not any(path.poses for path in robot.take_paths())


def test_a_blocked_path_is_withdrawn_before_a_long_search_ends(robot):
    patches = robot.publisher(OccupancyGridUpdate, "map_updates")
    robot.goal.publish(goal_message(5, 1, VERY_SLOW))
    robot.status_with("to (5, 1)")
    wait_for_path(robot, lambda poses: poses.size and poses[-1, 0] == 5)
    failures = robot.log.count("Cannot plan")
    patches.publish(patch_message(60, 0, np.full((80, 1), 100)))
    wait_for_no_path(robot)
    assert robot.log.count("Cannot plan") == failures
    robot.status_with("every way is closed")


def test_the_node_outlives_exceptions(robot):
    assert not robot.plan(3, 1, RAISES).size
    robot.status_with("unexpected SabotageError")
    assert robot.plan(3, 2).size
    assert not robot.plan(3, 1, frame=BAD_FRAME).size
    assert robot.plan(3, 2).size

    robot.map.publish(map_message(floor(1, 1), frame=BAD_FRAME))
    robot.status_with("Map ignored: unexpected")
    robot.publisher(Empty, BAD_CALLBACK).publish(Empty())
    robot.wait_for(lambda: "spin_once" in robot.log)
    robot.statuses.clear()
    robot.publisher(LaserScan, "scan").publish(scan_message([1.0] * 4, BAD_FRAME))
    robot.status_with("Cannot plan: unexpected")
    robot.goal.publish(goal_message(4, 1, MUTES))
    robot.spin_for(2)
    robot.goal.publish(goal_message(4, 3))
    wait_for_path(robot, lambda poses: poses.size and poses[-1, 1] == 3)


def test_the_server_outlives_exceptions(server):
    assert server.failure((3, 1, RAISES)) == (200, "unexpected SabotageError('at 3.000000')")
    assert server.route((3, 2)).size

    server.publisher(Empty, BAD_CALLBACK).publish(Empty())
    server.wait_for(lambda: "spin_once" in server.log)
    server.publisher(LaserScan, "scan").publish(scan_message([1.0] * 4, BAD_FRAME))
    server.status_with("No costmap: unexpected")
    path = Path(header=header(BAD_FRAME), poses=[goal_message(1, 1)])
    assert not server.ask("IsPathValid", "is_path_valid", path=path).is_valid
    assert server.route((4, 1, MUTES)).size
    assert server.failure((50, 50))[0] == 204
    server.spin_for(1)
    assert server.route((4, 3)).size


def test_a_node_that_can_receive_no_more_ends(tmp_path):
    planner = SabotagedNode(tmp_path)
    try:
        planner.publisher(Empty, BAD_TAKE).publish(Empty())
        assert planner.processes[0].wait(harness.PATIENCE) == 1
    finally:
        planner.stop()
        planner.node.destroy_node()


def test_open_goals_are_answered_when_the_server_is_stopped(start_planner):
    server = start_planner(kind=SabotagedServer).bring_up(floor(3, 3))
    handles = server.send([(2, 1, VERY_SLOW)] * 30), server.send((2, 2))
    results = [handle.get_result_async() for handle in handles]
    server.spin_for(1)
    assert server.stop() == [0]
    server.processes.clear()
    assert [server.result_of(result).status for result in results] == [ABORTED, ABORTED]


def test_results_are_dropped_while_the_simulation_is_paused(server):
    handle = server.send((2, 1))
    assert server.outcome(handle)[0] == SUCCEEDED
    server.wait_for(lambda: server.spin_for(1) or server.outcome(handle)[0] != SUCCEEDED)
    assert server.route((2, 2)).size
