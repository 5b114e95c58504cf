"""Brings up the installed Nav2 with astar_planner as its planner.

Any further argument, such as use_composition or keepout_mask, goes to Nav2's bringup_launch.py.
"""

import shlex

from launch.actions import GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import SetParameter
from launch_ros.substitutions import ExecutableInPackage

from astar_planner.params.verbatim_yaml import read_sections, saved
from astar_planner.ros.launch.actions import (
    PACKAGE,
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
    plan_beyond_map,
    use_our_plugin,
)
from launch import Action, LaunchContext, LaunchDescription

PLACEHOLDERS = {
    "KEEPOUT_ZONE_ENABLED": "use_keepout_zones",
    "SPEED_ZONE_ENABLED": "use_speed_zones",
}
# The lifecycle manager waits for ever if it calls a server that is still restarting. Nav2's 4 s
# are enough for its own to respawn, but not for a Python one.
RESPAWN_BOND_TIMEOUT = 10.0


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            argument("map", "", "map_server YAML file; not needed with slam:=true"),
            argument("params_file", "", "Your nav2_params.yaml; if not given, Nav2's own"),
            argument("slam", "false", "Map with slam_toolbox, instead of localising"),
            argument("namespace", "", "Namespace of the nodes, topics and TF"),
            argument("use_sim_time", "false", "Take the time from /clock"),
            argument("use_respawn", "false", "Restart a server that dies, if not composed"),
            argument("server", "false", "Run our planner_server and costmap, not the plugin"),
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
        **{name: str(is_on(context, name)) for name in ("slam", "use_sim_time", "use_respawn")},
    }
    fill_in(sections, {word: is_on(context, name) for word, name in PLACEHOLDERS.items()})
    if is_on(context, "slam"):
        plan_beyond_map(sections)
    actions = []
    if is_on(context, "server"):
        allow_more_time(sections)
        arguments |= _in_the_stock_servers_place(context)
        if is_on(context, "use_respawn"):
            actions.append(SetParameter("bond_timeout", RESPAWN_BOND_TIMEOUT))
    elif share(PACKAGE, "plugins.xml").exists():
        use_our_plugin(sections)
    else:
        raise RuntimeError("astar_planner was built without Nav2: run colcon build again")
    arguments["params_file"] = str(saved(sections))
    stock = PythonLaunchDescriptionSource(str(share("nav2_bringup", "launch", "bringup_launch.py")))
    actions.append(IncludeLaunchDescription(stock, launch_arguments=arguments.items()))
    return [GroupAction(actions)]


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
