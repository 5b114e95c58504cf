"""Roads from OpenStreetMap: its own extracts, and OSMnx's GraphML. The libraries are optional."""

import itertools
from collections.abc import Hashable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from astar_planner.errors import MapError
from astar_planner.graphs.route_graph import RouteGraph

_IMPLIES_ONE_WAY = (("junction", "roundabout"), ("junction", "circular"), ("highway", "motorway"))


def read_graphml(path: Path) -> RouteGraph:
    """Each edge costs its `length`. Nodes are in degrees, unless `crs` names a projection."""
    import networkx

    try:
        graph = networkx.read_graphml(path, force_multigraph=True).to_directed()
    except (ParseError, networkx.NetworkXError, ValueError, LookupError) as error:
        raise MapError(f"it is not GraphML: {error}") from None
    indices = {name: index for index, name in enumerate(graph)}
    points = [
        [_number(data, key, f"node {name}") for key in "xy"]
        for name, data in graph.nodes(data=True)
    ]
    edges = list(graph.edges(data=True))
    crs = str(graph.graph.get("crs", "4326")).lower()
    return RouteGraph(
        [_node_id(name) for name in graph],
        points,
        [(indices[tail], indices[head]) for tail, head, _ in edges],
        [_number(data, "length", f"the edge from {tail} to {head}") for tail, head, data in edges],
        is_geographic="4326" in crs or "longlat" in crs,
    )


def read_osm(path: Path) -> RouteGraph:
    """Every way with a `highway` tag, footpaths too. Each edge costs its length."""
    import osmium

    indices: dict[int, int] = {}
    points: list[tuple[float, float]] = []
    edges: list[tuple[int, int]] = []
    # The library picks the format by suffix, but knows only lower-case ones.
    kind = (
        "pbf" if path.suffix.lower() == ".pbf" else "osm" + path.name.lower().rpartition(".osm")[2]
    )
    try:
        ways = osmium.FileProcessor(osmium.io.File(str(path.absolute()), kind)).with_locations()
        ways.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
        way: Any
        for way in ways.with_filter(osmium.filter.KeyFilter("highway")):
            nodes: list[int | None] = []
            for node in way.nodes:
                if node.ref < 0:
                    raise MapError(
                        "it has negative ids, as an editor gives new nodes: run osmium renumber"
                    )
                if node.location.valid() and node.ref not in indices:
                    indices[node.ref] = len(points)
                    points.append((node.lon, node.lat))
                nodes.append(indices.get(node.ref))  # None beyond the extract's border
            steps = [
                (a, b) for a, b in itertools.pairwise(nodes) if a is not None and b is not None
            ]
            forwards, backwards = _directions(way.tags)
            edges += steps * forwards + [step[::-1] for step in steps] * backwards
    except MapError:
        raise
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise MapError(f"it is no OpenStreetMap extract: {error}") from None
    if not points:
        raise MapError("it has no way with a 'highway' tag, after that way's nodes")
    return RouteGraph(list(indices), points, edges, is_geographic=True)


def _directions(tags: Any) -> tuple[bool, bool]:
    """https://wiki.openstreetmap.org/wiki/Key:oneway"""
    implied = "yes" if any(tags.get(key) == value for key, value in _IMPLIES_ONE_WAY) else "no"
    oneway = tags.get("oneway", implied).lower()
    return oneway not in ("-1", "reverse"), oneway not in ("yes", "true", "1")


def _number(data: dict[str, Any], key: str, owner: str) -> float:
    try:
        return float(data[key])
    except (KeyError, ValueError):
        raise MapError(f"{owner} needs a number called '{key}'") from None


def _node_id(name: str) -> Hashable:
    return int(name) if name.isdecimal() and len(name) < 20 and name == str(int(name)) else name
