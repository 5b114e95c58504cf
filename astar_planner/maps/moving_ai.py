"""Moving AI benchmark maps: https://movingai.com/benchmarks/formats.html"""

from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from astar_planner.errors import MapError
from astar_planner.maps.files import check_file
from astar_planner.maps.grid_map import FREE, OCCUPIED, GridMap, check_size

MAX_BYTES = 1 << 30
_PASSABLE, _BLOCKED = ".GS", "@OTW"
_TO_OCCUPANCY = str.maketrans(
    _PASSABLE + _BLOCKED, chr(FREE) * len(_PASSABLE) + chr(OCCUPIED) * len(_BLOCKED)
)
_DROP_VALID = str.maketrans("", "", _PASSABLE + _BLOCKED)
_EXTRA_CHARACTERS = 256  # characters that a line may hold besides its cells
_HEADER_LINES = 16


def read_moving_ai(path: Path) -> GridMap:
    """The map with cells of 1 m, the file's top row at the highest y."""
    check_file(path, MAX_BYTES)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        width, height = _read_header(file)
        check_size(width, height)
        data = _read_rows(file, width, height)
        if file.read(width + _EXTRA_CHARACTERS).strip():
            raise MapError(f"the map has more rows than its height of {height}")
    return GridMap(data[::-1], resolution=1.0)


def _read_header(file: TextIO) -> tuple[int, int]:
    header: dict[str, str] = {}
    for _ in range(_HEADER_LINES):
        key, *values = file.readline(_EXTRA_CHARACTERS).lower().split() or [""]
        if key == "map":
            break
        header[key] = " ".join(values)
    else:
        raise MapError("not a Moving AI map in UTF-8: the header has no line 'map'")
    for key in ("width", "height"):
        if not header.get(key, "").isdecimal():
            raise MapError(f"the header needs a line '{key} N', where N is a whole number")
    return int(header["width"]), int(header["height"])


def _read_rows(file: TextIO, width: int, height: int) -> NDArray[np.int8]:
    cells = bytearray()
    for number in range(1, height + 1):
        line = file.readline(width + _EXTRA_CHARACTERS)
        if not line:
            raise MapError(f"the map is truncated: it has {number - 1} of {height} rows")
        row = line.strip()
        if len(row) != width:
            raise MapError(f"row {number} has {len(row)} cells, but the width is {width}")
        if invalid := row.translate(_DROP_VALID):
            raise MapError(
                f"row {number} holds {invalid[0]!r}, which is none of {_PASSABLE + _BLOCKED}"
            )
        cells += row.translate(_TO_OCCUPANCY).encode()
    return np.frombuffer(cells, np.int8).reshape(height, width)
