"""Saves a `PlanningRequest` as a ZIP file, and loads it. docs/desk.md describes the format."""

import dataclasses
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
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
from astar_planner.navigation.saved_site import geometry_as_json, site_as_json, site_from_json
from astar_planner.settings import CostmapSettings, RobotSettings, Settings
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
_QUICK = 1  # compression level, since a node waits for it
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, TypeError, ValueError)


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
        except (*_DAMAGE, AttributeError, OverflowError) as error:
            raise MapError(f"it is not a saved request, or is damaged: {error}") from None


def _request_in(archive: zipfile.ZipFile, changes: Mapping[str, Any]) -> PlanningRequest:
    header = _header_in(archive)
    rules, geometry = Settings.rules(), header["map"]
    if unknown := header["settings"].keys() - rules:
        raise MapError(
            f"it has the setting {min(unknown)!r:.80}, which this release lacks: "
            "upgrade astar_planner"
        )
    saved = {name: rules[name].parse(name, value) for name, value in header["settings"].items()}
    for file, names in _NEED_THEIR_FILE.items():
        if file not in changes and (lone := changes.keys() & names):
            raise MapError(f"{min(lone)} cannot change what it holds: give {file} too")
    settings = Settings(**{**saved, **_NO_FILES, **changes})
    # Only what the file holds is used, and never a path that it names.
    site = site_from_json(header, partial(_cells_in, archive, "speed.bin"))
    given = load_site(settings)._asdict()
    site = site._replace(**{part: given[part] for name, part in _FILES.items() if name in changes})
    if site.lanes:
        settings = dataclasses.replace(settings, route_graph=settings.route_graph or "(saved)")
    if site.lattice and settings.planner == "auto":
        settings = dataclasses.replace(settings, planner="lattice")
    nav2 = Nav2Rules(**header["nav2"]) if header["nav2"] else None
    if nav2 and "footprint_padding" in changes:
        nav2 = nav2._replace(least_padding=changes["footprint_padding"])
    goals = tuple(as_pose(goal, "a goal") for goal in header["goals"])
    if not goals:
        raise ValueError(f"it has {len(goals)} goals")

    check_size(geometry["width"], geometry["height"])
    cells, sensed, least_costs = (
        _cells_in(archive, name, geometry["height"], geometry["width"])
        for name in ("map.bin", "sensed.bin", "zones.bin")
    )
    if sensed.max() > _SENSED_OBSTACLE or least_costs.max() > LETHAL:
        raise ValueError("a layer holds a value that is out of range")
    if (
        nav2
        and nav2.is_plugin
        and changes.keys()
        & (RobotSettings.rules() | CostmapSettings.rules()).keys() - {"allow_unknown"}
    ):
        raise MapError(
            "it holds the costs that Nav2 made for its robot, "
            "so only the planner's settings can be changed"
        )
    grid = GridMap(cells.view(np.int8), geometry["resolution"], geometry["origin"])
    costmap = costmap_for(GridMap([[0]], grid.resolution), settings, nav2)
    costmap.set_layers(LayerArrays(grid, sensed, least_costs))
    setup = PlanningSetup(costmap, settings, bool(header["replans"]), nav2, site)
    return PlanningRequest(setup, as_pose(header["start"], "the start"), goals)


def _header_in(archive: zipfile.ZipFile) -> Any:
    # Other methods unpack a member whole, however large it proves to be.
    if any(member.compress_type not in _METHODS for member in archive.infolist()):
        raise ValueError("it is not compressed by deflate")
    if archive.getinfo(_HEADER).file_size > MAX_HEADER_BYTES:
        raise MapError(f"its {_HEADER} is over the limit of {in_units(MAX_HEADER_BYTES)}")
    with archive.open(_HEADER) as member:
        header = json.loads(member.read(MAX_HEADER_BYTES))
    if header["format"] != FORMAT:
        raise ValueError(f"its format is not {FORMAT!r}")
    if header["version"] != VERSION:
        raise MapError(
            f"it has version {header['version']!r:.20} of the format, and this release reads "
            f"version {VERSION}: upgrade astar_planner"
        )
    return header


def _cells_in(archive: zipfile.ZipFile, name: str, height: int, width: int) -> NDArray[np.uint8]:
    if archive.getinfo(name).file_size != width * height:
        raise ValueError(f"{name} does not hold {width} x {height} cells")
    with archive.open(name) as member:
        return np.frombuffer(member.read(width * height), np.uint8).reshape(height, width)


def _as_json(value: object) -> object:
    return "inf" if value == float("inf") else value  # for which JSON has no number
