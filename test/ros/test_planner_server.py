"""`planner_server` over DDS: the lifecycle, the bond and the two actions."""

import math
import time

import harness
import numpy as np
import pytest
from harness import (
    goal_message,
    map_message,
    poses_of,
    scan_message,
    transform_message,
)
from nav2_client import (
    ABORTED,
    CANCELED,
    CLEAR_ALL,
    SUCCEEDED,
    RunningServer,
    endless_search,
    floor,
)
from rcl_interfaces.srv import GetParameters
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan

from astar_planner import Costmap, GridMap, Robot

start_planner = harness.start_planner


@pytest.fixture
def start_server(start_planner):
    return lambda *arguments, **options: start_planner(*arguments, kind=RunningServer, **options)


def room():
    """8 x 6 m, with a block of 1.5 m about (4, 3), and a closed box about (7, 5)."""
    data = floor(8, 6)
    data[45:75, 65:95] = 100
    data[84:116, 124:156] = 100
    data[86:114, 126:154] = 0
    return data


def test_the_manager_can_run_the_lifecycle_again_and_again(start_server):
    server = start_server()
    ids = server.ask(GetParameters, "planner_server/get_parameters", names=["planner_plugins"])
    assert ids.values[0].string_array_value == ["GridBased", "Exact", "Car"]
    assert server.state() == "unconfigured"
    assert not server.change_state("activate")
    server.place_robot(1, 1, 0)
    server.map.publish(map_message(room()))
    bonds, graphs = set(), []
    for _ in range(3):
        server.manage("configure")
        assert not server.send((2, 1)).accepted
        assert not server.beats
        server.manage("activate")
        server.wait_for(lambda: len(server.beats) >= 3)
        server.wait_for_costs(np.size)
        assert server.route((7, 1))[-1, :2].tolist() == [7, 1]
        graphs.append([server.node.count_subscribers(topic) for topic in ("map", "scan")])
        assert server.node.count_publishers("compute_path_to_pose/_action/status") == 1
        server.manage("deactivate")
        server.wait_for(lambda: not server.beats[-1][1].active)
        assert not server.send([(2, 1)]).accepted
        server.manage("cleanup")
        assert not server.costs().size
        *alive, _ = (status for _, status in server.beats)
        assert all(status.active and status.id == "planner_server" for status in alive)
        bonds |= {status.instance_id for _, status in server.beats}
        server.beats.clear()
    assert len(bonds) == 3
    assert graphs == [[1, 1]] * 3
    assert (
        server.log.count("GridBased: nav2_navfn_planner::NavfnPlanner is served by dstar_lite") == 3
    )
    assert (
        "Of no use here: GridBased.use_astar, expected_planner_frequency, resolution" in server.log
    )


def test_the_default_trees_calls_take_a_robot_past_an_unmapped_obstacle(start_server):
    """Simulated time, which stands still at first. A plan a second; on a failure, a clear."""
    server = start_server("-p", "use_sim_time:=true")
    data = floor(8, 3)
    server.manage("configure", "activate")
    server.load(data)
    server.wait_for(lambda: len(server.beats) > 5)
    lidar = server.publisher(LaserScan, "scan", qos_profile_sensor_data)
    robot, goal, angles = (1, 1.5, 0), (7, 1.5, 1.0), np.arange(360) * math.tau / 360
    pallet = data.copy()
    pallet[26:34, 76:84] = 100
    truth, clears = Costmap(GridMap(pallet), Robot(0.22)), 0
    for second in range(100, 120):
        began = time.monotonic()
        # The beams meet a disc round the pallet. Once, a false echo walls the robot in.
        to_disc = (complex(4 - robot[0], 1.5 - robot[1])) * np.exp(-1j * (angles + robot[2]))
        hits = (np.abs(to_disc.imag) < 0.3) & (to_disc.real > 0)
        ranges = np.where(hits, to_disc.real - np.sqrt(np.abs(0.09 - to_disc.imag**2)), np.inf)
        server.clock.publish(Clock(clock=Time(seconds=second).to_msg()))
        server.tf.publish(transform_message("map", "base_link", robot, second))
        lidar.publish(scan_message([0.6] * 360 if second == 101 else ranges, seconds=second))
        server.spin_for(0.5)
        status, result = server.outcome(server.send(goal))
        if status == ABORTED and result.error_code in (200, 207, 208):
            clears += 1
            server.ask("ClearEntireCostmap", CLEAR_ALL)
            status, result = server.outcome(server.send(goal))
        assert status == SUCCEEDED, result
        poses = poses_of(result.path)
        assert poses[[0, -1]] == pytest.approx(np.array([robot, goal]))
        assert np.hypot(*np.diff(poses[:, :2], axis=0).T).max(initial=0) <= 0.075 + 1e-9
        for stamped in (result.path, *result.path.poses):
            assert (stamped.header.frame_id, stamped.header.stamp.sec) == ("map", second)
        assert np.array_equal(poses_of(server.next_path()), poses)
        assert server.validity(poses).is_valid
        assert truth.is_path_valid(poses[:16])
        if len(poses) < 16:
            break
        robot = tuple(poses[15])
        server.spin_for(max(began + 1 - time.monotonic(), 0))
    assert (clears, len(poses) < 16) == (1, True)


