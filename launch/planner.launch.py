"""Starts planner_node. It never moves a robot, unless follow:=true adds follower_node."""

from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from astar_planner.ros.launch.actions import argument, is_on, own_node, text_of
from astar_planner.sim.presets import PRESETS
from launch import LaunchContext, LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            argument("namespace", "", "Namespace of the nodes, topics and TF"),
            argument("robot", "", "Start from this robot's parameters", ["", *PRESETS]),
            argument("params_file", "", "Parameter file, such as a copy of config/planner.yaml"),
            argument("use_sim_time", "", "Take the time from /clock; if not given, as in the file"),
            argument("follow", "false", "Also start follower_node, which DRIVES THE ROBOT"),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context: LaunchContext) -> list[Node]:
    overrides = {}
    if text_of(context, "use_sim_time"):
        overrides["use_sim_time"] = is_on(context, "use_sim_time")
    robot, namespace = text_of(context, "robot"), text_of(context, "namespace")
    names = ["planner_node", "follower_node"] if is_on(context, "follow") else ["planner_node"]
    return [own_node(context, name, robot, overrides, namespace) for name in names]
