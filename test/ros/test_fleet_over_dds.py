"""fleet_node leads robots that run our follower's code inside the test's own process.

They drive a fixed step for each pose that they publish, so a slow computer only slows them down.
"""

import itertools
import json
import math
import time

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from fleet_client import FLOOR, PATIENT, RADIUS, SPEED, RunningFleet
from geometry_msgs.msg import PoseStamped
from harness import TRANSIENT_LOCAL, goal_message, header, map_message, poses_of, transform_message
from nav2_msgs.action import FollowPath
from nav2_msgs.msg import CostmapFilterInfo
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Empty
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from astar_planner import GridMap, Pose
from astar_planner.sim.fleet_robots import FollowingRobot, bodies_touch, fleet_robot
from astar_planner.sim.presets import PRESETS
from astar_planner.sim.scene import Scene

start_planner = harness.start_planner
STEP = 0.2  # seconds of driving for each pose
NIMBLE = {
    "max_angular_vel": 2.5,
    "max_linear_accel": 2,
    "max_angular_accel": 8,
    "yaw_tolerance": 0.1,
}
PRESET = PRESETS["turtlebot4"]._replace(
    settings={"robot_radius": RADIUS, "lookahead_time": 0.6} | NIMBLE
)


class Base:
    """Publishes its pose on its own `tf`, and drives what comes on its own `plan`."""

    def __init__(self, fleet, name, *pose):
        robot, node = fleet_robot(PRESET, SPEED), fleet.node
        self.robot = FollowingRobot(robot, Pose(*pose), PRESET, Scene(GridMap(FLOOR)))
        self.paths, self.trail = [], [self.robot.pose]
        self._steps_before_path = 0
        self._tf = node.create_publisher(TFMessage, f"{name}/tf", 100)
        node.create_subscription(Path, f"{name}/plan", self._on_path, TRANSIENT_LOCAL)

    def _on_path(self, path):
        self.paths.append(path)
        self._steps_before_path = len(self.trail)
        self.robot.set_path(poses_of(path))

    def step(self):
        self.robot.drive(STEP)
        self.trail.append(self.robot.pose)
        self._tf.publish(transform_message("map", "base_link", self.robot.pose, time.time()))

    def released(self):
        return [path for path in self.paths if path.poses]

    def is_still(self):
        """Whether it has stood for ten steps since its latest path came."""
        since = self.trail[self._steps_before_path :]
        return len(since) > 10 and np.ptp(since[-10:], axis=0).max() < 1e-3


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


def test_three_robots_cross_each_others_ways_and_outlast_the_nodes_death(start_planner):
    """It is one test, as each start of the node takes seconds on an emulated test bed."""
    goals = {"ada": [3.5, 2.0, 0.0], "bob": [1.5, 2.0, 3.14], "cleo": [2.5, 3.0, 1.57]}
    trips = {f"{name}.first_goal": goal for name, goal in goals.items()}
    fleet = start_planner(kind=RunningFleet, robots="[ada, bob, cleo]", release_distance=1, **trips)
    bases = [Base(fleet, "ada", 1.5, 2, 0), Base(fleet, "bob", 3.5, 2, 3.14)]
    fleet.give_map()
    drive_until(fleet, bases, lambda: fleet.has_said("seen standing: cleo"))
    assert not any(base.released() for base in bases)

    bases.append(Base(fleet, "cleo", 2.5, 1, 1.57))
    drive_until(fleet, bases, lambda: bases[0].released())
    restart = fleet.kill()
    drive_until(fleet, bases, lambda: all(base.is_still() for base in bases))
    assert math.dist(bases[0].robot.pose[:2], goals["ada"][:2]) > 0.3
    for base in bases:
        end = poses_of(base.paths[-1])[-1] if base.released() else base.trail[0]
        assert math.dist(base.robot.pose[:2], end[:2]) < 0.1
        base.paths.clear()

    restart()
    drive_until(fleet, bases, lambda: all(fleet.values_of(n).get("trips") == "1" for n in goals))
    for base, goal in zip(bases, goals.values(), strict=True):
        assert min(math.dist(pose[:2], goal[:2]) for pose in base.trail) <= 0.15
        withdrawal, first = base.paths[0], base.released()[0]
        assert not withdrawal.poses
        assert seconds_of(first) - seconds_of(withdrawal) >= PATIENT["stopping_time"]

    drawn = []
    fleet.node.create_subscription(MarkerArray, "fleet_markers", drawn.append, 1)
    fleet.wait_for(lambda: drawn)
    assert {marker.text for marker in drawn[0].markers if marker.ns == "names"} == set(goals)


def test_stopping_time_starts_again_when_a_simulations_clock_starts_or_goes_back(start_planner):
    fleet = start_planner(kind=RunningFleet, robots="[ada]", use_sim_time="true")
    fleet.node.create_subscription(Path, "ada/plan", lambda _: None, TRANSIENT_LOCAL)
    static = fleet.publisher(TFMessage, "ada/tf_static", TRANSIENT_LOCAL)
    static.publish(transform_message("map", "base_link", (1, 2, 0)))
    fleet.give_map()
    fleet.status_with("it has stopping_time to stop")
    clock, heard = Clock(), []
    fleet.node.create_subscription(DiagnosticArray, "/diagnostics", heard.append, 1)
    fleet.node.create_timer(0.05, lambda: fleet.clock.publish(clock))
    for seconds in (1000, 10, 10.9):
        clock.clock = header(seconds=seconds).stamp
        fleet.wait_for(lambda: heard and heard[-1].header.stamp == clock.clock)
        fleet.spin_for(0.3)
        assert not fleet.has_said("Leading the fleet")
    clock.clock = header(seconds=11.1).stamp
    fleet.status_with("Leading the fleet")


