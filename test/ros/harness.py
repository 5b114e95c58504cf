"""Starts nodes as processes, and talks to them over DDS as any ROS client would."""

import array
import itertools
import math
import os
import re
import signal
import subprocess
import time

import numpy as np
import pytest

ROS_PYTHON = os.environ.get("ASTAR_PLANNER_ROS_PYTHON")
if not ROS_PYTHON:
    reason = os.environ.get("ASTAR_PLANNER_WHY_NO_ROS", "they need a network of their own")
    pytest.skip(f"ROS tests run under `make test`: {reason}", allow_module_level=True)

os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
    ROS_DOMAIN_ID=str(1 + os.getpid() % 100),
    ROS_PYTHON_CHECK_FIELDS="1",  # as Humble always does
)
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

import rclpy  # noqa: E402
from diagnostic_msgs.msg import DiagnosticArray  # noqa: E402
from geometry_msgs import msg as geometry  # noqa: E402
from map_msgs.msg import OccupancyGridUpdate  # noqa: E402
from nav_msgs.msg import OccupancyGrid, Path  # noqa: E402
from rcl_interfaces.srv import GetParameters, SetParameters  # noqa: E402
from rclpy.parameter import Parameter, parameter_value_to_python  # noqa: E402
from rclpy.qos import DurabilityPolicy, QoSProfile  # noqa: E402
from rclpy.time import Time  # noqa: E402
from rosgraph_msgs.msg import Clock  # noqa: E402
from sensor_msgs.msg import LaserScan  # noqa: E402
from std_msgs.msg import Header  # noqa: E402
from tf2_msgs.msg import TFMessage  # noqa: E402

PATIENCE = 60  # seconds; generous, because the test bed may be emulated
TRANSIENT_LOCAL = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_names = (f"/robot{number}" for number in itertools.count())


def header(frame="map", seconds=0.0):
    return Header(frame_id=frame, stamp=Time(nanoseconds=round(seconds * 1e9)).to_msg())


def pose_message(x, y, yaw=0.0):
    return geometry.Pose(
        position=geometry.Point(x=float(x), y=float(y)),
        orientation=geometry.Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2)),
    )


def goal_message(x, y, yaw=0.0, frame="map", seconds=0.0):
    return geometry.PoseStamped(header=header(frame, seconds), pose=pose_message(x, y, yaw))


def map_message(data, resolution=0.05, origin=(0, 0, 0), frame="map"):
    message = OccupancyGrid(header=header(frame))
    message.info.height, message.info.width = data.shape
    message.info.resolution, message.info.origin = resolution, pose_message(*origin)
    message.data = array.array("b", data.astype(np.int8).tobytes())
    return message


def patch_message(column, row, values, frame="map", seconds=0.0):
    message = OccupancyGridUpdate(header=header(frame, seconds), x=column, y=row)
    message.height, message.width = np.shape(values)
    message.data = array.array("b", np.array(values, np.int8).tobytes())
    return message


def scan_message(ranges, frame="base_link", seconds=0.0):
    """Beams evenly round a whole turn, the first straight ahead."""
    return LaserScan(
        header=header(frame, seconds),
        angle_increment=math.tau / len(ranges),
        range_min=0.12,
        range_max=3.5,
        ranges=array.array("f", ranges),
    )


def transform_message(parent, child, pose, seconds=0.0):
    link = geometry.TransformStamped(header=header(parent, seconds), child_frame_id=child)
    link.transform.translation = geometry.Vector3(x=float(pose[0]), y=float(pose[1]))
    link.transform.rotation = pose_message(*pose).orientation
    return TFMessage(transforms=[link])


def poses_of(path):
    return np.array(
        [
            (p.position.x, p.position.y, 2 * math.atan2(p.orientation.z, p.orientation.w))
            for p in (stamped.pose for stamped in path.poses)
        ]
    )


