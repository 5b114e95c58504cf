"""Translates the `global_costmap` section of Nav2's parameter file into our costmap's settings."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from astar_planner.assembly import build_shape
from astar_planner.costmap.costs import default_inflation_radius
from astar_planner.maps.grid_map import OCCUPIED
from astar_planner.params.node_settings import (
    GlobalCostmapSettings,
    NodeSettings,
    SourceSettings,
    source_names,
)
from astar_planner.params.parameter_reader import ParameterReader
from astar_planner.params.planner_section import USE_THE_PLUGIN
from astar_planner.perception.observations import LAYERS
from astar_planner.settings import Rule

_STOCK_LAYERS = {
    "static_layer": "nav2_costmap_2d::StaticLayer",
    "obstacle_layer": "nav2_costmap_2d::ObstacleLayer",
    "inflation_layer": "nav2_costmap_2d::InflationLayer",
}
_PLUGIN = Rule("Nav2's class for this layer or filter", str)
_TOPIC = Rule("A topic, relative to the robot's namespace", str)
# Kilted's and Lyrical's files hold these words, for their launch files to replace.
_ENABLED = Rule(
    "Whether the layer or filter is in use",
    bool,
    words=("KEEPOUT_ZONE_ENABLED", "SPEED_ZONE_ENABLED"),
)
_THRESHOLD = Rule(
    "Lowest map value that counts as an obstacle; over 100 is 100", int, limits=(1, 1e6)
)
_HEIGHT = Rule("A height in the map's frame", float, limits=(-1e4, 1e4), unit="m")
_VOXELS = Rule("Number of voxels in a column", int, limits=(0, 1000))
_UPDATE_PERIOD = Rule(
    "Longest time allowed between readings; 0 for any", float, limits=(0, 1e6), unit="s"
)
_OVERRIDE = Rule("Let a robot that is within a zone drive out", bool)
_OVERRIDE_COST = Rule(
    "Cost of keep-out cells while the robot drives out of them", int, limits=(0, 255)
)


@dataclass(frozen=True)
class Filter:
    """A keep-out or a speed filter."""

    name: str
    is_enabled: bool
    info_topic: str
    speed_limit_topic: str = ""
    lethal_override_cost: int | None = None


@dataclass
class CostmapSection:
    """The section's settings, sensors, layers and filters."""

    global_costmap: GlobalCostmapSettings
    settings: NodeSettings
    map_topic: str = ""
    sources: dict[str, SourceSettings] = field(default_factory=dict)
    expected_update_periods: dict[str, float] = field(default_factory=dict)  # by source
    keep_out: Filter | None = None
    speed: Filter | None = None
    plugins: dict[str, str] = field(default_factory=dict)  # each layer in use: its class
    sensor_layers: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # what only Nav2's costmap can do

    @property
    def global_frame(self) -> str:
        """The TF frame of the map and the paths."""
        return self.global_costmap.global_frame

    def set(self, **changes: Any) -> None:
        """Replaces fields of `settings`."""
        self.settings = dataclasses.replace(self.settings, **changes)

    def require(
        self, read: ParameterReader, name: str, only: bool | float | str, *same: float
    ) -> None:
        """Notes any other value of an option that would change the costs."""
        limits = None if isinstance(only, bool | str) else (-1e6, 1e6)
        value = read.value(name, Rule(f"Only {only} can be reproduced", type(only), limits), only)
        if value not in (only, *same):
            self.left_out.append(f"{read.prefix}{name}: {value}")


def _without_layers(read: ParameterReader) -> CostmapSection:
    values = read.fields(
        NodeSettings,
        robot_radius=0.1 if read.is_given("plugins") else NodeSettings.robot_radius,
        footprint="[]",
        footprint_padding=0.01,
        robot_base_frame="base_link",
        transform_tolerance=0.3,
        max_pose_age=0.0,
        publish_frequency=1.0,
        avoid_moving_obstacles=True,
        odom_frame="odom",
        moving_obstacles_topic="",
        moving_obstacle_radius=NodeSettings.moving_obstacle_radius,
    )
    settings = NodeSettings(**values, inflation_radius=0.0, mask_topic="")
    build_shape(settings)  # refuses a bad footprint now, not at the next map
    return CostmapSection(read.group(GlobalCostmapSettings), settings)


