"""Starts that overlap, lie along a wall or are boxed in, and starts that are nearly at the goal."""

import math

import numpy as np
import pytest
import reference
import shapely
from drivable import assert_drivable, travels_and_turns
from scenes import box_robot, floor
from shared_data import DATA, needs_data

import astar_planner as ap
from astar_planner import AStar, Costmap, GridMap, HybridAStar, Pose, Robot

CAR = {"turn_in_place": False}
GOAL = Pose(12, 4, 0)


def walled_floor():
    """The only wall is y < 0.5."""
    data = floor(16, 6)
    data[:10] = 100
    return data


def bodies(robot, poses):
    return np.array([reference.placed(shapely.Polygon(robot.footprint), pose) for pose in poses])


def plan_and_check(costmap, start, goal=GOAL, tolerance=0.0, **options):
    plan = HybridAStar(costmap, **options).plan(start, goal, tolerance)
    assert tuple(plan.poses[0]) == start
    assert costmap.is_path_valid(plan.poses)
    is_car = not options.get("turn_in_place", True)
    assert_drivable(plan, 0.05, options.get("turning_radius", 0.4), not is_car, not is_car)
    return plan


def reversed_metres(plan):
    travels = travels_and_turns(plan.poses)[0]
    return -travels[travels < 0].sum()


@pytest.mark.parametrize("planner", [HybridAStar, AStar])
@pytest.mark.parametrize("where", ["bumper", "edge", "speck", "speck at the centre"])
def test_a_polygon_that_overlaps_a_little_gets_clear_without_going_deeper(planner, where):
    data, robot = walled_floor(), box_robot(0.51, 0.43)
    start = {"bumper": Pose(3, 0.75, -math.pi / 2), "edge": Pose(0.25, 3, 0)}.get(where, Pose(3, 3))
    if "speck" in where:
        data[(60, 60) if "centre" in where else (62, 63)] = 100
    costmap = Costmap(GridMap(data), robot)
    plan = planner(costmap).plan(start, GOAL)
    assert plan.escaped_start
    assert plan.reached_goal
    assert costmap.is_path_valid(plan.poses)
    free = reference.squares(costmap.grid, data == 0)
    overlaps = shapely.area(shapely.difference(bodies(robot, plan.poses), free))
    assert overlaps[0] > 1e-3
    assert (np.diff(overlaps) < 1e-9).all()
    assert reversed_metres(plan) < 0.4 or planner is AStar


@pytest.mark.parametrize("options", [{}, CAR])
def test_a_polygon_with_its_side_in_a_keep_out_zone_eases_out_of_it(options):
    robot = box_robot(1.2, 0.6)
    costmap = Costmap(GridMap(floor(16, 6)), robot)
    costmap.set_keep_out(GridMap(walled_floor()))
    plan = plan_and_check(costmap, Pose(3, 0.75), **options)
    assert plan.escaped_start
    depths = 0.5 - shapely.bounds(bodies(robot, plan.poses))[:, 1]
    assert depths.max() < 0.05 + 0.002
    assert plan.poses[depths > 0, 0].max() < 3 + 3.5


def test_a_polygon_that_is_wholly_in_a_keep_out_zone_drives_straight_out():
    costmap, mask = Costmap(GridMap(floor(8, 6)), box_robot(0.7, 0.5)), floor(8, 6)
    mask[:, :60] = 100
    costmap.set_keep_out(GridMap(mask))
    plan = HybridAStar(costmap).plan(Pose(1.8, 3), Pose(6, 3))
    assert (plan.escaped_start, plan.length) == (True, pytest.approx(4.2, abs=0.01))


@pytest.mark.parametrize("planner", [AStar, ap.DStarLite, HybridAStar])
@pytest.mark.parametrize("y", [0.45, 0.67])
def test_a_round_robot_leaves_a_keep_out_zone_by_the_shortest_way(planner, y):
    costmap = Costmap(GridMap(floor(16, 6)), Robot(0.22, padding=0.05))
    costmap.set_keep_out(GridMap(walled_floor()))
    plan = planner(costmap).plan(Pose(3.02, y, 1.3), GOAL)
    assert plan.escaped_start
    inside = plan.poses[plan.poses[:, 1] < 0.77]
    assert (np.diff(inside[:, 1]) >= 0).all()
    assert np.abs(inside[:, 0] - 3.02).max() < 0.1


