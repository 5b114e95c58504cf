"""Tracks from scans: what moves is found, and what stands still is not."""

import cmath
import math

import numpy as np
import pytest

from astar_planner import Autopilot, GridMap, LidarScan, Pose, Robot, Track
from astar_planner.sim.scene import Disc, Scene

ANGLES = np.linspace(-math.pi, math.pi, 720, endpoint=False)


def hall():
    data = np.zeros((200, 300), np.int8)
    data[[0, -1]] = data[:, [0, -1]] = 100
    return GridMap(data)


class Watcher:
    """An autopilot with no goal, which is carried about and given noisy scans at 10 Hz."""

    def __init__(self, truth=None, **settings):
        self.pilot = Autopilot(hall(), Robot(0.25), desired_linear_vel=1.0, **settings)
        self.scene, self.random, self.now = Scene(truth or hall()), np.random.default_rng(0), 0.0

    def watch(self, seconds, discs, robot=lambda _: Pose(3, 5), believed=lambda pose: pose):
        """The tracks after each scan. `discs` and `robot` are functions of the time."""
        history = []
        for _ in range(round(10 * seconds)):
            self.now += 0.1
            self.scene.discs, pose = discs(self.now), robot(self.now)
            ranges = self.scene.ranges(pose, ANGLES, 8) + self.random.normal(0, 0.01, len(ANGLES))
            self.pilot.step(self.now, believed(pose), ANGLES, ranges, range_max=8.0)
            history.append(self.pilot.tracks)
        return history

    @property
    def marks(self):
        return int((self.pilot.costmap.costs[4:-4, 4:-4] == 254).sum())


def driving(now):
    return Pose(2 + 0.6 * now, 5 + 0.3 * math.sin(now), 0.4 * math.cos(now))


def assert_follows(tracks, place, velocity, within=0.1):
    [track] = tracks
    assert abs(complex(track.x, track.y) - place) < within
    assert abs(complex(track.vx, track.vy) - velocity) < 2 * within


@pytest.mark.parametrize("velocity", [1.3j, -1.3, 1.3, 0.3j, cmath.rect(1.8, 2)])
@pytest.mark.parametrize("robot", [lambda _: Pose(3, 5), driving])
def test_a_walker_is_tracked_and_leaves_no_trail(velocity, robot):
    watcher = Watcher()
    history = watcher.watch(2, lambda now: [Disc(6 + 3.5j + velocity * now, 0.25)], robot)
    assert_follows(history[-1], 6 + 3.5j + 2 * velocity, velocity)
    assert all(history[7:])
    assert watcher.marks == 0


def test_two_legs_are_one_person():
    def legs(now):
        swing = 0.25j * math.sin(2 * math.pi * now)
        return [Disc(5.5 + 3.5j + 1.2j * now + side * (0.1 + swing), 0.06) for side in (1, -1)]

    watcher = Watcher()
    assert_follows(watcher.watch(2.5, legs)[-1], 5.5 + 6.5j, 1.2j, within=0.2)
    assert watcher.marks == 0


def test_people_side_by_side_are_told_apart():
    tracks = Watcher().watch(
        2, lambda now: [Disc(8 + 1j * y - now, 0.25) for y in (4.4, 4.95, 5.5)]
    )
    assert sorted(track.y for track in tracks[-1]) == pytest.approx([4.4, 4.95, 5.5], abs=0.1)


def test_a_track_goes_on_behind_a_pillar_and_ends_if_nobody_comes_out():
    pillar, watcher = Disc(4.5 + 5j, 0.35), Watcher()
    history = watcher.watch(4, lambda now: [pillar, Disc(6 + 2.5j + 1.2j * now, 0.25)])
    for tick, tracks in enumerate(history[5:], start=6):
        assert_follows(tracks, 6 + 2.5j + 0.12j * tick, 1.2j, within=0.2)
    assert not watcher.watch(2, lambda _: [pillar])[-1]


def test_a_track_goes_on_for_longer_while_a_wall_hides_its_place():
    wall, watcher = [Disc(complex(4.5, y), 0.05) for y in np.arange(4.3, 5.7, 0.05)], Watcher()
    history = watcher.watch(4.8, lambda now: [*wall, Disc(6 + 2j + 1.2j * now, 0.25)])
    for tick, tracks in enumerate(history[5:], start=6):
        assert min(abs(complex(*each[:2]) - (6 + 2j + 0.12j * tick)) for each in tracks) < 0.6


@pytest.mark.parametrize("seed", range(4))
def test_nothing_that_stands_still_is_taken_to_move_as_the_robot_passes(seed):
    random, data = np.random.default_rng(seed), hall().data.copy()
    for x, y, width, height in random.integers((10, 0, 1, 1), (250, 55, 40, 20), (8, 4)):
        y += random.choice([5, 120])
        data[y : y + height, x : x + width] = 100
    posts = [
        Disc(complex(x, y), r) for x, y, r in random.uniform((1, 6, 0.02), (12, 6.5, 0.3), (8, 3))
    ]
    watcher = Watcher(GridMap(data))
    assert not any(watcher.watch(12, lambda _: posts, driving))
    assert watcher.marks > 50


