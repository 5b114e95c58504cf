"""planner_node over DDS."""

import math
import signal
import time
from pathlib import Path as File

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticStatus
from harness import TRANSIENT_LOCAL, goal_message, map_message, poses_of, transform_message
from nav_msgs.msg import OccupancyGrid, Path
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters
from rclpy.parameter import parameter_value_to_python
from rosgraph_msgs.msg import Clock

from astar_planner import Costmap, DStarLite, GridMap, HybridAStar, Pose, Robot, make_planner

start_planner = harness.start_planner
CONFIG = File(__file__).parents[2] / "config" / "planner.yaml"


def room(width=120, height=80):
    """6 x 4 m, with a wall at x = 3 m that leaves a gap at the top."""
    data = np.zeros((height, width), np.int8)
    data[:55, 60] = 100
    return data


def padded_costmap(data, resolution=0.05, origin=(0, 0, 0), radius=0.22):
    return Costmap(
        GridMap(data, resolution, Pose(*origin)), Robot(radius, padding=0.29 * resolution)
    )


def slow_map():
    """Theta* takes many seconds to cross it."""
    data = np.zeros((3000, 3000), np.int8)
    data[1000, :-40] = data[2000, 40:] = 100
    return data


@pytest.fixture
def desk(start_planner):
    """No robot: the start is an initial pose."""
    planner = start_planner()
    planner.set_initial_pose(1, 1, 0.5)
    planner.set_map(room())
    return planner


def test_map_then_goal_gives_the_librarys_path(desk):
    desk.goal.publish(goal_message(5, 1, -1.0))
    path = desk.next_path()

    expected = DStarLite(padded_costmap(room())).plan(Pose(1, 1, 0.5), Pose(5, 1, -1.0))
    assert poses_of(path) == pytest.approx(expected.poses)
    assert path.header.frame_id == "map"
    assert path.header.stamp.sec == pytest.approx(time.time(), abs=120)
    assert all(pose.header == path.header for pose in path.poses)
    status = desk.status_with("Planned")
    assert status.level == DiagnosticStatus.OK
    assert float({v.key: v.value for v in status.values}["length"]) == pytest.approx(
        expected.length
    )

    late = []
    desk.node.create_subscription(Path, "plan", late.append, TRANSIENT_LOCAL)
    assert desk.wait_for(lambda: late) == [path]


def test_goal_then_map_then_start(start_planner):
    planner = start_planner()
    planner.goal.publish(goal_message(5, 1))
    planner.spin_for(1.5)
    assert "Waiting for a map" in planner.statuses[-1].message
    assert not planner.paths

    planner.set_map(room())
    assert "'base_link'" in planner.status_with("initialpose").message
    assert not planner.next_path().poses

    planner.tf_static.publish(transform_message("map", "base_link", (1, 2, 0)))
    assert poses_of(planner.next_path())[[0, -1]].tolist() == [[1, 2, 0], [5, 1, 0]]


