"""A robot that keeps to the lanes of a graph."""

import json
import math
import warnings
from unittest import mock

import numpy as np
import pytest
import shapely
from hypothesis import given
from scenes import (
    floor,
    random_pose,
    repeatable,
    seeds,
    small_robot_on_a_random_grid,
)
from shared_data import DATA, needs_data

import astar_planner as ap
from astar_planner import Costmap, GridMap, LanePlanner, Navigator, Pose, Robot
from astar_planner.assembly import build_costmap, build_planner
from astar_planner.graphs import RouteGraph, load_graph, make_router
from astar_planner.navigation.multi_goal import PlannerCache
from astar_planner.navigation.planner_choice import PlannerChoice
from astar_planner.navigation.settings import NavigationSettings
from astar_planner.planners.kinematic.motion_model import travels_of, wrap
from astar_planner.settings import Settings
from astar_planner.site_files import Site

pytest.importorskip("shapely", "2")  # Ubuntu 22.04 has 1.8

CORNERS = [(1, 1), (9, 1), (9, 5), (1, 5)]
ONE_WAY = [(0, 1), (1, 2), (2, 3), (3, 0)]
BOTH_WAYS = ONE_WAY + [edge[::-1] for edge in ONE_WAY]
CART = Robot(footprint=[(0.35, 0.2), (-0.35, 0.2), (-0.35, -0.2), (0.35, -0.2)])
BOX = np.full((6, 6), 100)


def ring(edges, robot=None, costs=None, planner=ap.AStar, data=None, width=0, **options):
    costmap = Costmap(GridMap(floor(10, 6) if data is None else data), robot or Robot(0.2))
    graph = RouteGraph(range(4), CORNERS, edges, costs)
    return LanePlanner(graph, planner(costmap, **options), corridor_width=width), graph


def off_lane(graph, poses):
    lanes = shapely.multilinestrings(
        np.stack([graph.points[graph.tails], graph.points[graph.heads]], 1)
    )
    return shapely.distance(shapely.points(poses[:, :2]), lanes)


def sound(planner, start, goal, **options):
    plan = planner.plan(start, goal, **options)
    assert plan.poses[0].tolist() == list(Pose(*start))
    assert not plan.reached_goal or plan.poses[-1].tolist() == list(Pose(*goal))
    steps = np.hypot(*np.diff(plan.poses[:, :2], axis=0).T)
    assert steps.max(initial=0) <= 1.5 * planner.costmap.grid.resolution
    assert planner.costmap.is_path_valid(plan.poses)
    return plan


@pytest.mark.parametrize(("robot", "kind"), [(None, ap.AStar), (CART, ap.HybridAStar)])
def test_it_keeps_to_one_way_lanes(robot, kind):
    planner, graph = ring(ONE_WAY, robot, planner=kind)
    assert sound(planner, (3, 1, 0), (6, 1, 0)).length == pytest.approx(3)
    round_trip = sound(planner, (6, 1, 0), (3, 1, 0))
    assert round_trip.length == pytest.approx(21, abs=0.4)
    assert off_lane(graph, round_trip.poses).max() < 0.1
    ramps = sound(planner, (4, 2, 0), (8, 4, 2))
    assert off_lane(graph, ramps.poses).max() < 1.1
    assert (off_lane(graph, ramps.poses) < 1e-9).mean() > 0.4
    assert sound(planner, (5, 2.6, 0), (6, 2.6, 0)).length == pytest.approx(
        1
    )  # nearer than any lane
    assert len(sound(planner, (3, 1, 0), (3, 1, 0)).poses) == 1


def test_a_car_gets_corners_that_it_can_drive():
    planner, graph = ring(ONE_WAY, planner=ap.HybridAStar, turning_radius=0.6, turn_in_place=False)
    poses = sound(planner, (6, 1.1, 0), (3, 1, 0)).poses
    travels = travels_of(poses)
    assert (travels > 0).all()
    assert (np.abs(wrap(np.diff(poses[:, 2]))) <= travels / 0.6 * 1.01 + 1e-9).all()
    assert off_lane(graph, poses).max() < 0.3


def test_it_joins_the_lane_that_is_nearest_round_walls():
    data = floor(10, 6)
    data[30, 5:195] = 100
    planner, _ = ring(BOTH_WAYS, data=data)
    planner.costmap.update(5, 30, np.zeros((1, 30), int))
    planner.costmap.update(165, 30, np.zeros((1, 30), int))
    assert sound(planner, (5, 2, 0), (8, 5, 0)).poses[:, 1].min() >= 2