class RunningPlanner:
    """Nodes in a namespace of their own, and a client that records what they publish."""

    plan_qos = TRANSIENT_LOCAL
    expected_error = None  # the one exception that the log may show

    def __init__(self, folder, *ros_arguments, executables=("planner_node",)):
        if not rclpy.ok():
            rclpy.init()
        self.namespace = next(_names)
        self._log = folder / f"{self.namespace[1:]}.log"
        remaps = [f"__ns:={self.namespace}", "/tf:=tf", "/tf_static:=tf_static", "/clock:=clock"]
        arguments = [*ros_arguments, *(word for remap in remaps for word in ("-r", remap))]
        self._executables = executables
        self.processes = [
            self.start_process([ROS_PYTHON, *self.command(name), "--ros-args", *arguments])
            for name in executables
        ]
        self.node = node = rclpy.create_node("client", namespace=self.namespace)
        self.paths, self.costmaps, self.statuses = [], [], []
        self._paths_taken = 0
        self._subscriptions = [
            node.create_subscription(Path, "plan", self.paths.append, self.plan_qos),
            node.create_subscription(
                OccupancyGrid, "costmap", self.costmaps.append, TRANSIENT_LOCAL
            ),
            node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100),
        ]
        self.map = node.create_publisher(OccupancyGrid, "map", TRANSIENT_LOCAL)
        self.goal = node.create_publisher(geometry.PoseStamped, "goal_pose", 10)
        self.initial = node.create_publisher(geometry.PoseWithCovarianceStamped, "initialpose", 10)
        self.tf = node.create_publisher(TFMessage, "tf", 100)
        self.tf_static = node.create_publisher(TFMessage, "tf_static", TRANSIENT_LOCAL)
        self.clock = node.create_publisher(Clock, "clock", 10)

    def command(self, executable):
        return ["-m", f"astar_planner.ros.{executable}"]

    def start_process(self, command):
        environment = os.environ | {"ROS_LOG_DIR": str(self._log.parent)}
        with self._log.open("a") as log:
            return subprocess.Popen(command, stdout=log, stderr=log, env=environment)

    def wait_until_connected(self):
        publishers = [self.tf, self.tf_static]
        if "planner_node" in self._executables:
            publishers += [self.map, self.goal, self.initial]
        self.wait_for(lambda: all(p.get_subscription_count() for p in publishers))
        self.wait_for(lambda: len({s.name for s in self.statuses}) >= len(self.processes))
        self.spin_for(0.5)  # the node's side of each match can come a little later

    def publisher(self, kind, topic, qos=10):
        """A publisher that the node already hears."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait_for(publisher.get_subscription_count)
        self.spin_for(0.5)
        return publisher

    def stop_listening(self):
        """To paths and statuses, which would keep this client from its answers."""
        for subscription in self._subscriptions:
            self.node.destroy_subscription(subscription)

    def _on_diagnostics(self, message):
        own = self.namespace[1:] + "/"
        self.statuses += [status for status in message.status if status.name.startswith(own)]

    @property
    def log(self):
        return self._log.read_text()

    def errors_logged(self):
        """The type of each exception whose traceback is in the log."""
        tracebacks = [
            text
            for text in self.log.split("Traceback")[1:]
            if "the above exception" not in text.lower()  # of a chain, only the last counts
        ]
        # Lines of ROS's own log can come in between.
        found = (re.search(r"^[A-Za-z_][\w.]*", text, re.MULTILINE) for text in tracebacks)
        return {match[0] if match else "unknown" for match in found}

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert all(p.poll() is None for p in self.processes), f"a node died:\n{self.log}"
            assert time.monotonic() < deadline, f"nothing came; the node said:\n{self.log}"
            rclpy.spin_once(self.node, timeout_sec=0.02)
        return result

    def spin_for(self, seconds):
        end = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > end)

    def next_path(self):
        self.wait_for(lambda: len(self.paths) > self._paths_taken)
        self._paths_taken += 1
        return self.paths[self._paths_taken - 1]

    def next_route(self):
        """The poses that replace a blocked path. A search of over 0.2 s first withdraws that."""
        return poses_of(path if (path := self.next_path()).poses else self.next_path())

    def take_paths(self):
        """All that have come and that `next_path` has not given."""
        paths, self._paths_taken = self.paths[self._paths_taken :], len(self.paths)
        return paths

    def assert_no_new_path(self):
        self.spin_for(1)
        assert len(self.paths) == self._paths_taken

    def plan(self, *goal, **stamped):
        self.goal.publish(goal_message(*goal, **stamped))
        return poses_of(self.next_path())

    def status_with(self, words):
        """Waits for a status that says `words`, and forgets it and all before it."""
        found = self.wait_for(
            lambda: [i for i, s in enumerate(self.statuses) if words in s.message]
        )
        status = self.statuses[found[0]]
        del self.statuses[: found[0] + 1]
        return status

    def set_map(self, *arguments, **options):
        known = len(self.costmaps)
        self.map.publish(map_message(*arguments, **options))
        self.wait_for(lambda: len(self.costmaps) > known)

    def obstacles(self):
        """The (column, row) of each obstacle on the latest costmap."""
        costmap = self.costmaps[-1]
        rows, columns = np.divmod(np.flatnonzero(np.array(costmap.data) == 100), costmap.info.width)
        return set(zip(columns.tolist(), rows.tolist(), strict=True))

    def place_robot(self, *pose):
        self.tf_static.publish(transform_message("map", "base_link", pose))

    def set_initial_pose(self, *pose):
        message = geometry.PoseWithCovarianceStamped(header=header())
        message.pose.pose = pose_message(*pose)
        self.initial.publish(message)

    def call(self, service, name, request, node="planner_node"):
        client = self.node.create_client(service, f"{node}/{name}")
        self.wait_for(client.service_is_ready)
        self.spin_for(0.1)
        future = client.call_async(request)
        self.wait_for(future.done)
        return future.result()

    def get_parameter(self, name, node):
        answer = self.call(
            GetParameters, "get_parameters", GetParameters.Request(names=[name]), node
        )
        return parameter_value_to_python(answer.values[0])

    def set_parameter(self, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call(SetParameters, "set_parameters", request).results[0]

    def stop(self, number=signal.SIGINT):
        """Signals the nodes, and returns their exit statuses."""
        for process in self.processes:
            process.send_signal(number)
        try:
            return [process.wait(PATIENCE) for process in self.processes]
        finally:
            for process in self.processes:
                process.kill()


@pytest.fixture
def start_planner(tmp_path):
    yield from starting_in(tmp_path)


@pytest.fixture(scope="module")
def start_shared_planner(tmp_path_factory):
    yield from starting_in(tmp_path_factory.mktemp("shared"))


def starting_in(folder):
    """Yields a function that starts nodes, and then shows that Ctrl-C ends them cleanly."""
    started = []

    def start(*ros_arguments, kind=RunningPlanner, **options):
        started.append(kind(folder, *ros_arguments, **options))
        started[-1].wait_until_connected()
        return started[-1]

    yield start
    statuses = [planner.stop() for planner in started]
    for planner, status in zip(started, statuses, strict=True):
        planner.node.destroy_node()
        assert not any(status), planner.log
        assert planner.errors_logged() <= {planner.expected_error}, planner.log
