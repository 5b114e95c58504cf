"""Named poses, from a YAML file or a spreadsheet's CSV. docs/site.md shows the layouts."""

import csv
import io
import itertools
import math
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from astar_planner.errors import MapError
from astar_planner.geometry import Pose, planar_pose, rigid_transform
from astar_planner.maps.files import check_file, reading
from astar_planner.maps.table_cells import column_key, table_number
from astar_planner.maps.yaml_text import load_yaml_documents
from astar_planner.navigation.tours.ordering import MAX_STOPS

MAX_BYTES = 1 << 20
_SECTIONS = ("stops", "waypoints", "docks", "locations", "poses", "goals")
_PLACES = ("pose", "position")
_NAMES = ("name", "stop", "station", "location", "waypoint", "label", "id")
_YAW = re.compile(r"(yaw|theta|heading|angle)(deg|degrees|°|rad|radians)?")
_UNREAD_HEADING = re.compile(r"q[zw]|quaternion|rotation|(yaw|theta|heading)(?!tol).+")
_DELIMITERS = ",;\t"
_THOUSANDS = re.compile(r"(?<!\d)[1-9]\d{0,2},\d{3}$")


class Stop(NamedTuple):
    """`has_yaw` is False if the file gives no heading. The pose's is then 0."""

    name: str
    pose: Pose
    has_yaw: bool


def load_stops(path: str | os.PathLike[str]) -> list[Stop]:
    """In the file's order.

    Raises:
        MapError: With one line that names the file and the cause.
    """
    with reading(path) as file:
        if (suffix := file.suffix.lower()) not in (".yaml", ".yml", ".csv", ".tsv", ".txt"):
            raise MapError("a file of stops must be YAML or CSV; save a spreadsheet as CSV UTF-8")
        check_file(file, MAX_BYTES)
        try:
            text = file.read_text("utf-8-sig")
            entries = _yaml_entries(text) if suffix in (".yaml", ".yml") else _csv_entries(text)
            first = itertools.islice(entries, MAX_STOPS + 1)
            stops = [_stop_of(number, *entry) for number, entry in enumerate(first, start=1)]
        except UnicodeError:
            raise MapError("it is not UTF-8 text; save a spreadsheet as CSV UTF-8") from None
        except (ValueError, csv.Error) as error:
            raise MapError(error) from None
        if len(stops) > MAX_STOPS:
            raise MapError(f"it is over the limit of {MAX_STOPS:,} stops")
        if not stops:
            raise MapError("it has no stops")
        return stops


