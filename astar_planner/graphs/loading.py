"""`load_graph`: picks the reader, and puts the file's name on whatever goes wrong."""

import os
from collections.abc import Callable
from pathlib import Path

from astar_planner.errors import MapError
from astar_planner.graphs.geojson import read_geojson
from astar_planner.graphs.roads import read_graphml, read_osm
from astar_planner.graphs.route_graph import RouteGraph

# The reader, and the most bytes that a file may have.
_FORMATS: dict[tuple[str, ...], tuple[Callable[[Path], RouteGraph], int]] = {
    (".geojson", ".json"): (read_geojson, 64 << 20),
    (".graphml",): (read_graphml, 1 << 30),
    (".osm", ".osm.gz", ".osm.bz2", ".pbf"): (read_osm, 2 << 30),
}
_ENDINGS = sum(_FORMATS, ())


def load_graph(path: str | os.PathLike[str]) -> RouteGraph:
    """Reads a Nav2 route graph in GeoJSON, an OSMnx GraphML file, or an OpenStreetMap extract.

    Raises:
        MapError: With one line that names the file and the cause.
    """
    file = Path(os.path.expanduser(path))
    try:
        for endings, (read, most_bytes) in _FORMATS.items():
            if file.name.lower().endswith(endings):
                if file.stat().st_size > most_bytes:
                    raise MapError(f"it is over the limit of {most_bytes >> 20:,} MiB")
                return read(file)
        raise MapError(f"a graph's name must end in {', '.join(_ENDINGS)}")
    except OSError as error:
        raise MapError(f"{file}: {error.strerror}") from error
    except ImportError as error:
        remedy = f"pip install {error.name}, or install astar_planner with its extra [roads]"
        raise MapError(f"{file}: reading it needs {error.name}: {remedy}") from error
    except MapError as error:
        raise MapError(f"{file}: {error}") from error


def is_graph(file: Path) -> bool:
    """Going by its name."""
    return file.name.lower().endswith(_ENDINGS)
