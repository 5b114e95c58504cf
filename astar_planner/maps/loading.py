"""`load_map`: picks the reader by the file's suffix, and names the file in any error."""

import os
from pathlib import Path

from astar_planner.maps.files import reading
from astar_planner.maps.grid_map import GridMap
from astar_planner.maps.moving_ai import read_moving_ai


def load_map(path: str | os.PathLike[str]) -> GridMap:
    """Reads a map_server YAML file with its image, or a Moving AI `.map` file.

    Raises:
        MapError: With one line that names the file and the cause.
    """
    with reading(path) as file:
        if is_moving_ai(file):
            return read_moving_ai(file)
        # Pillow and PyYAML are slow to import, and a node that gets its map by topic needs neither.
        from astar_planner.maps.map_server import read_map_server

        return read_map_server(file)


def files_of_map(path: str | os.PathLike[str]) -> list[Path]:
    """The files that `load_map` reads for `path`. Raises a MapError as it does."""
    from astar_planner.maps.map_yaml import read_map_yaml

    with reading(path) as file:
        return [file] if is_moving_ai(file) else [file, read_map_yaml(file).image]


def is_moving_ai(file: Path) -> bool:
    """Whether the file's suffix is that of a Moving AI map."""
    return file.suffix.lower() == ".map"
