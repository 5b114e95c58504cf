"""Speed zones, one-way zones and keeping to one side."""

import heapq
import json
import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from scenes import box_robot, floor, random_grid, random_pose, repeatable, seeds
from scipy.ndimage import maximum_filter
from shared_data import DATA, needs_data

import astar_planner as ap
from astar_planner import Costmap, GridMap, OneWayZone, Pose, Robot, SpeedZones, TrafficRules
from astar_planner.geometry import distances_along
from astar_planner.navigation.autopilot import DriveSettings
from astar_planner.navigation.request import PlanningSetup, costmap_for
from astar_planner.planners.registry import PLANNERS
from astar_planner.sim.driving import Driver
from astar_planner.sim.presets import PRESETS
from astar_planner.sim.scene import Disc
from astar_planner.sim.trips import Trip
from astar_planner.site_files import Site

pytest.importorskip("shapely", "2")  # Ubuntu 22.04 has 1.8

SOUTH_AISLE = [(3, 0), (9, 0), (9, 2), (3, 2)]
STEPS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
WEST, EAST = Pose(1.5, 1, 0), Pose(10.5, 1, 0)


def two_aisles(name="astar", robot=None, **rules):
    """A block in the middle of a 12 x 6 m room."""
    data = floor(12, 6)
    data[40:80, 60:180] = 100
    planner = ap.make_planner(name, Costmap(GridMap(data), robot or Robot(0.2)))
    planner.traffic = TrafficRules(**rules)
    return planner


def slow_south_aisle(value):
    mask = np.zeros((6, 12), int)
    mask[:2, 3:9] = value
    return GridMap(mask, resolution=1.0)


def goes_north(plan):
    return plan.poses[:, 1].max() > 4


def metres_against(poses, corners, yaw):
    """The most ground lost in one stay within the polygon, but for a cell along its outline."""
    inside = shapely.contains_xy(shapely.Polygon(corners).buffer(-0.08), *poses[:, :2].T)
    stays = np.split(poses[:, :2] @ (math.cos(yaw), math.sin(yaw)), np.flatnonzero(~inside))
    return max((np.maximum.accumulate(stay[1:]) - stay[1:]).max(initial=0) for stay in stays)


@pytest.mark.parametrize("name", PLANNERS)
def test_every_planner_goes_round_a_zone_that_forbids_its_direction(name):
    planner = two_aisles(name, one_way_zones=[OneWayZone(SOUTH_AISLE, math.pi)])
    there, back = planner.plan(WEST, EAST), planner.plan(EAST, WEST)
    assert (goes_north(there), goes_north(back)) == (True, False)
    assert planner.costmap.is_path_valid(there.poses)
    assert planner.explored().any()
    planner.traffic = TrafficRules()
    assert not goes_north(planner.plan(WEST, EAST))


@pytest.mark.parametrize("name", ["astar", "hybrid"])
@pytest.mark.parametrize(("penalty", "detours"), [(1.2, False), (4, True)])
def test_a_costly_zone_is_weighed_against_the_detour(name, penalty, detours):
    planner = two_aisles(name, one_way_zones=[OneWayZone(SOUTH_AISLE, math.pi, penalty)])
    assert goes_north(planner.plan(WEST, EAST)) == detours


@pytest.mark.parametrize(
    ("name", "robot"), [("dstar_lite", None), ("hybrid", None), ("hybrid", box_robot(0.6, 0.4))]
)
@pytest.mark.parametrize("yaw", [math.pi, math.pi - 0.2])
@pytest.mark.parametrize("tolerance", [0, 0.3])
def test_no_path_tacks_against_a_zone_and_the_error_names_it(name, robot, yaw, tolerance):
    across = [(3, -1), (9, -1), (9, 7), (3, 7)]
    planner = two_aisles(name, robot, one_way_zones=[OneWayZone(across, yaw)])
    with pytest.raises(ap.NoPathError, match=r"against a one-way zone$"):
        planner.plan(WEST, EAST, tolerance)