def test_a_polygon_with_no_room_to_ease_out_of_a_zone_swings_a_little_deeper():
    robot = box_robot(1.2, 0.6)
    costmap = Costmap(GridMap(floor(7, 6)), robot)
    costmap.set_keep_out(GridMap(walled_floor()))
    plan = plan_and_check(costmap, Pose(3.5, 0.75), Pose(5, 4))
    assert 0.5 - shapely.bounds(bodies(robot, plan.poses))[:, 1].min() < 0.05 + 0.018
    with pytest.raises(ap.StartOccupiedError):  # but never into a wall
        HybridAStar(Costmap(GridMap(walled_floor()[:, :140]), robot)).plan((3.5, 0.75), (5, 4))


@pytest.mark.parametrize("planner", [AStar, HybridAStar])
@pytest.mark.parametrize("robot", [Robot(0.3), box_robot(0.7, 0.5)])
@pytest.mark.parametrize("kind", ["zone", "unknown", "sensed", "unknown wall"])
def test_a_wall_within_a_zone_or_unknown_space_is_not_part_of_what_is_left(planner, robot, kind):
    data, zone = floor(8, 8), floor(8, 8)
    zone[:80] = 100
    data[:80] = -1 if kind == "unknown" else 0
    data[78] = {"sensed": 0, "unknown wall": -1}.get(kind, 100)
    costmap = Costmap(GridMap(data), robot, allow_unknown=False)
    if kind != "unknown":
        costmap.set_keep_out(GridMap(zone))
    for x in np.arange(0.025, 8, 0.05) if kind == "sensed" else ():
        costmap.add_scan(Pose(x, 5), [-math.pi / 2], [1.075])
    start = Pose(4, 3.5, math.pi / 2)
    assert not costmap.is_path_valid([start, (4, 4.5, math.pi / 2)])
    with pytest.raises(ap.StartOccupiedError):
        planner(costmap).plan(start, Pose(4, 6))


def test_a_polygon_that_eases_out_of_a_zone_misses_the_pallet_in_it():
    data, robot = floor(16, 6), box_robot(1.2, 0.6)
    data[:10, 180:190] = 100
    costmap = Costmap(GridMap(data), robot)
    costmap.set_keep_out(GridMap(walled_floor()))
    plan = plan_and_check(costmap, Pose(8, 0.75))
    assert not shapely.intersects(bodies(robot, plan.poses), shapely.box(9, 0, 9.5, 0.5)).any()


@pytest.mark.parametrize("degrees", [3, 10, 30, 45])
def test_a_polygon_with_its_side_just_in_a_slanted_wall_gets_clear(degrees):
    robot, along = box_robot(0.7, 0.5), Pose(6, 6, math.radians(degrees))
    y, x = (np.mgrid[:240, :240] + 0.5) * 0.05 - 6
    grid = GridMap(y * math.cos(along.yaw) < x * math.sin(along.yaw))
    wall = reference.squares(grid, grid.data > 0)
    gap = bodies(robot, [along.compose(Pose(0, 0.5))])[0].distance(wall)
    start = along.compose(Pose(0, 0.5 - gap - 0.005))
    assert plan_and_check(Costmap(grid, robot), start, along.compose(Pose(1, 3))).escaped_start


@pytest.mark.parametrize(
    ("length", "width", "gap", "room"),
    [(0.7, 0.5, 0.02, 2), (0.7, 0.5, 0.001, 3), (1.2, 0.8, 0.04, 3), (2.4, 1, 0.052, 6)],
)
def test_with_little_room_along_the_wall_it_shuffles(length, width, gap, room):
    costmap = Costmap(GridMap(walled_floor()[:, : 20 * room]), box_robot(length, width))
    plan = plan_and_check(costmap, Pose(room / 2, 0.5 + width / 2 + gap), Pose(room / 2, 4, 1.57))
    assert shapely.bounds(bodies(costmap.robot, plan.poses))[:, 1].min() > 0.5 + gap / 2


