"""Two robots at once, one on each node, under a storm of input and one fault after another.

It runs for SOAK_SECONDS, and at least until each fault has come once. `-s` shows its figures.
"""

import itertools
import os
import statistics
import time
from pathlib import Path

import harness  # skips this file where there is no ROS, so it comes before ROS's own imports
import numpy as np
import pytest
from harness import PATIENCE
from rclpy.executors import SingleThreadedExecutor
from sabotaged import RAISES, SLOW, USED_WHEN_BROKEN
from sabotaged_clients import SabotagedNode, SabotagedServer
from soak_robot import Beat, SoakRobot, slowness
from soak_site import Site
from soak_users import ActionUser, TopicUser

start_planner = harness.start_planner
SECONDS = float(os.environ.get("SOAK_SECONDS", "0"))
# In a short run, caches and an emulator's own store of code are still filling.
MOST_GROWTH = 4 if SECONDS >= 600 else 25  # MB, from the middle third of the run to the last


class Soak:
    """One robot's run. Its steps are generators, so that both robots can share a thread."""

    def __init__(self, client, kind_of_user, wall_x, epoch):
        client.stop_listening()
        self.client, self.robot = client, SoakRobot(client, kind_of_user.COSTMAP, wall_x, epoch)
        self.user = kind_of_user(client, self.robot)
        self.megabytes, self.faults, self.storm_seconds, self.seconds = [], 0, 0.0, 0.0
        self._goal_beat, self._parameter_beat, self._check_beat = Beat(20), Beat(2), Beat(2)

    def steps(self, faults):
        user, robot = self.user, self.robot
        yield from self._until(lambda: user.is_connected and robot.has_shown_screen, "a costmap")
        robot.counts.clear()
        began = time.monotonic()
        for fault in itertools.cycle(faults):
            if self.faults >= len(faults) and time.monotonic() - began > SECONDS:
                break
            yield from self._storm(1.5)
            for _ in fault(robot):
                yield from self._storm(3)
            robot.move_over()
            map_before = robot.site.latest
            yield from self._storm(1.5)
            yield from self._recover(fault.__name__, map_before)
            self.faults += 1
        self.seconds = time.monotonic() - began

    @property
    def growth(self):
        _, middle, last = np.array_split(self.megabytes, 3)
        return statistics.median(last) - statistics.median(middle)

    def figures(self):
        counts = self.robot.counts + self.user.counts
        tenths = (statistics.median(part) for part in np.array_split(self.megabytes, 10))
        lines = [
            f"{self.client.node_name}: {self.seconds:.0f} s, {self.faults} faults",
            *(f"{name}: {count}" for name, count in sorted(counts.items())),
            f"scans: {counts['scans'] / self.seconds:.1f} Hz, with their stops",
            f"goals: {counts['goals in storms'] / self.storm_seconds:.1f} Hz in storms",
            f"slowest answer: {self.user.slowest:.2f} s",
            f"memory, by tenths of the run: {' '.join(f'{size:.1f}' for size in tenths)} MB",
        ]
        return "\n  ".join(lines)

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
        yield from self._insist(SLOW, lambda goal: goal.start_x == x, f"a path, after {fault}")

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

    def _until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"waited for {what}:\n{self.client.log[-3000:]}"
            yield from self._tick()

    def _tick(self):
        self.robot.publish()
        if self._check_beat.is_due():
            [process] = self.client.processes
            assert process.poll() is None, f"the node died:\n{self.client.log[-3000:]}"
            self.user.check_nothing_is_overdue()
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            self.megabytes.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
        yield


def test_soak_of_two_robots(start_planner):
    timing = "-p", "use_sim_time:=true", "-p", "max_pose_age:=2.0"  # so that a stop outlasts it
    node = start_planner(*timing, kind=SabotagedNode)
    costmap = {"filters": [], "publish_frequency": 4.0}
    server = start_planner(*timing, kind=SabotagedServer, costmap=costmap)
    server.manage("configure", "activate")
    soaks = [Soak(node, TopicUser, 3.6, epoch=1e6), Soak(server, ActionUser, 4.4, epoch=2e6)]

    executor = SingleThreadedExecutor()
    for soak in soaks:
        executor.add_node(soak.client.node)
    faults = SoakRobot.FAULTS
    try:
        for _ in itertools.zip_longest(soaks[0].steps(faults), soaks[1].steps(faults[::-1])):
            for _ in range(
                round(4 * slowness())
            ):  # or a slow computer would do nothing but publish
                executor.spin_once(timeout_sec=0.001)
    finally:
        executor.shutdown()

    print(f"\nRates are divided by {slowness():.1f}", *(soak.figures() for soak in soaks), sep="\n")
    counts = soaks[1].user.counts
    assert counts["goals answered"] == counts["goals sent"]
    for soak in soaks:
        assert USED_WHEN_BROKEN not in soak.client.log
        assert soak.growth < MOST_GROWTH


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
