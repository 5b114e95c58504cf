"""The robot's settings are obeyed, from a file or live, and are the same in all the nodes."""

import math
import time

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticStatus
from drivable import travels_and_turns
from geometry_msgs.msg import Twist
from harness import poses_of, scan_message, transform_message
from nav2_client import RunningServer, floor
from sensor_msgs.msg import LaserScan

start_planner = harness.start_planner
COSTMAP = "global_costmap/global_costmap"
CART = "[[0.45, 0.3], [-0.45, 0.3], [-0.45, -0.3], [0.45, -0.3]]"
BOTH = ["planner_node", "follower_node"]
IN_THE_BAY, OUTSIDE = (4, 0.85, -math.pi / 2), (4, 4, math.pi / 2)


def bay():
    """0.9 m wide and 1.2 m deep."""
    data = floor(8, 6)
    data[:30] = 100
    data[6:30, 71:89] = 0
    return data


def post():
    data = floor(6, 6)
    data[60, 60] = 100
    return data


def extents(costs, inscribed):
    """How many cells east of the post are blocked, and how many have any cost."""
    row = np.reshape(costs, (120, 120))[60, 61:90]
    return np.count_nonzero(row == inscribed), np.count_nonzero(row)


def file_with(tmp_path, **sections):
    nested = {f"/**/{node}": {"ros__parameters": values} for node, values in sections.items()}
    (path := tmp_path / "robot.yaml").write_text(yaml.safe_dump(nested))
    return "--params-file", str(path)


def wait_for_followers(robot, name, value):
    robot.wait_for(lambda: robot.get_parameter(name, "follower_node") == value)


def test_the_follower_stops_for_the_footprint_that_the_planner_is_given_live(start_planner):
    # The planner has no lidar here, so only the follower can stop the robot.
    settings = "robot_radius:=0.2", "pose_timeout:=5", "scan_timeout:=5", "scan.topic:=none"
    robot = start_planner(*(word for each in settings for word in ("-p", each)), executables=BOTH)
    sent, lidar = [], robot.publisher(LaserScan, "scan")
    robot.node.create_subscription(Twist, "cmd_vel", sent.append, 100)

    def feed():
        robot.tf.publish(transform_message("map", "base_link", (1, 3, 0), time.time()))
        lidar.publish(scan_message([0.455, *[math.inf] * 35]))

    robot.node.create_timer(0.1, feed)
    robot.set_map(floor(6, 6))
    robot.goal.publish(harness.goal_message(5, 3))
    robot.wait_for(lambda: sent and sent[-1].linear.x > 0.05)
    robot.statuses.clear()
    assert robot.set_parameter("footprint", CART).successful
    robot.status_with("an obstacle is within")
    robot.wait_for(lambda: sent[-1] == Twist())
    assert robot.get_parameter("footprint", "follower_node") == CART

    assert robot.set_parameter("footprint", "").successful
    robot.wait_for(lambda: sent[-1].linear.x > 0.05)
    assert robot.set_parameter("robot_base_frame", "base_footprint").successful
    wait_for_followers(robot, "robot_base_frame", "base_footprint")
    assert "differs" not in robot.log


def test_a_follower_with_no_shape_of_its_own_takes_the_planners(start_planner, tmp_path):
    robot = start_planner(*file_with(tmp_path, planner_node={"footprint": CART}), executables=BOTH)
    wait_for_followers(robot, "footprint", CART)


def test_a_followers_own_shape_stands_with_a_warning_until_the_planners_changes(
    start_planner, tmp_path
):
    file = file_with(tmp_path, follower_node={"robot_radius": 0.4})
    robot = start_planner(*file, executables=BOTH)
    assert robot.status_with("robot_radius is 0.4 here and 0.22").level == DiagnosticStatus.WARN
    assert robot.get_parameter("robot_radius", "follower_node") == 0.4
    assert robot.set_parameter("robot_radius", 0.5).successful
    assert robot.status_with("The robot is the planner's").level == DiagnosticStatus.OK
    assert robot.get_parameter("robot_radius", "follower_node") == 0.5


