"""Saves a `PlanningRequest` as a ZIP file, and loads it. docs/desk.md describes the format."""

import dataclasses
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import LETHAL
from astar_planner.costmap.layers.arrays import LayerArrays
from astar_planner.errors import MapError
from astar_planner.geometry import as_pose
from astar_planner.maps.files import check_file, in_units, reading
from astar_planner.maps.grid_map import GridMap, check_size
from astar_planner.navigation.request import Nav2Rules, PlanningRequest, PlanningSetup, costmap_for
from astar_planner.navigation.saved_site import (
    geometry_as_json,
    grid_from_json,
    site_as_json,
    site_from_json,
)
from astar_planner.planners.waypoints import check_waypoint_count
from astar_planner.settings import CostmapSettings, RobotSettings, Rule, Settings
from astar_planner.site_files import load_site

FORMAT, VERSION, SUFFIX = "astar_planner request", 1, ".zip"
MAX_BYTES, MAX_HEADER_BYTES = 1 << 30, 64 << 20
_HEADER = "request.json"
_SENSED_OBSTACLE = 2
_FILES = {
    "route_graph": "lanes",
    "speed_mask": "speed_zones",
    "one_way_zones": "one_way_zones",
    "lattice_filepath": "lattice",
}
# What those hold goes into the file, so their paths on the robot are of no use to others.
_NO_FILES = dict.fromkeys((*_FILES, "route_graph_origin", "closed_edges"), "")
_NEED_THEIR_FILE = {
    "route_graph": ("route_graph_origin", "closed_edges"),
    "speed_mask": ("speed_mask_base", "speed_mask_multiplier", "speed_mask_type"),
}
_SET_THE_COSTS = (RobotSettings.rules() | CostmapSettings.rules()).keys() - {"allow_unknown"}
_SIDE = Rule("Of a map", int, limits=(1, 1e9), unit="cells")
_QUICK = 1  # compression level, since a node waits for it
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    OverflowError,
)


def is_request(file: Path) -> bool:
    """Whether the file's suffix is that of a saved request."""
    return file.suffix.lower() == SUFFIX


def write_request(request: PlanningRequest, file: BinaryIO) -> None:
    """With the layers that it has kept, or else the present ones. Any thread may call this."""
    setup = request.setup
    grid, sensed, least_costs = request.layers.get() if request.layers else setup.costmap.layers()
    settings = setup.settings.values_of(Settings)
    site = setup.site or load_site(setup.settings)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "start": request.start,
        "goals": request.goals,
        "map": geometry_as_json(grid),
        "settings": {name: _as_json(value) for name, value in settings.items()} | _NO_FILES,
        "replans": setup.replans,
        "nav2": setup.nav2 and setup.nav2._asdict(),
    } | site_as_json(site)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=_QUICK) as archive:
        archive.writestr(_HEADER, json.dumps(header, indent=1))
        archive.writestr("map.bin", grid.data.tobytes())
        archive.writestr("sensed.bin", np.minimum(sensed, _SENSED_OBSTACLE).tobytes())
        archive.writestr("zones.bin", least_costs.tobytes())
        if site.speed_zones:
            archive.writestr("speed.bin", site.speed_zones.mask.data.tobytes())


def load_request(
    path: str | os.PathLike[str], changes: Mapping[str, Any] | None = None
) -> PlanningRequest:
    """The request, with `changes` to its settings.

    Raises:
        MapError: With one line that names the file and the cause.
    """
    with reading(path) as file:
        check_file(file, MAX_BYTES)
        try:
            with zipfile.ZipFile(file) as archive:
                return _request_in(archive, changes or {})
        except MapError:
            raise
        except KeyError as error:
            raise MapError(f"it is not a saved request, or is damaged: it lacks {error}") from None
        except _DAMAGE as error:
            raise MapError(f"it is not a saved request, or is damaged: {error}") from None