def test_every_error_code_comes_with_its_reason(start_server):
    server = start_server()
    server.manage("configure", "activate")
    code, reason = server.failure((2, 1))
    assert (code, f"no map has come on the topic '{server.namespace}/map'") == (207, reason)
    server.load(room())
    code, reason = server.failure((2, 1))
    assert (code, reason) == (202, "TF has no transform from frame 'base_link' to 'map'")
    server.place_robot(1, 1, 0)
    server.wait_for(lambda: server.outcome(server.send((2, 1)))[0] == SUCCEEDED)

    cases = [
        (1, "no planner has the id 'gridbased'", (2, 1), {"planner_id": "gridbased"}),
        (2, "from frame 'nowhere'", goal_message(2, 1, frame="nowhere"), {}),
        (2, "no frame_id", goal_message(2, 1, frame=""), {}),
        (2, "from frame 'nowhere'", (2, 1), {"start": goal_message(2, 1, frame="nowhere")}),
        (3, "the start (-1, 1) is outside", (2, 1), {"start": (-1, 1)}),
        (4, "the goal (-0.01, 0.5) is outside", (-0.01, 0.5), {}),
        (4, "is outside", (8.0, 0.5), {}),
        (4, "is outside", (50, 50), {}),
        (4, "NaN", (math.nan, 1), {}),
        (5, "the start (4, 3) is on an obstacle", (2, 1), {"start": (4, 3)}),
        (6, "the goal (4, 3) is on an obstacle", (4, 3), {"planner_id": "Exact"}),
        # As with NavFn, these leave the tree its recoveries.
        (8, "the goal (4, 3) is on an obstacle", (4, 3), {}),
        (8, "too near an obstacle", (3.1, 3), {"planner_id": "Exact"}),
        (8, "every way is closed or too narrow", (7, 5), {}),
    ]
    for offset, words, goal, options in cases:
        for base, goals in ((200, goal), (300, [goal])):
            code, reason = server.failure(goals, **options)
            assert (code, words in reason) == (base + offset, True), reason
    assert server.failure([]) == (309, "the list of goals is empty")
    assert "goal 2 of 3: the robot cannot get from" in server.failure([(2, 1), (7, 5), (2, 2)])[1]

    assert server.set("Exact.max_planning_time", 0).successful
    assert server.failure((7, 1), planner_id="Exact")[0] == 207
    assert server.failure([(7, 1)], planner_id="Exact")[0] == 307
    server.place_robot(4, 3, 0)
    server.wait_for(lambda: server.outcome(server.send((2, 1)))[0] == ABORTED)
    assert server.failure((2, 1)) == (208, "the start (4, 3) is on an obstacle")
    server.map.publish(map_message(floor(0.3, 0.3, 1e-4), resolution=1e-4))
    server.status_with("No costmap: the robot's radius of 0.23 m is over the limit")
    assert [server.failure(goal)[0] for goal in ((2, 1), [(2, 1)])] == [200, 300]
    server.load(floor(8, 6))
    assert len(server.route((2, 1)))


