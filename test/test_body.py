"""With default settings, the body keeps off the edge and the unknown, and gets its clearance."""

import math

import numpy as np
import pytest
import reference
from drivable import assert_drivable
from hypothesis import given
from scenes import box_robot, floor, random_grid, repeatable, seeds
from scipy.ndimage import distance_transform_edt
from shared_data import DATA, needs_data

import astar_planner as ap
from astar_planner import AStar, Costmap, GridMap, HybridAStar, Pose, Robot
from astar_planner.assembly import build_costmap, build_planner
from astar_planner.planners.registry import PLANNERS
from astar_planner.settings import Settings

EVERY_PLANNER = pytest.mark.parametrize("name", PLANNERS)
DEPOT_TRIP = Pose(1.6, 12.4), Pose(28.8, 9.4)


def assert_passes_only_the_wider(name, data_with_gap, cells, allow_unknown=True):
    """A disc of 0.44 m needs a gap of nine cells."""

    def plan(data):
        costmap = Costmap(GridMap(data), Robot(0.22), allow_unknown=allow_unknown)
        return ap.make_planner(name, costmap, cost_weight=0).plan(Pose(1, 1), Pose(4, 1))

    for narrow in (cells, 8):
        with pytest.raises(ap.NoPathError):
            plan(data_with_gap(narrow))
    data = data_with_gap(9)
    assert reference.disc_gap(GridMap(data), data != 0, 0.22, plan(data).poses) >= 0


@EVERY_PLANNER
def test_a_disc_does_not_pass_a_wall_by_hanging_over_the_maps_edge(name):
    def wall_short_of_the_edge(cells):
        data = floor(5, 3)
        data[:-cells, 50] = 100
        return data

    assert_passes_only_the_wider(name, wall_short_of_the_edge, 6)


@EVERY_PLANNER
def test_a_disc_does_not_follow_one_free_row_through_forbidden_unknown_space(name):
    def rows_through_the_unknown(cells):
        data = floor(5, 3)
        data[:20, 40:60] = data[20 + cells :, 40:60] = -1
        return data

    assert_passes_only_the_wider(name, rows_through_the_unknown, 1, allow_unknown=False)


@needs_data
@pytest.mark.filterwarnings("ignore::astar_planner.MapWarning")
def test_a_large_disc_keeps_as_far_from_the_depots_walls_as_a_small_one():
    grid = ap.load_map(DATA / "ros_maps/nav2_depot/depot.yaml")
    solid = reference.solid_cells(grid.data)

    def gap(radius, **options):
        plan = AStar(Costmap(grid, Robot(radius), **options)).plan(*DEPOT_TRIP)
        return reference.disc_gap(grid, solid, radius, plan.poses)

    assert gap(0.5) > max(gap(0.22) - grid.resolution, 0.28)
    assert gap(0.5, inflation_radius=0.55) < 0.1


def gap_round_a_rack(robot, **options):
    """The body's least distance from a rack whose end it rounds, with metres to spare."""
    data = floor(12, 10)
    data[:100, 110:130] = 100
    costmap = Costmap(GridMap(data), robot, **options)
    poses = HybridAStar(costmap).plan(Pose(3, 2, math.pi / 2), Pose(9, 2, -math.pi / 2)).poses
    if robot.footprint is None:
        return reference.disc_gap(costmap.grid, data > 0, robot.radius - robot.padding, poses)
    return reference.polygon_gap(costmap.grid, data > 0, robot.footprint, poses, samples=2)


def test_a_carts_corners_get_the_clearance_that_a_disc_gets():
    assert gap_round_a_rack(box_robot(0.9, 0.6)) >= gap_round_a_rack(Robot(0.22)) > 0.28


@pytest.mark.parametrize(
    ("robot", "inflation_radius", "expected"),
    [
        (Robot(0.1), "auto", 0.55),
        (Robot(0.22, padding=0.05), "auto", 0.55),
        (Robot(0.5), "auto", 0.83),
        (box_robot(0.8, 0.6, padding=0), "auto", 0.83),
        *((Robot(0.5), radius, radius) for radius in (0, 0.55, 2.0)),
        *((box_robot(0.8, 0.6, padding=0), radius, radius) for radius in (0, 0.55, 2.0)),
    ],
)
def test_the_default_inflation_grows_with_the_robot_and_a_given_one_is_obeyed(
    robot, inflation_radius, expected
):
    data = floor(4, 1.5)
    data[15, 15] = 100
    costs = reference.cell_costs(data, 0.05, robot.radius, expected, 3.0)
    assert (Costmap(GridMap(data), robot, inflation_radius).costs == costs).all()
    shape = {"robot_radius": robot.radius - robot.padding}
    if robot.footprint is not None:
        shape = {"footprint": str(robot.footprint.tolist())}
    settings = Settings(**shape, footprint_padding=robot.padding, inflation_radius=inflation_radius)
    assert (build_costmap(GridMap(data), settings).costs == costs).all()


@pytest.mark.parametrize("replans", [False, True])
def test_auto_gives_a_round_car_a_path_that_it_can_drive(replans):
    def planner(**settings):
        chosen = Settings(**settings)
        return build_planner(build_costmap(GridMap(floor(6, 6)), chosen), chosen, replans)

    plan = planner(turn_in_place=False).plan(Pose(3, 3, 0), Pose(2, 3, math.pi))
    assert_drivable(plan, 0.05, turn_in_place=False)
    assert not planner().uses_heading
    assert not planner(turn_in_place=False, turning_radius=0).uses_heading


@repeatable(200)
@given(seeds)
def test_auto_padding_keeps_open_what_a_cell_of_padding_between_centres_does(seed):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng)
    lethal, cell = grid.data >= 65, grid.resolution
    if not lethal.any():
        return
    between_centres = distance_transform_edt(~lethal)
    # The hardest radii are those with which some cell was only just open.
    just_open = rng.choice(between_centres[between_centres < 7]) - 1 - 1e-6
    radius = max(rng.choice([just_open, rng.uniform(0, 6)]), 0)
    costmap = build_costmap(grid, Settings(robot_radius=float(radius * cell)))
    away_from_the_edge = reference.clearances(np.zeros_like(lethal)) >= radius + 0.5
    was_open = (between_centres > radius + 1) & away_from_the_edge
    assert (costmap.terrain[1:-1, 1:-1][was_open] < 253).all()
    assert costmap.robot.padding > 0.25 * cell


def test_a_robot_is_described_without_rounding_noise():
    padding = 0.29 * float(np.float32(0.05))  # as a map's message gives its resolution
    assert str(Robot(0.175, padding=padding)) == (
        "a circle of radius 0.175 m, with 0.0145 m of padding"
    )
    triangle = Robot(footprint=[(0.1 + 0.2, 0), (-0.2, 0.2), (-0.2, -0.2)])
    assert str(triangle) == (
        "the footprint [[0.3, 0.0], [-0.2, 0.2], [-0.2, -0.2]], with 0 m of padding"
    )