def test_a_blocked_lane_is_avoided_and_used_again():
    planner, graph = ring(BOTH_WAYS)
    navigator, robot = Navigator(planner), Pose(2, 1)
    navigator.set_goal(Pose(8, 1))
    lengths = []
    for second, patch in enumerate([0 * BOX, BOX, 0 * BOX]):
        planner.costmap.update(97, 17, patch)
        navigator.step(robot, now=second)
        lengths.append(navigator.plan.length)
        assert off_lane(graph, navigator.plan.poses).max() < 0.05
    assert lengths == pytest.approx([6, 18, 6], abs=0.1)
    planner.costmap.update(97, 17, BOX)
    graph.close(3, 2)
    with pytest.raises(ap.NoPathError, match="no lanes that are open"):
        planner.plan(robot, Pose(8, 1))
    assert sound(planner, robot, (4, 1, 0)).length == pytest.approx(2)


def test_a_navigator_notices_a_lane_that_is_closed_and_reopened():
    planner, graph = ring(BOTH_WAYS)
    navigator, robot = Navigator(planner), Pose(1, 2)
    navigator.set_goal(Pose(9, 2))
    navigator.step(robot, now=0)
    direct = navigator.plan
    for edge in [(1, 0), (2, 3)]:  # the other direction, and a lane elsewhere
        graph.close(*edge)
    navigator.step(robot, now=1)
    assert navigator.plan is direct

    graph.close(0, 1)
    assert not navigator.route_is_clear()
    assert navigator.step(robot, now=1).name == "FOLLOWING"
    assert navigator.plan.length == pytest.approx(14, abs=0.3)
    graph.close(3, 2)
    assert (navigator.step(robot, now=2).name, navigator.plan) == ("LOST", None)
    graph.reopen(3, 2)
    assert navigator.step(robot, now=3).name == "FOLLOWING"
    graph.reopen(0, 1)
    navigator.step(robot, now=4)
    assert navigator.plan.length == pytest.approx(direct.length)


def test_the_nav2_server_notices_a_lane_that_is_closed_and_reopened():
    graph, settings = RouteGraph(range(4), CORNERS, BOTH_WAYS), Settings(route_graph="given")
    costmap = build_costmap(GridMap(floor(10, 6)), settings)
    choice = PlannerChoice("", settings, NavigationSettings(), False, Site(graph))
    planner = PlannerCache().get("id", choice, costmap, settings)

    def goes_north(now):
        [leg] = planner.legs(Pose(1, 2), [Pose(9, 2)], now)
        return leg.poses[:, 1].max() > 4

    assert not goes_north(0)
    graph.close(0, 1)
    assert goes_north(1)
    graph.close(3, 2)
    with pytest.raises(ap.NoPathError):
        goes_north(2)
    graph.reopen(3, 2)
    assert goes_north(3)
    graph.reopen(0, 1)
    assert not goes_north(4)


@pytest.mark.parametrize("sections", [50, 150])
def test_any_number_of_posts_that_only_the_body_meets_are_bypassed_in_one_more_attempt(sections):
    data, points, edges = floor(4 * sections + 6, 4), [(1, 1)], []
    for index in range(sections):
        x, node = 3 + 4 * index, len(points)
        data[25, 20 * x + 30] = 100  # 0.25 m from the lane
        points += [(x, 1), (x + 1.5, 2.5), (x + 3, 1)]
        edges += [(node - 1, node), (node, node + 2), (node, node + 1), (node + 1, node + 2)]
    wide = Robot(footprint=[(0.15, 0.3), (-0.15, 0.3), (-0.15, -0.3), (0.15, -0.3)])
    hybrid = ap.HybridAStar(Costmap(GridMap(data), wide))
    hybrid.plan = mock.Mock(wraps=hybrid.plan)
    planner = LanePlanner(RouteGraph(range(len(points)), points, edges), hybrid, corridor_width=0)
    poses = sound(planner, (1, 1, 0), (*points[-1], 0)).poses
    assert np.count_nonzero(np.diff(poses[:, 1] > 2)) == 2 * sections
    assert hybrid.plan.call_count <= 3 * sections + 3  # one for each corner


def test_a_start_that_is_cut_off_from_long_lanes_fails_after_few_searches():
    data = floor(60, 6)
    data[40] = 100
    costmap = Costmap(GridMap(data), Robot(0.2))
    astar = ap.AStar(costmap)
    astar.plan = mock.Mock(wraps=astar.plan)
    planner = LanePlanner(RouteGraph("ab", [(1, 1), (59, 1)], [(0, 1), (1, 0)]), astar)
    with pytest.raises(ap.NoPathError):
        planner.plan((5, 4), (58, 1))
    assert astar.plan.call_count < 20


