"""Both nodes on Nav2's depot, keeping strictly to its route graph."""

import warnings

import harness
import numpy as np
import pytest
from harness import patch_message
from nav2_client import RunningServer
from shared_data import DATA, needs_data

# isort: split
from map_msgs.msg import OccupancyGridUpdate

from astar_planner import Costmap, MapWarning, Robot, load_map
from astar_planner.graphs import load_graph

start_planner = harness.start_planner
pytestmark = needs_data
GRAPH = DATA / "graphs/nav2_route/depot_graph.geojson"
START, GOAL = (1.5, 8.5, 0), (15.3, 9, 0)
PALLET = 208, 142, np.full((12, 12), 100)  # on the lane from node 3 to node 5


@pytest.fixture
def depot():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MapWarning)
        return load_map(DATA / "ros_maps/nav2_depot/depot.yaml")


def length_on_lanes(poses, costmap):
    """Having checked that it keeps to them, but for 2 m at each end."""
    graph = load_graph(GRAPH)
    tails, heads = (graph.points[ends] @ (1, 1j) for ends in (graph.tails, graph.heads))
    points = poses[:, :2] @ (1, 1j)
    offsets, lanes = points[:, None] - tails, heads - tails
    gaps = np.abs(offsets - (offsets / lanes).real.clip(0, 1) * lanes).min(axis=1)
    steps = np.abs(np.diff(points))
    along = np.append(0, steps.cumsum())
    assert gaps[(along > 2) & (along < along[-1] - 2)].max() < 1e-6
    assert poses[[0, -1]] == pytest.approx(np.array([START, GOAL]))
    assert steps.max() <= 0.075
    assert costmap.is_path_valid(poses)
    return along[-1]


def test_planner_node(start_planner, depot):
    node, costmap = (
        start_planner("-p", f"route_graph:={GRAPH}", "-p", "lane_corridor_width:=0.0"),
        Costmap(depot, Robot(0.22)),
    )
    patches = node.publisher(OccupancyGridUpdate, "map_updates")
    node.place_robot(*START)
    node.set_map(depot.data)
    lengths = [length_on_lanes(node.plan(*GOAL), costmap)]
    for patch in (PALLET, (*PALLET[:2], 0 * PALLET[2])):
        costmap.update(*patch)
        patches.publish(patch_message(*patch))
        lengths.append(length_on_lanes(node.next_route(), costmap))
    assert lengths[0] == lengths[2] < lengths[1] - 1
    assert "No such file" in node.set_parameter("route_graph", "missing.geojson").reason


def test_planner_server(start_planner, depot):
    server = start_planner(
        kind=RunningServer,
        planner={"route_graph": str(GRAPH), "GridBased.lane_corridor_width": 0.0},
    )
    server.bring_up(depot.data, robot=START)
    costmap, lengths = Costmap(depot, Robot(0.22)), []
    for values in (0, 1, 0):
        costmap.update(*PALLET[:2], values * PALLET[2])
        server.load(costmap.grid.data)
        lengths.append(length_on_lanes(server.route(GOAL), costmap))
    assert lengths[0] == lengths[2] < lengths[1] - 1
    assert server.set("route_graph", "").successful
    assert len(server.route(GOAL)) > 100
    assert not server.set("Car.route_graph", "missing.geojson").successful