def test_paths_keep_the_contract(start_server):
    data = room()
    data[:, 30:34][:100] = -1
    server = start_server().bring_up(data, origin=(0, 0, 0))
    for planner_id in ("GridBased", "", "Exact", "Car"):
        poses = server.route((2.013, 1.041, 0.3), (0.512, 0.537, 0), planner_id)
        assert poses[[0, -1]] == pytest.approx(np.array([(0.512, 0.537, 0), (2.013, 1.041, 0.3)]))
        assert (poses[:, 1].max() > 5) == (planner_id == "Exact")  # which may not cross the unknown
    car = server.route((5, 1, math.pi), (6, 1, 0), "Car")
    steps = np.diff(car[:, :2], axis=0)
    assert (np.abs(np.diff(np.unwrap(car[:, 2]))) <= np.hypot(*steps.T) / 0.6 * 1.01 + 1e-6).all()

    assert server.route((1, 1, 0)).tolist() == [[1, 1, 0]]
    assert server.route((1, 1, 3))[-1] == pytest.approx([1, 1, 3])
    assert np.array_equal(server.route([(3, 1), (3, 1), (6, 1)]), server.route([(3, 1), (6, 1)]))
    line = server.route([(3, 1), (4, 1), (6, 1)], (2.5, 1))
    assert np.allclose(line[:, 1:], (1, 0))
    assert (np.diff(line[:, 0]) > 0).all()
    # The second leg starts where the first could end.
    short = server.route([(3.3, 3), (2.5, 3.5)], (2.5, 3))
    assert 0.25 < np.hypot(*(short[:, :2] - (3.3, 3)).T).min() <= 0.5
    assert server.validity(short).is_valid
    beside_the_wall = server.route((2.5, 3), (3.12, 3))
    assert (np.diff(beside_the_wall[:, 0]) <= 0).all()

    server.tf_static.publish(transform_message("map", "odom", (5, 0, math.pi / 2)))
    server.spin_for(0.5)
    in_odom = server.route(goal_message(1, 0, frame="odom"), goal_message(1, -1, frame="odom"))
    assert in_odom[[0, -1]] == pytest.approx(np.array([(6, 1, math.pi / 2), (5, 1, math.pi / 2)]))
    unset = goal_message(2.5, 1)
    unset.pose.orientation.w = 0.0
    assert server.route(unset)[-1].tolist() == [2.5, 1, 0]

    assert server.set("GridBased.use_final_approach_orientation", True).successful
    assert server.route((1, 2, 3), (1, 1, 0))[-1] == pytest.approx([1, 2, math.pi / 2])
    refusal = server.set("Car.minimum_turning_radius", -1)
    assert not refusal.successful
    assert "minimum_turning_radius" in refusal.reason
    sides = [
        server.route((5.7, 3), (2.3, 3 + 0.02 * (-1) ** i))[:, 1].mean() > 3 for i in range(20)
    ]
    assert len(set(sides)) == 1


def test_a_long_search_can_be_cancelled_and_holds_nothing_up(start_server):
    server = start_server().bring_up(endless_search(), robot=(5, 5, 0))
    assert server.set("Car.memory_limit", 10_000).successful
    assert server.set("Car.motion_model_for_search", "DUBIN").successful

    def search():
        handle = server.send((50, 50), planner_id="Car")
        server.spin_for(1)
        return handle, handle.get_result_async()

    running, ending = search()
    beats = len(server.beats)
    displaced, waiting, other = server.send((6, 5)), server.send((7, 5)), server.send([(8, 5)])
    status, result = server.outcome(displaced)
    assert (status, result.error_code) == (ABORTED, 0)
    assert server.result_of(other.cancel_goal_async()).goals_canceling
    assert server.outcome(other)[0] == CANCELED
    assert server.validity([(5, 5, 0), (6, 5, 0)]).is_valid
    server.ask("ClearEntireCostmap", CLEAR_ALL)
    assert server.state() == "active"
    server.wait_for(lambda: len(server.beats) > beats + 5)
    assert not ending.done()
    running.cancel_goal_async()
    assert server.result_of(ending).status == CANCELED
    status, result = server.outcome(waiting)
    assert (status, result.path.poses[-1].pose.position.x) == (SUCCEEDED, 7)

    _, ending = search()
    server.manage("deactivate", "cleanup")
    assert "deactivated" in server.result_of(ending).result.error_msg