def test_a_misspelt_name_in_the_nodes_section_is_refused(tmp_path):
    file = file_with(tmp_path, planner_node={"robot_raduis": 0.5})
    planner = harness.RunningPlanner(tmp_path, *file)
    assert planner.processes[0].wait(harness.PATIENCE) == 2
    assert "robot_raduis must be spelt robot_radius" in planner.log
    planner.node.destroy_node()


def test_the_node_obeys_padding_and_inflation(start_planner, tmp_path):
    given = {"robot_radius": 0.41, "footprint_padding": 0.1, "inflation_radius": 0.6}
    planner = start_planner(*file_with(tmp_path, planner_node=given))
    planner.set_map(post())
    assert extents(planner.costmaps[-1].data, 99) == (10, 12)
    for name, value, expected in [
        ("inflation_radius", "auto", (10, 15)),  # 0.74 m, rounded up to whole cells as in Nav2
        ("footprint_padding", "auto", (8, 15)),
        ("footprint_padding", 0.05, (9, 15)),
        ("inflation_radius", 1.0, (9, 20)),
    ]:
        assert planner.set_parameter(name, value).successful
        planner.wait_for(lambda e=expected: extents(planner.costmaps[-1].data, 99) == e)


def test_the_server_obeys_padding_and_inflation(start_planner):
    given = {"robot_radius": 0.41, "footprint_padding": "auto"}
    server = start_planner(kind=RunningServer, costmap=given).bring_up(post())
    assert extents(server.costs(), 253) == (8, 14)
    for name, value, expected in [
        ("footprint_padding", 0.05, (9, 14)),
        ("berth.inflation_radius", 1.0, (9, 20)),
        ("berth.inflation_radius", "auto", (9, 15)),
        ("footprint_padding", "auto", (8, 15)),
    ]:
        assert server.set(name, value, COSTMAP).successful
        server.wait_for_costs(lambda costs, e=expected: extents(costs, 253) == e)

    door = floor(6, 6)
    door[:, 60] = 100
    door[52:69, 60] = 0  # 0.85 m, which leaves 1.5 cm on each side
    server.load(door)
    assert server.route((5, 1))[-1, 0] == 5
    assert server.set("footprint_padding", 0.05, COSTMAP).successful
    assert server.failure((5, 1))[0] == 208


def assert_drives_like_a_car(poses):
    travels, _, turns = travels_and_turns(poses)
    assert poses[-1] == pytest.approx((2, 3, 3))
    assert (np.abs(turns) <= travels / 0.4 * 1.01 + 1e-6).all()


def test_the_node_plans_for_a_round_car_and_backs_a_cart_out_of_a_bay(start_planner):
    planner = start_planner("-p", "turn_in_place:=false")
    planner.place_robot(3, 3, 0)
    planner.set_map(floor(6, 6))
    planner.status_with("to plan with hybrid")
    assert_drives_like_a_car(planner.plan(2, 3, 3))

    planner = start_planner("-p", f"footprint:='{CART}'", "-p", "allow_reverse_escape:=false")
    planner.place_robot(*IN_THE_BAY)
    planner.set_map(bay())
    assert not planner.plan(*OUTSIDE).size
    assert planner.set_parameter("allow_reverse_escape", True).successful
    planner.wait_for(lambda: planner.paths[-1].poses)
    assert travels_and_turns(poses_of(planner.paths[-1]))[0][0] < 0


def test_the_server_plans_for_a_round_car_and_backs_a_cart_out_of_a_bay(start_planner):
    navfn = {"plugin": "nav2_navfn_planner::NavfnPlanner"}
    planners = {"GridBased": navfn, "Car": navfn | {"turn_in_place": False}}
    server = start_planner(kind=RunningServer, planner=planners).bring_up(floor(6, 6))
    assert "Car: nav2_navfn_planner::NavfnPlanner is served by hybrid" in server.log
    assert_drives_like_a_car(server.route((2, 3, 3), (3, 3, 0), "Car"))

    assert server.set("footprint", CART, COSTMAP).successful
    server.load(bay())
    assert travels_and_turns(server.route(OUTSIDE, IN_THE_BAY))[0][0] < 0
    assert server.set("GridBased.allow_reverse_escape", False).successful
    assert server.failure(OUTSIDE, IN_THE_BAY)[0] == 208
