"""Several goals, speed masks and lanes, over DDS."""

import json
import math

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
import pytest
from geometry_msgs.msg import PoseArray
from harness import TRANSIENT_LOCAL, header, map_message, pose_message, poses_of, transform_message
from nav2_client import RunningServer
from nav2_msgs.msg import CostmapFilterInfo
from nav_msgs.msg import OccupancyGrid, Odometry
from std_msgs.msg import Float64MultiArray, Int32
from std_srvs.srv import Empty

start_planner = harness.start_planner


def goals_message(*poses):
    return PoseArray(header=header(), poses=[pose_message(*pose) for pose in poses])


def announce_speed_mask(robot, info_topic, mask):
    robot.node.create_publisher(OccupancyGrid, "speed_mask", TRANSIENT_LOCAL).publish(mask)
    info = CostmapFilterInfo(type=1, filter_mask_topic="speed_mask", base=100.0, multiplier=-1.0)
    robot.node.create_publisher(CostmapFilterInfo, info_topic, TRANSIENT_LOCAL).publish(info)


def test_goals_report_their_progress_outlast_a_parameter_and_take_a_cancel(start_planner):
    robot, reached = start_planner(), []
    robot.node.create_subscription(Int32, "goals_reached", reached.append, TRANSIENT_LOCAL)
    goals = robot.publisher(PoseArray, "goal_poses")
    robot.place_robot(1, 1, 0)
    robot.set_map(np.zeros((80, 120), np.int8))
    goals.publish(goals_message((2, 1), (2, 3), (5, 3)))
    route = poses_of(robot.next_path())
    assert {(2, 1), (2, 3), (5, 3)} <= {tuple(place) for place in route[:, :2].tolist()}
    robot.status_with("Goals reached: 0 of 3")
    for pose in route[: np.argmax(route[:, 1] > 2) : 3]:
        robot.place_robot(*pose)
        robot.spin_for(0.15)
    assert {pair.key: pair.value for pair in robot.status_with("1 of 3").values}["goals"] == "3"
    robot.wait_for(lambda: reached[-1].data == 1)

    robot.take_paths()
    assert robot.set_parameter("cost_travel_multiplier", 3.0).successful
    assert robot.next_route()[:, 1].min() > 1.5
    robot.call(Empty, "cancel_goal", Empty.Request())
    robot.wait_for(lambda: not robot.paths[-1].poses and reached[-1].data == 0)
    goals.publish(goals_message((2, 1), (math.nan, 3)))
    robot.status_with("Goal refused")


def test_a_speed_mask_slows_the_follower_before_its_zone(start_planner):
    nodes = ("planner_node", "follower_node", "simulator_node")
    robot = start_planner(
        "-p", "start:='[6, 1, 0]'", "-p", "desired_linear_vel:=0.3", executables=nodes
    )
    odometry, limits = [], []
    robot.node.create_subscription(Odometry, "odom", odometry.append, 100)
    robot.node.create_subscription(
        Float64MultiArray, "plan_speed_limits", limits.append, TRANSIENT_LOCAL
    )
    robot.wait_for(lambda: robot.costmaps and odometry)
    robot.plan(10, 1)
    mask = map_message(np.full((40, 1), 70), resolution=1.0, origin=(9, -10, 0))
    announce_speed_mask(robot, "speed_costmap_filter_info", mask)
    robot.wait_for(lambda: limits and limits[-1].data)
    assert np.reshape(limits[-1].data, (-1, 3))[:, 2] == pytest.approx(0.09)
    for x in (7.5, 9.2):
        robot.wait_for(lambda x=x: odometry[-1].pose.pose.position.x > x)
    xs, speeds = np.array([(m.pose.pose.position.x, m.twist.twist.linear.x) for m in odometry]).T
    assert speeds[xs < 9].max() == pytest.approx(0.3)
    assert speeds[xs > 9].max() < 0.1


def test_our_server_goes_round_a_speed_filters_zone(start_planner):
    server = start_planner(kind=RunningServer).bring_up(
        np.zeros((120, 160), np.int8), robot=(1, 3, 0)
    )
    assert np.ptp(server.route((7, 3))[:, 1]) < 1e-9
    announce_speed_mask(server, "speed_info", map_message(np.full((2, 2), 90), 1.0, (3, 2, 0)))
    server.wait_for(lambda: np.ptp(server.route((7, 3))[:, 1]) > 1)


def test_a_graph_is_placed_by_tf_and_its_edges_close_and_open(start_planner, tmp_path):
    corners, edges = [(0, 0), (4, 0), (4, 2), (0, 2)], [(0, 1), (0, 3), (3, 2), (2, 1)]
    features = [
        {"properties": {"id": n, "frame": "site"}, "geometry": {"type": "Point", "coordinates": at}}
        for n, at in enumerate(corners)
    ] + [
        {"properties": {"id": 10 + n, "startid": tail, "endid": head}, "geometry": None}
        for n, (tail, head) in enumerate(edges)
    ]
    (file := tmp_path / "lanes.geojson").write_text(json.dumps({"features": features}))
    robot = start_planner("-p", f"route_graph:={file}")
    robot.place_robot(1, 1, 0)
    robot.set_map(np.zeros((80, 120), np.int8))
    assert not len(robot.plan(5, 1))
    robot.status_with("route_graph cannot be placed")
    robot.tf_static.publish(transform_message("map", "site", (1, 1, 0)))
    assert robot.next_route()[:, 1] == pytest.approx(1)
    for closed, top in ((10, 3), ("", 1), ([10], 3)):
        assert robot.set_parameter("closed_edges", closed).successful
        assert robot.next_route()[:, 1].max() == pytest.approx(top)
    assert "no edge with the id 99" in robot.set_parameter("closed_edges", "10, 99").reason
