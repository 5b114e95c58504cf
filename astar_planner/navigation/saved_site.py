"""The lanes, zones and motion primitives in the header of a saved request."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.grid_map import GridMap
from astar_planner.maps.one_way_zones import OneWayZone, check_zone_count
from astar_planner.maps.speed_zones import SpeedZones
from astar_planner.planners.kinematic.lattice.lattice_file import lattice_from_json
from astar_planner.site_files import Site

_NO_LIMIT = 1e9  # m/s, as JSON has no infinity


def geometry_as_json(grid: GridMap) -> dict[str, Any]:
    """All but its cells."""
    return {name: getattr(grid, name) for name in ("width", "height", "resolution", "origin")}


def grid_from_json(geometry: Any, cells: NDArray[np.uint8]) -> GridMap:
    """The inverse."""
    return GridMap(cells.view(np.int8), geometry["resolution"], geometry["origin"])


def site_as_json(site: Site) -> dict[str, Any]:
    """All but the cells of the speed mask."""
    lanes, speed_zones, one_way_zones, lattice = site
    return {
        "lattice": lattice and lattice.document,
        "lanes": lanes and _lanes_as_json(lanes),
        "speed_zones": speed_zones and _speed_zones_as_json(speed_zones),
        "one_way_zones": [
            {"rings": [r.tolist() for r in zone.rings], "yaw": zone.yaw, "penalty": zone.penalty}
            for zone in one_way_zones
        ],
    }


def site_from_json(header: Any, speed_cells: Callable[[Any], NDArray[np.uint8]]) -> Site:
    """The inverse. `speed_cells` reads the mask, given its geometry."""
    speed_zones, zones = None, header.get("one_way_zones") or []
    if saved := header.get("speed_zones"):
        mask = grid_from_json(saved, speed_cells(saved))
        scale = float(saved["base"]), float(saved["multiplier"]), bool(saved["is_percent"])
        speed_zones = SpeedZones(mask, *scale)
    check_zone_count(len(zones), sum(len(ring) for zone in zones for ring in zone["rings"]))
    return Site(
        _lanes_from_json(header["lanes"]) if header["lanes"] else None,
        speed_zones,
        tuple(OneWayZone(z["rings"][0], z["yaw"], z["penalty"], z["rings"][1:]) for z in zones),
        lattice_from_json(header["lattice"]) if header.get("lattice") else None,
    )


def _speed_zones_as_json(zones: SpeedZones) -> dict[str, Any]:
    scale = {name: getattr(zones, name) for name in ("base", "multiplier", "is_percent")}
    return geometry_as_json(zones.mask) | scale


def _lanes_as_json(graph: RouteGraph) -> dict[str, Any]:
    return {
        "points": graph.points.tolist(),
        "edges": np.column_stack([graph.tails, graph.heads]).tolist(),
        "costs": graph.costs.tolist(),
        "closed": np.flatnonzero(graph.is_closed).tolist(),
        "speed_limits": np.minimum(graph.speed_limits, _NO_LIMIT).tolist(),
    }


def _lanes_from_json(lanes: Any) -> RouteGraph:
    points, limits = lanes["points"], lanes.get("speed_limits", ())
    graph = RouteGraph(
        range(len(points)), points, lanes["edges"], lanes["costs"], speed_limits=limits
    )
    graph.is_closed[:] = np.isin(np.arange(len(graph.tails)), lanes["closed"])
    return graph
