"""The built-in robot, the planner, the follower and RViz. Click a 2D Goal Pose, and it drives."""

from launch.actions import OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from astar_planner.ros.launch.actions import argument, file_of, own_node, rviz, text_of
from astar_planner.sim.demo_scene import DEMO_MAP
from astar_planner.sim.presets import PRESETS
from launch import LaunchContext, LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            argument("robot", "turtlebot4", "Which robot to simulate", PRESETS),
            argument("map", "", "map_server YAML file; if not given, the built-in warehouse"),
            argument("params_file", "", "Parameters to apply over the robot's"),
            argument("rviz", "true", "Start RViz; false where there is no screen"),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context: LaunchContext) -> list[Node]:
    robot, path = text_of(context, "robot"), file_of(context, "map")
    overrides = {"map": ParameterValue(path, value_type=str)} if path else {}
    return [
        own_node(context, "simulator_node", robot, overrides),
        own_node(context, "planner_node", robot, {}),
        own_node(context, "follower_node", robot, {}),
        *rviz(context, use_sim_time=False, map_file=path or DEMO_MAP),
    ]
