"""A costmap that changes: patches, scans, clouds, keep-out masks and new maps."""

import dataclasses
import itertools
import math
import threading
import weakref

import numpy as np
import pytest
import reference
import shapely
from hypothesis import given
from scenes import floor, random_change, random_footprint, random_grid, repeatable, seeds

from astar_planner import (
    AStar,
    Costmap,
    DStarLite,
    GoalOccupiedError,
    GridMap,
    MapError,
    PlanningTimeoutError,
    Pose,
    Robot,
)
from astar_planner.costmap.change_tracker import ChangeTracker
from astar_planner.costmap.snapshot import Snapshot
from astar_planner.perception.observations import (
    SensorSettings,
    cloud_observation,
    scan_observation,
)

LIDAR = Pose(1.025, 2.025, 0.0)  # the centre of cell (20, 40)
NO_RETURN = math.inf


def bare(data, **geometry):
    """A costmap that shows obstacles and unknown cells, and nothing else."""
    return Costmap(GridMap(data, **geometry), Robot(0), inflation_radius=0)


def obstacles(costmap):
    return {(column, row) for row, column in np.argwhere(costmap.costs == 254).tolist()}


def rebuilt(costmap, **options):
    """From scratch, on a map that has the same obstacles and unknown cells."""
    grid = costmap.grid
    seen = costmap._shared.layers.obstacles.sensed > 0
    data = np.where(costmap.costs == 254, 100, np.where(seen, 0, grid.data))
    return Costmap(GridMap(data, grid.resolution, grid.origin), costmap.robot, **options)


@repeatable(100)
@given(seeds)
def test_other_robots_views_and_snapshots_follow_every_change(seed):
    rng = np.random.default_rng(seed)
    costmap = Costmap(random_grid(rng, 70), Robot(0.1))
    view = costmap.seen_by(Robot(footprint=random_footprint(rng, 0.25)), allow_unknown=False)
    snapshot = Snapshot()
    for _ in range(8):
        snapshot.catch_up(costmap)
        before = [a.copy() for a in (costmap.costs, costmap.terrain)]
        random_change(rng, view if rng.random() < 0.3 else costmap)
        assert (costmap.terrain == rebuilt(costmap).terrain).all()
        assert (view.terrain == rebuilt(view, allow_unknown=False).terrain).all()
        assert ((view.costs == 254) == (costmap.costs == 254)).all()
        with snapshot.held() as field:
            for kept, old in zip((field.costs, field.terrain), before, strict=True):
                assert np.array_equal(kept, old)


def test_identical_robots_share_one_inflation_for_as_long_as_any_needs_it():
    costmap = Costmap(GridMap(floor(2, 2)), Robot(0.1))
    assert costmap.seen_by(Robot(0.1), True).costs is costmap.costs
    assert costmap.seen_by(Robot(0.1), False).costs is not costmap.costs
    first, second = (costmap.seen_by(Robot(0.3, padding=0.05), True) for _ in range(2))
    assert first.costs is second.costs is not costmap.costs
    arrays = weakref.ref(first.field)
    del first
    costmap.update(20, 20, [[100]])
    assert second.costs[20, 26] == 253 > costmap.costs[20, 26]
    del second
    assert arrays() is None
    with pytest.raises(ValueError, match="allow_unknown"):
        costmap.seen_by(Robot(0.1), "false")


def test_a_change_tracker_reports_each_change_once_and_rebuilds_for_a_new_geometry():
    costmap = bare(floor(2, 2))
    tracker = ChangeTracker(costmap)
    kept = tracker.get(object)
    costmap.update(20, 10, [[100]])
    assert tracker.get(object) is kept
    assert next(tracker.changes()) == (19, 9, 22, 12)  # left unfinished, so it comes again
    assert list(tracker.changes()) == [(19, 9, 22, 12)]
    assert list(tracker.changes()) == []
    costmap.set_map(GridMap(floor(3, 2)))
    assert tracker.current is None
    assert tracker.get(object) is not kept
    assert list(tracker.changes()) == []