def test_it_goes_back_from_a_one_way_lane_that_is_blocked_ahead():
    planner, _ = ring([(0, 1), (0, 3), (3, 2), (2, 1)])
    planner.costmap.update(97, 17, BOX)
    assert sound(planner, (3, 1, 0), (9, 1, 0)).length == pytest.approx(18, abs=1)


def test_it_goes_back_only_for_a_blockage_and_then_as_far_as_it_must():
    points = [(1, 1), (4, 1), (9, 1), (9, 5), (1, 5)]
    graph = RouteGraph(range(5), points, [(0, 1), (1, 2), (2, 3), (0, 4), (4, 3)])
    astar = ap.AStar(Costmap(GridMap(floor(10, 6)), Robot(0.2)))
    planner = LanePlanner(graph, astar, corridor_width=0)
    for goal in (1, 5), (4, 1):
        with pytest.raises(ap.NoPathError):
            planner.plan((5, 1), goal)
    before = planner.plan((5, 1), (9, 5))
    graph.close(1, 2)
    assert planner.path_cost(before.poses) == math.inf
    graph.reopen(1, 2)
    planner.costmap.update(150, 17, BOX)
    back = sound(planner, (5, 1, 0), (9, 5, 0))
    assert (back.length, off_lane(graph, back.poses).max()) == pytest.approx((16, 0), abs=0.1)


def test_it_does_not_go_round_a_blocked_ring_the_wrong_way():
    planner, _ = ring(ONE_WAY)
    planner.costmap.update(97, 17, BOX)
    with pytest.raises(ap.NoPathError):
        planner.plan((2, 1), (9, 3))


def test_a_scrap_of_lane_between_two_obstacles_does_not_hold_the_robot():
    planner, _ = ring([*BOTH_WAYS, (0, 2), (2, 0)])
    planner.costmap.update(47, 17, BOX)
    planner.costmap.update(97, 17, BOX)
    assert sound(planner, (3.6, 1.3, 0), (9, 5, 0)).length < 8


def test_the_graphs_costs_count_in_any_unit():
    costs = [900, 40, 80, 40, 80, 40, 80, 40]
    planner, _ = ring(BOTH_WAYS, costs=costs)
    cheap = sound(planner, (1, 1, 0), (9, 1, 0))
    assert cheap.length == pytest.approx(16, abs=0.2)
    assert planner.path_cost(cheap.poses) < planner.path_cost(
        ring(BOTH_WAYS)[0].plan((1, 1), (9, 1)).poses
    )


def test_the_ends_fail_as_without_lanes():
    planner, _ = ring(BOTH_WAYS)
    planner.costmap.update(97, 57, BOX)
    with pytest.raises(ap.StartOccupiedError):
        planner.plan((5, 3), (9, 1))
    with pytest.raises(ap.GoalOccupiedError):
        planner.plan((9, 1), (5, 3))
    assert not sound(planner, (9, 1, 0), (5, 3, 0), tolerance=0.5).reached_goal
    assert sound(planner, (5, 2.75, 0), (9, 1, 0)).escaped_start
    with pytest.raises(ap.MapError, match="not in degrees"):
        LanePlanner(RouteGraph("ab", CORNERS[:2], [(0, 1)], is_geographic=True), planner)


@repeatable(200)
@given(seeds)
def test_no_path_collides_wherever_the_lanes_lie(seed):
    rng = np.random.default_rng(seed)
    costmap = small_robot_on_a_random_grid(rng)
    grid = costmap.grid
    points = [random_pose(rng, grid)[:2] for _ in range(6)] + [(99, 99)]
    graph = RouteGraph(range(7), points, rng.integers(7, size=(16, 2)))
    planner = LanePlanner(
        graph, (ap.AStar if costmap.robot.footprint is None else ap.HybridAStar)(costmap)
    )
    ends = [random_pose(rng, grid, costmap.costs < 253) for _ in range(2)]
    try:
        plan = sound(planner, *ends, tolerance=0.2, timeout=1)
    except ap.PlanningError:
        return
    assert math.dist(plan.poses[-1, :2], ends[1][:2]) <= 0.2


