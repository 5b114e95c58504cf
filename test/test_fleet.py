"""Many robots on one floor: they never touch, and they all get there."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from PIL import Image
from scenes import box_robot, floor, repeatable, seeds

import astar_planner as ap
from astar_planner import GridMap, Pose, Robot
from astar_planner.cli.main import main
from astar_planner.fleet import Fleet, FleetRobot, RobotState
from astar_planner.graphs import RouteGraph
from astar_planner.sim.fleet_robots import IdealRobot, bodies_touch
from astar_planner.sim.fleet_run import FleetRun, RunOptions
from astar_planner.sim.presets import PRESETS, Body
from astar_planner.sim.scene import Scene

SMALL = FleetRobot(Robot(0.2), speed=1.0, turn_rate=2.0)


class Floor:
    """Robots that are named by their numbers. Every step checks that none touches anything."""

    def __init__(self, data, starts, goals=(), kinds=None, lanes=None, **zones):
        self.kinds, self.scene = kinds or [SMALL] * len(starts), Scene(GridMap(data))
        self.fleet = Fleet(self.scene.grid, dict(enumerate(self.kinds)), lanes, **zones)
        self.robots = [IdealRobot(*each) for each in zip(self.kinds, starts, strict=True)]
        self.now, self.paused, self.silent, self.trail = 0.0, set(), set(), []
        for name, goal in enumerate(goals):
            if goal:
                self.fleet.set_goal(name, goal)

    def run(self, seconds):
        for _ in range(round(seconds / 0.2)):
            for name, robot in enumerate(self.robots):
                if name not in self.silent:
                    self.fleet.set_pose(name, robot.pose, self.now)
            for name, path in self.fleet.step(self.now).items():
                self.robots[name].set_path(path, self.fleet.speed_limits(name).places(path))
            self.now += 0.2
            for name, robot in enumerate(self.robots):
                if name not in self.paused:
                    robot.drive(0.2)
            placed = [
                (Body.of(k.shape), r.pose) for k, r in zip(self.kinds, self.robots, strict=True)
            ]
            assert not any(self.scene.touches(*each) for each in placed)
            assert not any(bodies_touch(*a, *b) for a, b in itertools.combinations(placed, 2))
            self.trail.append([robot.pose for robot in self.robots])
            if set(self.states()) == {"IDLE"}:
                break
        return self.states()

    def states(self):
        return [self.fleet.status(name).state.name for name in range(len(self.robots))]

    def trips(self):
        return [self.fleet.status(name).trips for name in range(len(self.robots))]


def corridor(bay_at=None):
    """12 m long and one robot wide, along y = 0.5."""
    data = np.full((50, 240), 100, np.int8)
    data[3:17, 2:-2] = 0
    if bay_at:
        data[3:40, round(20 * bay_at) - 7 : round(20 * bay_at) + 7] = 0
    return data


def two_doors():
    """A wall at x = 5, with doors at y = 1 and y = 7."""
    data = floor(10, 8)
    data[:, 98:102] = 100
    data[12:28, 98:102] = data[132:148, 98:102] = 0
    return data


@pytest.mark.parametrize("bay_at", [2, 6, 10])
@pytest.mark.parametrize("xs", [(0.5, 11.5), (0.5, 1.3), (11.5, 7.5)])
def test_two_robots_swap_places_in_a_corridor_with_one_bay(bay_at, xs):
    ends = [Pose(x, 0.5) for x in xs]
    site = Floor(corridor(bay_at), ends, ends[::-1])
    assert (site.run(120), site.trips()) == (["IDLE"] * 2, [1, 1])


def test_with_no_bay_they_stay_where_they_are_and_say_why():
    ends = [Pose(0.5, 0.5), Pose(11.5, 0.5)]
    site = Floor(corridor(), ends, ends[::-1])
    assert (site.run(10), site.trail[-1]) == (["BOXED_IN"] * 2, ends)


def test_idle_robots_leave_a_dead_end_for_one_that_needs_it():
    data = np.vstack([floor(12, 4), corridor()])
    data[80:90, 2:18] = 0
    site = Floor(data, [Pose(6, 1), *(Pose(x, 4.5) for x in (3, 8, 11.4))], [Pose(11.4, 4.5)])
    assert (site.run(150), site.trips()) == (["IDLE"] * 4, [1, 0, 0, 0])


def test_robots_with_one_goal_reach_it_in_turn():
    site = Floor(floor(6, 6), [Pose(1, y) for y in (1, 3, 5)], [Pose(5, 3, 2)] * 3)
    assert (site.run(60), site.trips()) == (["IDLE"] * 3, [1, 1, 1])


def test_robots_that_are_parked_close_together_get_away():
    starts = [Pose(1, 1 + 0.45 * number) for number in range(5)]
    site = Floor(floor(7, 6), starts, [Pose(6, 5 - number) for number in range(5)])
    assert (site.run(90), site.trips()) == (["IDLE"] * 5, [1] * 5)


@pytest.mark.parametrize("is_silent", [False, True])
def test_one_that_stalls_in_a_door_is_waited_for_and_then_planned_round(is_silent):
    site = Floor(two_doors(), [Pose(4.5, 1), Pose(1, 1)], [Pose(6.5, 2.5), Pose(9, 1)])
    site.run(0.6)
    site.paused, site.silent = {0}, {0} if is_silent else set()
    assert site.run(8) == ["DRIVING", "WAITING"]
    site.run(40)
    assert site.trips() == [0, 1]
    assert max(poses[1].y for poses in site.trail) > 6.5
    site.paused = site.silent = set()
    assert (site.run(60), site.trips()) == (["IDLE"] * 2, [1, 1])


def test_a_silent_robot_may_drive_on_unseen_and_is_not_hit():
    site = Floor(floor(10, 6), [Pose(1, 3), Pose(4, 5.5)], [Pose(9, 3), Pose(4, 0.5)])
    site.run(0.2)
    site.silent = {0}
    assert site.run(40) == ["STALLED", "IDLE"]
    assert 4 < site.robots[0].pose.x < 7  # the end of what it was released


def test_no_robot_moves_until_all_have_been_seen():
    site = Floor(floor(6, 6), [Pose(1, 1), Pose(3, 1)], [Pose(5, 1)])
    site.silent = {1}
    assert (site.run(5), site.robots[0].pose) == (["WAITING", "UNKNOWN"], Pose(1, 1))


def test_an_aisle_that_is_blocked_is_replanned_for_all():
    data = two_doors()
    site = Floor(data, [Pose(2.5, 1), Pose(1, 1)], [Pose(9, 1), Pose(8, 2)])
    site.run(0.6)
    data[12:28, 98:102] = 100
    site.scene = Scene(GridMap(data))
    site.fleet.set_map(site.scene.grid)
    assert site.run(0.2)[0] == "STOPPING"
    assert (site.run(60), site.trips()) == (["IDLE"] * 2, [1, 1])


def test_a_robot_that_is_carried_onto_anothers_path_stops_that_one():
    site = Floor(floor(10, 6), [Pose(1, 3), Pose(5, 5.5)], [Pose(9, 3)])
    site.run(1)
    site.robots[1].pose = Pose(*site.fleet.route(0)[7])
    assert site.run(0.2) == ["STOPPING"] * 2
    assert (site.run(40), site.trips()) == (["IDLE"] * 2, [1, 0])


def test_no_one_is_led_through_a_robot_that_strayed_and_fell_silent():
    site = Floor(floor(10, 6), [Pose(1, 3), Pose(5, 4.5)])
    site.run(0.2)
    site.robots[1].pose = Pose(5, 3)
    site.run(0.2)
    site.silent = {1}
    site.fleet.set_goal(0, Pose(9, 3))
    assert site.run(30) == ["IDLE", "STOPPING"]


@pytest.mark.parametrize("jump", [0, 60, -60])
def test_a_stop_ends_only_when_fresh_poses_show_the_robot_at_rest(jump):
    site = Floor(floor(10, 6), [Pose(1, 3)], [Pose(9, 3)])
    site.run(1)
    site.robots[0].pose, site.robots[0].set_path = (
        Pose(2, 5),
        lambda *_: None,
    )  # it ignores the stop
    site.run(0.4)
    site.now += jump
    assert [site.run(0.2) for _ in range(12)] == [["STOPPING"]] * 12


@pytest.mark.parametrize("is_silent", [False, True])
def test_a_robot_that_has_lost_its_path_gets_one_again(is_silent):
    site = Floor(floor(10, 6), [Pose(1, 3)], [Pose(9, 3)])
    site.run(1)
    site.robots[0].set_path(np.empty((0, 3)))
    site.silent = {0} if is_silent else set()
    assert site.run(15) == ["STALLED"]
    site.silent = set()
    assert (site.run(30), site.trips()) == (["IDLE"], [1])


def test_a_robot_that_only_wiggles_has_stalled():
    site = Floor(floor(10, 6), [Pose(1, 3)], [Pose(9, 3)])
    site.paused = {0}
    for step in range(70):
        site.robots[0].pose = Pose(1, 3, 0.15 * (-1) ** step)
        site.run(0.2)
    assert site.states() == ["STALLED"]


@pytest.mark.parametrize("starts", [[Pose(3, 3), Pose(3, 3.75)], [Pose(3, 0.47), Pose(7, 5)]])
def test_a_cart_that_has_no_room_to_turn_is_not_moved(starts):
    data = floor(10, 6)
    data[0] = 100
    kinds = [FleetRobot(box_robot(0.9, 0.6, 0))] * 2
    site = Floor(data, starts, [Pose(1, 2)], kinds)
    assert (site.run(10)[0], site.trail[-1]) == ("NO_ROOM", starts)


def test_nor_is_one_beside_which_a_new_map_has_a_wall():
    data = floor(10, 6)
    site = Floor(data, [Pose(3, 3)], kinds=[FleetRobot(box_robot(0.9, 0.6, 0))])
    site.run(0.2)
    data[50] = 100
    site.fleet.set_map(GridMap(data))
    site.fleet.set_goal(0, Pose(3, 5))
    assert site.run(2) == ["NO_ROOM"]


def test_a_map_with_no_floor_leaves_no_route():
    site = Floor(floor(6, 6), [Pose(1, 1)], [Pose(5, 5)])
    site.fleet.set_map(GridMap(floor(6, 6) - 1))
    assert site.run(1) == ["NO_ROUTE"]


def test_robots_keep_to_one_way_lanes():
    corners = [(1, 1), (9, 1), (9, 5), (1, 5)]
    lanes = RouteGraph(range(4), corners, [(0, 1), (1, 2), (2, 3), (3, 0)])
    starts, goals = [Pose(6, 1.3), Pose(7.5, 1)], [Pose(4, 0.6), Pose(2, 1)]
    site = Floor(floor(10, 6), starts, goals, lanes=lanes)
    site.fleet.set_map(site.scene.grid)
    assert (site.run(120), site.trips()) == (["IDLE"] * 2, [1, 1])
    x, y, _ = np.array(site.trail).T
    assert (np.minimum(np.abs(np.abs(x - 5) - 4), np.abs(np.abs(y - 3) - 2)) < 0.41).all()
    assert (y.max(axis=1) > 4.9).all()


def test_one_that_never_turns_to_its_goals_heading_makes_way_and_keeps_its_goal():
    site = Floor(corridor(6), [Pose(4, 0.5), Pose(0.5, 0.5)], [Pose(5, 0.5, 3), Pose(11, 0.5)])
    first, set_path = site.robots[0], site.robots[0].set_path
    first.set_path = lambda path, _: set_path(
        np.vstack([path[:-1], [(*path[-1, :2], path[-2, 2])]])
    )
    assert (site.run(40), site.trips()) == (["OFF_HEADING", "IDLE"], [0, 1])
    first.set_path = set_path
    assert (site.run(60), site.trips()) == (["IDLE"] * 2, [1, 1])


def test_one_that_turns_to_its_goals_heading_late_has_arrived():
    site = Floor(floor(6, 6), [Pose(3, 3)], [Pose(3, 3, 2)])
    site.paused = {0}
    assert site.run(12) == ["OFF_HEADING"]
    site.paused = set()
    assert (site.run(2), site.trips()) == (["IDLE"], [1])


def over_the_lower_door(value):
    """A mask for `two_doors`, from x = 4 to 6 and up to y = 2."""
    return GridMap([[value]], resolution=2.0, origin=Pose(4, 0))


def takes_the_upper_door(site):
    assert (site.run(90), site.trips()) == (["IDLE"], [1])
    return max(poses[0].y for poses in site.trail) > 6.5


def test_a_keep_out_zone_is_obeyed_also_if_it_comes_on_the_way():
    site = Floor(two_doors(), [Pose(1, 1)], [Pose(9, 1)])
    site.run(1)
    site.fleet.set_keep_out(over_the_lower_door(100))
    assert takes_the_upper_door(site)
    assert not any(3.8 < x < 6.2 and y < 2 for ((x, y, _),) in site.trail)
    site.fleet.set_map(site.scene.grid)
    with pytest.raises(ap.GoalOccupiedError, match="in a keep-out zone"):
        site.fleet.set_goal(0, Pose(4.3, 1))


def test_a_cart_leaves_the_edge_of_a_keep_out_zone():
    kinds, mask = [FleetRobot(box_robot(0.9, 0.6, 0), 1.0)], over_the_lower_door(100)
    site = Floor(floor(10, 6), [Pose(5, 2.2)], [Pose(8, 4)], kinds, keep_out=mask)
    assert site.run(20) == ["IDLE"]


@pytest.mark.parametrize("depth", [0.1, 2.0])
@pytest.mark.parametrize(("yaw", "goes_round"), [(0, False), (3.14, True), (2.6, True)])
def test_a_one_way_door_is_passed_only_that_way(depth, yaw, goes_round):
    zone = ap.OneWayZone([(4.9, 0), (4.9 + depth, 0), (4.9 + depth, 2), (4.9, 2)], yaw)
    traffic = ap.TrafficRules(one_way_zones=[zone])
    site = Floor(two_doors(), [Pose(1, 1)], [Pose(9, 1)], traffic=traffic)
    assert takes_the_upper_door(site) == goes_round


@repeatable(12)
@given(seeds)
def test_a_one_way_aisle_loses_no_door_and_leads_no_robot_far_upstream(seed):
    rng = np.random.default_rng(seed)
    data, door = np.full((100, 160), 100, np.int8), rng.integers(60, 100)
    data[2:30] = data[2:, door : door + 12] = 0
    grid = GridMap(data, 0.05, Pose(0, 0, rng.uniform(-3, 3)))
    west, east, room = (
        Pose(*grid.to_world(*cell)) for cell in ((10, 15), (150, 15), (door + 6, 90))
    )
    corners = [grid.to_world(*cell) for cell in ((0, 0), (160, 0), (160, 40), (0, 40))]
    traffic = ap.TrafficRules(one_way_zones=[ap.OneWayZone(corners, grid.origin.yaw)])
    for start, goal, has_way in ((west, room, True), (room, east, True), (east, room, False)):
        fleet = Fleet(grid, {"only": SMALL}, traffic=traffic)
        fleet.set_pose("only", start, 0)
        fleet.set_goal("only", goal)
        fleet.step(0)
        assert (fleet.status("only").state is RobotState.DRIVING) == has_way


@pytest.mark.parametrize("door", range(60, 68))
def test_a_one_way_aisle_is_crossed_wherever_its_doors_lie_among_the_nodes(door):
    data = np.full((70, 120), 100, np.int8)
    data[20:50] = data[:20, door : door + 12] = data[50:, door + 2 : door + 14] = 0
    traffic = ap.TrafficRules(one_way_zones=[ap.OneWayZone([(0, 0), (6, 0), (6, 3), (0, 3)], 0)])
    site = Floor(data, [Pose((door + 6) / 20, 0.4)], [Pose((door + 8) / 20, 3.2)], traffic=traffic)
    assert site.run(20) == ["IDLE"]


@pytest.mark.parametrize(("percent", "goes_round"), [(50, False), (5, True)])
def test_a_speed_zone_is_driven_slowly_or_avoided_if_that_is_quicker(percent, goes_round):
    traffic = ap.TrafficRules(ap.SpeedZones(over_the_lower_door(100 - percent)))
    site = Floor(two_doors(), [Pose(1, 1)], [Pose(9, 1)], traffic=traffic)
    assert takes_the_upper_door(site) == goes_round
    x, y, _ = np.array(site.trail)[:, 0].T
    speeds, is_inside = np.hypot(np.diff(x), np.diff(y)) / 0.2, (np.abs(x - 5) < 1) & (y < 2)
    assert speeds[is_inside[1:]].max(initial=0) == pytest.approx(0 if goes_round else 0.5)


@pytest.mark.parametrize(("limit", "goes_round"), [(0.7, False), (0.2, True)])
def test_so_is_a_lane_with_a_speed_limit(limit, goes_round):
    edges, limits = [(0, 1), (0, 3), (3, 2), (2, 1)], [(1, limit), *[(1, 9)] * 3]
    lanes = RouteGraph(range(4), [(1, 1), (9, 1), (9, 7), (1, 7)], edges, speed_limits=limits)
    site = Floor(two_doors(), [Pose(1, 1)], [Pose(9, 1)], lanes=lanes)
    assert takes_the_upper_door(site) == goes_round
    assert goes_round or site.now > 7.8 / limit


def test_robots_that_keep_right_pass_each_other_on_that_side():
    data = floor(14, 3)
    data[[0, -1]] = 100
    ends, traffic = [Pose(1, 1.5), Pose(13, 1.5)], ap.TrafficRules(keep_to="right")
    site = Floor(data, ends, [Pose(11.5, 1.5), Pose(2.5, 1.5)])
    site.fleet.set_traffic(traffic)
    assert site.run(40) == ["IDLE"] * 2
    eastbound, westbound = min(site.trail, key=lambda poses: abs(poses[0].x - poses[1].x))
    assert (eastbound.y < 1.1, westbound.y > 1.9) == (True, True)


def test_a_goal_that_does_not_fit_is_refused_and_the_old_one_holds():
    site = Floor(two_doors(), [Pose(1, 1)], [Pose(3, 3)])
    with pytest.raises(ap.GoalOccupiedError, match=r"\(5, 4\) of 0 is on an obstacle"):
        site.fleet.set_goal(0, Pose(5, 4))
    with pytest.raises(ap.OutsideMapError):
        site.fleet.set_goal(0, Pose(50, 4))
    with pytest.raises(ValueError, match="no robot called 'nobody'"):
        site.fleet.set_goal("nobody", Pose(2, 2))
    assert (site.run(20), site.robots[0].pose[:2]) == (["IDLE"], (3, 3))


def rooms(rng):
    """Walls with doors that are only just wide enough for the largest robot, and some boxes."""
    data = floor(9, 7)
    for column in (60, 120):
        data[:, column : column + 3], door = 100, rng.integers(5, 110)
        data[door : door + 20, column : column + 3] = 0
    for row, column in rng.integers((0, 0), (130, 170), (4, 2)):
        data[row : row + 8, column : column + 8] = 100
    return data


@repeatable(40)
@given(seeds)
def test_the_roadmap_joins_all_that_a_star_does(seed):
    rng = np.random.default_rng(seed)
    grid = GridMap(rooms(rng), 0.05, Pose(*rng.uniform(-3, 3, 3)))
    shape = Robot(rng.uniform(0.3, 0.42))
    costmap = ap.Costmap(grid, Robot(shape.radius + 0.05))
    cells = rng.permutation(np.argwhere(costmap.terrain[1:-1, 1:-1] < 253))[:2, ::-1]
    start, goal = (Pose(*grid.centre_of(cell)) for cell in cells.tolist())
    fleet = Fleet(grid, {"only": FleetRobot(shape)})
    fleet.set_pose("only", start, 0)
    fleet.set_goal("only", goal)
    fleet.step(0)
    if np.isfinite(ap.cost_matrix(costmap, [start, goal])[0, 1]):
        route = fleet.route("only")
        assert route[-1] == pytest.approx(goal[:2], abs=1e-5)
        poses = np.column_stack([route, np.zeros(len(route))])
        assert ap.Costmap(grid, Robot(shape.radius + 0.049)).is_path_valid(poses)


@repeatable(12)
@given(seeds)
def test_mixed_robots_with_pauses_and_changing_goals_never_touch_and_all_arrive(seed):
    rng = np.random.default_rng(seed)
    data = rooms(rng)
    costmap = ap.Costmap(GridMap(data), Robot(0.42))
    kinds = [
        FleetRobot(rng.choice([Robot(0.12), Robot(0.3), box_robot(0.6, 0.4, 0)]), speed, 2.0)
        for speed in rng.uniform(0.6, 1.5, 6)
    ]
    cells = rng.permutation(np.argwhere(costmap.terrain[1:-1, 1:-1] < 253))[:60, ::-1]
    poses = [Pose(*costmap.grid.centre_of(cell), rng.uniform(-3, 3)) for cell in cells.tolist()]
    is_joined = np.isfinite(ap.cost_matrix(costmap, poses[:20]))
    poses = list(itertools.compress(poses, is_joined[is_joined.sum(axis=1).argmax()]))
    starts = []
    for pose in poses:
        starts += [pose] * all(math.dist(pose[:2], other[:2]) > 1.05 for other in starts)
    site = Floor(data, starts[:6], kinds=kinds[: len(starts)])
    for _ in range(12):
        for name in np.flatnonzero(rng.random(len(site.robots)) < 0.4).tolist():
            site.fleet.set_goal(name, poses[rng.integers(len(poses))])
        site.paused = set(np.flatnonzero(rng.random(6) < 0.2).tolist())
        site.silent = set(np.flatnonzero(rng.random(6) < 0.1).tolist())
        site.run(rng.choice([1, 3, 12]))
    site.paused = site.silent = set()
    assert set(site.run(400)) == {"IDLE"}


def test_bodies_touch_only_if_they_overlap():
    box, disc = Body.box(-0.5, 0.5, 0.3), Body(radius=0.2)
    for other, reach in ((box, 0.3), (disc, 0.2)):
        for gap in (-0.01, 0.01):
            pose = Pose(0.5 + reach + gap, 0, math.pi / 2)
            assert bodies_touch(box, Pose(0, 0), other, pose) == (gap < 0)


def test_a_run_notices_a_contact():
    run = FleetRun(GridMap(floor(8, 8)), [PRESETS["amr"]] * 2, RunOptions())
    run.robots[1].pose = run.robots[0].pose
    assert "robots 0 and 1 touched" in run.run(5).problem


def test_our_follower_keeps_to_what_it_is_released():
    run = FleetRun(GridMap(floor(8, 6)), [PRESETS["amr"]] * 3, RunOptions(uses_follower=True))
    states = set()
    result = run.run(6, lambda run: states.update(run.fleet.status(name).state for name in "012"))
    assert (result.problem, RobotState.STOPPING in states) == ("", False)


def test_the_command_reports_the_throughput_and_draws_it(capsys, tmp_path):
    options = ["--robots", "5", "--trips", "12", "--robot", "amr", "waffle", "--speed", "1.5"]
    assert main(["fleet", *options, "--breakdown", "--gif", str(tmp_path / "a.gif")]) == 0
    assert "None touched another or a wall" in capsys.readouterr().out
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames > 50
    assert main(["fleet", "--robots", "400", "--robot", "amr"]) == 2
    assert "has room for only" in capsys.readouterr().err