def test_costmap_is_published_on_nav2s_scale(start_planner):
    planner = start_planner()
    data = room()
    data[70:, :10] = -1
    planner.set_map(data, origin=(2, -3, 0.7), frame="site")

    message = planner.costmaps[-1]
    shown = np.array(message.data).reshape(message.info.height, message.info.width)
    costs = padded_costmap(data).costs.astype(int)
    special = [costs == value for value in (0, 253, 254, 255)]
    assert (shown == np.select(special, [0, 99, 100, -1], 1 + 97 * (costs - 1) // 251)).all()
    assert (shown[30, :6] == 99).tolist() == [True] * 5 + [False]  # along the map's edge
    assert message.header.frame_id == "site"
    assert message.info.origin.position.y == -3
    assert message.info.origin.orientation.z == pytest.approx(math.sin(0.35))


def test_start_comes_from_tf_and_goals_from_any_frame(start_planner):
    planner = start_planner("-p", "max_pose_age:=0")
    planner.set_initial_pose(0.5, 0.5, 0)
    planner.tf_static.publish(transform_message("map", "odom", (2, 1, math.pi / 2)))
    planner.tf.publish(transform_message("odom", "base_link", (0, 1, 0), seconds=100))
    planner.tf.publish(transform_message("odom", "base_link", (0.5, 1, 0), seconds=101))
    planner.set_map(room())
    planner.spin_for(0.5)

    poses = planner.plan(1, -3, 0.25, frame="odom")
    assert poses[0] == pytest.approx((1, 1.5, math.pi / 2))
    assert poses[-1] == pytest.approx((5, 2, math.pi / 2 + 0.25))
    # At its own stamp; and at the latest if it is stamped on a clock that is far ahead.
    assert planner.plan(1, 0, frame="base_link", seconds=100)[-1, :2] == pytest.approx((1, 2))
    assert planner.plan(1, 0, frame="base_link", seconds=2e9)[-1, :2] == pytest.approx((1, 2.5))

    # The goal stays put when the robot moves.
    planner.tf.publish(transform_message("odom", "base_link", (1, 0, 0), seconds=102))
    assert poses_of(planner.next_path())[[0, -1], :2] == pytest.approx(np.array([(2, 2), (1, 2.5)]))

    assert planner.plan(1, 0, frame="base_link", seconds=50).size == 0
    planner.status_with("at the pose's stamp, 50.000")


def test_sim_time_stamps_the_path_and_ages_the_robots_pose(start_planner):
    planner = start_planner("-p", "use_sim_time:=true")

    def tick(seconds):
        for _ in range(5):
            planner.clock.publish(Clock(clock=harness.header(seconds=seconds).stamp))
            planner.spin_for(0.1)

    planner.wait_for(planner.clock.get_subscription_count)
    tick(42)
    planner.set_initial_pose(2, 2, 0)
    planner.tf.publish(transform_message("map", "base_link", (1, 1, 0), seconds=42))
    planner.set_map(room())
    planner.spin_for(0.5)
    assert planner.plan(5, 1)[0].tolist() == [1, 1, 0]
    assert planner.paths[-1].header.stamp.sec == planner.costmaps[-1].header.stamp.sec == 42

    # TF has stopped. Neither its old pose nor the initial pose may serve.
    tick(60)
    assert planner.plan(5, 2).size == 0
    planner.status_with("max_pose_age")
    planner.tf.publish(transform_message("map", "base_link", (1.5, 1, 0), seconds=60))
    assert poses_of(planner.next_path())[[0, -1]].tolist() == [[1.5, 1, 0], [5, 2, 0]]


def test_a_new_map_or_initial_pose_replans(desk):
    assert desk.plan(5, 1)[:, 1].max() > 2.75

    moved = np.zeros((90, 110), np.int8)
    moved[30:55, 45:50] = 100
    desk.set_map(moved, 0.1, origin=(-1, -4, 0.2))
    poses = poses_of(desk.next_path())
    assert padded_costmap(moved, 0.1, (-1, -4, 0.2)).is_path_valid(poses)
    assert poses[-1].tolist() == [5, 1, 0]

    closed = room()
    closed[:, 60] = 100
    desk.set_map(closed)
    assert not desk.next_path().poses
    assert desk.status_with("every way is closed").level == DiagnosticStatus.ERROR

    desk.set_initial_pose(4, 3, 0)
    assert poses_of(desk.next_path())[0].tolist() == [4, 3, 0]


def test_each_plan_sees_one_whole_map_while_maps_alternate(desk):
    small, large = np.zeros((200, 200), np.int8), np.zeros((250, 300), np.int8)
    small[:55, 60] = large[50:, 100] = 100
    maps = [(small, 0.05, (0, 0, 0)), (large, 0.05, (-2, -4, 0))]
    desk.plan(5, 1)
    for turn in range(40):
        desk.map.publish(map_message(*maps[turn % 2]))
        desk.spin_for(0.05)

    expected = [DStarLite(padded_costmap(*m)).plan((1, 1, 0.5), (5, 1, 0)).poses for m in maps]

    def map_of(path):
        poses = poses_of(path)
        return [e.shape == poses.shape and np.allclose(e, poses) for e in expected].index(True)

    desk.wait_for(lambda: desk.paths[-1].poses and map_of(desk.paths[-1]) == 1)
    assert {map_of(path) for path in desk.paths[1:] if path.poses} <= {0, 1}


def test_a_failed_goal_clears_the_path_and_says_why(desk):
    desk.set_map(np.diag([0] * 19 + [100]))  # 1 x 1 m
    desk.set_initial_pose(0.3, 0.3, 0)
    desk.spin_for(0.5)
    for goal, reason, error in [
        ((-0.01, 0.5), "outside the map", "OutsideMapError"),
        ((1.0, 0.5), "outside the map", "OutsideMapError"),
        ((50, 50), "outside the map", "OutsideMapError"),
        ((0.97, 0.97), "on an obstacle", "GoalOccupiedError"),
    ]:
        assert desk.plan(*goal).size == 0
        status = desk.status_with(reason)
        assert (status.level, status.values[0].value) == (DiagnosticStatus.ERROR, error)
        assert desk.plan(0.5, 0.3)[-1].tolist() == [0.5, 0.3, 0]
        desk.status_with("Planned")


def test_malformed_goals_are_logged_and_the_next_is_served(desk):
    no_rotation = goal_message(5, 1)
    no_rotation.pose.orientation.w = 0.0
    for goal, reason in [
        (goal_message(math.nan, 1), "NaN"),
        (no_rotation, "zero quaternion"),
        (goal_message(5, math.inf), "infinity"),
        (goal_message(5, 1, frame="nowhere"), "'nowhere'"),
        (goal_message(5, 1, frame=""), "frame_id"),
    ]:
        desk.goal.publish(goal)
        assert not desk.next_path().poses
        assert desk.status_with(reason).level == DiagnosticStatus.ERROR
        assert reason in desk.log
        assert desk.plan(5, 1)[-1].tolist() == [5, 1, 0]
        desk.status_with("Planned")


def test_malformed_maps_and_poses_are_logged_and_the_old_ones_kept(desk):
    short, no_rotation, upside_down = (map_message(room()) for _ in range(3))
    short.data = short.data[:-1]
    no_rotation.info.origin.orientation.w = upside_down.info.origin.orientation.w = 0.0
    upside_down.info.origin.orientation.x = 1.0
    for message, reason in [
        (short, "data length is 9599"),
        (no_rotation, "zero quaternion"),
        (upside_down, "tilted"),
        (map_message(room(), resolution=0.0), "resolution"),
        (map_message(room(), origin=(math.nan, 0, 0)), "NaN"),
        (map_message(room() + 1), "got 101"),
        (OccupancyGrid(), "Map ignored: resolution"),
    ]:
        desk.map.publish(message)
        assert desk.status_with(reason).level == DiagnosticStatus.ERROR
        assert reason in desk.log
    desk.set_initial_pose(math.nan, 0, 0)
    desk.status_with("Initial pose ignored")

    poses = desk.plan(5, 1)
    assert padded_costmap(room()).is_path_valid(poses)
    assert poses[0] == pytest.approx((1, 1, 0.5))


def test_a_new_goal_cancels_the_search_and_so_does_a_signal(start_planner):
    # Were the first search left to run, its path would come first.
    planner = start_planner("-p", "planner:=theta")
    planner.set_initial_pose(1, 1, 0)
    planner.set_map(slow_map())
    planner.goal.publish(goal_message(149.5, 149.5))
    planner.spin_for(0.3)
    assert planner.plan(2, 1)[-1].tolist() == [2, 1, 0]
    assert "Cannot plan" not in planner.log

    planner.goal.publish(goal_message(149.5, 149.5))
    planner.spin_for(0.3)
    assert planner.stop(signal.SIGTERM) == [0]
    assert "Cannot plan" not in planner.log


def test_a_path_that_a_newer_map_blocks_is_not_published(desk):
    detour = np.zeros((4000, 4000), np.int8)
    detour[:-30, 60] = detour[60, 60:-30] = 100
    desk.set_map(detour)
    desk.goal.publish(goal_message(5, 1))
    desk.spin_for(0.1)
    closed = room()
    closed[:, 60] = 100
    desk.set_map(closed)
    assert not desk.next_path().poses


def test_a_goal_sent_before_the_map_stays_where_it_was_meant(start_planner):
    planner = start_planner()
    planner.tf_static.publish(transform_message("map", "base_link", (1, 1, 0)))
    planner.goal.publish(goal_message(1, 0, frame="base_link"))
    planner.spin_for(1.5)
    planner.tf_static.publish(transform_message("map", "base_link", (1, 2, 0)))
    planner.spin_for(0.5)
    planner.set_map(room())
    assert poses_of(planner.next_path())[[0, -1], :2].tolist() == [[1, 2], [2, 1]]


def test_parameters_change_at_run_time(desk):
    assert desk.plan(5, 1).size
    assert desk.set_parameter("robot_radius", 0.4).successful
    assert padded_costmap(room(), radius=0.4).is_path_valid(poses_of(desk.next_path()))
    assert desk.set_parameter("robot_radius", 2).successful  # an integer serves as a float
    assert not desk.next_path().poses
    assert desk.set_parameter("footprint", "[[0.2, 0.1], [-0.2, 0.1], [0, -0.1]]").successful
    assert desk.next_path().poses
    assert desk.set_parameter("max_planning_time", 0.0).successful
    assert not desk.next_path().poses
    desk.status_with("0 s allowed")


def test_a_footprint_gets_hybrid_astar_with_smacs_parameters(start_planner):
    footprint = [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]
    planner = start_planner("-p", f"footprint:='{footprint}'")
    planner.set_initial_pose(1, 1, 3)
    planner.set_map(room())
    planner.status_with("to plan with hybrid")
    costmap = Costmap(GridMap(room()), Robot(footprint=footprint, padding=0.05))

    def assert_next_path_is(**options):
        poses = poses_of(planner.next_path())
        expected = HybridAStar(costmap, **options).plan((1, 1, 3), (5, 1, -1)).poses
        assert poses == pytest.approx(expected)

    planner.goal.publish(goal_message(5, 1, -1))
    assert_next_path_is()
    assert planner.set_parameter("minimum_turning_radius", 0).successful
    assert_next_path_is(turning_radius=0)


def test_bad_parameters_are_refused_by_name(desk):
    for name, value in [
        ("robot_radius", -1.0),
        ("robot_radius", math.nan),
        ("robot_radius", "big"),
        ("cost_travel_multiplier", -1),
        ("lethal_cost_threshold", 0),
        ("planner", "rrt"),
        ("smooth_path", 1),
        ("footprint", "[[0, 0], [1, 1]]"),
        ("footprint", "[[0, 0], [1, 1"),
        ("footprint_padding", "wide"),
        ("tolerance", None),
        ("switch_margin", -1.0),
        ("minimum_turning_radius", -1.0),
        ("minimum_turning_radius", math.nan),
        ("observation_sources", "scan, camera"),
        ("scan.data_type", "Range"),
        ("scan.obstacle_min_range", 9.0),
        ("scan.topic", "no spaces"),
        ("scan.topic", "map"),
        ("mask_topic", "1"),
    ]:
        result = desk.set_parameter(name, value)
        assert not result.successful, (name, value)
        assert name in result.reason
    assert desk.plan(5, 1) == pytest.approx(
        DStarLite(padded_costmap(room())).plan((1, 1, 0.5), (5, 1, 0)).poses
    )


@pytest.mark.parametrize(
    "setting", ["robot_radius:=-1.0", "planner:=rrt", "scan.topic:=/a//b", "robot_raduis:=0.5"]
)
def test_a_bad_parameter_at_start_up_is_one_line(tmp_path, setting):
    planner = harness.RunningPlanner(tmp_path, "-p", setting)
    assert planner.processes[0].wait(harness.PATIENCE) == 2
    assert planner.log.splitlines()[-1].startswith(f"planner_node: error: {setting.split(':')[0]}")
    assert "Traceback" not in planner.log
    planner.node.destroy_node()


def test_a_parameter_with_a_similar_name_gets_a_warning(start_planner):
    planner = start_planner("-p", "robot_rad:=0.5", "-p", "desired_linear_vel:=0.5")
    assert "robot_rad is ignored. Did you mean robot_radius?" in planner.log
    assert "desired_linear_vel" not in planner.log


def test_the_config_file_holds_every_parameter_and_each_is_described(start_planner):
    written = yaml.safe_load(CONFIG.read_text())["/**"]["ros__parameters"]
    written |= {f"scan.{name}": value for name, value in written.pop("scan").items()}
    for planner in (start_planner(), start_planner("--params-file", str(CONFIG))):
        listed = planner.call(ListParameters, "list_parameters", ListParameters.Request())
        names = sorted(
            set(listed.result.names) - {"use_sim_time", "start_type_description_service"}
        )
        got = planner.call(GetParameters, "get_parameters", GetParameters.Request(names=names))
        assert dict(zip(names, map(parameter_value_to_python, got.values), strict=True)) == written

    request = DescribeParameters.Request(names=names)
    for descriptor in planner.call(DescribeParameters, "describe_parameters", request).descriptors:
        assert descriptor.description
        if type(written[descriptor.name]) in (int, float):
            assert (
                descriptor.floating_point_range
                or descriptor.integer_range
                or descriptor.additional_constraints.endswith("to inf")
            )


def test_a_volatile_map_publisher_can_be_heard(start_planner):
    planner = start_planner()
    assert planner.set_parameter("map_subscribe_transient_local", False).successful
    planner.map = planner.publisher(OccupancyGrid, "map", 1)
    planner.set_map(room())
    assert planner.costmaps[-1].info.width == 120


def test_each_planner_on_the_grid_can_be_chosen_while_it_runs(desk):
    costmap = padded_costmap(room())
    start = desk.plan(5, 1)[0]
    for name in ("dijkstra", "bidirectional", "jps", "theta", "ara", "hierarchical", "astar"):
        assert desk.set_parameter("planner", name).successful
        expected = make_planner(name, costmap).plan(start, (5, 1)).poses
        assert poses_of(desk.next_path())[:, :2] == pytest.approx(expected[:, :2])
    assert "overestimates" in desk.set_parameter("heuristic", "manhattan").reason
    assert desk.set_parameter("weight", math.inf).successful
    greedy = make_planner("astar", costmap, weight=math.inf).plan(start, (5, 1)).poses
    assert poses_of(desk.next_path())[:, :2] == pytest.approx(greedy[:, :2])
