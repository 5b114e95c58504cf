"""Makes the calls of Nav2's lifecycle manager and behaviour trees."""

import os
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from harness import RunningPlanner, goal_message, header, map_message, poses_of

pytest.importorskip("nav2_msgs")
if os.environ.get("ROS_DISTRO", "jazzy") != "jazzy":
    pytest.skip("this client speaks Jazzy's nav2_msgs", allow_module_level=True)

from action_msgs.msg import GoalStatus
from as_release import type_in
from bond.msg import Status
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from nav_msgs.msg import Path as PathMessage
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter

SUCCEEDED, ABORTED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED
CANCELED = GoalStatus.STATUS_CANCELED
PARAMETERS = Path(__file__).parents[1] / "nav2_params.yaml"
CLEAR_ALL = "global_costmap/clear_entirely_global_costmap"
STATE_AFTER = {
    "configure": "inactive",
    "activate": "active",
    "deactivate": "inactive",
    "cleanup": "unconfigured",
}


class RunningServer(RunningPlanner):
    """`planner` and `costmap` replace parameters in those sections of the file."""

    plan_qos = 100
    node_name = "planner_server"

    def __init__(self, folder, *ros_arguments, release="jazzy", planner=(), costmap=()):
        self.release = release
        sections = yaml.safe_load(PARAMETERS.read_text())
        sections["planner_server"]["ros__parameters"].update(planner)
        sections["global_costmap"]["global_costmap"]["ros__parameters"].update(costmap)
        file = folder / "nav2_params.yaml"
        file.write_text(yaml.safe_dump({"/*": sections}, sort_keys=False))
        # As from a launch file, whose `name` goes to every node in the process.
        arguments = "--params-file", str(file), "-r", "__node:=planner_server", *ros_arguments
        super().__init__(folder, *arguments, executables=["planner_server"])
        self.beats, self._clients = [], {}
        self.node.create_subscription(Status, "bond", self._on_beat, 100)
        self.to_pose, self.through_poses = (
            ActionClient(self.node, self.type(f"action.{kind}"), name)
            for kind, name in [
                ("ComputePathToPose", "compute_path_to_pose"),
                ("ComputePathThroughPoses", "compute_path_through_poses"),
            ]
        )

    def command(self, executable):
        if self.release == "jazzy":
            return super().command(executable)
        return [str(Path(__file__).with_name("as_release.py")), self.release, executable]

    def type(self, path):
        return type_in(self.release, path)

    def wait_until_connected(self):
        self.wait_for(
            lambda: self.to_pose.server_is_ready() and self.through_poses.server_is_ready()
        )
        super().wait_until_connected()

    def listen(self, kind, topic, qos):
        """The list that the topic's messages go into."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def result_of(self, future):
        self.wait_for(future.done)
        return future.result()

    def ask(self, kind, name, **fields):
        kind = self.type(f"srv.{kind}") if isinstance(kind, str) else kind
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
            self.wait_for(self._clients[name].service_is_ready)
            self.spin_for(0.2)
        return self.result_of(self._clients[name].call_async(kind.Request(**fields)))

    def change_state(self, name):
        transition = Transition(id=getattr(Transition, f"TRANSITION_{name.upper()}"))
        return self.ask(ChangeState, "planner_server/change_state", transition=transition).success

    def state(self):
        return self.ask(GetState, "planner_server/get_state").current_state.label

    def manage(self, *transitions):
        for name in transitions:
            assert self.change_state(name), self.log
            assert self.state() == STATE_AFTER[name]

    def bring_up(self, data, robot=(1, 1, 0), **geometry):
        self.place_robot(*robot)
        self.manage("configure", "activate")
        self.load(data, **geometry)
        return self

    def load(self, data, **geometry):
        self.map.publish(map_message(data, **geometry))
        walls = data >= 65
        self.wait_for_costs(
            lambda costs: costs.shape == data.shape and ((costs == 254) == walls).all()
        )

    def costs(self):
        costmap = self.ask("GetCostmap", "global_costmap/get_costmap").map
        size = costmap.metadata.size_y, costmap.metadata.size_x
        return np.frombuffer(costmap.data, np.uint8).reshape(size)

    def wait_for_costs(self, condition):
        self.wait_for(lambda: self.spin_for(0.05) or condition(self.costs()))

    def set(self, name, value, node="planner_server"):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.ask(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]

    def send(self, goal, start=None, planner_id="GridBased", **fields):
        """The handle of a goal: one pose, or a list of them for the other action."""
        if start is not None:
            fields |= {"start": _stamped(start), "use_start": True}
        if isinstance(goal, list):
            client, request = (
                self.through_poses,
                self.type("action.ComputePathThroughPoses").Goal(**fields),
            )
            if isinstance(request.goals, list):
                request.goals = [_stamped(each) for each in goal]
            else:
                request.goals.header = header()
                request.goals.goals = [goal_message(*each, frame="") for each in goal]
        else:
            client = self.to_pose
            request = self.type("action.ComputePathToPose").Goal(goal=_stamped(goal), **fields)
        request.planner_id = planner_id
        return self.result_of(client.send_goal_async(request))

    def outcome(self, handle):
        response = self.result_of(handle.get_result_async())
        return response.status, response.result

    def route(self, *arguments, **options):
        status, result = self.outcome(self.send(*arguments, **options))
        assert status == SUCCEEDED, (result, self.log)
        return poses_of(result.path)

    def failure(self, *arguments, **options):
        status, result = self.outcome(self.send(*arguments, **options))
        assert (status, result.path.poses) == (ABORTED, [])
        return result.error_code, result.error_msg

    def validity(self, poses, **options):
        path = PathMessage(header=header(), poses=[goal_message(*pose) for pose in poses])
        return self.ask("IsPathValid", "is_path_valid", path=path, **options)

    def _on_beat(self, status):
        self.beats.append((time.monotonic(), status))


def floor(width, height, resolution=0.05):
    return np.zeros((round(height / resolution), round(width / resolution)), np.int8)


def endless_search():
    """Two halls, joined by a passage with corners too sharp for a car that cannot reverse."""
    data = floor(100, 100)
    data[:, 600:700] = 100
    data[500:511, 600:655] = data[500:560, 644:655] = data[549:560, 644:700] = 0
    return data


def _stamped(pose):
    return goal_message(*pose) if isinstance(pose, tuple) else pose
