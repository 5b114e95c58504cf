"""Reads the features of a GeoJSON file, with their values as GIS programs save them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from astar_planner.errors import MapError
from astar_planner.maps.files import read_json
from astar_planner.settings import Rule

MAX_BYTES = 64 << 20
LINES = ("LineString", "MultiLineString")
POLYGONS = ("Polygon", "MultiPolygon")
_GEOMETRY = Rule(
    "GeoJSON's types", str, words=("Point", *LINES, *POLYGONS, "MultiPoint", "GeometryCollection")
)


def read_features(path: Path) -> list[Any]:
    """Each is for `parts_of`."""
    document = read_json(path)
    features = members_of(document).get("features") if isinstance(document, dict) else None
    if not isinstance(features, list):
        raise MapError("it has no list of 'features'")
    return features


@contextmanager
def naming_feature(number: int) -> Iterator[None]:
    """Turns a failure to understand a feature into a MapError that says which it is."""
    try:
        yield
    except MapError:
        raise
    except KeyError as error:
        raise MapError(f"feature {number} has no {error}") from None
    except (TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise MapError(f"feature {number} is malformed: {error}") from None


def parts_of(feature: Any) -> tuple[str | None, dict[str, Any], dict[str, Any]]:
    """The type of its geometry, that geometry, and its properties."""
    members = members_of(feature)
    geometry, properties = members_of(members["geometry"]), members_of(members["properties"])
    kind = _GEOMETRY.parse("its type", geometry["type"]) if geometry else None
    return kind, geometry, properties


def members_of(value: Any) -> dict[str, Any]:
    """An object's members, also by lower-case name: some GIS programs save names in capitals."""
    if not isinstance(members := value or {}, dict):
        raise ValueError(f"{value!r:.40} stands where an object in braces belongs")
    return {name.strip().lower(): member for name, member in members.items()} | members


def frame_in(properties: dict[str, Any]) -> str:
    """The TF frame that they name; empty if they name none."""
    return str(properties.get("frame") or "").strip().removeprefix("/")


def parse_position(coordinates: Any) -> tuple[float, float]:
    """The x and the y."""
    if not isinstance(coordinates, list) or len(coordinates) < 2:
        raise ValueError(f"a point's coordinates must be [x, y], got {json.dumps(coordinates):.40}")
    x, y = coordinates[:2]
    return parse_number("its x coordinate", x), parse_number("its y coordinate", y)


def parse_number(name: str, value: Any) -> float:
    """It may be in quotes."""
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool):
            return float(value)
    raise ValueError(f"{name} must be a number, got {json.dumps(value):.40}")
