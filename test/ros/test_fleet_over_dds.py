"""fleet_node leads robots that run our follower's code inside the test's own process.

They drive a fixed step for each pose that they publish, so a slow computer only slows them down.
"""

import itertools
import math
import signal
import time

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from harness import TRANSIENT_LOCAL, goal_message, map_message, poses_of, transform_message
from nav2_msgs.action import FollowPath
from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from rclpy.time import Time
from std_srvs.srv import Empty
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from astar_planner import GridMap, Pose
from astar_planner.sim.fleet_robots import FollowingRobot, bodies_touch, fleet_robot
from astar_planner.sim.presets import PRESETS
from astar_planner.sim.scene import Scene

start_planner = harness.start_planner
FLOOR = np.zeros((80, 100), np.int8)  # 5 m by 4 m
SPEED, STEP = 0.6, 0.2  # m/s, and seconds of driving for each pose
NIMBLE = {
    "max_angular_vel": 2.5,
    "max_linear_accel": 2,
    "max_angular_accel": 8,
    "yaw_tolerance": 0.1,
}
PRESET = PRESETS["turtlebot4"]._replace(
    settings={"robot_radius": 0.175, "lookahead_time": 0.6} | NIMBLE
)
PATIENT = {"pose_timeout": 1000, "stall_timeout": 1000, "stopping_time": 1.0}


class RunningFleet(harness.RunningPlanner):
    """The robots' namespaces lie within the node's."""

    def __init__(self, folder, **parameters):
        parameters = PATIENT | {"robot_radius": 0.175, "desired_linear_vel": SPEED} | parameters
        words = [word for item in parameters.items() for word in ("-p", "{}:={}".format(*item))]
        super().__init__(folder, *words, executables=["fleet_node"])

    def wait_until_connected(self):
        self.status_with("Waiting for a map")

    def give_map(self, data=FLOOR):
        self.map.publish(map_message(data))

    def values_of(self, name):
        statuses = [status for status in self.statuses if status.name.endswith(f"robot {name}")]
        return {item.key: item.value for item in statuses[-1].values} if statuses else {}

    def kill(self):
        """Returns a function that starts the node again."""
        process = self.processes.pop()
        process.send_signal(signal.SIGKILL)
        process.wait()
        return lambda: self.processes.append(self.start_process(process.args))


class Base:
    """Publishes its pose on its own `tf`, and drives what comes on its own `plan`."""

    def __init__(self, fleet, name, *pose):
        robot, node = fleet_robot(PRESET, SPEED), fleet.node
        self.robot = FollowingRobot(robot, Pose(*pose), PRESET, Scene(GridMap(FLOOR)))
        self.paths, self.trail = [], [self.robot.pose]
        self._tf = node.create_publisher(TFMessage, f"{name}/tf", 100)
        node.create_subscription(Path, f"{name}/plan", self._on_path, TRANSIENT_LOCAL)

    def _on_path(self, path):
        self.paths.append(path)
        self.robot.set_path(poses_of(path))

    def step(self):
        self.robot.drive(STEP)
        self.trail.append(self.robot.pose)
        self._tf.publish(transform_message("map", "base_link", self.robot.pose, time.time()))

    def is_still(self):
        return len(self.trail) > 10 and np.ptp(self.trail[-10:], axis=0).max() < 1e-3


def drive_until(fleet, bases, condition):
    """Steps all the robots together, and fails if any two touch."""

    def step():
        fleet.spin_for(0.03)
        for base in bases:
            base.step()
        for a, b in itertools.combinations(bases, 2):
            assert not bodies_touch(PRESET.body, a.robot.pose, PRESET.body, b.robot.pose)
        return condition()

    fleet.wait_for(step)


def seconds_of(path):
    return Time.from_msg(path.header.stamp).nanoseconds / 1e9


