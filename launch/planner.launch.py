"""Starts planner_node. It never moves a robot, unless follow:=true adds follower_node."""

from launch.actions import OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from astar_planner.ros.launch.actions import argument, file_of, is_on, own_node, rviz, text_of
from astar_planner.sim.presets import PRESETS
from launch import LaunchContext, LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            argument("namespace", "", "Namespace of the nodes, topics and TF"),
            argument("robot", "", "Start from this robot's parameters", ["", *PRESETS]),
            argument("params_file", "", "Parameter file, such as a copy of config/planner.yaml"),
            argument("map", "", "map_server YAML file to publish, if nothing else does"),
            argument("rviz", "false", "Start RViz; closing it ends the launch"),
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
    path = file_of(context, "map")
    own_map = {"map_file": ParameterValue(path, value_type=str)} if path else {}
    nodes = [own_node(context, "planner_node", robot, overrides | own_map, namespace)]
    if is_on(context, "follow"):
        nodes.append(own_node(context, "follower_node", robot, overrides, namespace))
    return [*nodes, *rviz(context, overrides.get("use_sim_time", False), path, namespace)]
