"""`load_graph`: picks the reader by the file's suffix, and names the file in any error."""

import os
from collections.abc import Callable
from pathlib import Path

from astar_planner.errors import MapError
from astar_planner.graphs.geojson import read_geojson
from astar_planner.graphs.roads import read_graphml, read_osm
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.maps.files import check_file, reading
from astar_planner.maps.geojson_values import MAX_BYTES

# The reader, and the most bytes that a file may have.
_FORMATS: dict[tuple[str, ...], tuple[Callable[[Path], RouteGraph], int]] = {
    (".geojson", ".json"): (read_geojson, MAX_BYTES),
    (".graphml",): (read_graphml, 1 << 30),
    (".osm", ".osm.gz", ".osm.bz2", ".pbf"): (read_osm, 2 << 30),
}
_SUFFIXES = sum(_FORMATS, ())


def load_graph(path: str | os.PathLike[str]) -> RouteGraph:
    """Reads a Nav2 route graph in GeoJSON, an OSMnx GraphML file, or an OpenStreetMap extract.

    Raises:
        MapError: With one line that names the file and the cause.
    """
    with reading(path) as file:
        for suffixes, (read, max_bytes) in _FORMATS.items():
            if file.name.lower().endswith(suffixes):
                check_file(file, max_bytes)
                try:
                    return read(file)
                except ImportError as error:
                    raise MapError(
                        f"reading it needs {error.name}: pip install {error.name}, "
                        "or install astar_planner with its extra [roads]"
                    ) from error
        raise MapError(f"a graph's name must end in {', '.join(_SUFFIXES)}")


def is_graph(file: Path) -> bool:
    """Whether the file's suffix is that of a graph."""
    return file.name.lower().endswith(_SUFFIXES)
