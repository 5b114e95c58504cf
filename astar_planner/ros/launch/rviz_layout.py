"""Fits the view of our RViz layout to a map."""

from pathlib import Path
from typing import Any

import yaml

from astar_planner.maps.files import temporary_file
from astar_planner.maps.grid_map import GridMap
from astar_planner.viz.view import viewport_of

_PIXELS = 900, 740  # of the layout's window that are left for the view, less a margin


def fitted_layout(layout: Path, grid: GridMap) -> dict[str, Any]:
    """The layout, with the known part of the map and the line of status above it in view."""
    config: dict[str, Any] = yaml.safe_load(layout.read_bytes())
    viewport = viewport_of(grid)
    height = viewport.height + 2 * viewport.letter_height
    config["Visualization Manager"]["Views"]["Current"] |= {
        "X": viewport.centre.x,
        "Y": viewport.centre.y + viewport.letter_height,
        "Scale": min(_PIXELS[0] / viewport.width, _PIXELS[1] / height),
    }
    return config


def saved_layout(config: dict[str, Any]) -> Path:
    """Writes it to a temporary file."""
    return temporary_file(yaml.safe_dump(config, encoding="utf-8"), "planner_", ".rviz")