def halve_the_speed(fleet):
    publisher = fleet.node.create_publisher
    halved = map_message(np.full((1, 1), 50), resolution=10.0)
    publisher(OccupancyGrid, "speed_mask", TRANSIENT_LOCAL).publish(halved)
    info = CostmapFilterInfo(type=1, filter_mask_topic="speed_mask", base=100.0, multiplier=-1.0)
    publisher(CostmapFilterInfo, "speed_costmap_filter_info", TRANSIENT_LOCAL).publish(info)


def test_nav2s_masks_close_and_slow_the_floor_and_one_that_cannot_be_placed_holds_it(start_planner):
    fleet = start_planner(kind=RunningFleet, robots="[ada]", release_distance=10)
    ada, limits, publisher = Base(fleet, "ada", 1, 2, 0), [], fleet.node.create_publisher
    fleet.node.create_subscription(
        Float64MultiArray, "ada/plan_speed_limits", limits.append, TRANSIENT_LOCAL
    )
    keep_out = map_message(np.full((1, 1), 100), 1.0, (1, 0.5, 0), frame="site")
    publisher(OccupancyGrid, "keepout_filter_mask", TRANSIENT_LOCAL).publish(keep_out)
    fleet.give_map()
    fleet.publisher(PoseStamped, "ada/goal_pose").publish(goal_message(4, 2))
    drive_until(fleet, [ada], lambda: fleet.has_said("the keep-out mask cannot be placed"))
    drive_until(fleet, [ada], lambda: len(ada.trail) > 50)
    assert not ada.released()

    site = transform_message("map", "site", (1, 1, 0))
    publisher(TFMessage, "ada/tf_static", TRANSIENT_LOCAL).publish(site)
    fleet.wait_for(ada.released)
    offsets = np.abs(poses_of(ada.released()[0])[:, :2] - (2.5, 2)) - 0.5
    assert np.hypot(*offsets.clip(min=0).T).min() > RADIUS

    halve_the_speed(fleet)
    drive_until(fleet, [ada], lambda: limits and limits[-1].data)
    assert np.reshape(limits[-1].data, (-1, 3))[:, 2] == pytest.approx(SPEED / 2)


def test_one_way_zones_hold_with_a_speed_mask_too(start_planner, tmp_path):
    ring = [[1.5, 0], [3.5, 0], [3.5, 2.5], [1.5, 2.5], [1.5, 0]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    zone = {"type": "Feature", "properties": {"direction": "west"}, "geometry": geometry}
    file = tmp_path / "zones.geojson"
    file.write_text(json.dumps({"type": "FeatureCollection", "features": [zone]}))
    fleet = start_planner(
        kind=RunningFleet, robots="[ada]", release_distance=20, one_way_zones=file
    )
    ada, limits = Base(fleet, "ada", 0.7, 1, 0), []
    fleet.node.create_subscription(
        Float64MultiArray, "ada/plan_speed_limits", limits.append, TRANSIENT_LOCAL
    )
    fleet.give_map()
    fleet.publisher(PoseStamped, "ada/goal_pose").publish(goal_message(4.3, 1))
    drive_until(fleet, [ada], ada.released)
    assert poses_of(ada.released()[-1])[:, 1].max() > 2.4

    halve_the_speed(fleet)
    drive_until(fleet, [ada], lambda: limits and limits[-1].data)
    assert np.reshape(limits[-1].data, (-1, 3))[:, 1].max() > 2.4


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

    own_goal = fleet.publisher(PoseStamped, "ada/goal_pose")
    own_goal.publish(goal_message(9, 2))
    fleet.status_with("Goal of ada refused: the goal (9, 2) of ada is outside the map")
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

    earlier_run = ActionClient(fleet.node, FollowPath, "ada/follow_path")
    fleet.wait_for(earlier_run.server_is_ready)
    earlier_run.send_goal_async(
        FollowPath.Goal(path=controller.goals[-1].request.path, controller_id="other")
    )
    [foreign] = fleet.wait_for(lambda: [g for g in controller.goals if g.request.controller_id])
    blocked = FLOOR.copy()
    blocked[30:50, 39:41] = 100
    fleet.give_map(blocked)
    fleet.wait_for(lambda: foreign in controller.cancelled)
    fleet.wait_for(lambda: np.abs(controller.path()[:, 1] - 2).max() > 0.5)

    own_goal.publish(goal_message(4, 3))
    fleet.wait_for(lambda: fleet.values_of("ada").get("goal") == "(4, 3)")
    cancel = fleet.node.create_client(Empty, "ada/cancel_goal")
    fleet.wait_for(cancel.service_is_ready)
    cancel.call_async(Empty.Request())
    fleet.wait_for(lambda: fleet.values_of("ada").get("goal") == "")