@pytest.mark.parametrize("is_3d", [False, True])
def test_a_sensor_clears_only_the_obstacles_of_its_own_layer(is_3d):
    def observation(layer, reading):
        seen = scan_observation(
            Pose(0.5, 0.52).matrix(), [0], [reading], 0, 3, SensorSettings(layer=layer), 0.05
        )
        return dataclasses.replace(seen, is_3d=is_3d)

    for marking, clearing in itertools.product(range(3), repeat=2):
        costmap = bare(floor(4, 1))
        costmap.observe([observation(marking, 1.02)])
        costmap.set_map(GridMap(floor(4, 2)))
        costmap.observe([observation(clearing, 2.02)])
        assert ((30, 10) in obstacles(costmap)) == (marking != clearing)


def test_another_costmaps_costs_are_taken_as_they_are():
    costs = np.arange(256, dtype=np.uint8).reshape(16, 16)
    costmap = bare(floor(0.8, 0.8))
    costmap.update_costs(0, 0, costs)
    assert np.array_equal(costmap.costs, costs)
    assert costmap.terrain[-2, -5:-1].tolist() == [252, 253, 254, 252]


@repeatable(200)
@given(seeds)
def test_after_every_change_it_equals_one_built_from_scratch(seed):
    rng = np.random.default_rng(seed)
    robot = Robot(rng.choice([0, 0.1, 0.22]))
    if rng.random() < 0.4:
        robot = Robot(footprint=random_footprint(rng, 0.25), padding=rng.choice([0, 0.05]))
    options = {"inflation_radius": rng.choice([0, 0.2, 0.55]), "allow_unknown": rng.random() < 0.5}
    costmap = Costmap(random_grid(rng, 70), robot, **options)
    for _ in range(8):
        terrain, before, version = costmap.terrain, costmap.terrain.copy(), costmap.version
        random_change(rng, costmap)
        fresh = rebuilt(costmap, **options)
        assert (costmap.costs == fresh.costs).all()
        assert (costmap.terrain == fresh.terrain).all()
        assert (costmap.centre_terrain == fresh.centre_terrain).all()
        assert (costmap.costs[costmap.grid.data >= 65] == 254).all()
        if costmap.terrain is terrain:
            unreported = (before != terrain)[1:-1, 1:-1]
            for box in costmap.changes_since(version):
                unreported[box.slices] = False
            assert not unreported.any()


@repeatable(60)
@given(seeds)
def test_a_round_robots_centre_terrain_follows_changes_whenever_it_is_first_asked_for(seed):
    rng = np.random.default_rng(seed)
    options = {"allow_unknown": rng.random() < 0.5}
    costmap = Costmap(random_grid(rng, 25), Robot(rng.choice([0.05, 0.08, 0.12])), **options)
    for _ in range(rng.integers(3)):
        random_change(rng, costmap)
    for _ in range(3):
        kept, field = costmap.centre_terrain, costmap.field
        random_change(rng, costmap)
        assert (costmap.centre_terrain is kept) == (costmap.field is field)
        assert (costmap.centre_terrain == rebuilt(costmap, **options).centre_terrain).all()

    # A cell is closed if the disc fits at none of its corners, its sides' middles or its centre.
    grid, solid = costmap.grid, costmap.terrain[1:-1, 1:-1] == 254
    rows, columns = np.indices(2 * np.array(solid.shape) + 1) / 2
    points = shapely.points(*grid.to_world(columns, rows))
    radius = costmap.robot.radius - reference.TOUCHING
    overlaps = shapely.distance(reference.walls(grid, solid), points) < radius
    closed = np.lib.stride_tricks.sliding_window_view(overlaps, (3, 3))[::2, ::2].all(axis=(2, 3))
    assert ((costmap.centre_terrain[1:-1, 1:-1] > 252) == (closed | solid)).all()


