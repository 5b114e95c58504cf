"""Saves a `PlanningRequest` as a ZIP file, and loads it. docs/desk.md describes the format."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from astar_planner.costmap.costs import LETHAL
from astar_planner.costmap.layers.arrays import LayerArrays
from astar_planner.errors import MapError
from astar_planner.geometry import as_pose
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.files import check_file, in_units, reading
from astar_planner.maps.grid_map import GridMap, check_size
from astar_planner.navigation.request import Nav2Rules, PlanningRequest, PlanningSetup, costmap_for
from astar_planner.settings import CostmapSettings, RobotSettings, Settings

FORMAT, VERSION, SUFFIX = "astar_planner request", 1, ".zip"
MAX_BYTES, MAX_HEADER_BYTES = 1 << 30, 64 << 20
_HEADER = "request.json"
_SENSED_OBSTACLE = 2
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
    header = {
        "format": FORMAT,
        "version": VERSION,
        "start": request.start,
        "goals": request.goals,
        "map": {
            "width": grid.width,
            "height": grid.height,
            "resolution": grid.resolution,
            "origin": grid.origin,
        },
        # The graph goes into the file, so its path on the robot is of no use to others.
        "settings": {name: _as_json(value) for name, value in settings.items()}
        | {"route_graph": ""},
        "replans": setup.replans,
        "nav2": setup.nav2 and setup.nav2._asdict(),
        "lanes": setup.lanes and _lanes_as_json(setup.lanes),
    }
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=_QUICK) as archive:
        archive.writestr(_HEADER, json.dumps(header, indent=1))
        archive.writestr("map.bin", grid.data.tobytes())
        archive.writestr("sensed.bin", np.minimum(sensed, _SENSED_OBSTACLE).tobytes())
        archive.writestr("zones.bin", least_costs.tobytes())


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
    # Only the graph within the file is used, and never a path that it names.
    settings = Settings(**{**saved, "route_graph": "(saved)" if header["lanes"] else "", **changes})
    nav2 = Nav2Rules(**header["nav2"]) if header["nav2"] else None
    if nav2 and "footprint_padding" in changes:
        nav2 = nav2._replace(least_padding=changes["footprint_padding"])
    goals = tuple(as_pose(goal, "a goal") for goal in header["goals"])
    if not goals or (len(goals) > 1 and not nav2):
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
    has_lanes = header["lanes"] and "route_graph" not in changes
    lanes = _lanes_from_json(header["lanes"]) if has_lanes else None
    setup = PlanningSetup(costmap, settings, bool(header["replans"]), nav2, lanes)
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


def _lanes_as_json(graph: RouteGraph) -> dict[str, Any]:
    return {
        "points": graph.points.tolist(),
        "edges": np.column_stack([graph.tails, graph.heads]).tolist(),
        "costs": graph.costs.tolist(),
        "closed": np.flatnonzero(graph.is_closed).tolist(),
    }


def _lanes_from_json(lanes: Any) -> RouteGraph:
    points = lanes["points"]
    graph = RouteGraph(range(len(points)), points, lanes["edges"], lanes["costs"])
    graph.is_closed[:] = np.isin(np.arange(len(graph.tails)), lanes["closed"])
    return graph
