"""The settings that only nodes have, and how each node reads its own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from astar_planner.assembly import build_shape
from astar_planner.control.settings import FollowerSettings
from astar_planner.maps.grid_map import check_size
from astar_planner.navigation.session_interfaces import SessionSettings
from astar_planner.params.parameter_reader import ParameterReader
from astar_planner.perception.observations import SensorSettings
from astar_planner.settings import SettingGroup, ShapeSettings, setting
from astar_planner.sim.presets import PRESETS
from astar_planner.site_files import load_site


@dataclass(frozen=True)
class MapSettings(SettingGroup):
    """How a node reads the map's cells. Changing one of these rebuilds the costmap."""

    track_unknown_space: bool = setting(True, "Keep the map's unknown cells; if off, they are free")


@dataclass(frozen=True)
class _OdometrySettings(SettingGroup):
    odom_frame: str = setting(
        "odom", "Odometry frame, which does not jump when localisation does; used if TF has it"
    )


@dataclass(frozen=True)
class NodeSettings(MapSettings, _OdometrySettings, SessionSettings):
    """All of `planner_node`'s parameters but those of its sensors."""

    map_file: str = setting("", "map_server YAML file to publish on `map`, if nothing else does")
    global_frame: str = setting("map", "TF frame of map_file, or of the rolling window")
    resolution: float = setting(
        0.05, "Side of a cell of the rolling window", limits=(0.005, 10), unit="m"
    )
    map_subscribe_transient_local: bool = setting(
        True, "Subscribe to the map as transient local; turn off if its publisher is volatile"
    )
    subscribe_to_updates: bool = setting(
        True, "Apply partial map updates, from the map's topic with `_updates` added"
    )
    mask_topic: str = setting("keepout_filter_mask", "Topic of the keep-out mask; empty for none")
    speed_filter_info_topic: str = setting(
        "speed_costmap_filter_info",
        "Topic on which Nav2's info server announces a speed mask; empty for none",
    )
    observation_sources: str = setting(
        "scan", "Names of the sensors, with spaces between; empty for none"
    )
    moving_obstacles_topic: str = setting(
        "moving_obstacles", "Topic of tracks from other nodes, as nav_msgs/Odometry; empty for none"
    )
    moving_obstacle_radius: float = setting(
        0.3, "Radius of each track on moving_obstacles_topic", limits=(0, 100), unit="m"
    )
    footprint_clearing_enabled: bool = setting(
        True, "Clear sensed obstacles inside the footprint, which are the robot itself"
    )
    publish_frequency: float = setting(
        1.0,
        "How often a changed costmap is published; 0 for new maps only",
        limits=(0, 100),
        unit="Hz",
    )


@dataclass(frozen=True)
class SourceSettings(SensorSettings):
    """The parameters `NAME.*` of each name in `observation_sources`."""

    topic: str = setting("", "The sensor's topic; empty to use the source's name")
    data_type: str = setting(
        "LaserScan", "The sensor's message type", words=("LaserScan", "PointCloud2")
    )
    sensor_frame: str = setting(
        "", "TF frame of the sensor's origin; empty to use the cloud's frame"
    )


Sources: TypeAlias = Mapping[str, SourceSettings]


def source_names(observation_sources: str) -> list[str]:
    """Splits the parameter into names. Raises a ValueError for one that is not valid."""
    names = observation_sources.split()
    if bad := [name for name in names if not name.replace("-", "_").isidentifier()]:
        raise ValueError(f"observation_sources must be names with spaces between, got {bad}")
    return names


