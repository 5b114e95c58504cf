"""Brings up the installed Nav2 with astar_planner as its planner.

Any further argument, such as autostart or keepout_mask, goes to Nav2's bringup_launch.py.
"""

import shlex

from launch.actions import GroupAction, IncludeLaunchDescription, LogInfo, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterFile
from launch_ros.substitutions import ExecutableInPackage

from astar_planner.ros.launch.actions import (
    PACKAGE,
    RELATIVE_TF,
    argument,
    file_of,
    is_on,
    require,
    share,
    text_of,
)
from astar_planner.ros.launch.nav2_parameters import (
    allow_more_time,
    fill_in,
    parameters_of,
    use_trees,
)
from astar_planner.ros.params.parameter_file import read_sections, saved
from launch import Action, LaunchContext, LaunchDescription

PLACEHOLDERS = {
    "KEEPOUT_ZONE_ENABLED": "use_keepout_zones",
    "SPEED_ZONE_ENABLED": "use_speed_zones",
}
TREES = {
    "default_nav_to_pose_bt_xml": "navigate_to_pose.xml",
    "default_nav_through_poses_bt_xml": "navigate_through_poses.xml",
}


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            argument("map", "", "map_server YAML file; not needed with slam:=true"),
            argument("params_file", "", "Your nav2_params.yaml; if not given, Nav2's own"),
            argument("slam", "false", "Map with slam_toolbox, instead of localising"),
            argument("namespace", "", "Namespace of the nodes, topics and TF"),
            argument("use_sim_time", "false", "Take the time from /clock"),
            argument("side_by_side", "false", "Keep the stock server, and plan on its costmap"),
            *(argument(name, "True", "As in Kilted and Lyrical") for name in PLACEHOLDERS.values()),
            OpaqueFunction(function=_bring_up),
        ]
    )


def _bring_up(context: LaunchContext) -> list[Action]:
    require("nav2_bringup")
    source = file_of(context, "params_file") or share("nav2_bringup", "params", "nav2_params.yaml")
    sections = read_sections(source, join_repeats=False)
    if not sections:
        raise ValueError(f"params_file: {source} holds no sections of parameters")
    namespace = text_of(context, "namespace").strip("/")
    # Nav2 evaluates some of its arguments as Python, so they must read True or False.
    arguments = {
        "map": file_of(context, "map"),
        "namespace": namespace,
        "use_namespace": str(bool(namespace)),
        "slam": str(is_on(context, "slam")),
        "use_sim_time": str(is_on(context, "use_sim_time")),
    }
    allow_more_time(sections)
    fill_in(sections, {word: is_on(context, name) for word, name in PLACEHOLDERS.items()})
    ours = []
    if is_on(context, "side_by_side"):
        ours = _beside_the_stock_server(sections, namespace, is_on(context, "use_sim_time"))
    else:
        arguments |= _in_the_stock_servers_place(context)
    arguments["params_file"] = str(saved(sections))
    stock = PythonLaunchDescriptionSource(str(share("nav2_bringup", "launch", "bringup_launch.py")))
    return [
        GroupAction([IncludeLaunchDescription(stock, launch_arguments=arguments.items())]),
        *ours,
    ]


def _in_the_stock_servers_place(context: LaunchContext) -> dict[str, str]:
    """Puts our executable in front of the stock one's command line, as one would a debugger.

    So it gets just the parameters and remappings that this release of Nav2 gives its own.
    """
    return {
        "launch-prefix": shlex.quote(
            ExecutableInPackage("planner_server", PACKAGE).perform(context)
        ),
        "launch-prefix-filter": "planner_server$",
        "use_composition": "False",  # a Python node cannot be a component
    }


def _beside_the_stock_server(sections: dict, namespace: str, use_sim_time: bool) -> list[Action]:
    trees = {name: str(share(PACKAGE, "behavior_trees", file)) for name, file in TREES.items()}
    notes = [
        LogInfo(
            msg=f"Your {name} stays. To plan with astar_planner, it needs server_name=astar/..."
        )
        for name in use_trees(sections, trees)
    ]
    parameters_of(sections, "planner_server")["use_sim_time"] = use_sim_time
    file = saved({namespace: sections} if namespace else sections)
    server = Node(
        package=PACKAGE,
        executable="side_planner_server",
        namespace=namespace,
        parameters=[ParameterFile(file, allow_substs=True)],
        remappings=RELATIVE_TF,
        output="screen",
    )
    return [*notes, server]
