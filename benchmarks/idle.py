"""The processor time that each node takes while it has nothing to do.

Each is compared with a bare rclpy node that subscribes to the same topics and, where Nav2 is
installed, with the stock planner server. They all run at once, and hear the same messages.
"""

import array
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import rclpy
from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from geometry_msgs.msg import TransformStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from measuring import cpu_seconds, print_table
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from astar_planner.params.verbatim_yaml import saved
from astar_planner.ros.common.qos import TRANSIENT_LOCAL

WARM_UP_SECONDS, SECONDS = 5, 15
SERVERS = "stock", "planner_server"
SCENES = {
    "TF at 100 Hz": (False, False),
    "and a clock at 1 kHz": (True, False),
    "and scans at 5 Hz": (True, True),
}
SCAN = {"topic": "/scan", "clearing": True, "data_type": "LaserScan", "max_obstacle_height": 2.0}
COSTMAP = {
    "robot_radius": 0.22,
    "map_topic": "/map",
    "obstacle_layer": {"observation_sources": "scan", "scan": SCAN},
}


def bare_node() -> None:
    rclpy.init()
    node = Node("bare")
    node.create_subscription(TFMessage, "/tf", lambda _: None, 100)
    node.create_subscription(LaserScan, "/scan", lambda _: None, qos_profile_sensor_data)
    with suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
        rclpy.spin(node)


def commands() -> dict[str, list[str]]:
    ours = ("planner_server", "planner_node", "follower_node")
    found = {"bare rclpy": [sys.executable, __file__, "bare"]}
    with suppress(PackageNotFoundError):
        found["stock"] = [f"{get_package_prefix('nav2_planner')}/lib/nav2_planner/planner_server"]
    return found | {name: [sys.executable, "-m", f"astar_planner.ros.{name}"] for name in ours}


@contextmanager
def running(name: str, command: list[str], is_simulated: bool):
    values = {"use_sim_time": is_simulated} | (COSTMAP if name in SERVERS else {})
    options = ["--params-file", saved({"/**": {"ros__parameters": values}}), "--log-level", "fatal"]
    options += ["-r", f"__ns:=/{name}"] if name in SERVERS else []
    with subprocess.Popen([*command, "--ros-args", *options]) as process:
        try:
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


class Robot(Node):
    """Stands in a room of 20 x 20 m. Its lidar sees a wall 2 m away, all round."""

    def __init__(self, is_simulated: bool, has_scans: bool) -> None:
        super().__init__("robot")
        grid = OccupancyGrid(data=array.array("b", bytes(400 * 400)))
        grid.header.frame_id, grid.info.resolution = "map", 0.05
        grid.info.width = grid.info.height = 400
        self.create_publisher(OccupancyGrid, "map", TRANSIENT_LOCAL).publish(grid)
        link = TransformStamped(child_frame_id="base_link")
        link.header.frame_id = "map"
        link.transform.translation.x = link.transform.translation.y = 10.0
        scan = LaserScan(angle_increment=0.01745, range_max=3.5, ranges=[2.0] * 360)
        scan.header.frame_id, clock = "base_link", Clock()
        self._stamps = link.header.stamp, scan.header.stamp, clock.clock
        streams = [("tf", TFMessage(transforms=[link]), 10)]
        streams += [("clock", clock, 1)] * is_simulated + [("scan", scan, 200)] * has_scans
        self._streams = [
            (self.create_publisher(type(m), topic, 10), m, ms) for topic, m, ms in streams
        ]
        self._ticks = 0

    def run_for(self, seconds: float) -> None:
        began = time.monotonic()
        for tick in range(round(1000 * seconds)):
            time.sleep(max(began + tick / 1000 - time.monotonic(), 0))
            now, self._ticks = time.time_ns(), self._ticks + 1
            for stamp in self._stamps:
                stamp.sec, stamp.nanosec = divmod(now, 10**9)
            for publisher, message, period in self._streams:
                if self._ticks % period == 0:
                    publisher.publish(message)

    def activate(self, server: str) -> None:
        client = self.create_client(ChangeState, f"/{server}/planner_server/change_state")
        client.wait_for_service()
        for step in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
            answer = client.call_async(ChangeState.Request(transition=Transition(id=step)))
            while not answer.done():
                self.run_for(0.1)
                rclpy.spin_once(self, timeout_sec=0)
            if not answer.result().success:
                raise SystemExit(f"{server} does not start")


def shares_of_a_core(is_simulated: bool, has_scans: bool) -> dict[str, str]:
    robot = Robot(is_simulated, has_scans)
    with ExitStack() as stack:
        pids = {
            name: stack.enter_context(running(name, command, is_simulated))
            for name, command in commands().items()
        }
        robot.run_for(WARM_UP_SECONDS)
        for server in pids.keys() & SERVERS:
            robot.activate(server)
        robot.run_for(2)
        before = {name: cpu_seconds(pid) for name, pid in pids.items()}
        began = time.monotonic()
        robot.run_for(SECONDS)
        percent = 100 / (time.monotonic() - began)
        shares = {
            name: f"{percent * (cpu_seconds(pid) - before[name]):.1f}" for name, pid in pids.items()
        }
    robot.destroy_node()
    return shares


def main() -> None:
    rclpy.init()
    rows = [
        {"% of a core, with": name} | shares_of_a_core(*scene) for name, scene in SCENES.items()
    ]
    print_table("Idle nodes", rows)


if __name__ == "__main__":
    bare_node() if "bare" in sys.argv else main()