@needs_data
@pytest.mark.parametrize("name", ["depot", "warehouse"])
def test_between_nav2s_nodes_it_drives_the_graphs_own_route(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ap.MapWarning)
        grid = ap.load_map(DATA / f"ros_maps/nav2_{name}/{name}.yaml")
    graph = load_graph(DATA / f"graphs/nav2_route/{name}_graph.geojson")
    planner = LanePlanner(graph, ap.AStar(Costmap(grid, Robot(0.22, padding=grid.resolution))))
    lanes = zip(graph.points[graph.tails], graph.points[graph.heads], strict=True)
    graph.is_closed[:] = [not planner.costmap.is_path_valid([(*a, 0), (*b, 0)]) for a, b in lanes]
    router, rng = make_router("dijkstra", graph), np.random.default_rng(0)
    for ends in rng.choice(graph.tails[~graph.is_closed], (40, 2)):
        plan = sound(planner, *graph.points[ends])
        saved = router.route(*graph.ids_at(ends)).cost - plan.length
        # Some of the warehouse's lanes run over nodes, and a robot there is on those lanes too.
        assert -1 < saved < (1 if name == "depot" else math.inf)
        assert off_lane(graph, plan.poses).max() < 0.3


def aisle(robot, kind, **options):
    """6 m wide, with a lane along its middle and a 35 cm box on that."""
    costmap = Costmap(GridMap(floor(16, 6)), robot)
    costmap.update(157, 57, np.full((7, 7), 100))
    graph = RouteGraph("ab", [(1, 3), (15, 3)], [(0, 1)])
    return LanePlanner(graph, kind(costmap), **options)


@pytest.mark.parametrize(("robot", "kind"), [(Robot(0.2), ap.AStar), (CART, ap.HybridAStar)])
@pytest.mark.parametrize("width", [1.2, 2.5])
def test_it_passes_a_box_within_the_corridor_and_rejoins(robot, kind, width):
    planner = aisle(robot, kind, corridor_width=width)
    poses = sound(planner, (1, 3, 0), (15, 3, 0)).poses
    aside = np.abs(poses[:, 1] - 3)
    assert 0.35 < aside.max() <= width / 2
    assert not aside[np.abs(poses[:, 0] - 8) > 3].any()
    assert np.abs(np.diff(poses[:, 2])).max() < 0.2
    beside = sound(planner, poses[aside.argmax()], (15, 3, 0)).poses
    assert np.abs(beside[:, 1] - 3).max() <= width / 2 + 0.2
    assert (np.diff(beside[:, 0]) >= 0).all()


@pytest.mark.parametrize("width", [0, 0.6])
def test_a_corridor_that_is_too_narrow_to_pass_in_leaves_no_path(width):
    with pytest.raises(ap.NoPathError, match="no lanes that are open"):
        aisle(Robot(0.2), ap.AStar, corridor_width=width).plan((1, 3), (15, 3))


def test_a_lane_that_cannot_be_passed_is_left_for_another():
    planner, _ = ring(BOTH_WAYS, width=2.5)
    planner.costmap.update(100, 0, np.full((60, 2), 100))
    assert sound(planner, (2, 1, 0), (8, 1, 0)).poses[:, 1].max() == 5


@pytest.mark.parametrize(("robot", "kind"), [(None, ap.AStar), (CART, ap.HybridAStar)])
@pytest.mark.parametrize(("speed", "radius"), [(0.22, 0.5), (1.2, 1.2)])
def test_a_right_angle_is_an_arc_that_suits_the_robots_speed(robot, kind, speed, radius):
    planner, _ = ring(ONE_WAY, robot, planner=kind, width=2.5)
    planner.motion = ap.MotionSettings(desired_linear_vel=speed)
    plan = sound(planner, (5, 1, 0), (9, 4.5, math.pi / 2))
    travels, turns = travels_of(plan.poses), np.abs(wrap(np.diff(plan.poses[:, 2])))
    assert plan.length == pytest.approx(7.5 - radius * (2 - math.pi / 2), abs=0.01)
    assert (travels > 0).all()
    assert (turns <= travels / radius * 1.01 + 1e-9).all()


def test_with_no_corridor_a_cart_turns_once_on_the_node():
    planner, graph = ring(ONE_WAY, CART, planner=ap.HybridAStar)
    poses = sound(planner, (5, 1, 0), (9, 4.5, math.pi / 2)).poses
    assert off_lane(graph, poses).max() < 1e-9
    assert np.unique(poses[1:][travels_of(poses) == 0, :2], axis=0).tolist() == [[9, 1]]


def graph_file(folder, frame=None, **first_edge):
    nodes = [
        {"geometry": {"type": "Point", "coordinates": at}, "properties": {"id": n, "frame": frame}}
        for n, at in enumerate(CORNERS)
    ]
    edges = [
        {"geometry": None, "properties": {"id": 10 + n, "startid": tail, "endid": head}}
        for n, (tail, head) in enumerate(BOTH_WAYS)
    ]
    edges[0]["properties"] |= first_edge
    (folder / "lanes.geojson").write_text(json.dumps({"features": nodes + edges}))
    return str(folder / "lanes.geojson")