@pytest.mark.parametrize("jump", [Pose(0.3, -0.2, 0.02), Pose(0, 0.09)])
def test_a_jump_of_localisation_moves_nothing_and_loses_no_track(jump):
    def discs(now):
        return [Disc(5 + 7j, 0.25), Disc(9 + 3.5j - now, 0.25)]

    watcher = Watcher()
    watcher.watch(1.5, discs)
    history = watcher.watch(1.5, discs, believed=jump.compose)
    for tick, tracks in enumerate(history, start=16):
        assert_follows(tracks, complex(*jump.compose(Pose(9 - tick / 10, 3.5))[:2]), -1)


def test_a_robot_that_is_carried_a_little_takes_nothing_to_move():
    watcher, posts = Watcher(), [Disc(5 + 7j, 0.25), Disc(6 + 5j, 0.25)]
    watcher.watch(1, lambda _: posts)
    assert not any(watcher.watch(1, lambda _: posts, lambda _: Pose(2.77, 5)))


SCREEN = [Disc(complex(4.2, y), 0.03) for y in np.arange(4.4, 5.6, 0.02)]


def has_the_whole_screen(watcher):
    rows = watcher.pilot.costmap.costs[90:110, 82:86] == 254
    return rows.any(axis=1).all()


@pytest.mark.parametrize("seed", range(12))
def test_one_scan_with_a_wrong_pose_does_not_take_an_obstacle_off_the_costmap(seed):
    watcher, error = Watcher(), np.random.default_rng(seed).uniform(-0.5, 0.5, 3) * (0.3, 1, 0.4)
    watcher.watch(1.5, lambda _: SCREEN)
    true_pose = Pose(3, 5).compose(Pose(*error))
    watcher.watch(0.1, lambda _: SCREEN, lambda _: true_pose, believed=lambda _: Pose(3, 5))
    for _ in range(15):
        watcher.watch(0.1, lambda _: SCREEN)
        assert has_the_whole_screen(watcher)


@pytest.mark.parametrize("seed", range(12))
def test_someone_who_appears_before_an_obstacle_does_not_take_it_away(seed):
    watcher, random = Watcher(), np.random.default_rng(seed)
    place, velocity = complex(*random.uniform((3.85, 4.4), (4, 5.6))), random.choice([1j, -1j])
    watcher.watch(1.5, lambda _: SCREEN)
    for _ in range(15):
        watcher.watch(0.1, lambda now: [*SCREEN, Disc(place + velocity * (now - 1.6), 0.15)])
        assert has_the_whole_screen(watcher)


def test_one_who_stops_becomes_an_obstacle_and_takes_it_away_on_leaving():
    def person(now):
        return [Disc(5 + 3j + 1j * (min(now, 2) + max(now - 5, 0)), 0.25)]

    watcher = Watcher()
    assert not watcher.watch(4, person)[-1]
    assert watcher.marks > 5
    assert watcher.watch(2.5, person)[-1]
    assert watcher.marks == 0


def test_it_can_be_turned_off():
    watcher = Watcher(avoid_moving_obstacles=False)
    assert not any(watcher.watch(1, lambda now: [Disc(5 + 4j + 1j * now, 0.25)]))
    assert watcher.marks > 5


def test_a_track_from_outside_holds_for_a_second():
    watcher = Watcher()
    watcher.pilot.add_track(0.0, "forklift", Track(8, 5, -1, 0, radius=0.8))
    history = watcher.watch(1.2, lambda _: [])
    assert (history[4][0].x, history[-1]) == (pytest.approx(7.5), [])
    with pytest.raises(ValueError, match="finite"):
        watcher.pilot.add_track(0.0, "a", Track(math.nan, 0, 0, 0))


@pytest.mark.parametrize("seed", range(20))
def test_floor_that_a_scan_sees_through_holds_nothing(seed):
    random, scene = np.random.default_rng(seed), Scene(hall())
    scene.discs = [
        Disc(complex(x, y), r) for x, y, r in random.uniform((5, 1, 0.1), (12, 9, 0.5), (9, 3))
    ]
    pose, angles = Pose(3, 5, random.uniform(-3, 3)), random.permutation(ANGLES[: 300 + 21 * seed])
    scan = LidarScan(pose, angles, scene.ranges(pose, angles, 8), 0, 8, now=0)
    points = random.uniform(0, (15, 10), (3000, 2))
    free = points[scan.sees_through(points, 0.08, 0.2)] @ (1, 1j)
    assert len(free) > 50
    assert all((np.abs(free - disc.centre) > disc.radius).all() for disc in scene.discs)


def test_a_scan_with_no_beams_does_no_harm():
    watcher = Watcher()
    watcher.pilot.step(0.0, Pose(3, 5), [], [], range_max=8.0)
    assert not any(watcher.watch(1, lambda _: [Disc(5 + 5j, 0.25)]))
    assert watcher.marks > 5