@dataclass(frozen=True)
class ServerSettings(SettingGroup):
    """`planner_server`'s parameters, but for those of each planner."""

    planner_plugins: tuple[str, ...] = setting(
        ("GridBased",), "The planner ids that goals can ask for"
    )
    route_graph: str = setting("", "Lanes for each planner that has no `ID.route_graph` of its own")
    costmap_update_timeout: float = setting(
        1.0,
        "How long a goal waits for a missing map or sensor; with 0, a late sensor is not checked",
        limits=(0, 1e6),
        unit="s",
    )
    allow_partial_planning: bool = setting(
        False, "If a later goal of several fails, return the path to those before it"
    )
    bond_heartbeat_period: float = setting(
        0.1,
        "Wall time between heartbeats to the lifecycle manager; 0 or less for no bond",
        limits=(-1e6, 1e6),
        unit="s",
    )
    autostart_node: bool = setting(False, "Configure and activate without a lifecycle manager")


@dataclass(frozen=True)
class GlobalCostmapSettings(SettingGroup):
    """Those of `global_costmap`'s parameters that `planner_node` has no use for."""

    global_frame: str = setting("map", "TF frame of the map and the paths")
    plugins: tuple[str, ...] = setting(
        ("static_layer", "obstacle_layer", "inflation_layer"), "Names of the costmap's layers"
    )
    filters: tuple[str, ...] = setting((), "Names of the keep-out and speed filters")
    always_send_full_costmap: bool = setting(False, "Publish whole costmaps, and no updates")
    subscribe_to_stamped_footprint: bool = setting(
        False, "The `footprint` topic is a PolygonStamped, not a Polygon"
    )


@dataclass(frozen=True)
class _CmdVelSettings(SettingGroup):
    enable_stamped_cmd_vel: bool = setting(
        False, "`cmd_vel` is a TwistStamped, not a Twist; at start-up only"
    )


@dataclass(frozen=True)
class FollowerNodeSettings(_CmdVelSettings, _OdometrySettings, ShapeSettings, FollowerSettings):
    """All of `follower_node`'s parameters."""

    robot_base_frame: str = setting("base_link", "TF frame of the robot")
    scan_topic: str = setting(
        "scan", "Lidar topic for the collision monitor; empty to drive without one"
    )
    scan_timeout: float = setting(
        1.0, "The robot stops if the latest scan is older than this", limits=(0.01, 60), unit="s"
    )
    pose_timeout: float = setting(
        0.5, "The robot stops if its TF pose is older than this", limits=(0.01, 60), unit="s"
    )


@dataclass(frozen=True)
class SimulatorSettings(_CmdVelSettings):
    """All of `simulator_node`'s parameters."""

    robot: str = setting("turtlebot4", "The robot to simulate", words=tuple(PRESETS))
    map: str = setting("", "map_server YAML file; empty for the built-in warehouse")
    start: str = setting("", "Initial pose, as '[x, y, yaw]'; empty to pick one in free space")
    obstacles: str = setting(
        "",
        "Round obstacles that are not on the map, as '[[x, y, radius], ...]'; add a second x and y "
        "to make one walk to and fro",
    )
    seed: int = setting(
        0, "Random seed for the lidar's noise and the picked start", limits=(0, 2**31)
    )


# One `/**` section often serves all three of these nodes.
SHARED_NAMES = {
    rule.ros_name or name
    for group in (NodeSettings, FollowerNodeSettings, SimulatorSettings)
    for name, rule in group.rules().items()
}


def read_planner_node(read: ParameterReader) -> tuple[NodeSettings, Sources]:
    """Raises a ValueError that names the parameter at fault."""
    settings = read.group(NodeSettings)
    build_shape(settings)  # refuses a bad footprint now, not at the next map
    load_site(settings)  # and likewise a bad graph or zones
    if settings.rolling_window:
        side = 2 * math.ceil(settings.planning_range / settings.resolution)
        try:
            check_size(side, side)
        except ValueError as error:
            raise ValueError(f"planning_range: {error}") from None
    names = source_names(settings.observation_sources)
    return settings, {name: read.under(name).group(SourceSettings) for name in names}


def read_follower_node(read: ParameterReader) -> FollowerNodeSettings:
    """Likewise."""
    settings = read.group(FollowerNodeSettings)
    build_shape(settings)
    return settings