def test_a_cart_may_back_away_from_an_obstacle_within_a_zone():
    data = floor(12, 3)
    data[20:40, 110:114] = 100
    planner = ap.HybridAStar(Costmap(GridMap(data), box_robot(0.9, 0.6)))
    planner.traffic = TrafficRules(
        one_way_zones=[OneWayZone([(0, 0), (12, 0), (12, 3), (0, 3)], 0)]
    )
    plan = planner.plan(Pose(4.98, 1.5, 0), Pose(10, 1.5, 0))
    assert plan.reached_goal
    assert plan.poses[:, 0].min() > 4.2


def reference_cost(costmap, zones, paces, start, goal, cost_weight):
    grid, terrain = costmap.grid, costmap.terrain[1:-1, 1:-1]
    polygons = [shapely.Polygon(zone.rings[0]) for zone in zones]

    def rate(cell, dx, dy):
        factor, centre = 1, shapely.Point(grid.centre_of(cell))
        for zone, polygon in zip(zones, polygons, strict=True):
            if polygon.contains(centre):
                is_against = dx * math.cos(zone.yaw) + dy * math.sin(zone.yaw) < -1e-6
                factor = (zone.penalty or math.inf) if is_against else 1
        return factor * paces[cell[::-1]] + cost_weight * int(terrain[cell[::-1]]) / 252

    def is_open(x, y):
        return 0 <= x < grid.width and 0 <= y < grid.height and terrain[y, x] <= 252

    settled, queue = set(), [(0.0, start)]
    while queue:
        cost, (x, y) = heapq.heappop(queue)
        if (x, y) == goal or cost == math.inf:
            return cost
        if (x, y) not in settled:
            settled.add((x, y))
            for dx, dy in STEPS:
                if is_open(x + dx, y + dy) and is_open(x + dx, y) and is_open(x, y + dy):
                    mean = (rate((x, y), dx, dy) + rate((x + dx, y + dy), dx, dy)) / 2
                    heapq.heappush(queue, (cost + math.hypot(dx, dy) * mean, (x + dx, y + dy)))
    return math.inf


@repeatable(60)
@given(seeds)
def test_the_optimal_planners_stay_optimal_under_zones(seed):
    rng = np.random.default_rng(seed)
    grid = GridMap(random_grid(rng, 22).data, resolution=1.0)
    costmap, size = Costmap(grid, Robot(0), 2.0, 1.0), (grid.width, grid.height)
    zones = [
        OneWayZone(
            rng.uniform(-0.2, 1.2, (3, 2)) * size,
            rng.integers(-4, 4) * math.pi / 4,
            [None, 1.5, 6][rng.integers(3)],
        )
        for _ in range(3)
    ]
    mask = rng.choice([0, 50, 80], grid.data.shape, p=[0.96, 0.02, 0.02])
    paces = 100 / (100 - maximum_filter(mask, 3))  # a zone reaches one cell further
    ends = [random_pose(rng, grid, costmap.costs < 253) for _ in range(2)]
    cells = [grid.cell_at(*end[:2]) for end in ends]
    if any(costmap.terrain[row + 1, column + 1] > 252 for column, row in cells):
        return
    expected = reference_cost(costmap, zones, paces, *cells, 2.0)
    rules = TrafficRules(SpeedZones(GridMap(mask, 1.0)), zones)
    for name in ("astar", "dijkstra", "bidirectional", "dstar_lite", "ara"):
        planner = ap.make_planner(name, costmap)
        planner.traffic = rules
        try:
            plan = planner.plan(*ends)
        except ap.NoPathError:
            assert expected == math.inf
        else:
            assert (plan.cost, plan.bound) == (pytest.approx(expected, rel=1e-6), 1)
    assert ap.cost_matrix(costmap, ends, traffic=rules)[0, 1] == pytest.approx(expected, rel=1e-6)


