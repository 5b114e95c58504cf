"""Reads recorded pedestrians: rows of frame, person, x and y, as in the ETH and UCY sets."""

import array
import re
from pathlib import Path
from typing import NamedTuple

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
_ROW = re.compile(r"[ \t]*-?\d[\d.e+]*[ \t,;]")  # it starts with a number


class _Layout(NamedTuple):
    delimiter: str | None  # None for any white space
    columns: list[int]  # the cell that holds each of `_COLUMNS`
    width: int  # cells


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
    numbers, layout = array.array("d"), None
    for number, line in enumerate(text.replace('"', "").split("\n"), start=1):
        if not (row := line.partition("#")[0]).strip(" \t,;"):
            continue
        try:
            if not layout and _ROW.match(row):
                layout = _layout_without_header(row)
            if layout and (numbers or re.search(r"\d", row)):
                numbers.extend(_numbers_in(row, layout))
            else:
                layout = layout or _layout_of_header(row)
        except ValueError as error:
            raise MapError(f"line {number}: {error}") from None
    if not numbers:
        raise MapError("it has no rows of frame, person, x and y")
    return np.reshape(numbers, (-1, len(_COLUMNS)))


def _layout_without_header(row: str) -> _Layout:
    """Too few commas to part the cells are decimal commas. Tabs and spaces are often mixed."""
    has_commas = "\t" not in row and row.count(",") >= len(_COLUMNS) - 1
    return _Layout(";" if ";" in row else "," if has_commas else None, [0, 1, 2, 3], len(_COLUMNS))


def _layout_of_header(line: str) -> _Layout | None:
    """None for a title."""
    for delimiter in (";", "\t", ",", None):
        keys = [column_key(cell) for cell in re.sub(r" *[(\[]m[)\]]", "", line).split(delimiter)]
        places = {
            name: [place for place, key in enumerate(keys) if spelling.fullmatch(key)]
            for name, spelling in _COLUMNS.items()
        }
        if places["x"] and places["y"]:
            for name, found in places.items():
                if len(found) != 1:
                    raise ValueError(f"the header needs one column called {name}")
            return _Layout(delimiter, [found[0] for found in places.values()], len(keys))
    return None


def _numbers_in(row: str, layout: _Layout) -> list[float]:
    delimiter, columns, width = layout
    cells = row.split(delimiter)
    if len(cells) <= max(columns) or any(map(str.strip, cells[width:])):
        raise ValueError(
            f"it needs {width} cells, for frame, person, x and y, and has {len(cells)}"
        )
    return [table_number(name, cells[at]) for name, at in zip(_COLUMNS, columns, strict=True)]