@needs_data
@pytest.mark.filterwarnings("ignore::astar_planner.MapWarning")
@pytest.mark.parametrize(
    ("name", "start", "goal"),
    [
        ("nav2_depot", (29.83, 1.3, -1.5974), (28.475, 1.725)),  # 1 cm from the wall, and askew
        ("nav2_depot", (29.847, 1.6874, -1.5974), (28.475, 1.725)),  # 5 mm in it
        ("willow_garage", (26.7088, 12.1046, 1.2572), (25.95, 12.35)),  # among table legs
    ],
)
def test_a_cart_gets_out_of_a_corner(name, start, goal):
    grid = ap.load_map(*(DATA / "ros_maps" / name).glob("*.yaml"))
    corners = [(0.4, 0.25), (-0.3, 0.25), (-0.3, -0.25), (0.4, -0.25)]
    costmap = Costmap(grid, Robot(footprint=corners, padding=grid.resolution))
    plan = HybridAStar(costmap).plan(start, (*goal, start[2]))
    assert plan.escaped_start
    assert costmap.is_path_valid(plan.poses)


def test_a_car_on_its_goal_with_a_slight_heading_error_stays():
    planner = HybridAStar(Costmap(GridMap(floor(8, 8)), Robot(0.2)), **CAR)
    assert planner.plan((3.01, 3.01, 0), (3.01, 3.01, 1e-4), tolerance=0.25).length < 1e-3


def test_a_centre_within_a_zone_may_not_cut_across_its_corner():
    zone = np.zeros((20, 20), np.int8)
    zone[5:9, 10:14] = 100
    costmap = Costmap(GridMap(0 * zone, 1.0), Robot(0.3))
    costmap.set_keep_out(GridMap(zone, 1.0))
    assert costmap.is_path_valid([(10.05, 5.19, 0), (9.5, 5.19, 0)])
    assert not costmap.is_path_valid([(10.05, 5.19, 0), (10.44, 4.6, 0)])


def test_an_escape_meets_no_other_obstacle_however_slightly():
    data = walled_floor()
    data[19, 64] = 100  # a post that the way straight out would graze
    costmap = Costmap(GridMap(data), Robot(0.22))
    assert not costmap.is_path_valid([(2.99, 0.6, 0), (2.99, 0.9, 0), (2, 2, 0)])
    assert costmap.is_path_valid([(2.97, 0.6, 0), (2.97, 0.9, 0), (2, 2, 0)])


def test_a_polygon_may_not_drive_on_through_a_wall_that_crosses_it():
    data = floor(6, 6)
    data[:, 62] = 100
    costmap = Costmap(GridMap(data), box_robot(0.8, 0.4))
    assert not costmap.is_path_valid([(3, 3, 0), (4, 3, 0)])


@pytest.mark.parametrize("robot", [Robot(0.22), box_robot(0.5, 0.4, padding=0)])
def test_a_path_that_escapes_is_blocked_where_it_meets_the_next_obstacle(robot):
    data = walled_floor()
    data[38] = 100
    poses = np.array([(3, 0.71 + 0.1 * step, math.pi / 2) for step in range(20)])
    assert Costmap(GridMap(data), robot).field.first_blocked(poses) == 10


@pytest.mark.parametrize("options", [{}, CAR, {"turning_radius": 0}])
@pytest.mark.parametrize("padding", [0, 0.05])
@pytest.mark.parametrize(
    ("length", "width", "gap"), [(0.7, 0.5, 0.02), (1.2, 0.8, 0.04), (2.4, 1, 0.052)]
)
def test_a_polygon_parked_along_a_wall_eases_off(length, width, gap, padding, options):
    costmap = Costmap(GridMap(walled_floor()), box_robot(length, width, padding))
    plan = plan_and_check(costmap, Pose(3, 0.5 + width / 2 + gap), **options)
    assert (
        0.5 + min(gap / 2, padding) < shapely.bounds(bodies(costmap.robot, plan.poses))[:, 1].min()
    )
    assert reversed_metres(plan) == 0