def test_patches_on_a_tall_map_follow_nav2s_formula_across_the_bands():
    rng = np.random.default_rng(0)
    data = np.where(rng.random((700, 30)) < 0.004, 100, 0)
    costmap = Costmap(GridMap(data), Robot(0.22))
    assert (costmap.costs == reference.cell_costs(data, 0.05, 0.22, 0.55, 3.0)).all()
    data[100:690, 5:20] = rng.choice([0, 100, -1], (590, 15), p=[0.9, 0.004, 0.096])
    costmap.update(5, 100, data[100:690, 5:20])
    assert (costmap.costs == reference.cell_costs(data, 0.05, 0.22, 0.55, 3.0)).all()


def test_a_patch_changes_its_own_costmap_and_nothing_else():
    grid = GridMap(floor(1, 1))
    costmap = Costmap(grid, Robot(0))
    other = Costmap(costmap.grid, Robot(0))
    costmap.update(3, 7, [[100, 0, -1]])
    assert costmap.grid.data[7, 3:6].tolist() == [100, 0, -1]
    assert obstacles(costmap) == {(3, 7)}
    assert not grid.data.any()
    assert not other.grid.data.any()


@pytest.mark.parametrize(
    ("column", "row", "patch", "cause"),
    [
        (-1, 0, [[100]], "does not fit"),
        (19, 0, [[100, 100]], "does not fit"),
        (0, 20, [[100]], "does not fit"),
        (10**30, 0, [[100]], "does not fit"),
        (0.5, 0, [[100]], "whole numbers"),
        (0, 0, [[100, 101]], "101"),
        (0, 0, [100], "2D"),
        (0, 0, [[100], [100, 100]], "2D"),
    ],
)
def test_a_bad_patch_changes_nothing(column, row, patch, cause):
    costmap = bare(floor(1, 1))
    with pytest.raises(MapError, match=cause):
        costmap.update(column, row, patch)
    assert not costmap.costs.any()


def test_only_the_surroundings_of_a_change_are_inflated_again():
    data = floor(50, 50)
    costmap = Costmap(GridMap(data), Robot(0.22))
    version = costmap.version
    costmap.set_map(GridMap(data))
    costmap.add_scan(Pose(20, 20), [0, 1], [NO_RETURN] * 2)
    assert costmap.version == version

    data[500, 300] = 100
    costmap.set_map(GridMap(data))
    assert costmap.changes_since(version) == [(288, 488, 313, 513)]


@repeatable(100)
@given(seeds)
def test_a_scan_clears_the_cells_that_its_beams_cross_and_marks_where_they_end(seed):
    rng = np.random.default_rng(seed)
    origin = Pose(*rng.uniform(-9, 9, 2), rng.uniform(-4, 4))
    costmap = bare(np.full((30, 40), -1), resolution=0.1, origin=origin)
    grid = costmap.grid
    pose = Pose(*grid.to_world(*rng.uniform(-10, 50, 2)), rng.uniform(-4, 4))  # or off the map
    angles, ranges = np.arange(12) / 2 + rng.uniform(0, 0.4, 12), rng.uniform(0.01, 5, 12)
    costmap.add_scan(pose, angles, ranges)

    ends = complex(*pose[:2]) + np.minimum(ranges, 3.5) * np.exp(1j * (angles + pose.yaw))
    beams = shapely.MultiLineString(
        [[grid.to_grid(*pose[:2]), grid.to_grid(end.real, end.imag)] for end in ends]
    )
    rows, columns = np.indices(grid.data.shape)
    crossed = shapely.intersects(shapely.box(columns, rows, columns + 1, rows + 1), beams)
    assert ((costmap.costs != 255) == crossed).all()
    assert obstacles(costmap) == {grid.cell_at(e.real, e.imag) for e in ends[ranges < 3.5]} - {None}


@pytest.mark.parametrize(
    ("reading", "left"),
    [
        (NO_RETURN, set()),
        (3.5, set()),
        (81.9, set()),
        (2.0, {(60, 40)}),
        (0.5, {(30, 40), (40, 40)}),  # hides the old obstacle
        *((bad, {(40, 40)}) for bad in (math.nan, -math.inf, 0.0, -1.0, 0.05)),
    ],
)
def test_what_each_kind_of_reading_does_to_an_old_mark(reading, left):
    costmap = bare(floor(6, 4))
    costmap.add_scan(LIDAR, [0], [1.0])
    costmap.add_scan(LIDAR, [0], [reading], range_min=0.1)
    assert obstacles(costmap) == left


