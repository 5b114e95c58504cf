"""Moving AI scenario files: https://movingai.com/benchmarks/formats.html"""

import math
import re
from pathlib import Path
from typing import NamedTuple

from astar_planner.errors import MapError
from astar_planner.geometry import Pose
from astar_planner.maps.files import check_file, reading
from astar_planner.maps.grid_map import GridMap

MAX_BYTES = 64 << 20
_NUMBERS = 7  # after the name of the map
_RELATIVE_ROUNDING = 1e-5  # most files give six significant digits
_TWO_DECIMALS = re.compile(r"\d+\.\d\d")  # as every length is in the older ones


class ScenarioQuery(NamedTuple):
    """One line of a scenario. Each x is a column, and each y a row counted from the top."""

    line: int
    start_x: int
    start_y: int
    goal_x: int
    goal_y: int
    optimum: float  # in cells
    rounding: float  # the most by which the file's rounding may have changed `optimum`

    def endpoints_on(self, grid: GridMap) -> tuple[Pose, Pose]:
        """The centres of its start's and its goal's cell."""
        cells = (self.start_x, self.start_y), (self.goal_x, self.goal_y)
        start, goal = (Pose(*grid.centre_of((x, grid.height - 1 - y))) for x, y in cells)
        return start, goal


def read_scenario(path: Path, grid: GridMap) -> list[ScenarioQuery]:
    """Reads the queries. A bad line, or one for another map, raises a MapError that names it."""
    with reading(path) as file:
        check_file(file, MAX_BYTES)
        queries, is_coarse = [], True
        with file.open(encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, start=1):
                # Counted from the end, as the map's name may hold spaces.
                words = line.rsplit(maxsplit=_NUMBERS)
                if words and words[0].lower() != "version":
                    try:
                        queries.append(_query(number, words, grid))
                    except MapError as error:
                        raise MapError(f"line {number}: {error}") from None
                    is_coarse = is_coarse and bool(_TWO_DECIMALS.fullmatch(words[-1]))
        if not queries:
            raise MapError("it holds no queries")
    if is_coarse:
        return [query._replace(rounding=query.rounding + 0.005) for query in queries]
    return queries


def _query(line: int, words: list[str], grid: GridMap) -> ScenarioQuery:
    try:
        bucket_and_name, *indices, length = words
        _bucket, _name = bucket_and_name.split(maxsplit=1)
        width, height, start_x, start_y, goal_x, goal_y = (
            int(index.removesuffix(".0")) for index in indices
        )
        optimum = float(length)
    except ValueError:
        raise MapError(
            "it must be UTF-8 text that holds a bucket, a map's name, six whole numbers and a "
            "length such as 2.5, with tabs between"
        ) from None
    size, cells = (width, height), (start_x, start_y, goal_x, goal_y)
    if size != (grid.width, grid.height):
        raise MapError(
            f"it is for a map of {size[0]} x {size[1]}, not {grid.width} x {grid.height}"
        )
    if not all(0 <= index < limit for index, limit in zip(cells, size * 2, strict=True)):
        raise MapError("its start or its goal is off the map")
    if not 0 <= optimum < math.inf:
        raise MapError(f"its length must be 0 or more, got {length}")
    return ScenarioQuery(line, *cells, optimum, _RELATIVE_ROUNDING * optimum)
