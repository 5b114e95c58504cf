"""The Nav2 server's paths: found wherever NavFn's are safe, and kept between requests."""

import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from scenes import floor, random_footprint, random_grid, random_pose, repeatable, seeds
from scipy import ndimage

from astar_planner import (
    GridMap,
    NoPathError,
    PlanningCancelledError,
    PlanningError,
    PlanningTimeoutError,
    Pose,
)
from astar_planner.assembly import build_costmap
from astar_planner.navigation.leg_planner import LegRole
from astar_planner.navigation.multi_goal import PlannerCache
from astar_planner.navigation.planner_choice import PlannerChoice
from astar_planner.navigation.settings import NavigationSettings
from astar_planner.params.parameter_reader import ParameterReader
from astar_planner.params.planner_section import read_planners
from astar_planner.planners.kinematic.motion_model import travels_of
from astar_planner.planners.planner import Planner
from astar_planner.ros.nav2.path_validity import ValidityOptions, blocked_poses
from astar_planner.settings import Settings


class Server:
    def __init__(self, grid, **settings):
        self.settings, self.cache = Settings(**settings), PlannerCache()
        self.costmap = build_costmap(grid, self.settings, pads_auto=False)

    def path(self, start, *goals, now=0):
        choice = PlannerChoice("", self.settings, NavigationSettings(), False)
        planner = self.cache.get("id", choice, self.costmap, self.settings)
        first, *later = planner.legs(Pose(*start), [Pose(*goal) for goal in goals], now)
        poses = np.vstack([first.poses, *(leg.poses[1:] for leg in later)])
        assert poses[0].tolist() == list(Pose(*start))
        assert (
            np.hypot(*np.diff(poses[:, :2], axis=0).T).max(initial=0)
            < 1.501 * self.costmap.grid.resolution
        )
        assert blocked_poses(self.costmap.field, poses, Pose(*start), ValidityOptions()) == []
        return poses


def wall_with_doors(*doors):
    data = floor(6, 6)
    data[:, 58:62] = 100
    for row, cells in doors:
        data[row : row + cells] = 0
    return GridMap(data)


def test_it_squeezes_through_a_door_only_when_there_is_no_other_way():
    ends = (1, 1.25), (5, 1.25)
    assert Server(wall_with_doors((20, 10))).path(*ends)[-1, 0] == 5  # 0.5 m, for a body of 0.44
    assert Server(wall_with_doors((20, 10), (90, 20))).path(*ends)[:, 1].max() > 4.5
    for server in (
        Server(wall_with_doors((20, 8))),
        Server(wall_with_doors((20, 10)), footprint_padding=0.05),
    ):
        with pytest.raises(NoPathError):
            server.path(*ends)


def goes_no_deeper(grid, radius, start, cell):
    """Whether the way to that (row, column)'s centre deepens no overlap with any one square."""
    squares = np.argwhere(np.pad(grid.data >= 65, 1, constant_values=True)) - 0.5
    line = np.linspace(grid.to_grid(*start[:2])[::-1], cell + 0.5, 30)
    gaps = np.linalg.norm(np.maximum(np.abs(line[:, None] - squares) - 0.5, 0), axis=2)
    return (np.diff(np.minimum(gaps * grid.resolution, radius), axis=0) >= 0).all()


@repeatable(300)
@given(seeds)
def test_it_finds_a_path_wherever_navfn_has_one_that_keeps_the_body_off_obstacles(seed):
    rng = np.random.default_rng(seed)
    grid, radius = random_grid(rng, 60), rng.uniform(0.02, 0.2)
    # NavFn spreads from the robot's own cell, whatever that costs, to the four cells beside each.
    steps = np.arange(-9, 10)
    gaps = np.hypot(*np.maximum(np.abs(np.meshgrid(steps, steps)) - 0.5, 0)) * grid.resolution
    fits = ~ndimage.binary_dilation(grid.data >= 65, gaps <= radius, border_value=1)
    start = random_pose(rng, grid, ndimage.binary_dilation(fits) & (grid.data < 65))
    column, row = grid.cell_at(*start[:2])
    regions, _ = ndimage.label(fits)
    reached = np.zeros_like(fits)
    for cell in np.argwhere(fits):
        if np.abs(cell - (row, column)).sum() <= 1 and goes_no_deeper(grid, radius, start, cell):
            reached |= regions == regions[tuple(cell)]
    if reached.any() and grid.data[row, column] < 65:
        goal = Pose(*grid.centre_of(grid.cell_at(*random_pose(rng, grid, reached)[:2])))
        assert Server(grid, robot_radius=radius).path(start, goal)[-1].tolist() == list(goal)