def read_costmap(read: ParameterReader) -> CostmapSection:
    """Raises a ValueError that names the parameter at fault, or what cannot be reproduced."""
    section = _read_layers(read, skips_bad_sensors=False)
    if section.left_out:
        raise ValueError(
            f"global_costmap has {' '.join(section.left_out[0].split())}, which planner_server "
            f"cannot reproduce. {USE_THE_PLUGIN}"
        )
    return section


def read_known_layers(read: ParameterReader) -> CostmapSection:
    """All of the section that can be reproduced. Its `left_out` lists the rest."""
    return _read_layers(read, skips_bad_sensors=True)


def _read_layers(read: ParameterReader, skips_bad_sensors: bool) -> CostmapSection:
    section = _without_layers(read)
    section.require(read, "rolling_window", False)
    section.require(read, "trinary_costmap", True)
    section.require(read, "use_maximum", False)
    section.require(read, "unknown_cost_value", 255, -1)  # the same byte
    tracks_unknown = not read.is_given("plugins")  # Nav2's default is false, but no stock file's
    threshold = read.value("lethal_cost_threshold", _THRESHOLD, NodeSettings.lethal_cost_threshold)
    section.set(
        lethal_cost_threshold=min(threshold, OCCUPIED),
        **read.fields(NodeSettings, track_unknown_space=tracks_unknown),
    )
    for name in (*section.global_costmap.plugins, *section.global_costmap.filters):
        layer = read.under(name)
        plugin = layer.value("plugin", _PLUGIN, _STOCK_LAYERS.get(name, ""))
        read_layer = _LAYERS.get(plugin.replace("/", "::"))
        # A filter that is off can be toggled on, so its topics must be known.
        if not (_is_enabled(layer) or read_layer in (_keep_out, _speed)):
            continue
        if not read_layer:
            section.left_out.append(f"the layer '{name}' ({plugin or 'no plugin given'})")
        elif plugin in section.plugins.values() and read_layer in (_static, _keep_out, _speed):
            section.left_out.append(f"a second {plugin}, '{name}'")
        else:
            try:
                read_layer(section, layer, read)
                section.plugins[name] = plugin
            except ValueError as error:
                if not (skips_bad_sensors and read_layer in (_obstacles, _voxels)):
                    raise
                section.left_out.append(f"the layer '{name}' ({error})")
    if not section.map_topic:
        section.left_out.append("a costmap without a static layer")
    return section


def _static(section: CostmapSection, layer: ParameterReader, top: ParameterReader) -> None:
    section.require(layer, "footprint_clearing_enabled", False)
    section.map_topic = layer.value("map_topic", _TOPIC, "") or top.value(
        "map_topic", _TOPIC, "map"
    )
    section.set(
        **layer.fields(NodeSettings, map_subscribe_transient_local=True, subscribe_to_updates=False)
    )


def _inflation(section: CostmapSection, layer: ParameterReader, top: ParameterReader) -> None:
    if layer.fields(NodeSettings, "inflate_around_unknown")["inflate_around_unknown"]:
        section.set(inflate_around_unknown=True)
    else:  # otherwise no unknown cell is left for this to act on
        section.require(layer, "inflate_unknown", False)
    section.require(layer, "custom_inscribed_radius", -1.0)
    scaling = 10.0 if top.is_given("plugins") else NodeSettings.cost_scaling_factor
    given = layer.fields(NodeSettings, inflation_radius=0.55, cost_scaling_factor=scaling)
    # Files add a second inflation layer for the filters. We inflate once, with the wider radius.
    auto = default_inflation_radius(build_shape(section.settings))
    radii = given["inflation_radius"], section.settings.inflation_radius
    new, old = (auto if radius == "auto" else radius for radius in radii)
    if new >= old:
        section.set(**given)


