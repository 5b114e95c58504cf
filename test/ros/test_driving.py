"""follower_node alone, and all three nodes together, over DDS."""

import math
import signal
import time
from pathlib import Path as File

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
from geometry_msgs.msg import Point, PointStamped, PolygonStamped, PoseStamped, Twist, TwistStamped
from harness import header, pose_message, poses_of, scan_message, transform_message
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from sensor_msgs.msg import LaserScan
from visualization_msgs.msg import MarkerArray

start_planner = harness.start_planner
CONFIG = File(__file__).parents[2] / "config"


def path_message(xs):
    return Path(header=header(), poses=[PoseStamped(pose=pose_message(x, 0)) for x in xs])


def test_the_follower_commands_zero_whenever_it_is_unsure(start_planner):
    robot = start_planner("-p", "free_space_persistence:=0", executables=["follower_node"])
    sent, inputs = [], {"tf": True, "scan": None, "behind": math.inf}
    robot.node.create_subscription(Twist, "cmd_vel", sent.append, 100)
    lidar, plan = robot.publisher(LaserScan, "scan"), robot.publisher(Path, "plan")

    def feed():
        if inputs["tf"]:
            robot.tf.publish(transform_message("map", "base_link", (0, 0, 0), time.time()))
        if inputs["scan"]:
            lidar.publish(
                scan_message(
                    [inputs["scan"], *[math.inf] * 9, *[inputs["behind"]] * 17, *[math.inf] * 9]
                )
            )

    def expect(is_moving, words):
        robot.statuses.clear()
        robot.status_with(words)
        sent.clear()
        if is_moving:
            robot.wait_for(lambda: sent and sent[-1].linear.x > 0.1)
        else:
            robot.wait_for(lambda: len(sent) > 5)
            assert sent[-3:] == [Twist()] * 3

    robot.node.create_timer(0.05, feed)
    robot.spin_for(1)
    assert not sent

    line = path_message(np.arange(0, 3, 0.05))
    plan.publish(line)
    expect(False, "no scan has come")
    for name, bad, words in [
        ("scan", 0.3, "an obstacle is within"),
        ("scan", None, "no scan has come"),
        ("tf", False, "pose_timeout"),
    ]:
        inputs.update(tf=True, scan=3.0)
        expect(True, "Following")
        inputs[name] = bad
        expect(False, words)

    inputs["tf"] = True
    plan.publish(path_message(-np.arange(0, 3, 0.05)))
    robot.wait_for(lambda: sent[-1].linear.x == -0.1)
    inputs["behind"] = math.nan
    expect(False, "has not seen")
    inputs["behind"] = math.inf

    for xs, words in [([], "Waiting for a path"), ([0, math.nan], "Path ignored")]:
        plan.publish(line)
        expect(True, "Following")
        plan.publish(path_message(xs))
        robot.status_with(words)
        robot.spin_for(0.3)
        assert sent[-1] == Twist()

    plan.publish(line)
    expect(True, "Following")
    assert robot.stop(signal.SIGHUP) == [0]
    for _ in range(200):
        harness.rclpy.spin_once(robot.node, timeout_sec=0.005)
    assert sent[-1] == Twist()


def test_goal_in_obstacle_appears_new_path_arrival(start_planner):
    robot = start_planner(
        *("--params-file", str(CONFIG / "burger.yaml"), "-p", "start:='[24, 12, 0]'"),
        *("-p", "obstacles:='[[24, 17, 0.2, 24, 15]]'"),
        # The test bed may be emulated, with four processes on two cores.
        *("-p", "pose_timeout:=2", "-p", "scan_timeout:=3", "-p", "replan_period:=1"),
        executables=["planner_node", "follower_node", "simulator_node"],
    )
    heard = {}
    for kind, topic in [
        (Odometry, "odom"),
        (TwistStamped, "cmd_vel"),
        (MarkerArray, "obstacles"),
        (PolygonStamped, "published_footprint"),
        (OccupancyGrid, "explored"),
    ]:
        robot.node.create_subscription(kind, topic, lambda m, t=topic: heard.update({t: m}), 1)
    mouse = robot.publisher(PointStamped, "clicked_point")
    robot.wait_for(lambda: robot.costmaps and {"odom", "obstacles"} <= heard.keys())

    def click(x, y, discs):
        mouse.publish(PointStamped(header=header(), point=Point(x=float(x), y=float(y))))
        robot.wait_for(lambda: len(heard["obstacles"].markers) == 1 + discs)

    click(24, 10.8, discs=2)
    click(24.1, 10.8, discs=1)
    click(24.1, 12, discs=1)
    robot.status_with("would land on the robot")

    assert np.abs(robot.plan(27, 12, 1.0)[:, 1] - 12).max() < 0.05
    robot.wait_for(lambda: heard["odom"].pose.pose.position.x > 24.1)
    click(25.7, 12, discs=2)
    robot.wait_for(
        lambda: np.abs(poses_of(robot.paths[-1]).reshape(-1, 3)[:, 1] - 12).max(initial=0) > 0.45
    )
    robot.wait_for(lambda: heard["odom"].pose.pose.position.x > 26)
    robot.wait_for(lambda: any(status.message == "Arrived" for status in robot.statuses))
    robot.spin_for(0.5)

    end = poses_of(Path(poses=[PoseStamped(pose=heard["odom"].pose.pose)]))[0]
    assert np.abs(end - (27, 12, 1.0)).max() < 0.12
    assert heard["cmd_vel"].twist == Twist()
    assert "Collision" not in robot.log
    assert math.dist(end[:2], (heard["published_footprint"].polygon.points[0].x, 12)) < 0.2
    assert 0 < np.count_nonzero(heard["explored"].data) < len(heard["explored"].data) / 4
