"""A TurtleBot3 in Gazebo or for real, with localisation, the planner, the follower and RViz.

With sim:=false this DRIVES A REAL ROBOT, on which turtlebot3_bringup must be running.
"""

import os

from launch.actions import IncludeLaunchDescription, OpaqueFunction, SetEnvironmentVariable
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from astar_planner.ros.launch.actions import (
    argument,
    file_of,
    is_on,
    own_node,
    require,
    rviz,
    share,
    text_of,
)
from launch import Action, LaunchContext, LaunchDescription

_ROBOTS = {"burger": "burger", "burger_cam": "burger", "waffle": "waffle", "waffle_pi": "waffle"}
_SPAWN = {"x": -2.0, "y": -0.5}
# With its defaults, AMCL is up to 11 cm out in Gazebo's world, so that walls look like obstacles
# that the map lacks. These halve that.
_AMCL = {"update_min_d": 0.05, "update_min_a": 0.1, "sigma_hit": 0.1, "max_beams": 120}
_LOCALISATION = ("nav2_map_server", "nav2_amcl", "nav2_lifecycle_manager")


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            argument("model", "", "The robot; if not given, TURTLEBOT3_MODEL", ["", *_ROBOTS]),
            argument("sim", "true", "Start the TurtleBot3 world in Gazebo; false for a real robot"),
            argument("slam", "false", "Map with slam_toolbox, in place of map server and AMCL"),
            argument("map", "", "map_server YAML file; in Gazebo, that of its world if not given"),
            argument("params_file", "", "Parameters to apply over the robot's"),
            argument("rviz", "true", "Start RViz"),
            OpaqueFunction(function=_actions),
        ]
    )


def _actions(context: LaunchContext) -> list[Action]:
    sim, slam, path = is_on(context, "sim"), is_on(context, "slam"), file_of(context, "map")
    if not (sim or slam or path):
        raise RuntimeError("a real robot needs map:=FILE or slam:=true")
    require(
        *(["turtlebot3_gazebo"] if sim else []),
        *(["slam_toolbox"] if slam else _LOCALISATION),
        *([] if slam or path else ["turtlebot3_navigation2"]),
    )
    model = text_of(context, "model") or os.environ.get("TURTLEBOT3_MODEL") or "burger"
    if model not in _ROBOTS:
        raise ValueError(f"TURTLEBOT3_MODEL is {model!r}; give model:= one of {', '.join(_ROBOTS)}")
    clock = {"use_sim_time": sim}
    mapping = {"plan_beyond_map": True} if slam else {}
    actions = [
        own_node(context, "planner_node", _ROBOTS[model], clock | mapping),
        own_node(context, "follower_node", _ROBOTS[model], clock),
    ]
    if sim:
        spawn = {f"{axis}_pose": value for axis, value in _SPAWN.items()}
        actions.append(SetEnvironmentVariable("TURTLEBOT3_MODEL", model))
        actions.append(_include("turtlebot3_gazebo", "turtlebot3_world.launch.py", clock | spawn))
    if slam:
        actions.append(_include("slam_toolbox", "online_async_launch.py", clock))
    else:
        path = path or str(share("turtlebot3_navigation2", "map", "map.yaml"))
        actions += _localisation(path, sim)
    return [*actions, *rviz(context, use_sim_time=sim, map_file="" if slam else path)]


def _localisation(path: str, sim: bool) -> list[Node]:
    # A real robot waits for a 2D Pose Estimate.
    placed = {"set_initial_pose": True, "initial_pose": _SPAWN} if sim else {}
    nodes = [
        ("map_server", {"yaml_filename": ParameterValue(path, value_type=str)}),
        ("amcl", _AMCL | placed),
        ("lifecycle_manager", {"autostart": True, "node_names": ["map_server", "amcl"]}),
    ]
    return [
        Node(
            package=f"nav2_{name}",
            executable=name,
            name=name,
            parameters=[{"use_sim_time": sim, **parameters}],
            output="screen",
        )
        for name, parameters in nodes
    ]


def _include(package: str, file: str, arguments: dict[str, object]) -> IncludeLaunchDescription:
    source = PythonLaunchDescriptionSource(str(share(package, "launch", file)))
    texts = [(name, str(value).lower()) for name, value in arguments.items()]
    return IncludeLaunchDescription(source, launch_arguments=texts)
