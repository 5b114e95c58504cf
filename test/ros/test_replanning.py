"""planner_node with sensors, patches and a moving robot, over DDS."""

import array
import math

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from harness import (
    TRANSIENT_LOCAL,
    header,
    map_message,
    patch_message,
    poses_of,
    scan_message,
    transform_message,
)
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from std_srvs.srv import Empty

from astar_planner import Costmap, GridMap, Robot

start_planner = harness.start_planner
HOME, GOAL = (1.025, 2.025, 0), (5, 2.025)  # the robot is at the centre of cell (20, 40)
FLOOR = np.zeros((80, 120), np.int8)
NOTHING = [math.inf] * 360


def beams(**ranges):
    """A scan with returns only ahead, left, behind or right."""
    index = {"ahead": 0, "left": 90, "behind": 180, "right": 270}
    scan = list(NOTHING)
    for side, distance in ranges.items():
        scan[index[side]] = distance
    return scan


def wall_ahead(distance, half_width):
    angles = np.radians(np.arange(360))
    is_hit = (np.cos(angles) > 0) & (abs(distance * np.tan(angles)) <= half_width)
    return np.where(is_hit, distance / np.cos(angles), math.inf).tolist()


def cloud_message(points, frame, dtype="<f4", rows=1):
    """With a field before x, and padding after each point and each row."""
    size = np.dtype(dtype).itemsize
    values = np.pad(np.array(points, float), ((0, 0), (1, 1))).reshape(rows, -1)
    values = np.pad(values, ((0, 0), (0, 3))).astype(dtype)
    datatype = PointField.FLOAT32 if size == 4 else PointField.FLOAT64
    return PointCloud2(
        header=header(frame),
        height=rows,
        width=len(points) // rows,
        fields=[
            PointField(name=name, offset=size * index, datatype=datatype, count=1)
            for index, name in enumerate(["intensity", "x", "y", "z"])
        ],
        is_bigendian=dtype[0] == ">",
        point_step=5 * size,
        row_step=values.strides[0],
        data=array.array("B", values.tobytes()),
    )


@pytest.fixture
def start_robot(start_planner):
    def start(*settings, data=FLOOR):
        words = [
            word for setting in ("publish_frequency:=20", *settings) for word in ("-p", setting)
        ]
        robot = start_planner(*words)
        robot.place_robot(*HOME)
        robot.set_map(data)
        return robot

    return start


def show(robot, publisher, message, expected):
    publisher.publish(message)
    robot.wait_for(lambda: robot.obstacles() == expected)


@pytest.mark.parametrize("planner", ["auto", "hybrid"])
def test_a_pallet_is_avoided_a_wall_stops_it_and_the_route_comes_back(start_robot, planner):
    # From one scan to the next, the pallet would look as if it came nearer and grew into the wall.
    robot = start_robot(f"planner:={planner}", "max_wait:=3", "avoid_moving_obstacles:=false")
    lidar = robot.publisher(LaserScan, "scan")
    straight = robot.plan(*GOAL)
    lidar.publish(scan_message(NOTHING))
    robot.assert_no_new_path()

    lidar.publish(scan_message(wall_ahead(1.5, 0.6)))
    detour = robot.next_route()
    occupancy = FLOOR.copy()
    occupancy[29:52, 50] = 100
    assert Costmap(GridMap(occupancy), Robot(0.22)).is_path_valid(detour)
    assert not [status for status in robot.statuses if "Cannot plan" in status.message]

    lidar.publish(scan_message(wall_ahead(1.0, 2.1)))
    assert np.ptp(robot.next_route()[:, :2], axis=0).max() == 0  # it is near enough
    assert robot.status_with("as there is no other way").level == DiagnosticStatus.WARN
    assert not robot.next_path().poses
    assert robot.status_with("every way is closed").level == DiagnosticStatus.ERROR

    lidar.publish(scan_message(NOTHING))
    assert poses_of(robot.next_path()) == pytest.approx(straight)


