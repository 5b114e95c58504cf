"""Walkers, other nodes' tracks and a slow clock, over DDS."""

import math
import time

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
from geometry_msgs.msg import PoseStamped, Twist
from harness import header, pose_message, poses_of, scan_message, transform_message
from nav_msgs.msg import Odometry, Path
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from visualization_msgs.msg import MarkerArray

start_planner = harness.start_planner


def seconds_of(path):
    return np.array(
        [pose.header.stamp.sec + pose.header.stamp.nanosec / 1e9 for pose in path.poses]
    )


def test_a_walker_who_crosses_is_tracked_and_given_way_to(start_planner):
    robot = start_planner(
        *("-p", "start:='[24, 12, 0]'", "-p", "obstacles:='[[25.5, 10.3, 0.2, 25.5, 14.5]]'"),
        *("-p", "desired_linear_vel:=0.3", "-p", "robot_radius:=0.175"),
        # The test bed may be emulated, with four processes on two cores.
        *("-p", "pose_timeout:=2", "-p", "scan_timeout:=3", "-p", "replan_period:=1"),
        executables=["planner_node", "follower_node", "simulator_node"],
    )
    tracks, walker, places = [], [], []
    for kind, topic, receive in [
        (MarkerArray, "tracks", lambda message: tracks.extend(message.markers[1::2])),
        (MarkerArray, "obstacles", lambda message: walker.append(message.markers[1].pose.position)),
        (Odometry, "odom", lambda message: places.append(message.pose.pose.position)),
    ]:
        robot.node.create_subscription(kind, topic, receive, 1)
    robot.wait_for(lambda: robot.costmaps and walker and places)
    robot.wait_for(lambda: tracks)
    assert abs(tracks[-1].pose.position.x - 25.5) < 0.15

    # The goal is on the other side of wherever they will be when the robot gets there.
    robot.wait_for(lambda: len(walker) > 3 and 11.2 < walker[-1].y < 13.2)
    meeting = walker[-1].y + math.copysign(1.0, walker[-1].y - walker[-4].y)
    robot.set_initial_pose(24.4, meeting, 0)
    robot.wait_for(lambda: places[-1].x > 24.3)
    robot.spin_for(0.3)
    robot.plan(26.5, meeting)
    robot.status_with("Giving way")
    robot.wait_for(lambda: any(status.message == "Arrived" for status in robot.statuses))

    timed = [times for path in robot.paths if len(times := seconds_of(path)) and np.ptp(times) > 1]
    assert timed
    assert all((np.diff(times) >= 0).all() for times in timed)
    assert math.dist((places[-1].x, places[-1].y), (26.5, meeting)) < 0.12
    assert "Collision" not in robot.log


def test_another_nodes_track_bends_the_path_and_one_without_a_name_is_refused(start_planner):
    robot = start_planner("-p", "desired_linear_vel:=1.0", "-p", "max_linear_accel:=1.0")
    robot.set_map(np.zeros((120, 240), np.int8))
    robot.place_robot(1, 3, 0)
    assert np.ptp(robot.plan(11, 3)[:, 1]) < 0.05
    others = robot.publisher(Odometry, "moving_obstacles")
    walker = Odometry(header=header())
    walker.pose.pose, walker.twist.twist.linear.x = pose_message(6.5, 3, math.pi), 1.3
    others.publish(walker)
    robot.status_with("child_frame_id")

    walker.child_frame_id = "visitor"
    timer = robot.node.create_timer(0.1, lambda: others.publish(walker))
    robot.status_with("Giving way")
    robot.wait_for(lambda: np.ptp(seconds_of(robot.paths[-1])) > 5)
    poses, times = poses_of(robot.paths[-1]), seconds_of(robot.paths[-1])
    assert np.hypot(poses[:, 0] - 6.5 + 1.3 * (times - times[0]), poses[:, 1] - 3).min() > 0.55
    timer.cancel()
    robot.wait_for(lambda: np.ptp(seconds_of(robot.paths[-1])) == 0)


def test_the_follower_drives_on_a_slow_clock_and_stops_on_a_dead_one(start_planner):
    robot = start_planner("-p", "use_sim_time:=true", executables=["follower_node"])
    sent, began = [], time.monotonic()
    robot.node.create_subscription(Twist, "cmd_vel", sent.append, 100)
    lidar, plan = robot.publisher(LaserScan, "scan"), robot.publisher(Path, "plan")
    scanned_at = [0.0]

    def simulate():
        now = 100 + (time.monotonic() - began) / 10
        robot.clock.publish(Clock(clock=header(seconds=now).stamp))
        robot.tf.publish(transform_message("map", "base_link", (0, 0, 0), now))
        if now - scanned_at[-1] > 0.2:  # every two seconds, which is longer than scan_timeout
            scanned_at.append(now)
            lidar.publish(scan_message([3.0] * 36, seconds=now))

    timer = robot.node.create_timer(0.05, simulate)
    poses = [PoseStamped(pose=pose_message(x, 0)) for x in (0, 2)]
    plan.publish(Path(header=header(), poses=poses))
    robot.wait_for(lambda: sent and sent[-1].linear.x > 0.02)
    sent.clear()
    robot.spin_for(2.5)
    assert min(command.linear.x for command in sent) > 0.02
    timer.cancel()
    robot.status_with("/clock stands still")
    robot.wait_for(lambda: sent[-1] == Twist())