def _request_in(archive: zipfile.ZipFile, changes: Mapping[str, Any]) -> PlanningRequest:
    header = _header_in(archive)
    check_waypoint_count(len(header["goals"]))
    if not (goals := tuple(as_pose(goal, "a goal") for goal in header["goals"])):
        raise ValueError("it has no goal")
    settings = _settings_in(header, changes)
    # Only what the file holds is used, and never a path that it names.
    site = site_from_json(header, partial(_cells_in, archive, "speed.bin"))
    given = load_site(settings)._asdict()
    site = site._replace(**{part: given[part] for name, part in _FILES.items() if name in changes})
    if site.lanes:
        settings = dataclasses.replace(settings, route_graph=settings.route_graph or "(saved)")
    if site.lattice and settings.planner == "auto":
        settings = dataclasses.replace(settings, planner="lattice")
    nav2, layers = _nav2_rules_in(header, changes), _layers_in(archive, header["map"])
    costmap = costmap_for(GridMap([[0]], layers.grid.resolution), settings, nav2)
    costmap.set_layers(layers)
    setup = PlanningSetup(costmap, settings, bool(header["replans"]), nav2, site)
    return PlanningRequest(setup, as_pose(header["start"], "the start"), goals)


def _header_in(archive: zipfile.ZipFile) -> Any:
    if (member := _member(archive, _HEADER)).file_size > MAX_HEADER_BYTES:
        raise MapError(f"its {_HEADER} is over the limit of {in_units(MAX_HEADER_BYTES)}")
    with archive.open(member) as content:
        header = json.loads(content.read(MAX_HEADER_BYTES))
    if header["format"] != FORMAT:
        raise ValueError(f"its format is not {FORMAT!r}")
    if header["version"] != VERSION:
        raise MapError(
            f"it has version {header['version']!r:.20} of the format, and this release reads "
            f"version {VERSION}: upgrade astar_planner"
        )
    return header


def _settings_in(header: Any, changes: Mapping[str, Any]) -> Settings:
    rules = Settings.rules()
    if unknown := header["settings"].keys() - rules:
        raise MapError(
            f"it has the setting {min(unknown)!r:.80}, which this release lacks: "
            "upgrade astar_planner"
        )
    saved = {name: rules[name].parse(name, value) for name, value in header["settings"].items()}
    for file, names in _NEED_THEIR_FILE.items():
        if file not in changes and (lone := changes.keys() & names):
            raise MapError(f"{min(lone)} cannot change what it holds: give {file} too")
    return Settings(**{**saved, **_NO_FILES, **changes})


def _nav2_rules_in(header: Any, changes: Mapping[str, Any]) -> Nav2Rules | None:
    if not header["nav2"]:
        return None
    nav2 = Nav2Rules(**header["nav2"])
    if nav2.is_plugin and changes.keys() & _SET_THE_COSTS:
        raise MapError(
            "it holds the costs that Nav2 made for its robot, "
            "so only the planner's settings can be changed"
        )
    return nav2._replace(least_padding=changes.get("footprint_padding", nav2.least_padding))


def _layers_in(archive: zipfile.ZipFile, geometry: Any) -> LayerArrays:
    cells, sensed, least_costs = (
        _cells_in(archive, name, geometry) for name in ("map.bin", "sensed.bin", "zones.bin")
    )
    if sensed.max() > _SENSED_OBSTACLE or least_costs.max() > LETHAL:
        raise ValueError("a layer holds a value that is out of range")
    return LayerArrays(grid_from_json(geometry, cells), sensed, least_costs)


def _cells_in(archive: zipfile.ZipFile, name: str, geometry: Any) -> NDArray[np.uint8]:
    width, height = (_SIDE.check(side, geometry[side]) for side in ("width", "height"))
    check_size(width, height)
    if (member := _member(archive, name)).file_size != width * height:
        raise ValueError(f"{name} does not hold {width} x {height} cells")
    with archive.open(member) as content:
        return np.frombuffer(content.read(width * height), np.uint8).reshape(height, width)


def _member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    """It lies in a folder if the request was unpacked, and that folder was packed again."""
    found = [each for each in archive.infolist() if PureWindowsPath(each.filename).name == name]
    if not found:
        raise KeyError(name)
    if len(found) > 1:
        raise MapError(f"it holds {len(found):,} files called {name}; keep one request to a file")
    # Other methods unpack a member whole, however large it proves to be.
    if found[0].compress_type not in _METHODS:
        raise ValueError("it is not compressed by deflate")
    return found[0]


def _as_json(value: object) -> object:
    return "inf" if value == float("inf") else value  # for which JSON has no number
