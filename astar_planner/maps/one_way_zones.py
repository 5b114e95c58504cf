"""Polygons within which a robot should drive in one direction, and their GeoJSON files."""

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astar_planner.errors import MapError
from astar_planner.geometry import Floats
from astar_planner.maps.box import Box
from astar_planner.maps.files import check_file, reading
from astar_planner.maps.geojson_values import (
    MAX_BYTES,
    POLYGONS,
    frame_in,
    naming_feature,
    parse_number,
    parse_position,
    parts_of,
    read_features,
)
from astar_planner.maps.grid_map import GridMap
from astar_planner.settings import Rule

MAX_ZONES, MAX_CORNERS = 10_000, 100_000
_PENALTY = Rule("Factor on the cost of driving the wrong way", float, limits=(1, 16))
_YAW = Rule("A heading", float, limits=(-6.3, 6.3), unit="rad")
_DIRECTION = Rule(
    "A heading",
    float,
    limits=(-360, 360),
    unit="degrees",
    words=("east", "north", "west", "south"),
)


class OneWayZone:
    """The robot's centre may cross it, or move along it, but not against it.

    Args:
        corners: (N, 2), in the map's frame.
        yaw: The direction of its traffic.
        penalty: Allows the wrong way, at this many times the cost.
        holes: Polygons that are no part of it.
    """

    def __init__(
        self,
        corners: ArrayLike,
        yaw: float,
        penalty: float | None = None,
        holes: Sequence[ArrayLike] = (),
    ) -> None:
        self.rings = [_checked_ring(ring) for ring in (corners, *holes)]
        self.yaw: float = _YAW.check("yaw", yaw)
        self.penalty: float | None = None if penalty is None else _PENALTY.check("penalty", penalty)

    def cells_on(self, grid: GridMap) -> tuple[Box, NDArray[np.bool_]]:
        """A box of that map, and which of its cells have their centres within the zone."""
        rings = [np.column_stack(grid.to_grid(*ring.T)) for ring in self.rings]
        extremes = np.clip([rings[0].min(axis=0), rings[0].max(axis=0) + 1], 0, grid.bounds[2:])
        box = Box(*extremes.astype(int).ravel().tolist())
        height, width = box.top - box.bottom, box.right - box.left
        # A cell is inside if an odd number of edges cross its row to the left of its centre.
        crossings = np.zeros((height, width + 1), bool)
        for ring in rings:
            corners = (ring - box[:2] - 0.5).tolist()
            for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True):
                first, end = (min(max(math.ceil(y), 0), height) for y in sorted((y0, y1)))
                if first < end:
                    rows = np.arange(first, end)
                    columns = np.ceil(x0 + (rows - y0) / (y1 - y0) * (x1 - x0)).clip(0, width)
                    crossings[rows, columns.astype(int)] ^= True
        return box, np.logical_xor.accumulate(crossings, axis=1)[:, :-1]


def load_one_way_zones(path: str | os.PathLike[str]) -> list[OneWayZone]:
    """The polygons of a GeoJSON file. docs/site.md describes their properties.

    Raises:
        MapError: With one line that names the file and the cause.
    """
    with reading(path) as file:
        check_file(file, MAX_BYTES)
        zones: list[OneWayZone] = []
        corners = 0
        for number, feature in enumerate(read_features(file), start=1):
            with naming_feature(number):
                zones += (new := _zones_of(*parts_of(feature)))
            corners += sum(len(ring) for zone in new for ring in zone.rings)
            check_zone_count(len(zones), corners)
        if not zones:
            raise MapError("it has no polygon")
        return zones


def check_zone_count(zones: int, corners: int) -> None:
    """Refuses too many."""
    if zones > MAX_ZONES or corners > MAX_CORNERS:
        raise MapError(f"it is over the limit of {MAX_ZONES:,} zones and {MAX_CORNERS:,} corners")


def _zones_of(
    kind: str | None, geometry: dict[str, Any], properties: dict[str, Any]
) -> list[OneWayZone]:
    if kind not in POLYGONS:
        return []
    if (frame := frame_in(properties)) not in ("", "map"):
        raise ValueError(f"it is in frame {frame!r:.80}; draw it in the map's, and name no frame")
    given = {name: value for name, value in properties.items() if value not in (None, "")}
    penalty = parse_number("its penalty", given["penalty"]) if "penalty" in given else None
    polygons = [geometry["coordinates"]] if kind == "Polygon" else geometry["coordinates"]
    # Before they are parsed, which takes long.
    check_zone_count(len(polygons), sum(len(ring) for polygon in polygons for ring in polygon))
    zones = []
    for polygon in polygons:
        outline, *holes = ([parse_position(corner) for corner in ring] for ring in polygon)
        zones.append(OneWayZone(outline, _yaw_in(given), penalty, holes))
    return zones


def _yaw_in(properties: dict[str, Any]) -> float:
    if "yaw" in properties:
        if "direction" in properties:
            raise ValueError("it has both a yaw and a direction; keep one")
        return float(_YAW.parse("its yaw", properties["yaw"]))
    direction = _DIRECTION.parse("its direction", properties["direction"])
    if isinstance(direction, str):
        return _DIRECTION.words.index(direction) * math.pi / 2
    if abs(direction) < math.tau + 0.01 and direction % 1:
        raise ValueError(
            f"its direction is in degrees; if {direction:g} is in radians, name it yaw"
        )
    return math.radians(direction)


def _checked_ring(corners: ArrayLike) -> Floats:
    ring = np.array(corners, np.float64)
    if ring.shape[1:] != (2,) or len(ring) < 3 or not (np.abs(ring) < 1e12).all():
        raise ValueError("a zone needs three or more corners [x, y], with numbers under 1e12")
    return ring