@repeatable(120)
@given(seeds)
def test_every_path_validates_as_the_robot_moves_on(seed):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng, 60)
    shape = {"footprint": str(random_footprint(rng, 0.2).tolist())} if rng.random() < 0.3 else {}
    server = Server(
        grid, robot_radius=0.1, tolerance=0.3, timeout=2, allow_unknown=rng.random() < 0.7, **shape
    )
    start, *goals = (
        random_pose(rng, grid, server.costmap.costs < 254) for _ in range(rng.integers(2, 5))
    )
    for _ in range(4):
        try:
            poses = server.path(start, *goals)
        except PlanningError:
            return
        assert math.dist(poses[-1, :2], goals[-1][:2]) <= 0.3
        start = poses[min(4, len(poses) - 1)] + rng.normal(0, 0.02, 3)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"planner": "astar"},
        {"planner": "hybrid", "turn_in_place": False},
        {"footprint": "[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]"},
    ],
)
@pytest.mark.parametrize("goals", [[(7, 3)], [(7, 3), (7.5, 3)]])
def test_a_route_keeps_its_side_until_that_is_blocked_or_much_costlier(settings, goals):
    data = floor(8, 6)
    data[50:70, 70:90] = 100
    starts = [(1, 3 + 0.08 * (-1) ** turn) for turn in range(20)]

    def goes_left(server, start):
        return server.path(start, *goals)[:, 1].mean() > 3

    assert len({goes_left(Server(GridMap(data), **settings), start) for start in starts[:2]}) == 2
    server = Server(GridMap(data), **settings)
    [side] = {goes_left(server, start) for start in starts}
    server.costmap.update(70, 70 if side else 25, np.full((25, 20), 100))
    assert goes_left(server, starts[0]) != side
    server.costmap.update(70, 70 if side else 25, np.zeros((25, 20), int))
    assert goes_left(server, starts[0]) != side


def test_it_backs_off_from_a_door_that_keeps_closing_and_takes_it_once_it_stays_open():
    server = Server(wall_with_doors((15, 20), (90, 20)))

    def takes_near_door(now, is_closed):
        server.costmap.update(58, 15, np.full((20, 4), 100 * is_closed))
        return server.path((1, 1.25), (5, 1.25), now=now)[:, 1].max() < 3

    # The door is open for 40 of these requests.
    assert 1 <= sum(takes_near_door(now, now % 3 == 0) for now in range(60)) <= 8
    assert takes_near_door(60 + 64, False)


def test_a_timeout_or_a_cancel_does_not_lose_a_valid_route():
    server = Server(wall_with_doors((90, 20)))
    first, plan = server.path((1, 1), (5, 1)), Planner.plan

    def failing_to_the_goal(error):
        def search(planner, start, goal, *rest):
            if goal == Pose(5, 1):
                raise error
            return plan(planner, start, goal, *rest)

        return mock.patch.object(Planner, "plan", search)

    with failing_to_the_goal(PlanningCancelledError), pytest.raises(PlanningCancelledError):
        server.path((1.1, 1), (5, 1))
    with failing_to_the_goal(PlanningTimeoutError):
        assert server.path((1.1, 1), (5, 1))[-50:].tolist() == first[-50:].tolist()
        server.costmap.update(58, 90, np.full((20, 4), 100))
        with pytest.raises(PlanningTimeoutError):
            server.path((1.1, 1), (5, 1))


def test_a_route_that_ends_short_gives_way_to_a_longer_one_that_reaches_the_goal():
    server = Server(wall_with_doors(), tolerance=1)
    assert server.path((1, 1), (3.5, 1))[-1, 0] < 3
    server.costmap.update(58, 90, np.zeros((20, 4), int))
    assert server.path((1, 1), (3.5, 1))[-1].tolist() == [3.5, 1, 0]


def test_a_long_robot_goes_where_navfn_would_send_it():
    data = floor(8, 8)
    data[60:, :70] = data[60:, 90:] = data[-2:] = 100  # a dead end 1 m wide, to the north
    navfn = (
        read_planners(ParameterReader(lambda _, __, default: default, {}))
        .planners["GridBased"]
        .settings
    )
    server = Server(
        GridMap(data),
        **vars(navfn) | {"footprint": "[[0.5, 0.3], [-0.5, 0.3], [-0.5, -0.3], [0.5, -0.3]]"},
    )
    assert server.path((4, 7.3, math.pi / 2), (1, 1))[-1].tolist() == [1, 1, 0]
    assert server.path((1, 1), (4, 6, 0), (7, 1))[:, 1].max() == pytest.approx(6)
    assert (travels_of(server.path((5, 1), (3, 1))) >= 0).all()  # with room, it turns round


@pytest.mark.parametrize("allow_reverse", [False, True])
@pytest.mark.parametrize("tolerance", [0, 0.25])
@pytest.mark.parametrize("error", [(0.02, 0), (0.02, 0.1), (-0.1, -0.1)])
def test_a_car_just_off_its_route_near_the_goal_gets_the_rest_of_it(
    error, tolerance, allow_reverse
):
    car = {"planner": "hybrid", "turn_in_place": False, "turning_radius": 0.3}
    server = Server(GridMap(floor(8, 6)), tolerance=tolerance, allow_reverse=allow_reverse, **car)
    server.path((1, 3), (6, 3))
    for now, x in enumerate([4, 5.7, 5.85, 5.95], start=1):
        poses = server.path((x, 3 + error[0], error[1]), (6, 3), now=now)
        assert poses[-1].tolist() == [6, 3, 0]
        assert (travels_of(poses) >= 0).all()
        assert travels_of(poses).sum() < 6 - x + 0.1


def test_a_goal_asked_for_again_is_a_repair():
    server = Server(wall_with_doors((90, 20)))
    for _ in range(2):  # A* answers the first
        server.path((1, 1), (5, 1))
    tree = server.cache._planners["id"]._leg_planner.planners_for(LegRole(True, True, False))[0]
    first = tree._expanded
    server.costmap.update(10, 30, [[100]])
    server.path((1.1, 1.2), (5, 1))
    assert 0 < tree._expanded < first / 5
