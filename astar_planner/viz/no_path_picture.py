"""A request that has no path: what each end can reach, and the bottleneck between them."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch

from astar_planner.costmap.connected_components import ConnectedComponents, nearest_open
from astar_planner.errors import Bottleneck, NoPathError, PlanningError
from astar_planner.geometry import Pose
from astar_planner.planners.planner import Planner
from astar_planner.viz.colours import BOTTLENECK, GOAL, START, max_of_blocks
from astar_planner.viz.map_figure import MapFigure

_TINT = 0.28
_RING: dict[str, Any] = {"marker": "o", "linestyle": "", "markerfacecolor": "none", "markersize": 9}


def draw_no_path(
    planner: Planner, start: Pose, goal: Pose, error: PlanningError, name: str
) -> Figure:
    """A figure, titled with `name` and the error's message."""
    bottleneck = error.bottleneck if isinstance(error, NoPathError) else None
    picture = MapFigure(planner, np.array([start, goal]))
    handles: list[Artist] = []
    if isinstance(error, NoPathError):
        handles += _draw_sides(picture, planner, start, goal)
    picture.draw_robot(start, START)
    picture.draw_robot(goal, GOAL)
    if bottleneck:
        for place in filter(None, (bottleneck, bottleneck.closed_way)):
            _draw_bottleneck(picture.axes, place, picture.extent)
        handles.append(Line2D([], [], color=BOTTLENECK, label="bottleneck", **_RING))
    columns = round(11 * picture.figure.get_figwidth())
    picture.finish(textwrap.fill(f"{name}: {bottleneck or error}", columns), handles, font_size=10)
    return picture.figure


def _draw_sides(picture: MapFigure, planner: Planner, start: Pose, goal: Pose) -> list[Artist]:
    costmap, components = planner.costmap, ConnectedComponents(planner.terrain)
    reach = costmap.escape_limit / costmap.grid.resolution
    cells = [
        nearest_open(planner.terrain, costmap.grid.to_grid(*end[:2]), reach)
        for end in (start, goal)
    ]
    sides = [components.of(cell) if cell else None for cell in cells]
    handles: list[Artist] = []
    # If only a turn keeps them apart, both ends are on the same side.
    for side, colour, end in zip(sides, (START, GOAL), ("start", "goal"), strict=True):
        if side is not None and sides[0] != sides[1]:
            inside = max_of_blocks(components.cells(side), picture.block)
            picture.draw_cells(inside[..., None] * np.array(to_rgba(colour, _TINT)))
            handles.append(Patch(color=colour, alpha=_TINT, label=f"{end}'s side"))
    return handles


def _draw_bottleneck(axes: Axes, place: Bottleneck, extent: float) -> None:
    radius = max(place.needed_width / 2, extent / 45)
    axes.add_patch(Circle(place[:2], radius, fill=False, color=BOTTLENECK, linewidth=2.5, zorder=4))
    label = "turn" if place.is_turn else f"{place.width:.2f} m" if place.width else "closed"
    corner = place.x + radius / math.sqrt(2), place.y + radius / math.sqrt(2)
    box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": BOTTLENECK}
    axes.annotate(
        label, corner, (6, 6), textcoords="offset points", color=BOTTLENECK, bbox=box, zorder=5
    ).set_in_layout(False)