def _csv_entries(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The header is the first row with an x and a y, by whichever delimiter shows one."""
    for delimiter in _DELIMITERS:
        rows = csv.reader(
            io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t"
        )
        if header := next(
            (keys for row in rows if {"x", "y"} <= {*(keys := [*map(column_key, row)])}), None
        ):
            break
    else:
        raise ValueError("it has no header row with the columns x and y, such as name,x,y,yaw")
    if repeated := [key for key in header if _is_read(key) and header.count(key) > 1]:
        raise ValueError(f"it has two columns called {repeated[0]}")
    for row in rows:
        cells = [cell.strip() for cell in row]
        if any(cells[len(header) :]):
            raise ValueError(f"line {rows.line_num} has more cells than the header")
        is_comment = bool(cells) and cells[0].startswith("#") and not any(cells[1:])
        is_total = bool(cells) and column_key(cells[0]) in ("total", "totals")
        if cells and not is_comment and re.match(r"#\s*[^\W\d]", cells[0]):
            raise ValueError(f"line {rows.line_num} starts with #: delete it, or take the # out")
        if any(cells) and not (is_comment or is_total) and [*map(column_key, cells)] != header:
            values = dict(zip(header, cells, strict=False))
            if delimiter == "," and (key := _with_thousands(values)):
                raise ValueError(
                    f"line {rows.line_num}: the comma in {key} may part thousands; "
                    "write its number with no comma"
                )
            yield f"line {rows.line_num}", values


def _with_thousands(values: Mapping[str, str]) -> str | None:
    return next((axis for axis in "xy" if _THOUSANDS.search(values.get(axis, ""))), None)


def _is_read(key: str) -> bool:
    return key in ("x", "y", *_NAMES) or bool(_YAW.fullmatch(key))


def _yaml_entries(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    documents = load_yaml_documents(text, MAX_STOPS)  # `ros2 topic echo` gives one a message
    lists = sum(
        isinstance(each, dict) and any(column_key(key) in _SECTIONS for key in each)
        for each in documents
    )
    if lists > 1:
        raise ValueError(f"it holds {lists} lists of stops; keep one")
    entries = documents[0] if len(documents) == 1 else documents
    is_from_rviz = isinstance(entries, dict) and isinstance(entries.get("waypoints"), dict)
    if isinstance(entries, dict):
        entries = _section_in(entries)
    if isinstance(entries, dict):
        entries = [{name: value} for name, value in entries.items()]
    if not isinstance(entries, list):
        raise ValueError("it must list stops, as in 'dock: [1.5, 2, 0]'")
    for number, entry in enumerate(entries, start=1):
        named = {}
        if isinstance(entry, dict) and len(entry) == 1:
            [(name, value)] = entry.items()
            named, entry = ({}, entry) if column_key(name) in _PLACES else ({"name": name}, value)
        try:
            yield f"stop {number}", _flattened(entry, is_from_rviz) | named
        except ValueError as error:
            raise ValueError(f"stop {number}: {error}") from None


def _section_in(document: dict[str, Any]) -> Any:
    """The one that holds the stops, or else the whole document."""
    _check_frame(values := _members(document, ()))
    rest = {
        k: v for k, v in document.items() if column_key(k) not in ("header", "frame", "frameid")
    }
    if not (sections := [key for key in values if key in _SECTIONS]):
        return rest
    for key, value in rest.items():
        if column_key(key) != sections[0] and (column_key(key) in _SECTIONS or _is_a_stop(value)):
            raise ValueError(f"it has stops both under {sections[0]} and at {key!r:.40}")
    return values[sections[0]]


def _is_a_stop(value: Any) -> bool:
    try:
        return bool(_stop_of(0, "", _flattened(value)))
    except ValueError:
        return False


def _check_frame(values: Mapping[str, Any]) -> None:
    if isinstance(header := values.get("header"), dict):
        values = _members(header, ())
    if (values.get("frame") or values.get("frameid") or "map") not in ("map", "/map"):
        raise ValueError("it names another frame than map")


def _flattened(entry: Any, is_from_rviz: bool = False) -> dict[str, Any]:
    """As a row of a table would have it."""
    if isinstance(entry, dict) and "<<" in entry:
        raise ValueError("write out its values, as << is not read")
    values = _members(entry, ("x", "y", "yaw"))
    while isinstance(pose := values.pop("pose", None), dict):  # twice, with a covariance
        values |= _members(pose, ())
    if pose is not None:  # Nav2's RViz panel has a height there, and its docks a yaw
        values |= _members(pose, ("x", "y", "z" if "orientation" in values else "yaw"))
    values |= _members(values.get("position") or values.get("point") or {}, ("x", "y", "z"))
    if (turn := values.get("orientation")) is not None:
        if isinstance(turn, list) and not (is_from_rviz and isinstance(pose, list)):
            raise ValueError("name the parts of its orientation, as in {z: 0, w: 1}")
        parts = _members(turn, ("w", "x", "y", "z"))  # in the order of Nav2's panel
        quaternion = [_number(f"orientation.{part}", parts.get(part, "0")) for part in "xyzw"]
        values["yaw"] = str(planar_pose(rigid_transform((0, 0, 0), quaternion)).yaw)
    return values


def _members(value: Any, names: tuple[str, ...]) -> dict[str, Any]:
    if isinstance(value, dict):
        if any(name.isdecimal() and not member for name, member in value.items()):
            raise ValueError("write its decimals with a point, as in 1.5")  # {x: 1,5} has a key 5
        return {column_key(name): member for name, member in value.items()}
    if isinstance(value, list) and 2 <= len(value) <= len(names):
        return dict(zip(names, value, strict=False))
    raise ValueError(f"it must look like [{', '.join(names)}]")


def _stop_of(number: int, where: str, values: Mapping[str, Any]) -> Stop:
    try:
        _check_frame(values)
        x, y = (_number(axis, values.get(axis, "")) for axis in "xy")
        yaw = _yaw_in(values)
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from None
    name = next((name for key in _NAMES if isinstance(name := values.get(key), str) and name), "")
    return Stop(" ".join(name.split()) or str(number), Pose(x, y, yaw or 0.0), yaw is not None)


def _yaw_in(values: Mapping[str, Any]) -> float | None:
    for key, value in values.items():
        if (match := _YAW.fullmatch(key)) and value not in ("", "null", "~"):
            yaw = _number(key, value)
            if match[2] in ("deg", "degrees", "°"):
                return math.radians(yaw)
            if abs(yaw) > math.tau + 0.02:
                raise ValueError(f"{key} is in radians; if {yaw:g} is in degrees, call it yaw_deg")
            return yaw
    for key, value in values.items():
        if value and _UNREAD_HEADING.fullmatch(key) and not _YAW.fullmatch(key):
            raise ValueError(f"{key!r:.40} is not read: give the heading as yaw or yaw_deg")
    return None


def _number(name: str, text: Any) -> float:
    if not isinstance(text, str):
        raise ValueError(f"{name} must be a single number")
    return table_number(name, text)