def test_rays_clear_unknown_but_never_the_map_or_a_keep_out_zone():
    data, mask = floor(6, 4) - 1, floor(6, 4)
    data[40, 30] = mask[40, 50] = 100
    costmap = bare(data)
    costmap.set_keep_out(GridMap(mask))
    costmap.add_scan(LIDAR, [0], [0.5])  # a return on the wall
    costmap.add_scan(LIDAR, [0], [NO_RETURN])
    assert obstacles(costmap) == {(30, 40), (50, 40)}
    assert np.flatnonzero(costmap.costs[40] != 255).tolist() == list(range(20, 91))

    costmap.clear_marks()
    assert (costmap.costs != 255).sum() == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"sensor_pose": (math.nan, 0, 0)}, "sensor_pose"),
        ({"angles": [0, 1]}, "one length"),
        ({"angles": [math.nan]}, "angles"),
        ({"ranges": ["far"]}, "numbers"),
        ({"range_max": 0}, "range_max"),
        ({"range_max": math.nan}, "range_max"),
        ({"range_min": -1}, "range_min"),
    ],
)
def test_bad_scans_are_refused_by_name(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        bare(floor(1, 1)).add_scan(
            **{"sensor_pose": LIDAR, "angles": [0], "ranges": [1]} | arguments
        )


def test_scans_that_are_empty_endless_or_far_away_are_harmless():
    costmap = bare(floor(6, 4) - 1)
    costmap.add_scan(LIDAR, [], [])
    costmap.add_scan(Pose(1e300, -1e300), [0, 2], [1, NO_RETURN])
    assert (costmap.costs == 255).all()
    costmap.add_scan(LIDAR, [0], [NO_RETURN], range_max=math.inf)
    assert (costmap.costs == 0).sum() == 100


def observation(ranges, angles=(0,), placement=None, **sensor):
    placement = LIDAR.matrix() if placement is None else placement
    return scan_observation(placement, angles, ranges, 0.1, 10, SensorSettings(**sensor), 0.05)


def test_an_upside_down_lidar_sweeps_the_other_way():
    costmap = bare(floor(6, 4))
    upside_down = LIDAR.matrix() @ np.diag([1, -1, -1, 1])
    costmap.observe([observation([1.0], [math.pi / 2], upside_down)])
    assert obstacles(costmap) == {(20, 20)}


def test_a_tilted_lidar_does_not_mark_the_floor():
    tilted = LIDAR.matrix() @ [[0.8, 0, 0.6, 0], [0, 1, 0, 0], [-0.6, 0, 0.8, 0.6], [0, 0, 0, 1]]
    costmap = bare(floor(6, 4))
    costmap.observe([observation([1.0, 0.5], [0, 0], tilted)])
    assert obstacles(costmap) == {(28, 40)}
    costmap.observe([observation([NO_RETURN])])  # level again, after a door sill
    assert not obstacles(costmap)


@pytest.mark.parametrize(("resolution", "beams"), [(0.05, 180), (0.03, 360), (0.01, 360)])
def test_a_robot_at_rest_clears_the_obstacles_between_its_beams(resolution, beams):
    costmap = bare(floor(8, 8, resolution), resolution=resolution)
    costmap.add_scan(Pose(4, 4), np.linspace(0, math.tau, 5000), np.full(5000, 2.9))
    costmap.add_scan(Pose(4, 4), np.arange(beams) * math.tau / beams, np.full(beams, NO_RETURN))
    assert not obstacles(costmap)


def test_noise_does_not_thicken_a_mapped_wall():
    data = floor(6, 4)
    data[:, 60] = 100
    for reading, marked in [(1.95, set()), (1.94, {(59, 40)})]:
        costmap = bare(data)
        costmap.observe([observation([reading])])
        assert {cell for cell in obstacles(costmap) if cell[0] != 60} == marked


def test_a_sensors_ranges_and_switches():
    def after(reading, **sensor):
        costmap = bare(floor(6, 4))
        costmap.add_scan(LIDAR, [0] * 3, [0.5, 2.8, 3.2])
        costmap.observe([observation([reading], **sensor)])
        return sorted(round((column - 20) * 0.05, 2) for column, _ in obstacles(costmap))

    assert after(NO_RETURN) == [3.2]
    assert after(NO_RETURN, inf_is_valid=False) == [0.5, 2.8, 3.2]
    assert after(NO_RETURN, raytrace_min_range=0.6, raytrace_max_range=4) == [0.5]
    assert after(2.7) == after(2.8) == [2.8, 3.2]  # too far to mark, but no reason to clear
    assert after(2.7, obstacle_max_range=3) == [2.7, 2.8, 3.2]
    assert after(1, obstacle_min_range=1.1) == after(1, marking=False) == [2.8, 3.2]
    assert after(1, clearing=False) == [0.5, 1, 2.8, 3.2]
    with pytest.raises(ValueError, match="obstacle_min_range must not be above obstacle_max"):
        SensorSettings(obstacle_min_range=3)


def test_a_cloud_marks_its_height_band_and_a_lidar_does_not_clear_what_it_cannot_see():
    def cloud(*points):
        return cloud_observation(
            np.array([*LIDAR[:2], 0.4]), np.array(points), SensorSettings(), 0.05
        )

    costmap = bare(floor(6, 4))
    costmap.observe([cloud((2.01, 2.025, 0.1), (2.5, 1, 0.01), (2.5, 3, 2.1))])
    assert obstacles(costmap) == {(40, 40)}
    costmap.observe([observation([NO_RETURN]), cloud((3, 2.025, 2.1))])
    assert obstacles(costmap) == {(40, 40)}
    costmap.observe([cloud((3, 2.025, 0.0))])  # the floor behind it
    assert not obstacles(costmap)


@pytest.mark.parametrize(
    "robot", [Robot(0.3), Robot(footprint=[(0.1, 0.3), (-0.1, 0.3), (-0.1, -0.2), (0.1, -0.2)])]
)
def test_the_robots_own_body_is_no_obstacle(robot):
    costmap = Costmap(GridMap(floor(6, 4)), robot)
    costmap.add_scan(LIDAR, [math.pi], [0.1])
    facing_down = LIDAR._replace(yaw=-math.pi / 2)
    costmap.observe(
        [observation([0.29, 0.35], [0, 0]).without_body(robot, facing_down)], facing_down
    )
    assert obstacles(costmap) == {(27, 40)}


@repeatable(100)
@given(seeds)
def test_every_cell_that_a_keep_out_zone_overlaps_is_closed(seed):
    rng = np.random.default_rng(seed)
    costmap = bare(floor(2, 2), origin=Pose(0, 0, rng.choice([0, 0.3])))
    values = np.where(rng.random((9, 9)) < 0.1, 100, rng.choice([0, -1], (9, 9)))
    origin = Pose(*rng.uniform(-0.5, 1.5, 2), rng.choice([0, rng.uniform(-4, 4)]))
    mask = GridMap(values, rng.choice([0.01, 0.05, 0.3]), origin)
    costmap.set_keep_out(mask)

    zones = reference.squares(mask, values == 100)
    closed = reference.squares(costmap.grid, costmap.costs == 254)
    on_map = zones.intersection(reference.squares(costmap.grid, np.ones((40, 40))))
    assert on_map.difference(closed.buffer(1e-3)).is_empty
    assert closed.difference(zones.buffer(0.072 + mask.resolution / 2)).is_empty


def test_a_mask_that_lines_up_is_exact_and_its_greys_are_costs():
    costmap = bare(floor(6, 4), origin=Pose(-10, -10))
    costmap.set_keep_out(GridMap([[100, 99, 50, 0, -1]], origin=Pose(-9.85, -9.65)))
    assert costmap.costs[7, 3:8].tolist() == [254, 251, 127, 0, 0]
    assert np.count_nonzero(costmap.costs) == 3
    with pytest.raises(GoalOccupiedError, match="in a keep-out zone"):
        AStar(costmap).plan(Pose(-9, -9), Pose(-9.83, -9.63))
    costmap.set_keep_out(None)
    assert not costmap.costs.any()


def test_sensed_obstacles_and_zones_stay_put_while_slam_grows_and_shifts_the_map():
    costmap = bare(floor(6, 4) - 1)
    costmap.add_scan(LIDAR, [0], [1.0])
    costmap.set_keep_out(GridMap([[100]], 0.01, Pose(3.02, 1.02)))
    for step in range(1, 40):
        shift = -0.3 * 0.05 * step  # too little to change a sensed cell, if it were rounded afresh
        costmap.set_map(GridMap(floor(6 + step / 9, 5) - 1, origin=Pose(shift, shift, step / 999)))
        cell_at = costmap.grid.cell_at
        assert obstacles(costmap) >= {cell_at(2.025, 2.025), cell_at(3.025, 1.025)}
        assert len(obstacles(costmap)) <= 5
        assert costmap.costs[cell_at(1.525, 2.025)[::-1]] == 0

    wider = Costmap(costmap.grid, Robot(0.2))
    wider.inherit(costmap)
    assert obstacles(wider) == obstacles(costmap)

    costmap.add_scan(Pose(2.025, 1.5), np.linspace(1.4, 1.8, 50), [NO_RETURN] * 50)
    costmap.set_map(GridMap(floor(6, 4)))
    assert obstacles(costmap) == {(60, 20)}


def test_a_map_that_is_refused_leaves_the_old_one():
    costmap = Costmap(GridMap([[0, 100]]), Robot(0.3))
    with pytest.raises(ValueError, match="limit"):
        costmap.set_map(GridMap(np.zeros((1, 9000)), 1e-4))
    assert costmap.costs.tolist() == [[253, 254]]


@pytest.mark.parametrize("kind", [AStar, DStarLite])
def test_each_plan_sees_one_whole_map_while_another_thread_swaps_them(kind):
    small, patched, large = np.zeros((200, 200)), np.zeros((200, 200)), np.zeros((250, 300))
    small[:150, 60] = patched[:100, 70] = large[50:, 100] = 100
    maps = [GridMap(small), GridMap(patched), GridMap(large, origin=Pose(-2, -4))]
    trip = Pose(1, 1), Pose(5, 1)
    expected = {round(AStar(Costmap(grid, Robot(0.2))).plan(*trip).cost, 5) for grid in maps}
    costmap, done = Costmap(maps[0], Robot(0.2)), threading.Event()

    def swap():
        while not done.wait(0.001):
            maps.append(maps.pop(0))
            costmap.set_map(maps[0])

    swapper, planner, costs = threading.Thread(target=swap), kind(costmap), []
    swapper.start()
    try:
        while len(costs) < 300 or len(set(costs)) < 3:
            costs.append(round(planner.plan(*trip).cost, 5))
    finally:
        done.set()
        swapper.join()
    assert set(costs) == expected


def test_a_change_waits_for_a_plan_and_a_plan_behind_it_keeps_its_timeout():
    costmap, errors = bare(floor(1, 1)), []

    def plan():
        try:
            while True:  # until the change is waiting
                AStar(costmap).plan(Pose(0.5, 0.5), Pose(0.9, 0.9), timeout=0.2)
        except PlanningTimeoutError as error:
            errors.append(error)

    change = threading.Thread(target=costmap.update, args=(0, 0, [[100]]))
    with costmap.read_lock():
        change.start()
        (planning := threading.Thread(target=plan)).start()
        planning.join()
        assert errors
        assert not obstacles(costmap)
        with pytest.raises(RuntimeError, match="planning on it"):  # instead of waiting for ever
            costmap.clear_marks()
    change.join()
    assert obstacles(costmap) == {(0, 0)}