def bay(depth):
    """It is 0.9 m wide, and opens to the west at x = 4."""
    data = floor(16, 8)
    data[:, 80:] = 100
    data[71:89, 80 : 80 + round(depth / 0.05)] = 0
    return Costmap(GridMap(data), box_robot(0.9, 0.6))


@pytest.mark.parametrize(("depth", "yaw"), [(1.2, 0), (1.2, 0.1), (6, 0)])
def test_a_differential_drive_backs_out_of_a_bay_only_as_far_as_it_must(depth, yaw):
    start = Pose(4 + depth - 0.6, 4, yaw)
    plan = plan_and_check(bay(depth), start, Pose(1, 1, 0))
    assert len(plan.cusps) == 1
    # Its corners are 0.59 m from its centre with the padding, so from there it can surely turn.
    assert start.x - 4 < reversed_metres(plan) < start.x - 4 + 0.5
    for options in ({"allow_reverse_escape": False}, CAR):
        with pytest.raises(ap.NoPathError, match="start's side"):
            HybridAStar(bay(depth), **options).plan(start, Pose(1, 1, 0))


def test_a_polygon_that_all_but_touches_a_post_does_not_clip_it_while_turning():
    data = floor(26, 26, 1)
    data[18, 12] = 100
    robot = Robot(footprint=[(2.15, 1.51), (-2.15, 1.51), (-2.15, -1.51), (2.15, -1.51)])
    costmap = Costmap(GridMap(data, 1), robot)
    corner = complex(2.15, 1.51)
    # The corner passes 0.002 of a cell within the post's face, between two clear poses.
    x, yaw = 12.002 - abs(corner), -np.angle(corner)
    poses = [(x, 18.5, yaw + 0.04), (x, 18.5, yaw - 0.04), (x - 1, 18.5, yaw - 0.04)]
    assert not shapely.intersects(bodies(robot, poses), shapely.box(12, 18, 13, 19)).any()
    assert not costmap.is_path_valid(poses)


def test_it_does_not_back_into_a_bay():
    with pytest.raises(ap.NoPathError):
        HybridAStar(bay(1.2)).plan(Pose(2, 4, math.pi), Pose(4.6, 4, math.pi))


@pytest.mark.parametrize("cost_weight", [2, 4])
def test_a_differential_drive_turns_for_a_goal_behind_it_and_does_not_loop(cost_weight):
    costmap = Costmap(GridMap(floor(10, 10)), box_robot(0.66, 0.4))
    plan = plan_and_check(costmap, Pose(5, 5), Pose(4, 5), cost_weight=cost_weight)
    assert plan.length == pytest.approx(1)


@pytest.mark.parametrize("options", [{}, CAR, CAR | {"allow_reverse": True}])
@pytest.mark.parametrize("height", [6, 0.7])
def test_a_robot_that_is_within_tolerance_makes_no_manoeuvre(options, height):
    costmap, y = Costmap(GridMap(floor(6, height)), Robot(0.22)), height / 2
    plan = HybridAStar(costmap, **options).plan((3.01, y + 0.01, 0), (3.02, y + 0.02, 0), 0.25)
    assert plan.length <= 0.0101
    assert not plan.poses[:, 2].any()
    assert not plan.reached_goal


@pytest.mark.parametrize("side", [-0.02, 0.02])
def test_a_car_that_is_just_off_its_path_near_the_goal_does_not_loop(side):
    planner = HybridAStar(Costmap(GridMap(floor(8, 8)), Robot(0.22)), 0.3, **CAR)
    goal = Pose(5, 4, 1.6)
    old = planner.plan(Pose(2, 3.5), goal).poses
    start = Pose(*old[np.hypot(*(old[:, :2] - goal[:2]).T) > 0.3][-1]).compose(Pose(0, side))
    plan = planner.plan(start, goal, tolerance=0.25)
    assert plan.length < 0.45
    assert math.dist(plan.poses[-1, :2], goal[:2]) < 0.03
    assert plan.poses[-1, 2] == goal.yaw
    assert_drivable(plan, 0.05, 0.3, **CAR)