def test_the_route_holds_as_the_robot_wobbles_and_drives_until_it_arrives(start_robot):
    data = FLOOR.copy()
    data[33:48, 55:65] = 100  # centred on the way
    robot = start_robot(data=data)
    lidar = robot.publisher(LaserScan, "scan")
    route = robot.plan(*GOAL)
    for turn in range(20):
        robot.place_robot(HOME[0], HOME[1] + 0.02 * (-1) ** turn, 0)
        lidar.publish(scan_message(beams(behind=0.8 + 0.1 * (turn % 2))))  # so that costs change
        robot.spin_for(0.1)
    robot.set_map(np.pad(data, 7), origin=(-0.35, -0.35, 0))
    for pose in [*route[::6], route[-1]]:
        robot.place_robot(*pose)
        robot.spin_for(0.15)
    assert robot.status_with("Arrived at (5, 2.025)").level == DiagnosticStatus.OK
    robot.assert_no_new_path()

    robot.place_robot(1, 1, 0)  # it must not drive back by itself
    assert not robot.next_path().poses
    robot.assert_no_new_path()
    assert robot.plan(2, 1)[[0, -1]].tolist() == [[1, 1, 0], [2, 1, 0]]


def test_readings_follow_rep_117_and_sensed_obstacles_outlast_maps_and_parameters(start_robot):
    data = FLOOR.copy()
    data[70, 20] = 100
    wall = {(20, 70)}
    robot = start_robot(data=data)
    lidar = robot.publisher(LaserScan, "scan")
    obstacles = {(40, 40), (20, 60), (4, 40), (20, 20)}
    show(robot, lidar, scan_message(beams(ahead=1, left=1, behind=0.8, right=1)), wall | obstacles)
    own_mast = 0.2
    odd = [math.nan, own_mast, math.inf, math.inf, 0.0, math.inf, -math.inf, math.inf]
    obstacles.remove((20, 60))
    show(robot, lidar, scan_message(odd), wall | obstacles)

    robot.set_map(np.zeros((100, 130), np.int8), origin=(-0.5, -1, 0))
    moved = {(column + 10, row + 20) for column, row in obstacles}
    assert robot.obstacles() == moved
    published = len(robot.costmaps)
    assert robot.set_parameter("robot_radius", 0.3).successful
    robot.wait_for(lambda: len(robot.costmaps) > published)
    assert robot.obstacles() == moved

    robot.call(Empty, "clear_marks", Empty.Request())
    robot.wait_for(lambda: not robot.obstacles())


def test_two_lidars_one_upside_down_and_a_camera(start_robot):
    robot = start_robot(
        "observation_sources:=scan low",
        "low.topic:=lidar/low",
        "camera.data_type:=PointCloud2",
        "camera.max_obstacle_height:=1",
    )
    assert robot.set_parameter("observation_sources", "scan low camera").successful
    under, mast = (transform_message("base_link", name, (0, 0, 0)) for name in ("under", "mast"))
    turn = under.transforms[0].transform.rotation
    turn.x, turn.w = 1.0, 0.0
    mast.transforms[0].transform.translation.z = 0.5
    robot.tf_static.publish(under)
    robot.tf_static.publish(mast)
    high, low = (robot.publisher(LaserScan, topic) for topic in ("scan", "lidar/low"))
    assert robot.set_parameter("footprint_clearing_enabled", False).successful
    camera = robot.publisher(PointCloud2, "camera")

    low.publish(scan_message(beams(left=1), "under"))
    robot.spin_for(0.2)
    show(robot, high, scan_message(beams(behind=0.8)), {(20, 20), (4, 40)})
    show(robot, low, scan_message(NOTHING, "under"), {(4, 40)})

    floor_and_beam = [(1, 1, -0.5), (1, -1, 0.6), (math.nan,) * 3, (0, 0, 0), (math.inf, 0, 0)]
    show(robot, camera, cloud_message([(1, 0, -0.4), *floor_and_beam], "mast"), {(4, 40), (40, 40)})
    cloud = cloud_message([(1, 0.5, 0), *floor_and_beam], "mast", ">f8", rows=2)
    show(robot, camera, cloud, {(4, 40), (40, 40), (40, 50)})
    show(robot, high, scan_message(NOTHING), {(40, 40), (40, 50)})
    # A cell at the edge of the view is seen only in part, so this view is wider than the obstacles.
    floor_beyond = [(2, y, -0.5) for y in np.linspace(-0.5, 1.5, 81)]
    show(robot, camera, cloud_message(floor_beyond, "mast"), set())

    short, flat = (cloud_message([(1, 0, 0)], "mast") for _ in range(2))
    short.width, flat.fields = 2, flat.fields[:3]
    for cloud, reason in [(short, "data length"), (flat, "no field 'z'")]:
        robot.spin_for(2.1)  # drops are reported no more often
        camera.publish(cloud)
        assert robot.status_with(reason).level == DiagnosticStatus.WARN


