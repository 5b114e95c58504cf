"""All that a robot publishes round its planner, with switches for its faults."""

import functools
import math
import time
from collections import Counter

import numpy as np
from harness import goal_message, header, map_message, pose_message, scan_message, transform_message
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from soak_site import CELL, SCREEN_X, WALKER_X, Site, ranges_from

LATEST_ONLY = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
JUMP = 1000  # seconds; longer than a test waits for time to catch up
_WALK, _WALKING_SPEED = 5.0, 1.0  # metres across the room, and m/s


@functools.cache
def slowness():
    """By how much rates are lowered: not at all, unless the processor is as slow as an emulator."""
    began = time.thread_time()
    for _ in range(500):
        goal_message(1, 2)
    return min(max((time.thread_time() - began) / 0.04, 1), 4)


def is_emulated():
    """Then scans come too seldom for tracks, and the tests' process has no time to spare."""
    return slowness() > 2


class Beat:
    """A rate. Beats that a busy computer misses are dropped."""

    def __init__(self, hertz):
        self._period, self._next = slowness() / hertz, 0.0

    def is_due(self):
        if (now := time.monotonic()) < self._next:
            return False
        self._next = max(self._next + self._period, now - self._period)
        return True


class SoakRobot:
    """It sways to and fro, on simulated time.

    Attributes:
        x: Where it is. It differs after each fault, so that a pose from before shows.
        known_map: The number of the latest map that the planner's costmap has shown.
        has_shown_screen: Whether that costmap has had the lidar's obstacles.
    """

    def __init__(self, client, costmap_topic, wall_x, epoch):
        self.site, self.counts = Site(wall_x), Counter()
        self.x, self.known_map, self.has_shown_screen = 1.0, 0, False
        self._walked = math.inf  # metres
        self._client, self._node = client, client.node
        self._seconds, self._ticked, self._lead = epoch, time.monotonic(), 0
        self._silent, self._map_numbers = set(), {}
        self._scan_beat, self._map_beat, self._track_beat = Beat(40), Beat(1), Beat(10)
        self._lidar = self._node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
        self._tracks = self._node.create_publisher(Odometry, "moving_obstacles", 10)
        self._node.destroy_publisher(client.map)
        self._maps = self._node.create_publisher(OccupancyGrid, "map", LATEST_ONLY)
        self._node.create_subscription(OccupancyGrid, costmap_topic, self._on_costmap, LATEST_ONLY)

    def publish(self):
        if self._scan_beat.is_due():
            self._sense()
        if self._track_beat.is_due() and self._walked < _WALK:
            self._report_a_walker()
        if self._map_beat.is_due() and self._maps:
            data, origin = self.site.next_map()
            self._map_numbers[origin] = self.site.latest
            message = map_message(data, CELL, (*origin, 0))
            message.header = header(seconds=self._seconds)
            self._maps.publish(message)
            self.counts["maps"] += 1

    def let_people_pass(self):
        """One walks across its scans, and another comes the other way on `moving_obstacles`."""
        self._walked = 0.0

    def move_over(self):
        self.x = 0.9 + (self.x - 0.9 + 0.07) % 0.3

    # Each fault lasts until it is resumed.

    def tf_stops(self):
        yield from self._without("tf")

    def scans_stop(self):
        yield from self._without("scan")

    def the_clock_stops(self):
        yield from self._without("clock")

    def the_simulation_pauses(self):
        yield from self._without("time")

    def the_simulation_restarts(self):
        before, self._seconds = self._seconds, self._seconds - JUMP
        yield
        self._client.tf.publish(self._transforms(before, 3.0))  # one that was still on its way

    def stamps_jump_ahead_and_back(self):
        self._lead = JUMP
        yield
        self._lead = 0

    def the_map_publisher_restarts(self):
        self._node.destroy_publisher(self._maps)
        self._maps = None
        yield
        self._maps = self._node.create_publisher(OccupancyGrid, "map", LATEST_ONLY)

    FAULTS = (
        the_simulation_restarts,
        tf_stops,
        the_map_publisher_restarts,
        stamps_jump_ahead_and_back,
        scans_stop,
        the_clock_stops,
        the_simulation_pauses,
    )

    def _without(self, what):
        self._silent.add(what)
        yield
        self._silent.remove(what)

    def _sense(self):
        before, self._ticked = self._ticked, time.monotonic()
        if "time" not in self._silent:
            self._seconds += self._ticked - before
            self._walked += _WALKING_SPEED * (self._ticked - before)
        stamp, y = self._seconds + self._lead, 3 + 0.3 * math.sin(self._seconds)
        if "clock" not in self._silent:
            self._client.clock.publish(Clock(clock=header(seconds=self._seconds).stamp))
        if "tf" not in self._silent:
            self._client.tf.publish(self._transforms(stamp, y))
        if "scan" not in self._silent:
            walker_y = 0.5 + self._walked if self._walked < _WALK else None
            self._lidar.publish(scan_message(ranges_from(self.x, y, walker_y), seconds=stamp))
            self.counts["scans"] += 1

    def _report_a_walker(self):
        """Under ever new names, as by a detector that keeps losing them."""
        message = Odometry(header=header(seconds=self._seconds + self._lead))
        message.child_frame_id = f"walker {self.counts['reported tracks'] // 5}"
        message.pose.pose = pose_message(WALKER_X, 5.5 - self._walked, -math.pi / 2)
        message.twist.twist.linear.x = _WALKING_SPEED
        self._tracks.publish(message)
        self.counts["reported tracks"] += 1

    def _transforms(self, stamp, y):
        message = transform_message("map", "odom", (self.x, 0, 0), stamp)
        message.transforms += transform_message("odom", "base_link", (0, y, 0), stamp).transforms
        return message

    def _on_costmap(self, costmap):
        corner = costmap.info.origin.position
        assert (corner.x, corner.y) in self._map_numbers, "the costmap is of another robot's map"
        self.known_map = self._map_numbers[corner.x, corner.y]
        costs = np.frombuffer(costmap.data, np.int8).reshape(-1, costmap.info.width)
        column, row = int((SCREEN_X - corner.x) / CELL), int((3 - corner.y) / CELL)
        self.has_shown_screen |= bool(costs[row, column] == 100)
