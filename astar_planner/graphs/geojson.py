"""Graphs for Nav2's route server (nav2_route, geojson_graph_file_loader.cpp).

As there, an edge runs straight between its nodes, whatever its own geometry.
"""

import json
import math
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from astar_planner.errors import MapError
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.settings import Rule

_LINES = ("LineString", "MultiLineString")
_AREAS = ("Polygon", "MultiPolygon", "MultiPoint", "GeometryCollection")  # no part of the graph
_GEOMETRY = Rule("GeoJSON's types", str, words=("Point", *_LINES, *_AREAS))
_OVERRIDABLE = Rule("Whether an edge's length replaces its cost", bool)


def read_geojson(path: Path) -> RouteGraph:
    """Reads a graph whose coordinates are in metres, in the map's frame."""
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise MapError(f"it is not JSON: {error}") from None
    features = _members(document).get("features") if isinstance(document, dict) else None
    if not isinstance(features, list):
        raise MapError("it has no list of 'features'")

    ids, points, frames, edges = [], [], set(), []
    for number, feature in enumerate(features, start=1):
        try:
            members = _members(feature)
            geometry, properties = _members(members["geometry"]), _members(members["properties"])
            kind = _GEOMETRY.parse("its type", geometry["type"]) if geometry else None
            if kind == "Point":
                ids.append(_parse_id(properties["id"]))
                points.append(_position(geometry["coordinates"]))
                frames.add(str(properties.get("frame") or "map").strip().removeprefix("/"))
            elif kind in _LINES or (kind is None and properties.get("startid") is not None):
                tail, head = _parse_id(properties["startid"]), _parse_id(properties["endid"])
                edges.append((tail, head, _cost_in(properties)))
        except KeyError as error:
            raise MapError(f"feature {number} has no {error}") from None
        except (TypeError, ValueError, ArithmeticError, RecursionError) as error:
            raise MapError(f"feature {number} is malformed: {error}") from None
    if len(frames) > 1:
        raise MapError(f"its nodes lie in several frames: {', '.join(sorted(frames))}")

    indices = {name: index for index, name in enumerate(ids)}
    ends, costs = [], []
    for tail, head, cost in edges:
        if tail not in indices or head not in indices:
            raise MapError(f"the edge from {tail} to {head} names a node that is not there")
        ends.append((indices[tail], indices[head]))
        costs.append(math.dist(*(points[end] for end in ends[-1])) if cost is None else cost)
    return RouteGraph(ids, points, ends, costs)


def _members(value: Any) -> dict[str, Any]:
    """An object's members, also by lower-case name: some GIS programs save names in capitals."""
    if not isinstance(members := value or {}, dict):
        raise ValueError(f"{value!r:.40} stands where an object in braces belongs")
    return {name.strip().lower(): member for name, member in members.items()} | members


def _position(coordinates: Any) -> tuple[float, float]:
    if not isinstance(coordinates, list) or len(coordinates) < 2:
        raise ValueError(f"a point's coordinates must be [x, y], got {json.dumps(coordinates):.40}")
    return _parse_number("its x coordinate", coordinates[0]), _parse_number(
        "its y coordinate", coordinates[1]
    )


def _parse_number(name: str, value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool):
            return float(value)
    raise ValueError(f"{name} must be a number, got {json.dumps(value):.40}")


def _parse_id(value: Any) -> int:
    """GIS programs also save an id as 7.0 or "7"."""
    with suppress(TypeError, ValueError):
        if float(value).is_integer() and not isinstance(value, bool):
            return int(Decimal(value))  # a float would round a long one
    raise ValueError(f"an id must be a whole number, got {json.dumps(value):.40}")


def _cost_in(properties: dict[str, Any]) -> float | None:
    """An edge's cost, or None if its length counts instead, as with Nav2's default scorer."""
    cost = _parse_number("its cost", properties.get("cost") or 0)
    flag = properties.get("overridable") or 0
    if flag in (0, 1, "0", "1"):
        flag = bool(int(flag))
    return None if cost == 0 or _OVERRIDABLE.parse("overridable", flag) else cost
