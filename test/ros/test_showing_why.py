"""What the nodes show and save when there is no path, and goals beyond the map."""

import math
from pathlib import Path

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
import pytest
from harness import TRANSIENT_LOCAL, poses_of, transform_message
from nav2_client import RunningServer
from nav_msgs.msg import OccupancyGrid
from std_srvs.srv import Empty, Trigger
from visualization_msgs.msg import MarkerArray

from astar_planner import NoPathError
from astar_planner.navigation.request_file import load_request

start_planner = harness.start_planner
DEMO_MAP = Path(__file__).parents[2] / "astar_planner/demo_map/warehouse.yaml"


def ends_of(path):
    return path.poses[:1] + path.poses[-1:]


def narrow_door():
    data = np.zeros((80, 120), np.int8)
    data[:, 60] = 100
    data[56:64, 60] = 0
    return data


def test_a_failure_is_explained_drawn_and_saved_and_a_goal_can_be_cancelled(
    start_planner, tmp_path
):
    planner = start_planner(
        "-p", "save_requests:=failed", "-p", f"request_folder:={tmp_path}/saved"
    )
    assert not planner.call(Trigger, "save_request", Trigger.Request()).success
    planner.set_map(narrow_door())
    planner.place_robot(1, 2, 0)
    assert not len(planner.plan(5, 2))
    status = planner.status_with("The widest gap is 0.40 m")
    values = {pair.key: pair.value for pair in status.values}
    assert (float(values["bottleneck.y"]), values["bottleneck.source"]) == (3, "map")
    [file] = (tmp_path / "saved").iterdir()
    assert str(file) in status.message
    with pytest.raises(NoPathError) as at_a_desk:
        load_request(file).answer()
    assert str(at_a_desk.value) in status.message

    shown = []
    planner.node.create_subscription(MarkerArray, "planner_markers", shown.append, TRANSIENT_LOCAL)
    markers = {marker.ns: marker for marker in planner.wait_for(lambda: shown)[-1].markers}
    assert markers["status"].text == "No path: the widest gap is 0.40 m, and 0.47 m is needed"
    assert (markers["goal"].pose.position.x, markers["bottleneck"].pose.position.y) == (5, 3)
    assert (markers["robot"].header.frame_id, markers["robot"].frame_locked) == ("base_link", True)

    path = planner.plan(2, 3.5)
    assert "clearance.distance" in [pair.key for pair in planner.status_with("Planned").values]
    explored = []  # as when its display is ticked afterwards
    planner.node.create_subscription(OccupancyGrid, "explored", explored.append, 1)
    assert any(planner.wait_for(lambda: explored)[0].data)
    saved = planner.call(Trigger, "save_request", Trigger.Request())
    assert load_request(saved.message).answer().poses == pytest.approx(path)

    planner.call(Empty, "cancel_goal", Empty.Request())
    assert not planner.next_path().poses
    planner.wait_for(lambda: {marker.ns for marker in shown[-1].markers} == {"", "robot", "status"})


def test_a_map_from_a_file_a_goal_beyond_it_and_then_no_map_at_all(start_planner):
    planner = start_planner("-p", f"map_file:={DEMO_MAP}", "-p", "planning_range:=8")
    planner.place_robot(24, 8, 0)
    assert planner.plan(27, 8)[-1, 0] == 27

    planner.set_map(narrow_door())
    planner.place_robot(1, 2, 0)
    planner.goal.publish(harness.goal_message(9, 2))
    planner.status_with("the goal (9, 2) is outside the map")
    planner.take_paths()
    assert planner.set_parameter("plan_beyond_map", True).successful
    planner.wait_for(lambda: planner.paths[-1].poses)
    assert poses_of(planner.paths[-1])[-1, :2].tolist() == [9, 2]

    assert planner.set_parameter("rolling_window", True).successful
    planner.goal.publish(harness.goal_message(10_000, 2))
    for x in (1, 4, 5000, 9997):
        planner.tf_static.publish(transform_message("map", "base_link", (x, 2, 0)))
        ends = pytest.approx([x, min(x + 7.2, 10_000)])
        planner.wait_for(
            lambda ends=ends: [p.pose.position.x for p in ends_of(planner.paths[-1])] == ends
        )
    planner.wait_for(lambda: planner.costmaps[-1].info.origin.position.x > 9000)
    assert planner.costmaps[-1].info.width == 320


def test_the_server_explains_saves_and_plans_beyond_the_map(start_planner, tmp_path):
    server = start_planner(kind=RunningServer).bring_up(narrow_door(), robot=(1, 2, 0))
    assert server.set("GridBased.request_folder", str(tmp_path / "saved")).successful
    code, message = server.failure((5, 2))
    assert (code, "The widest gap is 0.40 m" in message) == (208, True)
    saved = server.ask(Trigger, "planner_server/save_request")
    with pytest.raises(NoPathError) as at_a_desk:
        load_request(saved.message).answer()
    assert str(at_a_desk.value) == message

    assert server.failure((-3, 2))[0] == 204
    assert server.set("GridBased.plan_beyond_map", True).successful
    path = server.route((-3, 2))
    assert math.dist(path[-1, :2], (-3, 2)) < 1e-9
    assert server.validity(path).is_valid
