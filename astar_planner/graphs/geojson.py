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
from astar_planner.maps.geojson_values import (
    LINES,
    frame_in,
    members_of,
    naming_feature,
    parse_number,
    parse_position,
    parts_of,
    read_features,
)
from astar_planner.settings import Rule

_OVERRIDABLE = Rule("Whether an edge's length replaces its cost", bool)
_PERCENT = Rule("Of the robot's top speed", float, limits=(0, 100), unit="%")
_SPEED = Rule("A speed", float, limits=(0, 1000), unit="m/s")


def read_geojson(path: Path) -> RouteGraph:
    """Reads a graph whose coordinates are in metres."""
    ids, points, frames, edges, edge_ids, limits = [], [], set(), [], [], []
    for number, feature in enumerate(read_features(path), start=1):
        with naming_feature(number):
            kind, geometry, properties = parts_of(feature)
            if kind == "Point":
                ids.append(_parse_id(properties["id"]))
                points.append(parse_position(geometry["coordinates"]))
                frames.add(frame_in(properties))
            elif kind in LINES or (kind is None and properties.get("startid") is not None):
                tail, head = _parse_id(properties["startid"]), _parse_id(properties["endid"])
                edges.append((tail, head, _cost_in(properties)))
                edge_ids.append(_edge_id_in(properties))
                limits.append(_speed_limits_in(properties))
    if len(named := {frame or "map" for frame in frames}) > 1:
        raise MapError(f"its nodes lie in several frames: {', '.join(sorted(named))}")

    indices = {name: index for index, name in enumerate(ids)}
    ends, costs = [], []
    for tail, head, cost in edges:
        if tail not in indices or head not in indices:
            raise MapError(f"the edge from {tail} to {head} names a node that is not there")
        ends.append((indices[tail], indices[head]))
        costs.append(math.dist(*(points[end] for end in ends[-1])) if cost is None else cost)
    frame = max(frames, default="")
    return RouteGraph(ids, points, ends, costs, frame=frame, edge_ids=edge_ids, speed_limits=limits)


def _parse_id(value: Any) -> int:
    """GIS programs also save an id as 7.0 or "7"."""
    with suppress(TypeError, ValueError):
        if float(value).is_integer() and not isinstance(value, bool):
            return int(Decimal(value))  # a float would round a long one
    raise ValueError(f"an id must be a whole number, got {json.dumps(value):.40}")


def _edge_id_in(properties: dict[str, Any]) -> int | None:
    """An edge needs one only to be closed by it."""
    with suppress(ValueError, ArithmeticError):
        return _parse_id(properties.get("id"))
    return None


def _cost_in(properties: dict[str, Any]) -> float | None:
    """An edge's cost, or None if its length counts instead, as with Nav2's default scorer."""
    cost = parse_number("its cost", properties.get("cost") or 0)
    flag = properties.get("overridable") or 0
    if flag in (0, 1, "0", "1"):
        flag = bool(int(flag))
    return None if cost == 0 or _OVERRIDABLE.parse("overridable", flag) else cost


def _speed_limits_in(properties: dict[str, Any]) -> tuple[float, float]:
    """Nav2 has them in `metadata`. A GIS program's table has no such nesting. 0 is no limit."""
    metadata = properties.get("metadata")
    tags = properties | (members_of(metadata) if isinstance(metadata, dict) else {})
    percent = _PERCENT.parse("speed_limit", tags.get("speed_limit") or 100) or 100
    speed = _SPEED.parse("abs_speed_limit", tags.get("abs_speed_limit") or 0)
    # Nav2 reads it as a percentage, but its own sample graph has 0.85.
    return percent if percent <= 1 else percent / 100, speed or math.inf