def planner_for(**values):
    settings = Settings(desired_linear_vel=1.0, **values)
    return build_planner(build_costmap(GridMap(floor(12, 8)), settings), settings, False)


@pytest.mark.parametrize(
    ("tags", "limit"),
    [
        ({"metadata": {"speed_limit": 80}}, 0.8),
        ({"metadata": {"speed_limit": 0.8}}, 0.8),
        ({"SPEED_LIMIT": "80"}, 0.8),
        ({"metadata": {"abs_speed_limit": 0.7, "speed_limit": 90}}, 0.7),
        ({"metadata": {"speed_limit": 20}}, 1),  # the long way round is quicker
    ],
)
def test_an_edges_speed_limit_slows_the_robot_and_counts_in_the_route(tmp_path, tags, limit):
    planner = planner_for(route_graph=graph_file(tmp_path, **tags))
    plan = planner.plan((1, 1), (9, 1))
    assert planner.speed_limits.along(plan.poses).min() == pytest.approx(limit)
    assert (plan.length > 14, plan.duration > 8 / limit) == (limit == 1, True)
    assert not len(planner.speed_limits.places(planner.plan((9, 1), (1, 1)).poses))


def test_a_graph_in_another_frame_is_placed_or_refused(tmp_path):
    file = graph_file(tmp_path, frame="site")
    with pytest.raises(ap.MapError, match="in frame 'site', and the map in 'map'"):
        planner_for(route_graph=file)
    planner = planner_for(route_graph=file, route_graph_origin=f"[11, 7, {math.pi}]")
    assert planner.plan((10, 6), (2, 6)).poses[:, 1] == pytest.approx(6)


@pytest.mark.parametrize("closed", ["10", "[10, 11]", "12;10"])
def test_edges_are_closed_by_their_ids(tmp_path, closed):
    planner = planner_for(route_graph=graph_file(tmp_path), closed_edges=closed)
    assert planner.plan((1, 1), (9, 1)).length > 14
    planner.lanes.close_edges([])
    assert planner.plan((1, 1), (9, 1)).length == pytest.approx(8)
    with pytest.raises(ap.MapError, match="closed_edges: the graph has no edge with the id 99"):
        planner_for(route_graph=graph_file(tmp_path), closed_edges=f"{closed} 99")


def test_a_one_way_zone_closes_the_lanes_that_run_against_it():
    planner, _ = ring(BOTH_WAYS, width=2.5)
    zone = ap.OneWayZone([(4, 0), (6, 0), (6, 2), (4, 2)], math.pi)
    planner.traffic = ap.TrafficRules(one_way_zones=[zone])
    assert planner.plan((2, 1), (8, 1)).length > 16
    assert planner.plan((8, 1), (2, 1)).length == pytest.approx(6)


def open_floor_lanes(points, edges, **options):
    graph = RouteGraph(range(len(points)), points, edges, **options)
    return LanePlanner(graph, ap.AStar(Costmap(GridMap(floor(24, 10)), Robot(0.3))))


def test_closing_a_lane_ends_a_route_that_passes_an_obstacle_on_it():
    planner = open_floor_lanes([(2, 5), (12, 5), (13.2, 5), (22, 5)], [(0, 1), (1, 2), (2, 3)])
    planner.costmap.update(240, 94, np.full((12, 24), 100))
    navigator = Navigator(planner)
    navigator.set_goal(Pose(22, 5))
    assert navigator.step(Pose(2, 5), 0).name == "FOLLOWING"
    planner.lanes.close(1, 2)
    assert navigator.step(Pose(2, 5), 1).name == "LOST"


def test_the_speed_limit_of_the_next_lane_does_not_hold():
    points, limits = [(2, 4), (22, 4), (2, 5.2), (22, 5.2)], [(1, math.inf), (1, 0.1)]
    planner = open_floor_lanes(points, [(0, 1), (2, 3)], speed_limits=limits)
    for y, is_limited in ((4, False), (5.2, True)):
        poses = planner.plan(Pose(2, y), Pose(22, y)).poses
        assert bool(len(planner.speed_limits.places(poses))) == is_limited


def test_a_hairpin_leaves_no_gap_in_the_path():
    planner = open_floor_lanes([(12, 1), (12, 5), (15, 5), (3, 5.9)], [(0, 1), (1, 2), (2, 3)])
    poses = planner.plan(Pose(12, 1, 1.57), Pose(3, 5.9, 3.07)).poses
    assert np.hypot(*np.diff(poses[:, :2], axis=0).T).max() <= 0.075
