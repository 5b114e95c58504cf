"""The lanes, zones and motion primitives that `Settings` name by their files."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from astar_planner.errors import MapError
from astar_planner.geometry import Pose, as_pose
from astar_planner.graphs.loading import load_graph
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.loading import load_map
from astar_planner.maps.one_way_zones import OneWayZone, load_one_way_zones
from astar_planner.maps.speed_zones import SpeedZones
from astar_planner.planners.kinematic.lattice.lattice_file import load_lattice
from astar_planner.planners.kinematic.lattice.primitives import Lattice
from astar_planner.planners.lanes.lane_planner import check_frame, check_lanes
from astar_planner.planners.planner import Planner
from astar_planner.settings import LaneSettings, Settings, TrafficSettings
from astar_planner.settings.rules import parse_list

_SIDES = ("keep_to", "max_corridor_width")
_CLOSED_EDGES = re.compile(r"[\s,;\[\]]+")


class Site(NamedTuple):
    """What those files hold."""

    lanes: RouteGraph | None = None
    speed_zones: SpeedZones | None = None
    one_way_zones: tuple[OneWayZone, ...] = ()
    lattice: Lattice | None = None

    def in_frame(self, map_frame: str, pose_of: Callable[[str], Pose] | None = None) -> "Site":
        """With the lanes in the map's frame. `pose_of` asks TF where another frame lies in it."""
        if not (self.lanes and self.lanes.frame):
            return self
        if pose_of and self.lanes.frame != map_frame:
            return self._replace(lanes=self.lanes.in_map_frame(pose_of(self.lanes.frame)))
        check_frame(self.lanes, map_frame)
        return self._replace(lanes=self.lanes.in_map_frame(Pose(0, 0)))


def site_of(planner: Planner) -> Site:
    """The one that it plans on."""
    traffic = planner.traffic
    return Site(planner.lanes, traffic.speed_zones, tuple(traffic.one_way_zones), planner.lattice)


def site_key(settings: Settings) -> dict[str, object]:
    """A value that changes whenever `load_site` would give another site."""
    values = settings.values_of(LaneSettings, TrafficSettings)
    values["lattice_filepath"] = settings.lattice_filepath
    return {name: values[name] for name in values.keys() - {*_SIDES, "lane_corridor_width"}}


def load_site(settings: Settings, prefix: str = "") -> Site:
    """Reads and checks the files. An error names the setting, after `prefix`."""
    speed_zones, one_way_zones, lattice = None, [], None
    if settings.speed_mask:
        with _naming(f"{prefix}speed_mask"):
            scale = settings.speed_mask_base, settings.speed_mask_multiplier
            is_percent = settings.speed_mask_type == "percent"
            speed_zones = SpeedZones(load_map(settings.speed_mask), *scale, is_percent)
    if settings.one_way_zones:
        with _naming(f"{prefix}one_way_zones"):
            one_way_zones = load_one_way_zones(settings.one_way_zones)
    if settings.lattice_filepath:
        with _naming(f"{prefix}lattice_filepath"):
            lattice = load_lattice(settings.lattice_filepath)
    return Site(_load_lanes(settings, prefix), speed_zones, tuple(one_way_zones), lattice)


def _load_lanes(settings: Settings, prefix: str) -> RouteGraph | None:
    if not settings.route_graph:
        return None
    with _naming(f"{prefix}route_graph"):
        graph = load_graph(settings.route_graph)
    check_lanes(graph)
    with _naming(f"{prefix}closed_edges"):
        words = filter(None, _CLOSED_EDGES.split(settings.closed_edges))
        graph.close_edges({int(word) if word.isdecimal() else word for word in words})
    if not settings.route_graph_origin.strip():
        return graph
    values = parse_list(settings.route_graph_origin, "route_graph_origin must be '[x, y, yaw]'")
    return graph.in_map_frame(as_pose(values, "route_graph_origin"))


@contextmanager
def _naming(setting: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise MapError(f"{setting}: {error}") from error
