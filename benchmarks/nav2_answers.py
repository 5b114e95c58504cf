"""How long `planner_server` takes to answer while it works, beside the same node at rest.

Run it with `make bench-nav2`, on a real ROS: an emulated test bed's timings mean nothing.
"""

import itertools
import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import print_table

sys.path.append(str(Path(__file__).parents[1] / "test" / "ros"))

import rclpy
from geometry_msgs.msg import PoseStamped
from harness import (
    TRANSIENT_LOCAL,
    goal_message,
    header,
    map_message,
    scan_message,
    transform_message,
)
from nav2_client import CLEAR_ALL, RunningServer, endless_search, floor
from nav2_msgs.action import ComputePathToPose
from nav2_msgs.msg import Costmap
from nav2_msgs.srv import ClearEntireCostmap, IsPathValid
from nav_msgs.msg import OccupancyGrid
from nav_msgs.msg import Path as PathMessage
from rclpy.action import ActionClient
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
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


def rest_of_the_robot(domain, namespace, side, work, done):
    """A process that sends TF and scans, reads the costmap as the smoother does, and gives work."""
    rclpy.init(domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("robot", namespace=namespace)
    tf = node.create_publisher(TFMessage, "tf", 100)
    lidar = node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
    maps = node.create_publisher(OccupancyGrid, "map", TRANSIENT_LOCAL)
    sizes = [0]

    def on_costmap(data):
        done.value += work == "maps" and len(data) != sizes[0]
        sizes[0] = len(data)

    def on_result(future):
        result = future.result().result
        done.value += bool(result.path.poses or result.error_code)

    node.create_subscription(
        Costmap, "global_costmap/costmap_raw", on_costmap, TRANSIENT_LOCAL, raw=True
    )
    client = ActionClient(node, ComputePathToPose, "compute_path_to_pose")
    rng = np.random.default_rng(0)
    node.create_timer(
        0.02, lambda: tf.publish(transform_message("map", "base_link", START, time.time()))
    )
    node.create_timer(0.1, lambda: lidar.publish(scan_message([rng.uniform(2, 2.4), *[0.0] * 359])))

    def ask(goal: PoseStamped, planner_id):
        sent = client.send_goal_async(ComputePathToPose.Goal(goal=goal, planner_id=planner_id))
        sent.add_done_callback(
            lambda handle: handle.result().get_result_async().add_done_callback(on_result)
        )

    if work == "maps":
        messages = itertools.cycle([map_message(shelves(side, turn)) for turn in (0, 1)])
        node.create_timer(1, lambda: maps.publish(next(messages)))
    elif work == "search":
        node.create_timer(1, lambda: ask(goal_message(50, 50), "Car"))
    elif work == "paths":
        node.create_timer(1, lambda: ask(goal_message(95, 95), "GridBased"))
    rclpy.spin(node)


def measure(folder, side, work):
    """Milliseconds for each kind of answer, and between heartbeats; and the jobs that ended."""
    is_search = work == "search"
    server = RunningServer(folder, costmap=STOCK)
    server.wait_until_connected()
    server.manage("configure", "activate")
    server.set("Car.memory_limit", 10_000)
    if is_search:
        server.set("Car.motion_model_for_search", "DUBIN")
    server.load(endless_search() if is_search else shelves(side, 0) * (work != "paths"))
    server.stop_listening()
    processes = multiprocessing.get_context("spawn")
    done = processes.Value("i")
    arguments = int(os.environ["ROS_DOMAIN_ID"]), server.namespace, side, work, done
    robot = processes.Process(target=rest_of_the_robot, args=arguments)
    robot.start()
    clear = server.node.create_client(ClearEntireCostmap, CLEAR_ALL)
    check = server.node.create_client(IsPathValid, "is_path_valid")
    ahead = PathMessage(header=header(), poses=[goal_message(5, 5 - 0.05 * i) for i in range(80)])
    calls = {
        "goal accepted": lambda: server.through_poses.send_goal_async(
            server.type("action.ComputePathThroughPoses").Goal()
        ),
        "clear": lambda: clear.call_async(ClearEntireCostmap.Request()),
        "is_path_valid": lambda: check.call_async(IsPathValid.Request(path=ahead)),
    }
    server.spin_for(5)
    server.beats.clear()
    done.value = 0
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
    finished = done.value
    robot.terminate()
    server.stop()
    server.node.destroy_node()
    return {name: 1e3 * np.array(seconds) for name, seconds in times.items()}, finished


def main():
    rows = []
    for name, side, work in CASES:
        with tempfile.TemporaryDirectory() as folder:
            times, finished = measure(Path(folder), side, work)
        beats, every = times.pop("beat"), np.concatenate(list(times.values()))
        spreads = {
            call: " / ".join(f"{ms:.1f}" for ms in np.percentile(each, (50, 99, 100)))
            for call, each in times.items()
        }
        rows.append(
            {"work": name, "jobs ended": str(finished), **spreads}
            | {"over 20 ms": f"{(every > 20).sum()} of {len(every)}"}
            | {"longest gap between beats": f"{beats.max():.0f}"}
        )
    print_table("Milliseconds to answer: median / 99% / worst", rows)


if __name__ == "__main__":
    main()