def test_three_robots_cross_each_others_ways(start_planner):
    fleet = start_planner(kind=RunningFleet, robots="[ada, bob, cleo]")
    ada, bob = Base(fleet, "ada", 1.5, 2, 0), Base(fleet, "bob", 3.5, 2, math.pi)
    goals = {"ada": (3.5, 2, 0), "bob": (1.5, 2, math.pi), "cleo": (2.5, 3, math.pi / 2)}
    topics = {
        name: fleet.node.create_publisher(PoseStamped, f"{name}/goal_pose", 1) for name in goals
    }
    drawn = []
    fleet.give_map()
    fleet.wait_for(lambda: all(topic.get_subscription_count() for topic in topics.values()))

    def is_held_by_cleo():
        return any(status.message.endswith("seen standing: cleo") for status in fleet.statuses)

    drive_until(fleet, [ada, bob], is_held_by_cleo)
    topics["ada"].publish(goal_message(9, 2))
    fleet.status_with("Goal of ada refused: the goal (9, 2) of ada is outside the map")
    for name, goal in goals.items():
        topics[name].publish(goal_message(*goal))
    drive_until(fleet, [ada, bob], lambda: all(fleet.values_of(n).get("goal") for n in goals))
    assert not any(path.poses for path in ada.paths + bob.paths)

    bases = [ada, bob, Base(fleet, "cleo", 2.5, 1, math.pi / 2)]
    drive_until(fleet, bases, lambda: all(fleet.values_of(n)["trips"] == "1" for n in goals))
    for base, goal in zip(bases, goals.values(), strict=True):
        assert min(math.dist(pose[:2], goal[:2]) for pose in base.trail) <= 0.15

    fleet.node.create_subscription(MarkerArray, "fleet_markers", drawn.append, 1)
    fleet.wait_for(lambda: drawn)
    assert {marker.text for marker in drawn[0].markers if marker.ns == "names"} == set(goals)


def test_a_robot_stops_at_the_end_of_what_a_dead_node_released(start_planner):
    trip = {"ada.first_goal": "[4.5, 2.0, 0.0]", "release_distance": 1.0}
    fleet = start_planner(kind=RunningFleet, robots="[ada]", **trip)
    ada = Base(fleet, "ada", 0.5, 2, 0)
    fleet.give_map()
    drive_until(fleet, [ada], lambda: ada.robot.pose.x > 0.6)
    restart = fleet.kill()
    drive_until(fleet, [ada], ada.is_still)
    end = poses_of(ada.paths[-1])[-1]
    assert math.dist(ada.robot.pose[:2], end[:2]) < 0.05
    assert end[0] < 3

    ada.paths.clear()
    restart()
    drive_until(fleet, [ada], lambda: any(path.poses for path in ada.paths))
    withdrawal, first = ada.paths[0], next(path for path in ada.paths if path.poses)
    assert not withdrawal.poses
    assert seconds_of(first) - seconds_of(withdrawal) >= PATIENT["stopping_time"]


class Controller:
    """A `follow_path` server whose goals last until the test ends them."""

    def __init__(self, node, name):
        self.goals, self.cancelled, self._ends = [], [], []
        self._server = ActionServer(
            node,
            FollowPath,
            f"{name}/follow_path",
            self._execute,
            cancel_callback=self._on_cancel,
            callback_group=ReentrantCallbackGroup(),
        )

    async def _execute(self, handle):
        self.goals.append(handle)
        self._ends.append(end := Future())
        await end
        handle.abort()
        return FollowPath.Result()

    def _on_cancel(self, handle):
        self.cancelled.append(handle)
        return CancelResponse.ACCEPT

    def abort(self):
        self._ends[-1].set_result(None)

    def path(self):
        return poses_of(self.goals[-1].request.path)


def test_follow_path_is_sent_again_after_an_abort_and_cancelled_for_a_stop(start_planner):
    fleet = start_planner(kind=RunningFleet, robots="[ada]", path_output="follow_path")
    controller, place = Controller(fleet.node, "ada"), [1.0, 2.0, 0.0]
    tf = fleet.node.create_publisher(TFMessage, "ada/tf", 100)
    fleet.node.create_timer(
        0.2, lambda: tf.publish(transform_message("map", "base_link", place, time.time()))
    )
    fleet.give_map()
    fleet.status_with("Leading the fleet")
    assert fleet.get_parameter("max_deviation", "fleet_node") == 0.3

    fleet.wait_for(fleet.goal.get_subscription_count)
    fleet.goal.publish(goal_message(3, 2))  # for the nearest idle robot
    fleet.wait_for(lambda: controller.goals)
    assert controller.path()[-1] == pytest.approx((3, 2, 0))
    fleet.give_map()  # the same map changes nothing
    controller.abort()
    fleet.status_with("gave up on the path")
    fleet.wait_for(lambda: len(controller.goals) > 1)
    assert controller.path()[-1] == pytest.approx((3, 2, 0))
    assert not controller.cancelled

    blocked = FLOOR.copy()
    blocked[30:50, 39:41] = 100
    fleet.give_map(blocked)
    fleet.wait_for(lambda: controller.cancelled)
    fleet.wait_for(lambda: np.abs(controller.path()[:, 1] - 2).max() > 0.5)

    cancel = fleet.node.create_client(Empty, "ada/cancel_goal")
    fleet.wait_for(cancel.service_is_ready)
    cancel.call_async(Empty.Request())
    fleet.wait_for(lambda: fleet.values_of("ada").get("goal") == "")

    restart = fleet.kill()
    restart()
    fleet.wait_for(lambda: controller.goals[-1] in controller.cancelled)
