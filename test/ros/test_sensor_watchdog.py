"""A sensor that stops is reported on /diagnostics, by both nodes and with default settings."""

import math

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from harness import RunningPlanner, header, scan_message
from nav2_client import RunningServer
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan

start_planner = harness.start_planner


@pytest.mark.parametrize("kind", [RunningPlanner, RunningServer])
def test_a_lidar_that_stops_gets_a_warning_on_ros_time(start_planner, kind):
    robot = start_planner("-p", "use_sim_time:=true", kind=kind)
    if kind is RunningServer:
        robot.manage("configure")
    lidar, topic = robot.publisher(LaserScan, "scan"), f"'{robot.namespace}/scan'"
    robot.wait_for(robot.clock.get_subscription_count)

    def set_clock(seconds, and_scan=False):
        for _ in range(10):
            robot.clock.publish(Clock(clock=header(seconds=seconds).stamp))
            robot.spin_for(0.1)
        if and_scan:
            lidar.publish(scan_message([math.inf] * 4, seconds=seconds))
            robot.spin_for(1)

    set_clock(100)
    set_clock(200, and_scan=True)  # it had never sent before
    robot.spin_for(5)  # the simulation is paused
    set_clock(204)
    assert not [status for status in robot.statuses if topic in status.message]

    set_clock(212)
    warning = robot.status_with(f"No reading has come on the topic {topic}")
    assert warning.level == DiagnosticStatus.WARN
    set_clock(213, and_scan=True)
    recovery = robot.status_with(f"Readings come on the topic {topic} again")
    assert (recovery.name, recovery.level) == (warning.name, DiagnosticStatus.OK)

    set_clock(1)  # the simulation has restarted, and its lidar has not
    set_clock(13)
    robot.status_with("No reading has come")
    if kind is RunningServer:
        robot.manage("cleanup")
    else:
        assert robot.set_parameter("observation_sources", "").successful
    assert robot.status_with("no longer read").level == DiagnosticStatus.OK