def test_a_scan_waits_for_its_own_transform_even_in_a_flood(start_planner):
    # The flood takes seconds, and longer on a busy computer. The first scan must outwait it.
    robot = start_planner("-p", "publish_frequency:=20", "-p", "transform_tolerance:=60")
    robot.set_map(FLOOR)
    lidar = robot.publisher(LaserScan, "scan")
    robot.tf.publish(transform_message("map", "base_link", (3, 3, 0), seconds=99))
    lidar.publish(scan_message(beams(ahead=1), seconds=100))
    robot.spin_for(0.3)
    for count in range(100):
        lidar.publish(scan_message(beams(left=1), seconds=200 + count))
        robot.spin_for(0.002)
    assert not robot.obstacles()
    show(robot, robot.tf, transform_message("map", "base_link", HOME, seconds=100), {(40, 40)})
    assert robot.set_parameter("transform_tolerance", 1.0).successful  # so the flood's scans expire
    assert robot.status_with("'scan' dropped: TF has no").level == DiagnosticStatus.WARN

    broken = scan_message(NOTHING, seconds=100)
    broken.range_max = 0.0
    for scan, reason in [(broken, "range_max"), (scan_message(NOTHING, frame=""), "frame_id")]:
        robot.spin_for(2.5)  # drops are reported no more often
        lidar.publish(scan)
        robot.status_with(reason)
    robot.spin_for(2.5)
    show(robot, lidar, scan_message(NOTHING, seconds=100), set())
    robot.status_with("in use again")


def test_patches_and_the_keep_out_mask_close_and_open_the_way(start_robot):
    robot = start_robot()
    patches = robot.publisher(OccupancyGridUpdate, "map_updates", 100)
    straight = robot.plan(*GOAL)
    for row in range(0, 80, 2):  # each one counts
        patches.publish(patch_message(60, row, [[100], [100]]))
    robot.wait_for(lambda: len(robot.obstacles()) == 80 and not robot.paths[-1].poses)
    patches.publish(patch_message(60, 0, np.zeros((80, 1))))
    robot.wait_for(lambda: robot.paths[-1].poses)
    assert poses_of(robot.paths[-1]) == pytest.approx(straight)

    short = patch_message(0, 0, [[100, 100]])
    short.height = 2
    for patch, reason in [
        (patch_message(119, 0, [[100, 100]]), "does not fit"),
        (patch_message(0, 0, [[100]], frame="odom"), "'odom'"),
        (short, "data length is 2"),
    ]:
        patches.publish(patch)
        assert robot.status_with(reason).level == DiagnosticStatus.ERROR

    masks = robot.publisher(OccupancyGrid, "keepout_filter_mask", TRANSIENT_LOCAL)
    masks.publish(map_message(np.array([[100], [100], [0]]), 0.5, (0, 0, 0), frame="zone"))
    robot.status_with("keep-out mask cannot be placed")
    robot.wait_for(lambda: not robot.paths[-1].poses)
    zone = {(column, row) for column in range(60, 70) for row in range(30, 50)}
    show(robot, robot.tf_static, transform_message("map", "zone", (3, 1.5, 0)), zone)
    robot.wait_for(lambda: robot.paths[-1].poses)
    assert np.abs(poses_of(robot.paths[-1])[:, 1] - 2).max() > 0.5 + 0.22
