"""When the navigator plans, and which route it keeps."""

import math
import threading
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from scenes import floor, random_change, random_grid, random_pose, repeatable, seeds

from astar_planner import (
    AStar,
    Costmap,
    GridMap,
    NavigationSettings,
    Navigator,
    NoPathError,
    PlanningCancelledError,
    PlanningError,
    PlanningTimeoutError,
    Pose,
    Robot,
    make_planner,
)
from astar_planner.navigation.navigator import State
from astar_planner.navigation.progress import PathProgress
from astar_planner.perception.observations import SensorSettings, scan_observation
from astar_planner.planners.registry import PLANNERS

START, GOAL = Pose(1, 3), Pose(9, 3)


class Scene:
    """10 x 6 m, with a box of 1 m centred between the start and the goal."""

    def __init__(self, name, **settings):
        data = floor(10, 6)
        data[50:70, 90:110] = 100
        self.costmap = Costmap(GridMap(data), Robot(0.22))
        self.planner = make_planner(name, self.costmap)
        self.planner.plan = mock.Mock(wraps=self.planner.plan)
        settings = NavigationSettings(**{"replan_period": 0} | settings)
        self.navigator = Navigator(self.planner, settings)
        self.navigator.set_goal(GOAL)

    @property
    def side(self):
        """1 if the route passes above the box, and -1 below."""
        poses = self.navigator.plan.poses
        return np.sign(poses[np.abs(poses[:, 0] - 5).argmin(), 1] - 3)

    def widen_box(self, side, cells, value=100):
        self.costmap.update(90, 70 if side > 0 else 50 - cells, np.full((cells, 20), value))

    def change_far_cell(self):
        """Changes the costs far from any route."""
        self.costmap.update(0, 0, 100 - self.costmap.grid.data[:1, :1])


@pytest.fixture(params=PLANNERS)
def scene(request):
    return Scene(request.param)


def sides_while_wobbling(scene):
    sides = set()
    for turn in range(20):
        scene.change_far_cell()
        scene.navigator.step(Pose(3.5, 3 + 0.04 * (-1) ** turn))
        sides.add(scene.side)
    return sides


def test_it_keeps_its_side_of_a_box_where_the_planner_alone_would_oscillate(scene):
    assert len(sides_while_wobbling(scene)) == 1
    assert scene.planner.plan.call_count == 20
    alone = (
        scene.planner.plan(Pose(3.5, 3 + shift), GOAL).poses for shift in (0.04, -0.04, 0.2, -0.2)
    )
    assert len({poses[:, 1].mean() > 3 for poses in alone}) == 2


@pytest.mark.parametrize("name", PLANNERS)
@pytest.mark.parametrize(("margin", "switches"), [(0.5, True), (3.0, False)])
def test_a_valid_route_gives_way_only_to_one_better_by_the_margin(name, margin, switches):
    scene = Scene(name, switch_margin=margin)
    scene.widen_box(1, 30)
    scene.widen_box(-1, 35)
    scene.navigator.step(START)
    first = scene.navigator.plan
    assert scene.side == 1

    scene.widen_box(-1, 35, 0)
    scene.widen_box(-1, 27)  # better, but only a little
    scene.navigator.step(START)
    assert scene.navigator.plan is first

    scene.widen_box(-1, 27, 0)
    scene.navigator.step(START)
    assert scene.side == (-1 if switches else 1)


def test_a_gap_that_flickers_does_not_hold_the_robot_back(scene):
    scene.widen_box(1, 30)
    sides = []
    for scan in range(100):
        scene.widen_box(-1, 50, 100 * (scan % 3 == 0))
        scene.navigator.step(START, now=scan / 5)
        sides.append(scene.side)
    assert sides.count(1) > 85


def test_a_blocked_route_is_replaced_lost_and_found_again(scene):
    navigator = scene.navigator
    navigator.step(START)
    side = scene.side
    scene.widen_box(side, 50)
    assert (navigator.step(START), scene.side) == (State.FOLLOWING, -side)

    scene.widen_box(-side, 50)
    assert (navigator.step(START), navigator.plan, len(navigator.remaining)) == (
        State.LOST,
        None,
        0,
    )
    assert isinstance(navigator.error, NoPathError)

    scene.widen_box(side, 50, 0)
    assert (navigator.step(START), navigator.error, scene.side) == (State.FOLLOWING, None, side)


