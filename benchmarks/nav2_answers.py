"""How long `planner_server` takes to answer while it works, beside the same node at rest.

Run it with `make bench-nav2`, on a real ROS: an emulated test bed's timings mean nothing.
"""

import itertools
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "test" / "ros"))

import rclpy
from geometry_msgs.msg import PoseStamped
from harness import LATCHED, goal_message, header, map_message, scan_message, transform_message
from nav2_client import CLEAR_ALL, LONG_ROBOT, RunningServer, endless_search, floor
from nav2_msgs.action import ComputePathToPose
from nav2_msgs.msg import Costmap
from nav2_msgs.srv import ClearEntireCostmap, IsPathValid
from nav_msgs.msg import OccupancyGrid
from nav_msgs.msg import Path as PathMessage
from rclpy.action import ActionClient
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

SECONDS = 30
START = (5, 5, 0)
STOCK = {"publish_frequency": 1.0, "always_send_full_costmap": True}
# The name, the side of the map in metres, and what the rest of the robot asks for.
CASES = [
    ("At rest", 100, None),
    ("A search that does not end", 100, "search"),
    ("A 127 m path each second", 100, "paths"),
    ("A new 2000 x 2000 map each second", 100, "maps"),
    ("A new 4000 x 4000 map each second", 200, "maps"),
]


def shelves(side, turn):
    data = floor(side + 0.05 * turn, side)  # as SLAM's maps do, it changes its size
    data[200:-200:100, 200:-200] = 100
    return data


def rest_of_the_robot(namespace, side, work):
    """A process that sends TF and scans, reads the costmap as the smoother does, and gives work."""
    rclpy.init()
    node = rclpy.create_node("robot", namespace=namespace)
    tf = node.create_publisher(TFMessage, "tf", 100)
    lidar = node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
    maps = node.create_publisher(OccupancyGrid, "map", LATCHED)
    node.create_subscription(Costmap, "global_costmap/costmap_raw", len, LATCHED, raw=True)
    client = ActionClient(node, ComputePathToPose, "compute_path_to_pose")
    rng = np.random.default_rng(0)
    node.create_timer(
        0.02, lambda: tf.publish(transform_message("map", "base_link", START, time.time()))
    )
    node.create_timer(0.1, lambda: lidar.publish(scan_message([rng.uniform(2, 2.4), *[0.0] * 359])))

    def ask(goal: PoseStamped, planner_id):
        sent = client.send_goal_async(ComputePathToPose.Goal(goal=goal, planner_id=planner_id))
        sent.add_done_callback(lambda handle: handle.result().get_result_async())

    if work == "maps":
        messages = itertools.cycle([map_message(shelves(side, turn)) for turn in (0, 1)])
        node.create_timer(1, lambda: maps.publish(next(messages)))
    elif work == "search":
        node.create_timer(1, lambda: ask(goal_message(50, 50), "Car"))
    elif work == "paths":
        node.create_timer(1, lambda: ask(goal_message(95, 95), "GridBased"))
    rclpy.spin(node)


def measure(folder, side, work):
    """Milliseconds for each kind of answer, and between heartbeats."""
    is_search = work == "search"
    server = RunningServer(folder, costmap=STOCK | (LONG_ROBOT if is_search else {}))
    server.wait_until_connected()
    server.manage("configure", "activate")
    server.set("Car.memory_limit", 10_000)
    server.load(endless_search() if is_search else shelves(side, 0) * (work != "paths"))
    server.stop_listening()
    robot = multiprocessing.get_context("spawn").Process(
        target=rest_of_the_robot, args=(server.namespace, side, work)
    )
    robot.start()
    clear = server.node.create_client(ClearEntireCostmap, CLEAR_ALL)
    check = server.node.create_client(IsPathValid, "is_path_valid")
    ahead = PathMessage(header=header(), poses=[goal_message(5, 5 - 0.05 * i) for i in range(80)])
    calls = {
        "goal": lambda: server.through_poses.send_goal_async(
            server.type("action.ComputePathThroughPoses").Goal()
        ),
        "clear": lambda: clear.call_async(ClearEntireCostmap.Request()),
        "valid": lambda: check.call_async(IsPathValid.Request(path=ahead)),
    }
    server.spin_for(5)
    server.beats.clear()
    times, rng, end = (
        {name: [] for name in calls},
        np.random.default_rng(0),
        time.monotonic() + SECONDS,
    )
    while time.monotonic() < end:
        for name, call in calls.items():
            began = time.perf_counter()
            server.result_of(call())
            times[name].append(time.perf_counter() - began)
            server.spin_for(rng.uniform(0.02, 0.08))
    times["beat"] = np.diff([when for when, _ in server.beats])
    robot.terminate()
    server.stop()
    server.node.destroy_node()
    return {name: 1e3 * np.array(seconds) for name, seconds in times.items()}


def main():
    print(
        "| Work | Goal acknowledged | Clear | `is_path_valid`, 4 m | Over 20 ms | Longest gap in the bond |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name, side, work in CASES:
        with tempfile.TemporaryDirectory() as folder:
            times = measure(Path(folder), side, work)
        beats = times.pop("beat")
        cells = [
            " / ".join(f"{ms:.1f}" for ms in np.percentile(each, (50, 99, 100)))
            for each in times.values()
        ]
        every = np.concatenate(list(times.values()))
        print(
            f"| {name} | {' | '.join(cells)} | {(every > 20).sum()} of {len(every)} | {beats.max():.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
