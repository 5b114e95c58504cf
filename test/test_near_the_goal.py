"""The end of a trip among people: when the robot has arrived, and when it stops giving way."""

import numpy as np
import pytest
from scenes import floor

from astar_planner import AStar, Costmap, GridMap, HybridAStar, Navigator, Pose, Robot, Track
from astar_planner.geometry import Velocity
from astar_planner.navigation.autopilot import Autopilot, DriveSettings
from astar_planner.navigation.avoidance import Avoidance
from astar_planner.navigation.navigator import State

GOAL = Pose(7.025, 3.025)


def planner():
    return AStar(Costmap(GridMap(floor(10, 6)), Robot(0.25)))


def on_its_way():
    navigator = Navigator(planner(), speed=1.0)
    navigator.set_goal(GOAL)
    for x in np.arange(1.025, 6.7, 0.2):
        assert navigator.step(Pose(x, GOAL.y), 0) is State.FOLLOWING
    return navigator, navigator.planner.costmap


def see(costmap, x, y, now):
    costmap.add_scan(Pose(x, y + 1, -np.pi / 2), [0], [1], now=now)


def test_a_robot_that_cannot_stop_at_the_goal_has_not_arrived():
    navigator, _ = on_its_way()
    navigator.braking_distance = 0.6
    assert navigator.step(Pose(6.9, 3), 1) is State.FOLLOWING
    navigator.braking_distance = 0.2
    assert navigator.step(Pose(6.9, 3), 2) is State.ARRIVED


def test_nor_has_one_whose_route_still_loops():
    car = HybridAStar(planner().costmap, turning_radius=0.6, turn_in_place=False)
    navigator = Navigator(car)
    navigator.set_goal(Pose(5, 3))
    navigator.step(Pose(5, 3.2, 0.3), 0)
    assert navigator.plan.length > 1
    assert navigator.step(Pose(5, 3.2, 0.2), 0.1) is State.FOLLOWING


@pytest.mark.parametrize(
    ("yaw", "now", "state"), [(1, 2, State.LOST), (0, 2, State.ARRIVED), (1, 60, State.ARRIVED)]
)
def test_one_that_is_stopped_while_it_faces_away_from_the_goal_goes_on(yaw, now, state):
    navigator, costmap = on_its_way()
    assert navigator.step(Pose(6.85, 3), 1) is State.ARRIVED
    see(costmap, 7.15, 3, now)
    assert navigator.step(Pose(6.85, 3, yaw), now) is state