@repeatable(60)
@given(seeds)
def test_no_smoothed_path_collides_or_runs_against_a_zone(seed):
    rng = np.random.default_rng(seed)
    grid = GridMap(random_grid(rng, 70).data, 0.05, Pose(*rng.uniform(-3, 3, 3)))
    costmap = Costmap(grid, Robot(0.06))
    corners, yaw = [random_pose(rng, grid)[:2] for _ in range(3)], rng.uniform(-3, 3)
    if is_aligned := seed % 2:
        yaw = grid.origin.yaw + rng.integers(-4, 4) * math.pi / 4
    planner = ap.make_planner(rng.choice(["astar", "hybrid"]), costmap)
    planner.traffic = TrafficRules(None, [OneWayZone(corners, yaw)], rng.choice(["none", "right"]))
    try:
        plan = planner.plan(*(random_pose(rng, grid, costmap.costs == 0) for _ in range(2)))
    except ap.PlanningError:
        return
    assert costmap.is_path_valid(plan.poses)
    # The steps onto the ends' cells, or the six cells that crossing a zone at a slant may take.
    assert metres_against(plan.poses, corners, yaw) < (0.08 if is_aligned else 0.3)


@pytest.mark.parametrize("name", ["astar", "hybrid", "lattice"])
@pytest.mark.parametrize("degrees", [0.3, 2, 10, 22, 30])
def test_a_one_way_street_of_a_rotated_building_is_crossed_both_ways(name, degrees):
    yaw = math.radians(degrees)
    rows, columns = (np.mgrid[:200, :200] + 0.5) * 0.05
    local = (columns + 1j * rows - 5 - 5j) * np.exp(-1j * yaw)
    is_floor = ((abs(local.real) < 0.5) | (abs(local.imag) < 1.5)) & (abs(local) < 4.8)
    planner = ap.make_planner(name, Costmap(GridMap(100 * ~is_floor), Robot(0.25)))
    place = Pose(5, 5, yaw).compose
    street = [place(Pose(x, y))[:2] for x, y in ((-6, -1.5), (6, -1.5), (6, 1.5), (-6, 1.5))]
    planner.traffic = TrafficRules(one_way_zones=[OneWayZone(street, yaw)])
    for side in (1, -1):
        ends = [place(Pose(0, side * y, side * math.pi / 2)) for y in (-4, 4)]
        assert planner.plan(*ends).length < 8.4
    with pytest.raises(ap.NoPathError, match="one-way"):
        planner.plan(place(Pose(0.4, 0)), place(Pose(0, 0)))


@pytest.mark.parametrize("name", ["astar", "hybrid"])
def test_a_goal_just_upstream_is_met_within_the_tolerance(name):
    planner = ap.make_planner(name, Costmap(GridMap(floor(10, 2)), Robot(0.25)))
    zone = OneWayZone([(-1, -1), (11, -1), (11, 3), (-1, 3)], 0)
    planner.traffic = TrafficRules(one_way_zones=[zone])
    plan = planner.plan(Pose(5.2, 1), Pose(5, 1), tolerance=0.5)
    assert (plan.reached_goal, plan.length < 0.1) == (False, True)


@pytest.mark.parametrize("name", ["astar", "dstar_lite", "hybrid"])
@pytest.mark.parametrize("tilt", [0, 0.4])
@pytest.mark.parametrize(
    ("side", "east", "west"), [("right", -1, 1), ("left", 1, -1), ("middle", 0, 0)]
)
def test_it_keeps_to_its_part_of_a_corridor(name, tilt, side, east, west):
    axis = Pose(2, 3, tilt)
    ys, xs = (np.mgrid[:280, :440] + 0.5) * 0.05
    across = (ys - axis.y) * math.cos(tilt) - (xs - axis.x) * math.sin(tilt)
    planner = ap.make_planner(name, Costmap(GridMap(np.abs(across) > 1.5), Robot(0.22)))
    planner.traffic = TrafficRules(keep_to=side)
    ends = axis.compose(Pose(0, 0.9)), axis.compose(Pose(18, -0.9))
    for trip, place in ((ends, east), (ends[::-1], west)):
        local = np.array(
            [axis.inverse().compose(Pose(*pose)) for pose in planner.plan(*trip).poses]
        )
        middle = local[(local[:, 0] > 4) & (local[:, 0] < 14), 1]
        assert np.abs(middle - 0.75 * place).max() < 0.2


