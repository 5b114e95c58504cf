"""The follower reverses slowly, and only over floor that it has seen free."""

import math

import numpy as np
import pytest
from scenes import floor

from astar_planner import Follower, FollowerSettings, GridMap, LidarScan, Pose, Robot
from astar_planner.control.follower import Activity
from astar_planner.sim.scene import Disc, Scene

PERIOD = 0.1
CART = Robot(footprint=[(0.3, 0.25), (-0.3, 0.25), (-0.3, -0.25), (0.3, -0.25)])
ALL_ROUND, FORWARD = np.radians(np.arange(-180, 180)), np.radians(np.arange(-90, 91))
IN_THE_BAY, OUTSIDE = 4.6, 3.0


def rear_is(value):
    return lambda ranges: np.where(np.abs(ALL_ROUND) > 2.2, value, ranges)


class Bay:
    """A cart and a bay that leaves it 10 cm on each side, open towards lower x."""

    def __init__(self, x, angles=ALL_ROUND, lidar=0.0, range_min=0.1, spoil=None, **settings):
        data = floor(6, 4)
        data[:33, 76:] = data[47:, 76:] = data[:, 100:] = 100
        self.scene, self.pose, self.now = Scene(GridMap(data)), Pose(x, 2), 0.0
        self.follower = Follower(CART, FollowerSettings(**settings))
        self.angles, self.lidar, self.range_min, self.spoil = angles, lidar, range_min, spoil
        self.speeds, self.rng = [], np.random.default_rng(0)

    def drive_to(self, x, seconds=25):
        self.follower.set_path([(along, 2, 0) for along in np.linspace(self.pose.x, x, 40)])
        for _ in range(round(seconds / PERIOD)):
            sensor = self.pose.compose(Pose(self.lidar, 0))
            ranges = self.scene.ranges(sensor, self.angles, 8)
            ranges += self.rng.normal(0, 0.01, len(ranges))
            ranges[ranges < self.range_min] = 0
            ranges = self.spoil(ranges) if self.spoil else ranges
            scan = LidarScan(sensor, self.angles, ranges, self.range_min, 8, self.now)
            linear, angular = self.follower.command(self.pose, PERIOD, scan)
            self.pose = self.pose.compose(Pose(linear * PERIOD, 0, angular * PERIOD))
            self.now += PERIOD
            self.speeds.append(linear)
            if self.follower.activity is Activity.ARRIVED:
                break
        return self.follower.activity


@pytest.mark.parametrize(
    "lidar",
    [
        pytest.param({}, id="all round"),
        pytest.param({"range_min": 0.34}, id="blind ring beyond the tail"),
        pytest.param({"angles": ALL_ROUND[::-8]}, id="sparse and clockwise"),
        pytest.param({"spoil": lambda r: np.where(np.arange(360) % 7 < 3, 0, r)}, id="dropouts"),
    ],
)
def test_it_backs_out_slowly_where_it_sees_the_floor(lidar):
    bay = Bay(IN_THE_BAY, desired_linear_vel=1.0, **lidar)
    assert bay.drive_to(OUTSIDE) is Activity.ARRIVED
    assert min(bay.speeds) == pytest.approx(-0.1)


BLIND_BEHIND = [
    pytest.param({"angles": FORWARD, "lidar": 0.25}, id="180 degrees, on the nose"),
    pytest.param({"angles": ALL_ROUND[45:-45]}, id="270 degrees"),
    pytest.param({"spoil": rear_is(math.nan)}, id="NaN"),
    pytest.param({"spoil": rear_is(0), "range_min": 0.34}, id="zero"),
    pytest.param({"spoil": rear_is(0.15), "self_filter_radius": 0.2}, id="its own mast"),
]


@pytest.mark.parametrize("lidar", BLIND_BEHIND)
def test_it_does_not_reverse_blind(lidar):
    bay = Bay(IN_THE_BAY, **lidar)
    assert bay.drive_to(OUTSIDE, seconds=3) is Activity.UNSEEN
    assert not any(bay.speeds)


@pytest.mark.parametrize("lidar", BLIND_BEHIND)
def test_it_backs_out_along_the_way_that_it_came_but_no_further(lidar):
    bay = Bay(OUTSIDE, **lidar)
    assert bay.drive_to(IN_THE_BAY) is Activity.ARRIVED
    assert bay.drive_to(OUTSIDE) is Activity.ARRIVED
    assert bay.drive_to(OUTSIDE - 1, seconds=3) is Activity.UNSEEN
    assert bay.pose.x > OUTSIDE - 0.05


@pytest.mark.parametrize("wait", [61, -100])
def test_what_it_saw_long_ago_or_before_a_reset_of_the_clock_does_not_count(wait):
    bay = Bay(OUTSIDE, FORWARD)
    bay.drive_to(IN_THE_BAY)
    bay.now += wait
    assert bay.drive_to(OUTSIDE, seconds=3) is Activity.UNSEEN
    assert bay.pose.x > IN_THE_BAY - 0.02


def test_an_obstacle_that_steps_inside_the_least_range_stops_it():
    bay = Bay(OUTSIDE, range_min=0.4)
    bay.drive_to(3.3)
    bay.scene.discs = [Disc(complex(3.3 - 0.83, 2), 0.5)]
    bay.spoil = rear_is(0)
    assert bay.drive_to(OUTSIDE, seconds=3) is Activity.UNSEEN
    assert bay.pose.x > 3.28


def test_an_obstacle_that_it_has_seen_on_its_way_back_stops_it_when_out_of_view():
    bay = Bay(OUTSIDE - 1, spoil=rear_is(math.nan))
    bay.drive_to(OUTSIDE)
    bay.scene.discs, bay.spoil = [Disc(2.2 + 2j, 0.2)], None
    bay.drive_to(OUTSIDE + 0.3)
    bay.spoil = rear_is(math.nan)
    assert bay.drive_to(OUTSIDE - 1) is Activity.UNSEEN
    assert bay.pose.x > 2.4 + 0.3


def test_bare_returns_are_taken_for_a_view_all_round():
    follower = Follower(CART)
    follower.set_path([(0, 0, 0), (-2, 0, 0)])
    assert follower.command(Pose(0, 0), 1, np.array([(3.0, 0.0)])) == pytest.approx((-0.1, 0))


def test_a_scan_follows_its_frame_and_refuses_bad_input():
    upside_down = Pose(1, 0).matrix() @ np.diag([1, -1, -1, 1])
    scan = LidarScan(upside_down, [math.pi / 2, 0, 1], [2, -math.inf, 0.05], 0.1, 8, now=0)
    moved = scan.transformed(Pose(0, 1, math.pi / 2).matrix())
    assert scan.points == pytest.approx(np.array([(1, -2), (1.1, 0)]))
    assert moved.points == pytest.approx(np.array([(2, 2), (0, 2.1)]))
    for arguments, cause in [
        (((math.nan, 0), [0], [1], 0, 8, 0), "sensor_pose"),
        ((Pose(0, 0), [0], [1, 2], 0, 8, 0), "one length"),
        ((Pose(0, 0), [0], [1], 9, 8, 0), "range_max"),
        ((Pose(0, 0), [0], [1], 0, 8, math.nan), "now"),
    ]:
        with pytest.raises(ValueError, match=cause):
            LidarScan(*arguments)