def test_so_does_one_that_has_taken_long_over_the_last_centimetres():
    navigator, costmap = on_its_way()
    for now in range(1, 30, 4):
        assert navigator.step(Pose(6.85, 3, now // 4 / 7), now) is State.ARRIVED
    see(costmap, 7.15, 3, 30)
    assert navigator.step(Pose(6.85, 3, 1), 30) is State.LOST


@pytest.mark.parametrize(("tolerance", "state"), [(0.2, State.FOLLOWING), (0, State.ARRIVED)])
def test_one_that_is_stopped_on_the_edge_of_the_tolerance_comes_nearer_if_it_can(tolerance, state):
    navigator, costmap = on_its_way()
    navigator.set_goal(GOAL, tolerance)
    edge = Pose(GOAL.x - 0.245, GOAL.y)
    navigator.step(edge, 0.5)
    assert navigator.step(edge, 1) is State.ARRIVED
    see(costmap, 7.25, 3, 2)
    assert navigator.step(edge, 2) is state
    assert navigator.step(edge, 3) is State.ARRIVED
    assert bool(navigator.plan) == bool(tolerance)


def test_it_goes_to_look_at_a_goal_that_people_keep_crossing():
    navigator = Navigator(planner(), speed=1.0)
    navigator.set_goal(GOAL)
    navigator.step(Pose(1, 3), 0)
    states = []
    for now in (1, 20, 35, 50):
        see(navigator.planner.costmap, *GOAL[:2], now)
        states.append(navigator.step(Pose(1 + now / 1000, 3), now))
    assert states == [State.LOST, State.LOST, State.WAITING, State.WAITING]
    assert navigator.plan.poses[-1, 0] == pytest.approx(5.55, abs=0.2)


def route_from(x):
    return np.linspace((x, GOAL.y, 0), GOAL, 40)


@pytest.mark.parametrize("trouble", ["the track comes and goes", "it circles the goal"])
def test_it_gives_way_for_only_so_long_but_never_drives_into_someone(trouble):
    avoidance, paths = Avoidance(planner(), DriveSettings(desired_linear_vel=1.0)), []
    for tick in range(100):
        x = 6.5 - tick % 2 if trouble == "it circles the goal" else 5.5
        tracks = [] if tick % 20 == 19 else [Track(GOAL.x, 5.8, 0, -1)]
        paths.append(avoidance.step(tick / 5, Pose(x, GOAL.y), Velocity(), route_from(x), tracks))
    assert all(paths[:19])
    assert not any(paths[90:])
    crossing = [Track(x + 1, 4.3, 0, -1.3)]
    stop = avoidance.step(20, Pose(x, GOAL.y), Velocity(1, 0), route_from(x), crossing)
    assert stop.velocity_at(0.1) == Velocity()


@pytest.mark.parametrize("offset", np.linspace(-0.25, 0.25, 6))
def test_a_slow_robot_that_cannot_avoid_a_touch_does_not_drive_into_it(offset):
    avoidance = Avoidance(planner(), DriveSettings(desired_linear_vel=0.3))
    pose, person = Pose(3, GOAL.y), Track(3.9, GOAL.y + offset, -1.4, 0)
    path = avoidance.step(0, pose, Velocity(0.15, 0), route_from(3), [person])
    assert path.velocity_at(0.35).linear < 0.02


def test_it_goes_to_look_at_once_when_the_goal_has_been_blocked_long_before():
    navigator = Navigator(planner(), speed=1.0)
    navigator.set_goal(GOAL)
    costmap, states = navigator.planner.costmap, []
    for now in (0, 20, 40):
        costmap.clear_marks()
        assert navigator.step(Pose(1, 3), now) is State.FOLLOWING
        see(costmap, *GOAL[:2], now + 1)
        states.append(navigator.step(Pose(1, 3), now + 1))
    assert states == [State.LOST, State.LOST, State.WAITING]


def test_it_waits_for_someone_who_crosses_its_last_centimetres():
    pilot, pose = Autopilot(planner().costmap.grid, Robot(0.2)), Pose(GOAL.x - 0.2, GOAL.y)
    pilot.set_goal(GOAL)
    scan, speeds = (np.linspace(-3, 3, 90), np.full(90, np.inf)), []
    for tick in range(15):
        if tick >= 5:
            pilot.add_track(tick / 10, "someone", Track(GOAL.x + 1.2, GOAL.y, -1.3, 0))
        speeds.append(pilot.step(tick / 10, pose, *scan).linear)
    assert pilot.state is State.ARRIVED
    assert speeds[4] > 0.1
    assert speeds[-1] == 0


CART = Robot(footprint=[(0.5, 0.3), (0.5, -0.3), (-0.5, -0.3), (-0.5, 0.3)])


@pytest.mark.parametrize("jitter", [0, 0.15])
@pytest.mark.parametrize(
    ("robot", "start", "goal", "place"),
    [
        (Robot(0.25), Pose(4, 3), Pose(1, 3, np.pi), (5, 3)),
        (Robot(0.25), Pose(4, 3), Pose(1, 3, np.pi), (4.6, 3)),
        (Robot(0.25), Pose(4, 3), Pose(7, 3), (3.4, 3)),
        (CART, Pose(1, 3), Pose(4, 3), (4, 4)),
    ],
    ids=["ahead", "just ahead", "just behind", "beside the goal"],
)
def test_someone_whom_a_detector_reports_standing_by_does_not_hold_it(
    robot, start, goal, place, jitter
):
    pilot, pose = Autopilot(GridMap(floor(10, 6)), robot, desired_linear_vel=1.0), start
    pilot.set_goal(goal)
    scan = np.linspace(-3, 3, 90), np.full(90, np.inf)
    for tick in range(300 if jitter else 150):
        pilot.add_track(tick / 10, "someone", Track(*place, 0, jitter * (-1) ** tick))
        pose = pose.after(pilot.step(tick / 10, pose, *scan), 0.1)
        assert robot.gaps_to(np.array([complex(*pose.inverse().compose(Pose(*place))[:2])])) > 0.3
        if pilot.has_arrived:
            break
    assert pilot.has_arrived
