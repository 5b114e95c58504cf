"""A robot on each planner node and a fleet, all at once, under storms of input and faults.

It runs for SOAK_SECONDS, and at least until each fault has come once. `-s` shows its figures.
"""

import itertools
import time

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
import pytest
from fleet_client import RunningFleet
from harness import PATIENCE
from rclpy.executors import SingleThreadedExecutor
from sabotaged import RAISES, SLOW, USED_WHEN_BROKEN
from sabotaged_clients import SabotagedNode, SabotagedServer
from soak import SECONDS, Soak
from soak_fleet import PARAMETERS, FleetSoak
from soak_robot import Beat, SoakRobot, is_emulated, slowness
from soak_site import Site
from soak_users import ActionUser, TopicUser

start_planner = harness.start_planner
# In a short run, caches and an emulator's own store of code are still filling.
MOST_GROWTH = 4 if SECONDS >= 600 else 25  # MB, from the middle third of the run to the last


class RobotSoak(Soak):
    """People pass the robot during each fault. It has recovered only once their tracks are gone."""

    def __init__(self, client, kind_of_user, wall_x, epoch):
        super().__init__(client)
        self.robot = SoakRobot(client, kind_of_user.COSTMAP, wall_x, epoch)
        self.user, self.storm_seconds = kind_of_user(client, self.robot), 0.0
        self._goal_beat, self._parameter_beat = Beat(20), Beat(2)

    def _get_ready(self):
        user, robot = self.user, self.robot
        yield from self._until(lambda: user.is_connected and robot.has_shown_screen, "a costmap")
        robot.counts.clear()

    def _endure(self, fault):
        robot = self.robot
        if not is_emulated():
            robot.let_people_pass()
        yield from self._storm(1.5)
        for _ in fault(robot):
            yield from self._storm(3)
        # TF interpolates over a gap, so a leap within one would give scans a false pose.
        yield from self._storm(0.5)
        robot.move_over()
        map_before = robot.site.latest
        yield from self._storm(1)
        yield from self._recover(fault.__name__, map_before)

    def _act(self):
        self.robot.publish()
        self.user.check_nothing_is_overdue()

    def _figures(self):
        counts = self.robot.counts + self.user.counts
        return [
            *(f"{name}: {count}" for name, count in sorted(counts.items())),
            f"scans: {counts['scans'] / self.seconds:.1f} Hz, with their stops",
            f"goals: {counts['goals in storms'] / self.storm_seconds:.1f} Hz in storms",
            f"slowest answer: {self.user.slowest:.2f} s",
        ]

    def _storm(self, seconds):
        began = time.monotonic()
        while time.monotonic() - began < seconds:
            if self.user.has_room and self._goal_beat.is_due():
                self.user.send_any_goal()
                self.user.counts["goals in storms"] += 1
            if self.user.has_room and self._parameter_beat.is_due():
                self.user.change_a_parameter()
            yield from self._tick()
        self.storm_seconds += time.monotonic() - began

    def _recover(self, fault, map_before):
        """All is answered; an exception fails its goal; the next has a path from the true pose."""
        user = self.user
        yield from self._until(lambda: user.is_idle, f"the answers, after {fault}")
        yield from self._until(lambda: self.robot.known_map > map_before, f"a map, after {fault}")
        yield from self._insist(RAISES, lambda goal: goal.has_raised, f"a failure, after {fault}")
        x = pytest.approx(self.robot.x)
        yield from self._insist(
            SLOW, lambda goal: goal.start_x == x and not goal.is_timed, f"a path, after {fault}"
        )

    def _insist(self, yaw, is_served, what):
        """Asks again only after an answer, which may be from before TF had caught up."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            goal = self.user.send_goal(yaw)
            yield from self._until(lambda g=goal: time.monotonic() > g.sent + 0.1, "the search")
            self.user.change_a_parameter()
            yield from self._until(lambda g=goal: g.is_answered and self.user.is_idle, what)
            if is_served(goal):
                return
        pytest.fail(f"{self.client.node_name} never gave {what}:\n{self.client.log[-3000:]}")


def test_soak_of_two_robots_and_a_fleet(start_planner):
    timing = "-p", "use_sim_time:=true", "-p", "max_pose_age:=2.0"  # so that a stop outlasts it
    node = start_planner(*timing, kind=SabotagedNode)
    costmap = {"filters": [], "publish_frequency": 4.0}
    costmap["lidar.front.inf_is_valid"] = True  # or the walker's trail would be a wall
    server = start_planner(*timing, kind=SabotagedServer, costmap=costmap)
    server.manage("configure", "activate")
    faults = SoakRobot.FAULTS
    on_topic = RobotSoak(node, TopicUser, 3.6, epoch=1e6)
    on_action = RobotSoak(server, ActionUser, 4.4, epoch=2e6)
    soaks = {on_topic: faults, on_action: faults[::-1]}
    if SECONDS or not is_emulated():
        soaks[FleetSoak(start_planner(kind=RunningFleet, **PARAMETERS))] = FleetSoak.FAULTS

    executor = SingleThreadedExecutor()
    for soak in soaks:
        executor.add_node(soak.client.node)
    try:
        for _ in itertools.zip_longest(*(soak.steps(own) for soak, own in soaks.items())):
            for _ in range(round(4 * slowness())):  # or a slow computer would only publish
                executor.spin_once(timeout_sec=0.001)
    finally:
        executor.shutdown()

    print(f"\nRates are divided by {slowness():.1f}", *(soak.figures() for soak in soaks), sep="\n")
    if not is_emulated():
        assert on_topic.user.counts["tracks from scans"]
        assert on_topic.user.counts["paths with times"]
    assert on_action.user.counts["goals answered"] == on_action.user.counts["goals sent"]
    for soak in soaks:
        assert USED_WHEN_BROKEN not in soak.client.log
        assert soak.growth < MOST_GROWTH, f"{soak.client.node_name} leaks"


def test_the_path_checker_sees_the_screen_and_each_maps_door():
    site = Site(wall_x=4)
    site.next_map()  # with a door from y = 0.3 to 1.5
    site.next_map()  # and from 2.9 to 4.1

    def line(y, first=1, step=0.05):
        return np.array([(x, y, 0) for x in np.arange(first, 7, step)])

    assert site.is_clear(line(0.9), oldest=0)
    assert not site.is_clear(line(0.9), oldest=1)
    assert not site.is_clear(line(1.4), oldest=0)
    assert site.is_clear(line(3.3, first=3), oldest=1)
    assert not site.is_clear(line(3.3), oldest=1)
    assert not site.is_clear(line(5, step=5), oldest=0)
