"""The launch arguments, nodes and checks that the launch files share."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ament_index_python.packages import PackageNotFoundError, get_package_share_directory
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.conditions import IfCondition
from launch.launch_context import LaunchContext
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from astar_planner.errors import MapWarning
from astar_planner.maps.files import user_path
from astar_planner.maps.loading import load_map
from astar_planner.params.parameter_file import parameters_for, without
from astar_planner.params.verbatim_yaml import read_sections, saved
from astar_planner.ros.launch.rviz_layout import fitted_layout, saved_layout

PACKAGE = "astar_planner"
RELATIVE_TF = [("/tf", "tf"), ("/tf_static", "tf_static")]  # as in Nav2


def argument(
    name: str, default: str, help: str, choices: Iterable[str] = ()
) -> DeclareLaunchArgument:
    """A launch argument."""
    return DeclareLaunchArgument(
        name, default_value=default, description=help, choices=list(choices) or None
    )


def text_of(context: LaunchContext, name: str) -> str:
    """An argument's value."""
    return str(LaunchConfiguration(name).perform(context))


def is_on(context: LaunchContext, name: str) -> bool:
    """The value of an argument that is true or false."""
    return bool(IfCondition(LaunchConfiguration(name)).evaluate(context))


def file_of(context: LaunchContext, name: str) -> str:
    """An argument that names a file, as an absolute path; empty if it was not given."""
    if not (text := text_of(context, name)):
        return ""
    if not (path := user_path(text)).is_file():
        raise FileNotFoundError(f"{name}: there is no file {path}")
    return str(path.absolute())


def require(*packages: str, otherwise: str = "") -> None:
    """Stops the launch before anything starts, with the command that installs what is missing."""
    missing = []
    for package in packages:
        try:
            get_package_share_directory(package)
        except PackageNotFoundError:
            missing.append(package)
    if missing:
        distro = os.environ.get("ROS_DISTRO", "$ROS_DISTRO")
        names = " ".join(f"ros-{distro}-{package.replace('_', '-')}" for package in missing)
        raise RuntimeError(
            f"{', '.join(missing)} not found. Run: sudo apt install {names}{otherwise}"
        )


def share(package: str, *parts: str) -> Path:
    """A file that a package has installed."""
    return Path(get_package_share_directory(package), *parts)


def own_node(
    context: LaunchContext,
    executable: str,
    robot: str,
    overrides: Mapping[str, Any],
    namespace: str = "",
) -> Node:
    """Its parameters: the robot's file, then the argument `params_file`, then `overrides`."""
    parameters: list[Any] = []
    if robot:
        parameters.append(share(PACKAGE, "config", f"{robot}.yaml"))
        if os.environ.get("ROS_DISTRO") == "humble":
            parameters.append({"enable_stamped_cmd_vel": False})
    if params_file := file_of(context, "params_file"):
        # ROS skips a node's section if it is not under the namespace. That would plan for a
        # robot of the wrong size, so read it here.
        sections = read_sections(params_file)
        own = parameters_for(sections, executable, namespace)
        # A value under the node's own name would beat the launch file's, which is given to all.
        parameters.append(saved(without(sections, overrides)) if overrides else Path(params_file))
        if own:
            parameters.append(saved({"/**": {"ros__parameters": own}}))
    return Node(
        package=PACKAGE,
        executable=executable,
        namespace=namespace,
        parameters=[*parameters, dict(overrides)],
        remappings=RELATIVE_TF,
        output="screen",
    )


def rviz(
    context: LaunchContext,
    use_sim_time: bool,
    map_file: str | Path = "",
    namespace: str = "",
    layout_name: str = "planner.rviz",
) -> list[Node]:
    """RViz, if the argument `rviz` asks for it. Closing it ends the launch."""
    if not is_on(context, "rviz"):
        return []
    require("rviz2", otherwise=", or add rviz:=false")
    layout = share(PACKAGE, "config", layout_name)
    if map_file:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", MapWarning)  # the node that reads the map gives them
            layout = saved_layout(fitted_layout(layout, load_map(map_file)))
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=namespace,
            arguments=["-d", str(layout)],
            parameters=[{"use_sim_time": use_sim_time}],
            remappings=RELATIVE_TF,
            on_exit=Shutdown(reason="RViz was closed"),
        )
    ]
