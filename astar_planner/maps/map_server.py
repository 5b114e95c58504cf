"""Turns an image into occupancy as Jazzy's map_server does (nav2_map_server, map_io.cpp)."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from astar_planner.errors import MapWarning
from astar_planner.maps.grid_map import FREE, OCCUPIED, UNKNOWN, GridMap
from astar_planner.maps.images import read_image
from astar_planner.maps.map_yaml import MapYaml, read_map_yaml

_UNKNOWN_GREY = 205  # what map_saver draws for unknown cells


def read_map_server(path: Path) -> GridMap:
    """The map that a YAML file describes."""
    settings = read_map_yaml(path)
    grey, transparent = read_image(settings.image)
    table = _occupancy_by_grey(settings)
    data = table[grey]
    if transparent is not None and settings.mode != "raw":
        data[transparent] = UNKNOWN
    grid = GridMap(data[::-1], settings.resolution, settings.origin)

    if table[_UNKNOWN_GREY] == FREE and (grey == _UNKNOWN_GREY).any():
        warnings.warn(
            f"{path}: grey {_UNKNOWN_GREY}, which usually means unknown, loads as free under "
            f"free_thresh {settings.free_thresh:g}; set it to 0.196 to keep those cells unknown",
            MapWarning,
            stacklevel=3,
        )
    return grid


def _occupancy_by_grey(settings: MapYaml) -> NDArray[np.int8]:
    levels = np.arange(256)
    if settings.mode == "raw":
        return np.where(levels <= OCCUPIED, levels, UNKNOWN).astype(np.int8)

    # In float32, as map_server: that decides the grey levels that lie on a threshold.
    shade = levels.astype(np.float32) / np.float32(255)
    probability = shade if settings.negate else np.float32(1) - shade
    free, occupied = np.float32(settings.free_thresh), np.float32(settings.occupied_thresh)
    table = np.full(256, UNKNOWN, np.int8)
    table[probability >= occupied] = OCCUPIED
    table[probability <= free] = FREE
    if settings.mode == "scale":
        between = table == UNKNOWN
        span = np.float32(settings.occupied_thresh - settings.free_thresh)
        percent = (probability[between] - free) / span * np.float32(OCCUPIED)
        table[between] = np.floor(percent.astype(np.float64) + 0.5)
    return table
