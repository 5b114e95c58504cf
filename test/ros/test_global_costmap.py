"""The global costmap's services, topics and filters over DDS."""

import math
import subprocess
from functools import partial

import harness
import numpy as np
import pytest
from harness import (
    ROS_PYTHON,
    TRANSIENT_LOCAL,
    goal_message,
    map_message,
    scan_message,
    transform_message,
)
from nav2_client import CLEAR_ALL, RunningServer, floor

# isort: split
from geometry_msgs.msg import Point32, Polygon, PolygonStamped
from map_msgs.msg import OccupancyGridUpdate
from nav2_msgs import msg
from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.srv import GetParameters
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from std_srvs.srv import SetBool

start_planner = harness.start_planner
COSTMAP = "global_costmap/global_costmap"


@pytest.fixture
def start_server(start_planner):
    return partial(start_planner, kind=RunningServer)


def obstacles(costs):
    return {(column, row) for row, column in np.argwhere(costs == 254).tolist()}


def test_services_and_topics(start_server):
    server = start_server()
    assert not server.validity([(1, 1, 0)]).is_valid
    data = floor(6, 6)
    data[20, 20], data[-6:] = 100, -1
    server.bring_up(data, robot=(3.025, 3.025, 0))
    raw = server.listen(msg.Costmap, "global_costmap/costmap_raw", TRANSIENT_LOCAL)
    raw_updates = server.listen(
        msg.CostmapUpdate, "global_costmap/costmap_raw_updates", TRANSIENT_LOCAL
    )
    grids = server.listen(OccupancyGrid, "global_costmap/costmap", TRANSIENT_LOCAL)
    updates = server.listen(OccupancyGridUpdate, "global_costmap/costmap_updates", TRANSIENT_LOCAL)
    footprints = server.listen(PolygonStamped, "global_costmap/published_footprint", 10)
    lidar = server.publisher(LaserScan, "scan", qos_profile_sensor_data)
    server.wait_for(lambda: raw and grids and footprints)
    meta = raw[0].metadata
    assert (raw[0].header.frame_id, meta.layer, meta.size_x, meta.size_y) == (
        "map",
        "master",
        120,
        120,
    )
    # Nav2's formula, with an inscribed radius of 0.22 m and Nav2's padding of 1 cm. The fifth
    # cell's centre is 0.25 m from the obstacle's, but only 0.225 m from its square.
    inflated, east = int(252 * math.exp(-3 * (0.3 - 0.23))), slice(20 * 120 + 20, 20 * 120 + 27)
    assert list(raw[0].data[east]) == [254, *[253] * 5, inflated]
    assert list(grids[0].data[east]) == [100, *[99] * 5, 1 + 97 * (inflated - 1) // 251]
    assert list(raw[0].data[90 * 120 :][:6]) == [*[253] * 5, 0]  # the map's edge
    unknown = 114 * 120 + 60
    assert (raw[0].data[unknown], grids[0].data[unknown]) == (255, -1)
    assert (raw[0].data[-1], grids[0].data[-1]) == (253, 99)  # unknown too, but at the edge
    radii = [math.dist((p.x, p.y), (3.025, 3.025)) for p in footprints[-1].polygon.points]
    assert radii == pytest.approx([0.23] * 16, abs=1e-5)

    wall, near, far = (20, 20), (80, 60), (20, 60)

    def sense_obstacles():
        def is_marked(costs):
            lidar.publish(scan_message([1.0, math.nan, 2.0, math.nan]))
            return obstacles(costs) == {wall, near, far}

        server.wait_for_costs(is_marked)
        server.spin_for(0.5)

    ahead = [(x, 3.025, 0) for x in (1.025, 2, 3, 5)]
    assert server.validity(ahead).is_valid
    sense_obstacles()
    assert not server.validity(ahead).is_valid
    assert server.validity(ahead[:3]).is_valid  # the obstacle at its start lies behind the robot
    assert not server.validity([]).is_valid
    server.wait_for(lambda: raw_updates and updates)
    patched = np.array(raw[-1].data).reshape(120, 120)
    for update in raw_updates:
        block = np.array(update.data).reshape(update.size_y, update.size_x)
        patched[update.y :, update.x :][: update.size_y, : update.size_x] = block
    assert np.array_equal(patched, server.costs())
    late = server.listen(OccupancyGrid, "global_costmap/costmap", TRANSIENT_LOCAL)
    server.wait_for(lambda: late and late[-1].data[60 * 120 + 80] == 100)
    get_cost = "GetCost", "global_costmap/get_cost_global_costmap"
    assert server.ask(*get_cost, x=3.85, y=3.025).cost == 253
    assert server.ask(*get_cost, x=3.85, y=3.025, use_footprint=True).cost == 254
    assert server.ask(*get_cost, x=-1.0).cost == -1

    for kind, name, fields, left in [
        ("ClearCostmapAroundRobot", "around", {"reset_distance": 2.2}, {far}),
        ("ClearCostmapExceptRegion", "except", {"reset_distance": 2.2}, {near}),
        (
            "ClearCostmapAroundPose",
            "around_pose",
            {"pose": goal_message(1, 3), "reset_distance": 1.0},
            {near},
        ),
        ("ClearEntireCostmap", "entirely", {}, set()),
    ]:
        sense_obstacles()
        server.ask(kind, f"global_costmap/clear_{name}_global_costmap", **fields)
        server.wait_for_costs(lambda costs, left=left: obstacles(costs) == {wall, *left})

    sense_obstacles()
    assert server.set("lidar.enabled", False, COSTMAP).successful
    server.wait_for_costs(lambda costs: obstacles(costs) == {wall})
    assert server.set("lidar.enabled", True, COSTMAP).successful
    assert server.set("lidar.front.expected_update_rate", 0.2, COSTMAP).successful
    code, reason = server.failure((5, 5))
    assert (code, f"'{server.namespace}/scan'" in reason) == (207, True)
    assert server.set("costmap_update_timeout", 0.0, "planner_server").successful
    assert len(server.route((5, 5)))

    corners = [Point32(x=x, y=y) for x, y in [(0.5, 0.4), (-0.5, 0.4), (-0.5, -0.4), (0.5, -0.4)]]
    server.publisher(Polygon, "global_costmap/footprint").publish(Polygon(points=corners))
    server.wait_for(lambda: len(footprints[-1].polygon.points) == 4)
    assert footprints[-1].polygon.points[0].x == pytest.approx(3.025 + 0.51)
    assert (server.costs()[20, 28:30] == 253).tolist() == [True, False]


def test_keep_out_and_speed_filters(start_server):
    server = start_server().bring_up(floor(8, 6), robot=(1, 3, 0))
    assert np.ptp(server.route((7, 3))[:, 1]) < 1e-9
    server.status_with("Planning with no keep-out mask")

    def announce(name, mask, **info):
        server.node.create_publisher(OccupancyGrid, f"{name}_mask", TRANSIENT_LOCAL).publish(mask)
        publisher = server.node.create_publisher(
            msg.CostmapFilterInfo, f"{name}_info", TRANSIENT_LOCAL
        )
        publisher.publish(msg.CostmapFilterInfo(filter_mask_topic=f"{name}_mask", **info))

    zone = map_message(
        np.array([[100, 100, 0, 0, 100]] + [[100, 100, 0, 0, 0]] * 3),
        resolution=1.0,
        origin=(3, 1.5, 0),
    )
    announce("keepout", zone, multiplier=1.0)
    server.wait_for_costs(lambda costs: costs[60, 80] == 254)
    assert server.route((7, 3))[:, 1].min() < 1.5 - 0.22
    server.ask("ClearEntireCostmap", CLEAR_ALL)
    assert "in a keep-out zone" in server.failure((4, 3))[1]
    toggle = SetBool, "global_costmap/keepout_filter/toggle_filter"
    assert server.ask(*toggle, data=False).success
    assert np.ptp(server.route((7, 3))[:, 1]) < 1e-9
    assert server.ask(*toggle, data=True).success
    assert server.route((7, 3))[:, 1].min() < 1.5 - 0.22

    server.place_robot(4.7, 3, 0)  # override_lethal_cost lets it out
    server.wait_for_costs(lambda costs: abs(int(costs[60, 80]) - 200) <= 1)
    assert server.route((7, 3))[0, 0] == 4.7
    assert server.costs()[40, 150] == 254  # another zone
    server.place_robot(5.5, 3, 0)
    server.wait_for_costs(lambda costs: costs[60, 80] == 254)

    assert not server.set("speed_filter.speed_limit_topic", "a b", COSTMAP).successful
    limits = server.listen(msg.SpeedLimit, "speed_limit", 10)
    slow = map_message(np.array([[0, 30, -1, 60]]), resolution=2.0, origin=(0, 2, 0))
    announce("speed", slow, type=1, base=100.0, multiplier=-1.0)
    for count, x in enumerate((3, 7, 1), 1):
        server.place_robot(x, 3, 0)
        server.wait_for(lambda count=count: len(limits) == count)
    assert [(m.percentage, m.speed_limit) for m in limits] == [(True, 70), (True, 40), (True, 0)]


def test_a_keep_out_mask_follows_its_frame_and_ignored_parameters_can_be_read(start_server):
    simulated = {"use_sim_time": True}
    server = start_server(planner=simulated, costmap=simulated | {"resolution": 0.05})
    server.bring_up(floor(8, 6), robot=(1, 3, 0))
    server.tf_static.publish(transform_message("map", "site", (0, 0, 0)))
    zone = map_message(np.array([[100]]), resolution=1.0, origin=(3, 2, 0), frame="site")
    server.node.create_publisher(OccupancyGrid, "mask", TRANSIENT_LOCAL).publish(zone)
    info = server.node.create_publisher(msg.CostmapFilterInfo, "keepout_info", TRANSIENT_LOCAL)
    info.publish(msg.CostmapFilterInfo(filter_mask_topic="mask", multiplier=1.0))
    server.wait_for(lambda: server.costs()[50, [70, 110]].tolist() == [254, 0])
    server.tf_static.publish(transform_message("map", "site", (2, 0, 0)))
    server.wait_for(lambda: server.costs()[50, [70, 110]].tolist() == [0, 254])

    names = ["resolution", "global_frame"]
    resolution, frame = server.ask(GetParameters, f"{COSTMAP}/get_parameters", names=names).values
    assert (resolution.double_value, frame.string_value) == (0.05, "map")
    subscribers = server.node.get_subscriptions_info_by_topic(f"{server.namespace}/clock")
    [clock_user] = [each.node_name for each in subscribers]
    assert clock_user == "planner_server"
    assert not server.node.get_subscriptions_info_by_topic(
        f"{server.namespace}/global_costmap/clock"
    )


def test_planner_node_needs_neither_nav2_msgs_nor_bond():
    hide = "import sys; sys.modules.update(nav2_msgs=None, bond=None)"
    subprocess.run([ROS_PYTHON, "-c", f"{hide}; import astar_planner.ros.planner_node"], check=True)
