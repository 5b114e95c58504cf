"""The settings of a site: its lanes, its traffic rules and its docks."""

from dataclasses import dataclass

from astar_planner.settings.rules import SettingGroup, setting


@dataclass(frozen=True)
class LaneSettings(SettingGroup):
    """The route graph that paths keep to."""

    route_graph: str = setting("", "GeoJSON file of lanes that paths must follow; empty for none")
    route_graph_origin: str = setting(
        "",
        "Pose of the graph's frame in the map's, as '[x, y, yaw]'; empty to ask TF",
        holds_numbers=True,
    )
    closed_edges: str = setting(
        "", "Ids of the graph's edges that are closed, as '12, 13'", holds_numbers=True
    )
    lane_corridor_width: float = setting(
        2.5,
        "Width about a lane within which the robot's centre may pass obstacles and round corners",
        limits=(0, 50),
        unit="m",
    )


@dataclass(frozen=True)
class TrafficSettings(SettingGroup):
    """What `TrafficRules` are made from."""

    keep_to: str = setting(
        "none", "Which part of a corridor to drive in", words=("none", "right", "left", "middle")
    )
    max_corridor_width: float = setting(
        6.0, "Widest place in which keep_to applies", limits=(0.1, 100), unit="m"
    )
    one_way_zones: str = setting("", "GeoJSON file of polygons with a direction; empty for none")
    speed_mask: str = setting("", "map_server YAML file of a speed mask; empty for none")
    speed_mask_type: str = setting(
        "percent",
        "Whether the speed mask's limits are a percentage of the top speed, or in m/s",
        words=("percent", "absolute"),
    )
    speed_mask_base: float = setting(
        100.0,
        "A cell of the speed mask has this limit, plus its value times speed_mask_multiplier",
        limits=(-1e3, 1e3),
    )
    speed_mask_multiplier: float = setting(
        -1.0, "Change in the limit for each unit of a cell's value", limits=(-1e3, 1e3)
    )


@dataclass(frozen=True)
class DockingSettings(SettingGroup):
    """How a goal is approached, and left again."""

    approach_distance: float = setting(
        0.0,
        "Length of a straight into a dock, along the goal's heading; the way out retraces it",
        limits=(0, 100),
        unit="m",
    )
    approach_backwards: bool = setting(False, "Drive the approach_distance backwards")