def test_it_searches_only_when_that_could_help():
    scene = Scene("astar", replan_period=1.0)

    def searches(now, pose=START):
        before = scene.planner.plan.call_count
        scene.navigator.step(pose, now)
        return scene.planner.plan.call_count > before

    assert searches(0)
    assert not searches(5)
    scene.change_far_cell()
    assert searches(6)
    scene.change_far_cell()
    assert not searches(6.5)
    assert searches(7)
    scene.costmap.update(100, 0, np.full((120, 1), 100))
    assert searches(7.01)
    assert not searches(20)
    assert searches(20, Pose(1.5, 3))


def test_only_the_way_ahead_counts_and_a_robot_that_strays_gets_a_new_route(scene):
    navigator = scene.navigator
    navigator.step(START)
    plan = navigator.plan
    for pose in plan.poses[: len(plan.poses) // 2 : 5]:
        navigator.step(Pose(*pose))
    scene.costmap.update(15, 55, np.full((10, 10), 100))  # where it started
    navigator.step(Pose(*pose))
    assert navigator.plan is plan
    assert navigator.remaining[0].tolist() == pose.tolist()

    navigator.step(Pose(8, 0.5))
    assert navigator.plan.poses[0].tolist() == [8, 0.5, 0]


def test_a_route_beyond_a_thin_wall_is_not_the_robots():
    data = floor(4, 2)
    data[20, :60] = 100
    navigator = Navigator(AStar(Costmap(GridMap(data), Robot(0.05), inflation_radius=0)))
    navigator.set_goal(Pose(3.8, 0.85))
    navigator.step(Pose(0.5, 0.85))
    navigator.step(Pose(0.5, 1.2))
    assert navigator.plan.poses[0].tolist() == [0.5, 1.2, 0]


def test_the_explored_cells_hold_the_route_and_follow_the_geometry(scene):
    assert not scene.planner.explored().any()
    scene.navigator.step(START)
    explored = scene.planner.explored()
    assert explored[59:62, 19:22].any()
    assert explored[60, 180]
    assert not explored[scene.planner.terrain[1:-1, 1:-1] >= 253].any()
    scene.costmap.set_map(GridMap(floor(1, 2)))
    assert scene.planner.explored().shape == (40, 20)


def test_progress_does_not_skip_a_loop():
    there = np.column_stack([np.linspace(0, 2, 41), np.zeros((41, 2))])
    progress = PathProgress(np.vstack([there, np.add(there[::-1], (0, 0.1, 0))]))
    assert progress.advance(Pose(0.2, 0.09)) == pytest.approx(0.09)
    assert len(progress.remaining) == 82 - 4


def test_progress_follows_turns_on_the_spot_and_short_segments_between_cusps():
    data = floor(6, 1.2)
    data[[0, -1]] = 100
    costmap = Costmap(GridMap(data), Robot(0.4))
    for model in ({}, {"turn_in_place": False, "allow_reverse": True}):
        plan = make_planner("hybrid", costmap, **model).plan(Pose(1, 0.6, 3), Pose(5, 0.6, 0))
        progress = PathProgress(plan.poses, plan.cusps)
        assert len(plan.cusps) > 1 or not model
        for index, pose in enumerate(plan.poses.tolist()):
            progress.advance(Pose(*pose))
            assert len(progress.remaining) == len(plan.poses) - index


def test_arrival_needs_the_heading_and_ends_the_goal(scene):
    navigator = scene.navigator
    navigator.step(START)
    assert navigator.step(Pose(8.8, 3, 1)) is State.FOLLOWING
    assert navigator.step(Pose(8.8, 3, math.tau - 0.2)) is State.ARRIVED
    assert navigator.plan
    assert (navigator.step(START), navigator.plan) == (State.ARRIVED, None)

    navigator.set_goal(START)
    assert (navigator.step(START), len(navigator.remaining)) == (State.FOLLOWING, 1)
    navigator.clear_goal()
    assert (navigator.step(START), navigator.plan) == (State.IDLE, None)


def test_a_route_that_ends_short_is_finished_when_the_goal_is_free(scene):
    navigator = scene.navigator
    scene.costmap.update(180, 60, [[100]])
    navigator.set_goal(GOAL, tolerance=0.5)
    navigator.step(START)
    assert not navigator.plan.reached_goal
    scene.costmap.update(180, 60, [[0]])
    navigator.step(START)
    assert navigator.plan.reached_goal


@pytest.mark.parametrize(
    ("goal", "cause", "words"),
    [
        (Pose(7.35, 3), "CUT_OFF", "it is cut off"),
        (Pose(7.02, 3), "BLOCKED", "it is blocked, as it lies on an obstacle"),
        (Pose(6.9, 3), "BLOCKED", "the robot does not fit there"),
    ],
)
def test_a_trip_that_ends_short_says_how_far_and_why(scene, goal, cause, words):
    navigator = scene.navigator
    scene.costmap.update(140, 0, np.full((120, 1), 100))
    navigator.set_goal(goal, tolerance=0.75)
    navigator.step(Pose(6, 1))
    end = Pose(*navigator.remaining[-1])
    for pose in navigator.remaining[::3]:
        navigator.step(Pose(*pose))
    assert navigator.step(end) is navigator.step(START) is State.ARRIVED
    assert navigator.shortfall.cause.name == cause
    assert navigator.shortfall.distance == pytest.approx(goal.x - 6.775, abs=0.03)
    assert words in str(navigator.shortfall)
    navigator.set_goal(Pose(6, 1))
    navigator.step(end)
    assert navigator.plan
    assert navigator.shortfall is None


@pytest.mark.parametrize("tolerance", [0, 0.25])
@pytest.mark.parametrize("offset", [0.02, 0.08])
def test_a_car_just_off_its_route_near_the_goal_keeps_the_rest_of_it(offset, tolerance):
    costmap = Costmap(GridMap(floor(10, 6)), Robot(0.2))
    navigator = Navigator(make_planner("hybrid", costmap, turning_radius=0.3, turn_in_place=False))
    navigator.set_goal(Pose(6, 3), tolerance)
    navigator.step(START, now=0)
    plan = navigator.plan
    for now, x in enumerate([3, 5, 5.7, 5.73], start=1):
        costmap.update(0, 0, [[100 * (now % 2)]])
        navigator.set_goal(Pose(6, 3), tolerance)
        assert navigator.step(Pose(x, 3 + offset), now) is State.FOLLOWING
        assert navigator.plan is plan


def test_a_car_does_not_loop_for_a_goal_that_is_freed_at_the_last_moment():
    costmap = Costmap(GridMap(floor(10, 6)), Robot(0.2))
    navigator = Navigator(make_planner("hybrid", costmap, turning_radius=0.6, turn_in_place=False))
    costmap.update(100, 61, np.full((1, 30), 100))
    navigator.set_goal(Pose(6, 3), tolerance=0.25)
    navigator.step(Pose(1, 2.8), now=0)
    plan = navigator.plan
    costmap.update(100, 61, np.zeros((1, 30), int))
    navigator.step(Pose(*plan.poses[plan.poses[:, 0] < 5.7][-1]), now=1)
    assert navigator.plan is plan


def test_a_cancelled_step_is_repeated_and_a_timeout_spares_a_valid_route(scene):
    navigator, cancel = scene.navigator, threading.Event()
    cancel.set()
    with pytest.raises(PlanningCancelledError):
        navigator.step(START, cancel=cancel)
    assert navigator.step(START) is State.FOLLOWING

    plan, scene.planner.plan.side_effect = navigator.plan, PlanningTimeoutError()
    scene.change_far_cell()
    assert (navigator.step(START), navigator.plan) == (State.FOLLOWING, plan)


def test_a_search_that_timed_out_is_tried_again(scene):
    scene.navigator.set_goal(GOAL, timeout=2)
    scene.planner.plan.side_effect = [PlanningTimeoutError(), mock.DEFAULT]
    states = [scene.navigator.step(START, now) for now in (0, 3, 6)]
    assert states == [State.LOST, State.LOST, State.FOLLOWING]


@pytest.mark.parametrize(("beams", "noise"), [(180, 0.01), (360, 0), (360, 0.02), (1440, 0.01)])
@pytest.mark.parametrize("face", [6.001, 6.025, 6.049])
def test_a_long_wall_that_the_map_lacks_is_passed_without_oscillating(beams, noise, face):
    # The part behind the robot is seen at a grazing angle, and too far off to be marked again.
    costmap = Costmap(GridMap(floor(12, 14)), Robot(0.22, padding=0.05))
    navigator, rng = Navigator(make_planner("dstar_lite", costmap)), np.random.default_rng(0)
    navigator.set_goal(Pose(9, 7))
    pose, angles, heights = Pose(2, 7), np.arange(beams) * math.tau / beams, []
    while navigator.state is not State.ARRIVED and len(heights) < 600:
        ranges = (face - pose.x) / np.cos(angles + pose.yaw)
        is_hit = (ranges > 0) & (abs(pose.y + ranges * np.sin(angles + pose.yaw) - 7) < 3)
        ranges = np.where(is_hit, ranges + rng.normal(0, noise, beams), math.inf)
        costmap.observe(
            [scan_observation(pose.matrix(), angles, ranges, 0.1, 3.5, SensorSettings(), 0.05)]
        )
        navigator.step(pose, now=len(heights) / 5)
        pose = Pose(*navigator.remaining[:3][-1].tolist())
        heights.append(pose.y)
    assert navigator.state is State.ARRIVED
    assert np.abs(np.diff(heights)).sum() < 16  # straight round the end would be 7 m


def test_a_step_a_plan_and_a_change_from_three_threads_all_finish():
    scene = Scene("astar")

    def repeat(call):
        thread = threading.Thread(target=lambda: [call() for _ in range(300)], daemon=True)
        thread.start()
        return thread

    calls = (
        scene.change_far_cell,
        lambda: scene.navigator.step(START),
        lambda: scene.planner.plan(START, GOAL),
    )
    for thread in [repeat(call) for call in calls]:
        thread.join(60)
        assert not thread.is_alive()


@repeatable(150)
@given(seeds)
def test_it_has_a_clear_route_whenever_there_is_one(seed):
    rng = np.random.default_rng(seed)
    costmap = Costmap(random_grid(rng, 70), Robot(rng.choice([0, 0.1])))
    pose, goal = (random_pose(rng, costmap.grid, costmap.costs < 253) for _ in range(2))
    navigator = Navigator(make_planner("dstar_lite", costmap))
    navigator.set_goal(goal)
    for now in range(15):
        state = navigator.step(pose, now)
        if state is State.FOLLOWING:
            assert costmap.is_path_valid(navigator.remaining)
            assert tuple(navigator.remaining[-1]) == goal
            pose = Pose(*navigator.remaining[:3][-1].tolist())
        elif state is State.LOST:
            with pytest.raises(PlanningError):
                AStar(costmap).plan(pose, goal)
        random_change(rng, costmap)


@pytest.mark.parametrize("turn_in_place", [False, True])
def test_a_robot_that_is_at_its_goal_stays_there_without_a_warning(turn_in_place):
    costmap = Costmap(GridMap(floor(6, 6)), Robot(0.22))
    navigator = Navigator(make_planner("hybrid", costmap, turn_in_place=turn_in_place))
    navigator.set_goal(Pose(3.02, 3.02))
    navigator.step(Pose(3.01, 3.01))
    assert np.ptp(navigator.plan.poses, axis=0).max() < 0.02
    assert (navigator.step(Pose(3.01, 3.01)), navigator.shortfall) == (State.ARRIVED, None)


def test_a_gap_that_only_looks_open_from_afar_does_not_draw_the_robot_back_for_ever():
    data = floor(10, 12)
    data[:200, 100] = 100
    data[50:70, 100] = 0
    costmap, switches = Costmap(GridMap(data), Robot(0.22)), []
    navigator = Navigator(AStar(costmap))
    navigator.set_goal(GOAL)
    for now in range(0, 1000, 5):
        is_closed = now % 100 == 95  # which it sees when it has come back
        costmap.update(100, 50, np.full((20, 1), 100 * is_closed))
        before = navigator.plan
        navigator.step(START, now)
        if before and navigator.plan.length < before.length - 5:
            switches.append(now)
    assert switches[0] == 100
    assert len(switches) <= 4