def test_each_plan_sees_one_whole_map(start_server):
    maps = []
    for height, width, origin, gap in [(200, 200, (0, 0, 0), 20), (250, 300, (-1, -1, 0), 180)]:
        data = np.zeros((height, width), np.int8)
        data[:, 100:104] = 100
        data[gap : gap + 30] = 0
        maps.append((data, origin))
    server = start_server().bring_up(maps[0][0], robot=(1, 5, 0))
    costmaps = [Costmap(GridMap(data, origin=origin), Robot(0.22)) for data, origin in maps]
    turns = iter(range(10**6))

    def swap():
        data, origin = maps[next(turns) % 2]
        server.map.publish(map_message(data, origin=origin))

    timer = server.node.create_timer(0.05, swap)
    for _ in range(10):
        status, result = server.outcome(server.send((9, 5)))
        if status == SUCCEEDED:
            assert any(costmap.is_path_valid(poses_of(result.path)) for costmap in costmaps)
        else:
            assert "new obstacles blocked" in result.error_msg
    timer.cancel()
    server.load(maps[0][0])
    assert costmaps[0].is_path_valid(server.route((9, 5)))


def test_a_layer_that_cannot_be_reproduced_fails_configuring(start_server):
    layers = {"plugins": ["walls", "voxels"], "voxels": {"plugin": "stvl/SpatioTemporalVoxelLayer"}}
    server = start_server(costmap=layers | {"filters": []})
    assert not server.change_state("configure")
    assert server.state() == "unconfigured"
    said = server.status_with("Cannot configure").message
    assert "'voxels' (stvl/SpatioTemporalVoxelLayer)" in said
    assert "Use the plugin" in said
    costmap = "global_costmap/global_costmap"
    assert server.set("voxels.enabled", False, costmap).successful
    server.bring_up(floor(3, 3))
    assert "SpatioTemporalVoxelLayer" in server.set("voxels.enabled", True, costmap).reason
    assert len(server.route((2, 2)))


@pytest.mark.parametrize("release", ["humble", "kilted", "lyrical"])
def test_the_messages_of_other_releases(start_server, release):
    pytest.importorskip("nav2_shapes")
    data = room()
    data[:10, 100:104] = -1
    is_lyrical = release == "lyrical"
    server = start_server(release=release, planner={"allow_partial_planning": is_lyrical}).bring_up(
        data
    )
    assert server.route((2, 1))[-1, 0] == 2
    status, result = server.outcome(server.send([(2, 1), (2, 2)]))
    assert (status, poses_of(result.path)[-1, :2].tolist()) == (SUCCEEDED, [2, 2])
    assert getattr(result, "last_reached_index", -1) == -1
    status, result = server.outcome(server.send([(7, 5)]))
    assert status == ABORTED
    assert release == "humble" or (
        result.error_code,
        "every way is closed" in result.error_msg,
    ) == (308, True)

    across = [(x, 3, 0) for x in np.arange(1.025, 6, 0.05)]
    past_unknown = [(x, 0.25, 0) for x in (4.5, 5.5)]
    beside = [(x, 1.8, 0) for x in (1, 6)]
    assert not server.validity(across).is_valid
    assert server.validity(past_unknown).is_valid
    assert server.validity(beside).is_valid
    cleared = server.ask("ClearEntireCostmap", CLEAR_ALL)
    if release != "humble":
        assert not server.validity(past_unknown, consider_unknown_as_obstacle=True).is_valid
        assert not server.validity(beside, max_cost=100).is_valid
        poses = [goal_message(4, 3), goal_message(1, 1)]
        answer = server.ask("GetCosts", "global_costmap/get_cost_global_costmap", poses=poses)
        assert (answer.success, list(answer.costs)) == (True, [254, 0])
    if is_lyrical:
        assert cleared.success
        assert server.ask("ClearEntireCostmap", CLEAR_ALL, plugins=["lidar"]).success
        assert not server.ask("ClearEntireCostmap", CLEAR_ALL, plugins=["walls"]).success
        around = "global_costmap/clear_around_global_costmap"
        assert server.ask("ClearCostmapAroundRobot", around, reset_distance=1.0).success
        answer = server.validity(across)
        # The block spans x = 3.25 to 4.75, and the padded radius is 0.23.
        assert (answer.success, list(answer.invalid_pose_indices)) == (True, [40])
        every = server.validity(across, stop_at_first_collision=False).invalid_pose_indices
        assert list(every) == list(range(40, 80))
        assert server.validity(across, max_lookahead_distance=1.5).is_valid
        assert not server.validity(
            beside, footprint="[[0.1, 0.5], [-0.1, 0.5], [0, -0.1]]"
        ).is_valid
        assert not server.validity([]).success
        status, result = server.outcome(server.send([(2, 1), (7, 5)]))
        assert (status, result.last_reached_index) == (SUCCEEDED, 0)
        assert [1, 4] in server.route((2, 1), viapoints=[goal_message(1, 4)])[:, :2].tolist()
