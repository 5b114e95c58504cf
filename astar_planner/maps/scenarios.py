"""Moving AI scenario files: https://movingai.com/benchmarks/formats.html"""

import math
import re
from pathlib import Path
from typing import NamedTuple

from astar_planner.errors import MapError
from astar_planner.geometry import Pose
from astar_planner.maps.grid_map import GridMap

MAX_BYTES = 64 << 20
_RELATIVE_ROUNDING = 1e-5  # most files give six significant digits
_TWO_DECIMALS = re.compile(r"\d+\.\d\d")  # as every length is in the older ones


class Query(NamedTuple):
    """One line. Its x is a column, and its y a row from the top."""

    line: int
    start_x: int
    start_y: int
    goal_x: int
    goal_y: int
    optimum: float  # in cells
    rounding: float  # by how much that may be off

    def ends_on(self, grid: GridMap) -> tuple[Pose, Pose]:
        """The centres of its start's and its goal's cell."""
        cells = (self.start_x, self.start_y), (self.goal_x, self.goal_y)
        start, goal = (Pose(*grid.centre_of((x, grid.height - 1 - y))) for x, y in cells)
        return start, goal


def read_scenario(path: Path, grid: GridMap) -> list[Query]:
    """Raises a MapError that names the file and the line, if they are bad or not for `grid`."""
    with path.expanduser().open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise MapError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB")
    rows = [
        (number, words)
        for number, line in enumerate(text.splitlines(), start=1)
        if (words := line.split()) and words[0].lower() != "version"
    ]
    if not rows:
        raise MapError(f"{path} holds no queries")
    is_coarse = all(_TWO_DECIMALS.fullmatch(words[-1]) for _, words in rows)
    queries = []
    for number, words in rows:
        try:
            queries.append(_query(number, words, grid, 0.005 * is_coarse))
        except MapError as error:
            raise MapError(f"{path}, line {number}: {error}") from None
    return queries


def _query(line: int, words: list[str], grid: GridMap, rounding: float) -> Query:
    try:
        # Counted from the end, as the map's name may hold spaces.
        _bucket, _name, *_, width, height, x0, y0, x1, y1, length = words
        size, cells, optimum = (
            (int(width), int(height)),
            list(map(int, (x0, y0, x1, y1))),
            float(length),
        )
    except ValueError:
        raise MapError(
            "it must hold a bucket, a map's name, six whole numbers and a length, with tabs between"
        ) from None
    if size != (grid.width, grid.height):
        raise MapError(
            f"it is for a map of {size[0]} x {size[1]}, not {grid.width} x {grid.height}"
        )
    if not all(0 <= index < limit for index, limit in zip(cells, size * 2, strict=True)):
        raise MapError("its start or its goal is off the map")
    if not 0 <= optimum < math.inf:
        raise MapError(f"its length must be 0 or more, got {length}")
    start_x, start_y, goal_x, goal_y = cells
    return Query(
        line, start_x, start_y, goal_x, goal_y, optimum, rounding + _RELATIVE_ROUNDING * optimum
    )
