"""The plugin against each stock planner that it replaces, end to end, in Nav2's own server.

Two servers run at once on Nav2's stock parameter file, and take the same goals by turns.
"""

import array
import itertools
import math
import os
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import rclpy
from ament_index_python.packages import get_package_prefix, get_package_share_path
from geometry_msgs.msg import TransformStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from measuring import Row, cpu_seconds, print_table
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage
from workloads import benchmark_queries, public_map

from astar_planner import GridMap, Pose
from astar_planner.params.parameter_file import sections_of
from astar_planner.params.verbatim_yaml import read_sections, saved
from astar_planner.ros.common.qos import TRANSIENT_LOCAL
from astar_planner.ros.launch.nav2_parameters import fill_in, use_our_plugin

SHARED = Path(os.environ["SHARED"])
CLIENT = Path(__file__).parents[1] / "build/nav2_client/client"
SIDES = "stock", "ours"
PLANNERS = {
    "NavFn": {"plugin": "nav2_navfn_planner::NavfnPlanner"},
    "Smac2D": {"plugin": "nav2_smac_planner::SmacPlanner2D", "cost_travel_multiplier": 2.0},
    "SmacHybrid": {"plugin": "nav2_smac_planner::SmacPlannerHybrid"},
}
PAUSE_SECONDS, IDLE_SECONDS = 0.05, 10


class StandingRobot(Node):
    """Publishes the map, TF at 20 Hz, and a scan that sees nothing at 5 Hz."""

    def __init__(self, grid: GridMap, pose: Pose) -> None:
        super().__init__("robot")
        message = OccupancyGrid(data=array.array("b", grid.data.tobytes()))
        info, message.header.frame_id = message.info, "map"
        info.width, info.height, info.resolution = grid.width, grid.height, grid.resolution
        info.origin.position.x, info.origin.position.y = grid.origin[:2]
        self.create_publisher(OccupancyGrid, "map", TRANSIENT_LOCAL).publish(message)
        link = TransformStamped(child_frame_id="base_link")
        link.header.frame_id = "map"
        link.transform.translation.x, link.transform.translation.y = pose[:2]
        scan = LaserScan(angle_increment=math.tau / 360, range_max=3.5, ranges=[math.inf] * 360)
        scan.header.frame_id = "base_link"
        self.repeat("tf", TFMessage(transforms=[link]), link.header, 0.05)
        self.repeat("scan", scan, scan.header, 0.2)

    def repeat(self, topic: str, message: object, header: object, period: float) -> None:
        publisher = self.create_publisher(type(message), topic, 10)

        def publish() -> None:
            header.stamp = self.get_clock().now().to_msg()
            publisher.publish(message)

        self.create_timer(period, publish)


@contextmanager
def running_server(robot: Node, side: str, planners: list[str]):
    sections = read_sections(get_package_share_path("nav2_bringup") / "params/nav2_params.yaml")
    fill_in(sections, {"KEEPOUT_ZONE_ENABLED": False, "SPEED_ZONE_ENABLED": False})
    [server] = sections_of(sections, "planner_server")
    del server["GridBased"]
    server |= {"planner_plugins": planners} | {name: dict(PLANNERS[name]) for name in planners}
    sections_of(sections["global_costmap"], "global_costmap")[0]["map_topic"] = "/map"
    if side == "ours":
        use_our_plugin(sections)
    executable = Path(get_package_prefix("nav2_planner"), "lib/nav2_planner/planner_server")
    options = ["-r", f"__ns:=/{side}", "--params-file", saved({side: sections})]
    with subprocess.Popen([executable, "--ros-args", *options, "--log-level", "fatal"]) as process:
        client = robot.create_client(ChangeState, f"/{side}/planner_server/change_state")
        try:
            client.wait_for_service()
            time.sleep(1)
            for transition in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
                if not client.call(
                    ChangeState.Request(transition=Transition(id=transition))
                ).success:
                    raise SystemExit(f"the {side} server does not start")
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def compare(
    robot: Node, planners: list[str], queries: list[tuple[Pose, Pose]]
) -> tuple[dict[str, Row], Row]:
    """Each planner's times, and what the two servers take of the computer afterwards."""
    answers = {planner: [] for planner in planners}
    with ExitStack() as stack:
        pids = [stack.enter_context(running_server(robot, side, planners)) for side in SIDES]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        client = stack.enter_context(subprocess.Popen([CLIENT], **pipes))
        time.sleep(2)
        for planner, (start, goal), side in itertools.product(planners, queries, SIDES):
            time.sleep(PAUSE_SECONDS)
            action = f"/{side}/compute_path_to_pose"
            print(action, planner, *start, *goal, file=client.stdin, flush=True)
            answers[planner].append(client.stdout.readline().split())
        before = np.array([cpu_seconds(pid) for pid in pids])
        time.sleep(IDLE_SECONDS)
        idle = 100 * ([cpu_seconds(pid) for pid in pids] - before) / IDLE_SECONDS
        resources = {
            "idle % of a core": "{:.1f}, {:.1f}".format(*idle),
            "resident MB": "{:.0f}, {:.0f}".format(*map(resident_mb, pids)),
        }
    return {planner: times_of(answers[planner]) for planner in planners}, resources


def times_of(answers: list[list[str]]) -> Row:
    times, lengths = np.array(answers, float).reshape(-1, 2, 2).transpose(2, 1, 0)
    stock, ours = np.percentile(times, [50, 95], axis=1).T
    both = ~np.isnan(lengths).any(axis=0)
    return {
        "stock ms": "{:.1f} / {:.1f}".format(*stock),
        "plugin ms": "{:.1f} / {:.1f}".format(*ours),
        "times faster": "{:.1f} / {:.1f}".format(*stock / ours),
        "solved": "{}, {}".format(*(~np.isnan(lengths)).sum(axis=1)),
        "length / stock's": f"{lengths[1, both].sum() / lengths[0, both].sum():.3f}",
    }


def main() -> None:
    rclpy.init()
    executor, rows, resources = rclpy.executors.SingleThreadedExecutor(), [], []
    spinning = threading.Thread(target=executor.spin)
    spinning.start()
    try:
        for name in ("depot", "warehouse"):
            queries = benchmark_queries(SHARED, name)
            executor.add_node(robot := StandingRobot(public_map(SHARED, name), queries[0][0]))
            times, with_all = compare(robot, list(PLANNERS), queries)
            _, with_navfn = compare(robot, ["NavFn"], queries)
            rows += [{"map, planner": f"{name}, {key}"} | row for key, row in times.items()]
            resources += [
                {"map, planners": f"{name}, all three"} | with_all,
                {"map, planners": f"{name}, NavFn alone"} | with_navfn,
            ]
            executor.remove_node(robot)
            robot.destroy_node()
    finally:
        executor.shutdown()
        spinning.join()
    print_table("The plugin against stock", rows)
    print_table("Stock, and the plugin", resources)


if __name__ == "__main__":
    main()