def _obstacles(
    section: CostmapSection, layer: ParameterReader, top: ParameterReader, ceiling: float = math.inf
) -> None:
    section.require(layer, "combination_method", 1)
    low = layer.value("min_obstacle_height", _HEIGHT, 0.0)
    high = min(layer.value("max_obstacle_height", _HEIGHT, 2.0), ceiling)
    is_stock = not top.is_given("plugins")
    given = layer.fields(
        NodeSettings,
        observation_sources="scan" if is_stock else "",
        footprint_clearing_enabled=True,
    )
    if not given["footprint_clearing_enabled"]:
        section.set(footprint_clearing_enabled=False)
    number = len(section.sensor_layers)
    if number == LAYERS:
        section.left_out.append(f"more than {LAYERS} obstacle layers, with '{layer.prefix[:-1]}'")
        return
    section.sensor_layers.append(layer.prefix[:-1])
    for name in source_names(given["observation_sources"]):
        read, key = layer.under(name), layer.prefix + name
        section.require(read, "transport_type", "raw")
        section.require(read, "observation_persistence", 0.0)
        source = read.group(
            SourceSettings,
            topic=name,
            layer=number,
            clearing=is_stock,
            inf_is_valid=False,
            obstacle_max_range=2.5,
            raytrace_max_range=3.0,
        )
        lowest = max(source.min_obstacle_height, low)
        section.sources[key] = dataclasses.replace(
            source,
            topic=source.topic or name,
            min_obstacle_height=lowest,
            max_obstacle_height=max(min(source.max_obstacle_height, high), lowest),
        )
        if period := read.value("expected_update_rate", _UPDATE_PERIOD, 0.0):
            section.expected_update_periods[key] = period


def _voxels(section: CostmapSection, layer: ParameterReader, top: ParameterReader) -> None:
    section.require(layer, "mark_threshold", 0)
    section.require(layer, "unknown_threshold", 15)
    voxels = min(layer.value("z_voxels", _VOXELS, 10), 16)  # as many as Nav2 has room for
    height = voxels * layer.value("z_resolution", _HEIGHT, 0.2)
    _obstacles(section, layer, top, layer.value("origin_z", _HEIGHT, 0.0) + height)


def _keep_out(section: CostmapSection, layer: ParameterReader, _: ParameterReader) -> None:
    cost = layer.value("lethal_override_cost", _OVERRIDE_COST, 252)
    overrides_lethal = layer.value("override_lethal_cost", _OVERRIDE, False)
    section.keep_out = _filter(layer, lethal_override_cost=cost if overrides_lethal else None)


def _speed(section: CostmapSection, layer: ParameterReader, _: ParameterReader) -> None:
    section.require(layer, "enable_path_lookahead", False)
    topic = layer.value("speed_limit_topic", _TOPIC, "speed_limit")
    section.speed = _filter(layer, speed_limit_topic=topic)


def _filter(layer: ParameterReader, **rest: Any) -> Filter:
    if not (topic := layer.value("filter_info_topic", _TOPIC, "")):
        raise ValueError(f"{layer.prefix}filter_info_topic must be given")
    return Filter(layer.prefix[:-1], _is_enabled(layer), topic, **rest)


def _is_enabled(layer: ParameterReader) -> bool:
    return bool(layer.value("enabled", _ENABLED, True))


_LAYERS: dict[str, Callable[[CostmapSection, ParameterReader, ParameterReader], None]] = {
    "nav2_costmap_2d::StaticLayer": _static,
    "nav2_costmap_2d::ObstacleLayer": _obstacles,
    "nav2_costmap_2d::VoxelLayer": _voxels,
    "nav2_costmap_2d::InflationLayer": _inflation,
    "nav2_costmap_2d::LegacyInflationLayer": _inflation,
    "nav2_costmap_2d::KeepoutFilter": _keep_out,
    "nav2_costmap_2d::SpeedFilter": _speed,
}
