"""Reads recorded pedestrians: rows of frame, person, x and y, as in the ETH and UCY sets."""

import array
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from astar_planner.errors import MapError
from astar_planner.geometry import Floats
from astar_planner.maps.files import check_file, reading
from astar_planner.maps.table_cells import column_key, table_number
from astar_planner.sim.crowd import FRAMES_A_SECOND, Crowd

MAX_BYTES, MAX_SIDE = 64 << 20, 500.0  # the second in metres
_MAX_SPEED = 8.0  # m/s, in the median
_COLUMNS = {
    "frame": re.compile(r"frame(id|no|number)?"),
    "person": re.compile(r"id|(person|ped|pedestrian|agent|track)(id|no|number)?"),
    "x": re.compile(r"(pos)?x"),
    "y": re.compile(r"(pos)?y"),
}
_ROW = re.compile(r'^[ \t"]*-?\d[\d.e+"]*[ \t,;].*', re.MULTILINE)  # it starts with a number


def load_crowd(path: Path) -> Crowd:
    """Raises a MapError that names the file and the cause."""
    with reading(path) as file:
        check_file(file, MAX_BYTES)
        try:
            rows = _rows_in(file.read_text("utf-8-sig"))
        except UnicodeError:
            raise MapError("it is not UTF-8 text") from None
        speeds = (crowd := Crowd(rows)).speeds()
        if not len(speeds):
            raise MapError("no person is in two frames; the frame comes first, then the person")
        if np.ptp(rows[:, 2:], axis=0).max() > MAX_SIDE:
            raise MapError(
                f"its people are over the limit of {MAX_SIDE:g} m apart; are they in pixels?"
            )
        if (speed := np.median(speeds)) > _MAX_SPEED:
            raise MapError(
                f"its people move at {speed:,.0f} m/s: it needs {FRAMES_A_SECOND} frames a second, "
                "and x and y in metres"
            )
        return crowd


def _rows_in(text: str) -> Floats:
    """Lines above the first row are a title or a header."""
    sample = _ROW.search(text)
    mark = next((mark for mark in ";\t," if sample and mark in sample[0]), "\t")
    delimiter = None if mark == "\t" else mark  # tabs and spaces are often mixed
    numbers, columns, width = array.array("d"), [0, 1, 2, 3], len(_COLUMNS)
    for number, line in enumerate(text.replace('"', "").split("\n"), start=1):
        if not (row := line.partition("#")[0]).strip(" \t,;"):
            continue
        try:
            if numbers or _ROW.match(row):
                numbers.extend(_numbers_in(row.split(delimiter), columns, width))
            elif header := _header_in(re.sub(r"\s*[(\[]m[)\]]", "", row).split(delimiter)):
                columns, width = header
        except ValueError as error:
            raise MapError(f"line {number}: {error}") from None
    if not numbers:
        raise MapError("it has no rows of frame, person, x and y")
    return np.reshape(numbers, (-1, len(_COLUMNS)))


def _header_in(cells: Sequence[str]) -> tuple[list[int], int] | None:
    """Which cell holds each column, and how many cells there are; None for a title."""
    keys = [column_key(cell) for cell in cells]
    places = {
        name: [place for place, key in enumerate(keys) if spelling.fullmatch(key)]
        for name, spelling in _COLUMNS.items()
    }
    if not (places["x"] and places["y"]):
        return None
    for name, found in places.items():
        if len(found) != 1:
            raise ValueError(f"the header needs one column called {name}")
    return [found[0] for found in places.values()], len(keys)


def _numbers_in(cells: list[str], columns: list[int], width: int) -> list[float]:
    if len(cells) <= max(columns) or any(map(str.strip, cells[width:])):
        raise ValueError(
            f"it needs {width} cells, for frame, person, x and y, and has {len(cells)}"
        )
    return [table_number(name, cells[at]) for name, at in zip(_COLUMNS, columns, strict=True)]