def test_a_hall_has_no_sides_and_a_new_wall_makes_a_corridor():
    planner = ap.AStar(Costmap(GridMap(floor(20, 10)), Robot(0.22)))
    planner.traffic = TrafficRules(keep_to="right")
    assert planner.plan((1, 2.2), (19, 2.2)).length == pytest.approx(18)
    planner.costmap.update(0, 60, np.full((1, 400), 100))
    assert planner.plan((1, 2.2), (19, 2.2)).poses[:, 1].min() == pytest.approx(0.75, abs=0.1)


@pytest.mark.parametrize("name", ["astar", "hybrid"])
@pytest.mark.parametrize(("value", "detours"), [(10, False), (70, True)])
def test_it_chooses_by_travel_time(name, value, detours):
    zones = SpeedZones(slow_south_aisle(value))
    chosen = two_aisles(name, speed_zones=zones).plan(WEST, EAST)
    forced = two_aisles(
        name,
        speed_zones=zones,
        one_way_zones=[OneWayZone(np.add(SOUTH_AISLE, (0, 4 * detours)), math.pi)],
    ).plan(WEST, EAST)
    assert (goes_north(chosen), goes_north(forced)) == (detours, not detours)
    assert chosen.duration < forced.duration


@pytest.mark.parametrize(
    ("scale", "limits"),
    [
        ({}, [2, 2, 1.2, 2]),  # as in Nav2, 0% is no limit
        ({"base": 0, "multiplier": 0.01, "is_percent": False}, [2, 2, 0.4, 1]),
        ({"base": 70, "multiplier": 1}, [2, 2, 2, 2]),
    ],
)
def test_a_masks_values_mean_what_they_do_in_nav2(scale, limits):
    zones = SpeedZones(GridMap([[-1, 0, 40, 100]], 1.0, Pose(10, 0, math.pi / 2)), **scale)
    points = np.array([(9.5, 0.5), (9.5, 1.5), (9.5, 2.5), (9.5, 3.5), (0, 0)])
    assert zones.limits_at(points, 2.0).tolist() == pytest.approx([*limits, 2])


@pytest.mark.parametrize("walkers", [False, True])
def test_the_robot_brakes_before_a_zone_and_takes_as_long_as_expected(walkers):
    mask = np.zeros((4, 16), int)
    mask[:, 6:10] = 75
    grid, preset, log = GridMap(floor(16, 4)), PRESETS["amr"], []
    settings, site = DriveSettings(**preset.settings), Site(None, SpeedZones(GridMap(mask, 1.0)))
    setup = PlanningSetup(costmap_for(grid, settings, None), settings, True, None, site)
    discs = [Disc(7 + 0.4j, 0.2, (7 + 3.6j, 7 + 0.4j), 0.6)] if walkers else []
    trip, expected = Trip(Pose(1, 2), Pose(15, 2), discs), setup.planner().plan((1, 2), (15, 2))
    outcome = Driver(grid, preset, setup).drive(
        trip, lambda robot, _: log.append((robot.pose.x, robot.velocity.linear))
    )
    xs, speeds = np.array(log).T
    assert not outcome.problem
    assert speeds[(xs > 6) & (xs < 10)].max() == pytest.approx(0.3, abs=0.005)
    assert speeds[xs > 10].max() == pytest.approx(1.2, abs=0.05)
    assert walkers or expected.duration == pytest.approx(outcome.seconds, rel=0.1)


