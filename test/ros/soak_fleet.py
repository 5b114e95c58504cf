"""Robots that fleet_node leads from station to station, judged by where they really are."""

import itertools
import math
import random
from collections import Counter
from functools import partial

import numpy as np
from fleet_client import RADIUS
from geometry_msgs.msg import PoseStamped
from harness import goal_message, header, map_message, poses_of, transform_message
from nav_msgs.msg import OccupancyGrid, Path
from rosgraph_msgs.msg import Clock
from soak import Soak
from soak_robot import JUMP, LATEST_ONLY, Beat
from soak_site import CELL, gap
from std_srvs.srv import Empty
from tf2_msgs.msg import TFMessage

from astar_planner import Pose, Robot
from astar_planner.fleet import FleetRobot
from astar_planner.sim.fleet_robots import IdealRobot

NAMES, SPEED = ("ada", "bob", "cleo", "dan", "eve"), 1.0
PARAMETERS = {
    "robots": f"[{', '.join(NAMES)}]",
    "use_sim_time": "true",
    "desired_linear_vel": SPEED,
    "pose_timeout": 2.0,
    "stall_timeout": 4.0,
    "stopping_time": 2.0,
}
# A floor of 6 x 4 m, cut in two by a wall with two doors.
_WALLS = (2.9, 0, 3.1, 0.5), (2.9, 1.5, 3.1, 2.5), (2.9, 3.5, 3.1, 4)
_STATIONS = list(itertools.product((0.6, 1.8, 4.2, 5.4), (0.6, 2.0, 3.4)))
# In simulated seconds. The clock moves a step for each beat, so a slow computer only slows it.
_STEP, _FAULT_SECONDS, _LONGEST_RECOVERY = 0.5, 8, 300


class _Member:
    def __init__(self, node, name, station):
        kind = FleetRobot(Robot(RADIUS), SPEED, turn_rate=3.0)
        self.body, self.goal = IdealRobot(kind, Pose(*station)), None
        self.is_silent = self.is_stuck = False
        self.tf = node.create_publisher(TFMessage, f"{name}/tf", 100)
        self.goals = node.create_publisher(PoseStamped, f"{name}/goal_pose", 10)
        self.cancel = node.create_client(Empty, f"{name}/cancel_goal")
        node.create_subscription(Path, f"{name}/plan", self._on_path, LATEST_ONLY)

    @property
    def is_connected(self):
        return self.goals.get_subscription_count() and self.cancel.service_is_ready()

    def _on_path(self, path):
        self.body.set_path(poses_of(path).reshape(-1, 3))


class FleetSoak(Soak):
    """Goals come, change and are cancelled during each fault. After it, all must be reached."""

    def __init__(self, client):
        super().__init__(client)
        self.counts, self._random = Counter(), random.Random(1)
        self._seconds, self._steps, self._has_clock = 3e6, 0, True
        self._beat, self._map_beat = Beat(10), Beat(0.5)
        self._members = list(map(partial(_Member, client.node), NAMES, _STATIONS[::2]))
        client.node.destroy_publisher(client.map)
        self._maps = client.node.create_publisher(OccupancyGrid, "map", LATEST_ONLY)

    # Each fault lasts until it is resumed.

    def a_robot_falls_silent(self):
        yield from _switched(self._random.choice(self._members), "is_silent")

    def a_robot_is_stuck(self):
        yield from _switched(self._random.choice(self._members), "is_stuck")

    def the_clock_stops(self):
        yield from _switched(self, "_has_clock")

    def the_simulation_restarts(self):
        self._seconds -= JUMP
        yield

    FAULTS = a_robot_falls_silent, the_simulation_restarts, the_clock_stops, a_robot_is_stuck

    def _get_ready(self):
        yield from self._until(lambda: all(m.is_connected for m in self._members), "the fleet")

    def _endure(self, fault):
        yield from self._storm(2)
        for _ in fault(self):
            yield from self._storm(_FAULT_SECONDS)
        deadline = self._steps + _LONGEST_RECOVERY / _STEP
        while any(member.goal for member in self._members):
            assert self._steps < deadline, f"after {fault.__name__}:\n{self.client.log[-3000:]}"
            yield from self._tick()

    def _storm(self, seconds):
        for _ in range(round(seconds / _STEP)):
            for member in self._members:
                if (chance := self._random.random()) < 0.01:
                    yield from self._cancel(member)
                elif chance < 0.03 or not member.goal:
                    self._send_goal(member)
            yield from self._until(lambda step=self._steps: self._steps > step, "a step")

    def _cancel(self, member):
        yield from self._until(member.cancel.call_async(Empty.Request()).done, "a cancel")
        member.goal = None
        self.counts["cancels"] += 1

    def _send_goal(self, member):
        member.goal = self._random.choice(_STATIONS)  # which another robot may have, too
        member.goals.publish(goal_message(*member.goal))
        self.counts["goals sent"] += 1

    def _act(self):
        if self._map_beat.is_due():
            self._publish_map()
        if self._beat.is_due():
            for _ in range(5):
                self._drive(_STEP / 5)
            self._steps, self._seconds = self._steps + 1, self._seconds + _STEP
            if self._has_clock:
                self.client.clock.publish(Clock(clock=header(seconds=self._seconds).stamp))
            for member in self._members:
                if not member.is_silent:
                    pose = member.body.pose
                    member.tf.publish(transform_message("map", "base_link", pose, self._seconds))

    def _drive(self, seconds):
        for member in self._members:
            if not member.is_stuck:
                member.body.drive(seconds)
            if member.goal and math.dist(member.body.pose[:2], member.goal) < 0.2:
                member.goal = None
                self.counts["goals reached"] += 1
        places = np.array([member.body.pose[:2] for member in self._members])
        nearest = min(itertools.starmap(math.dist, itertools.combinations(places, 2)))
        assert nearest > 2 * RADIUS, f"two robots touch: {places}\n{self.client.log[-3000:]}"
        assert gap(places, _WALLS) > RADIUS, f"a robot touches a wall: {places}"

    def _publish_map(self):
        """It changes only beyond the floor, as a new obstacle could land on a robot."""
        self.counts["maps"] += 1
        data = np.full((80 + self.counts["maps"] % 7, 120), -1, np.int8)
        data[:80] = 0
        for left, bottom, right, top in (np.array(_WALLS) / CELL).round().astype(int):
            data[bottom:top, left:right] = 100
        self._maps.publish(map_message(data, CELL))

    def _figures(self):
        yield from (f"{name}: {count}" for name, count in sorted(self.counts.items()))
        yield f"simulated: {self._steps * _STEP:.0f} s"


def _switched(owner, flag):
    setattr(owner, flag, not getattr(owner, flag))
    yield
    setattr(owner, flag, not getattr(owner, flag))
