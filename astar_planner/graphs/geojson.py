"""Graphs for Nav2's route server (nav2_route, geojson_graph_file_loader.cpp).

As there, an edge runs straight between its nodes, whatever its own geometry.
"""

import json
import math
from pathlib import Path
from typing import Any

from astar_planner.errors import MapError
from astar_planner.graphs.route_graph import RouteGraph


def read_geojson(path: Path) -> RouteGraph:
    """In metres, in the map's frame."""
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise MapError(f"it is not JSON: {error}") from None
    features = document.get("features") if isinstance(document, dict) else None
    if not isinstance(features, list):
        raise MapError("it has no list of 'features'")

    ids, points, frames, edges = [], [], set(), []
    for number, feature in enumerate(features, start=1):
        try:
            geometry, properties = feature["geometry"] or {"type": None}, feature["properties"]
            if geometry["type"] == "Point":
                x, y, *_ = geometry["coordinates"]
                ids.append(_whole(properties["id"]))
                points.append((float(x), float(y)))
                frames.add(str(properties.get("frame") or "map").removeprefix("/"))
            elif geometry["type"] in ("LineString", "MultiLineString"):
                edges.append(
                    (
                        _whole(properties["startid"]),
                        _whole(properties["endid"]),
                        _cost_in(properties),
                    )
                )
        except KeyError as error:
            raise MapError(f"feature {number} has no {error}") from None
        except (TypeError, ValueError, OverflowError) as error:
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


def _whole(value: Any) -> int:
    """GIS programs also save an id as 7.0 or "7"."""
    if not isinstance(value, int) and (value is None or not float(value).is_integer()):
        raise ValueError(f"an id must be a whole number, got {json.dumps(value)}")
    return value if isinstance(value, int) else int(float(value))


def _cost_in(properties: dict[str, Any]) -> float | None:
    """None for its length, which is what Nav2's default scorer overrides a cost with."""
    cost = float(properties.get("cost") or 0)
    is_overridden = str(properties.get("overridable")).lower() in ("true", "1")
    return None if is_overridden or cost == 0 else cost