def test_only_what_a_lidar_sees_makes_a_path_take_longer():
    def duration(y, value=0):
        data = floor(10, 4)
        data[:20] = value
        costmap = Costmap(GridMap(data), Robot(0.2), allow_unknown=False)
        return ap.AStar(costmap, cost_weight=0).plan((1, y), (9, y)).duration

    in_the_open = duration(2.025)
    assert duration(0.275) == pytest.approx(in_the_open)  # along the map's edge
    assert duration(1.275, -1) == pytest.approx(in_the_open)
    assert duration(1.275, 100) > 2 * in_the_open


@needs_data
def test_nav2s_own_speed_mask_slows_a_trip_across_the_depot():
    mask = ap.load_map(DATA / "ros_maps_odd/nav2_depot_speed_scale/depot_speed.yaml")
    row, column = np.argwhere((mask.data > 0) & (mask.data < 100)).mean(axis=0)
    planner = ap.AStar(Costmap(GridMap(np.zeros_like(mask.data), mask.resolution), Robot(0.2)))
    trip = (1, 1), mask.centre_of((int(column), int(row)))
    plain = planner.plan(*trip)
    planner.traffic = TrafficRules(SpeedZones(mask))
    slow = planner.plan(*trip)
    limits = planner.speed_limits.along(slow.poses)
    assert slow.duration > plain.duration
    assert slow.duration == pytest.approx(
        (np.diff(distances_along(slow.poses)) / limits[1:]).sum(), rel=0.1
    )


def zones_file(folder, *properties, kind="Polygon", coordinates=None):
    geometry = {"type": kind, "coordinates": coordinates or [[*SOUTH_AISLE, SOUTH_AISLE[0]]]}
    features = [
        {"type": "Feature", "geometry": geometry, "properties": each} for each in properties
    ]
    (folder / "zones.geojson").write_text(json.dumps({"features": features}))
    return folder / "zones.geojson"


@pytest.mark.parametrize(
    "properties",
    [
        {"direction": 90},
        {"DIRECTION": "North"},
        {"direction": "90.0", "yaw": None},
        {"yaw": 1.5708},
    ],
)
def test_a_direction_may_be_written_in_several_ways(tmp_path, properties):
    [zone] = ap.load_one_way_zones(zones_file(tmp_path, properties | {"penalty": ""}))
    assert (zone.yaw, zone.penalty) == (pytest.approx(math.pi / 2, abs=1e-4), None)


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ({}, "feature 2 has no 'direction'"),
        ({"direction": 1.57}, "in radians, name it yaw"),
        ({"direction": "up"}, "its direction must be"),
        ({"yaw": 90}, "its yaw must be"),
        ({"yaw": 0, "direction": 0}, "keep one"),
        ({"yaw": 0, "penalty": 0.5}, "penalty must be a number from 1 to 16"),
        ({"yaw": 0, "frame": "odom"}, "in frame 'odom'"),
    ],
)
def test_a_zone_that_is_ambiguous_is_refused(tmp_path, properties, words):
    with pytest.raises(ap.MapError, match=words):
        ap.load_one_way_zones(zones_file(tmp_path, {"yaw": 0}, properties))


@repeatable(40)
@given(seeds)
def test_a_zone_holds_the_cells_whose_centres_shapely_finds_in_it(seed):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng)
    centre, angles = random_pose(rng, grid)[:2], np.linspace(0, math.tau, 7)[:-1]
    outline, hole = (
        centre + np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(*radii, (6, 1))
        for radii in ((0.5, 2), (0.1, 0.4))
    )
    box, inside = OneWayZone(outline, 0, holes=[hole]).cells_on(grid)
    cells = np.zeros(grid.data.shape, bool)
    cells[box.slices] = inside
    rows, columns = np.indices(cells.shape) + 0.5
    polygon = shapely.Polygon(outline, [hole])
    assert (cells == shapely.contains_xy(polygon, *grid.to_world(columns, rows))).all()
