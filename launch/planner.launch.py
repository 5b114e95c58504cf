"""Starts planner_node. It plans and publishes paths, and never moves a robot."""

from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription


def generate_launch_description() -> LaunchDescription:
    default_file = Path(get_package_share_directory("astar_planner"), "config", "planner.yaml")
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "namespace", default_value="", description="Namespace of the node, topics and TF"
            ),
            DeclareLaunchArgument(
                "params_file", default_value=str(default_file), description="Parameter file"
            ),
            DeclareLaunchArgument(
                "use_sim_time",
                default_value="",
                description="Take the time from /clock; if not given, the parameter file decides",
            ),
            OpaqueFunction(function=_planner_node),
        ]
    )


def _planner_node(context: LaunchContext) -> list[Node]:
    # ROS goes on with the defaults if the file is missing, or if its `planner_node:` section is
    # not under the namespace. That would plan for a robot of the wrong size, so read it here.
    params_file = Path(LaunchConfiguration("params_file").perform(context)).expanduser()
    sections = yaml.safe_load(params_file.read_bytes()) or {}
    own_section = sections.get("planner_node") or sections.get("/planner_node") or {}
    overrides = own_section.get("ros__parameters", {})
    use_sim_time = LaunchConfiguration("use_sim_time")
    if use_sim_time.perform(context):
        overrides["use_sim_time"] = ParameterValue(use_sim_time, value_type=bool)
    return [
        Node(
            package="astar_planner",
            executable="planner_node",
            namespace=LaunchConfiguration("namespace"),
            parameters=[params_file, overrides],
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
            output="screen",
        )
    ]
