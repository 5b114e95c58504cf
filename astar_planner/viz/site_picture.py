"""A planner's lanes and zones, drawn on its map."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon

from astar_planner.planners.planner import Planner
from astar_planner.viz.colours import LANE, ONE_WAY, SLOW
from astar_planner.viz.map_figure import MapFigure

_ARROWS_A_SIDE = 30


def draw_site(picture: MapFigure, planner: Planner) -> list[Artist]:
    """Returns the entries for the legend."""
    legend: list[Artist] = []
    grid, top_speed = planner.costmap.grid, planner.motion.desired_linear_vel
    if zones := planner.traffic.speed_zones:
        rows, columns = np.mgrid[: grid.height : picture.block, : grid.width : picture.block] + 0.5
        points = np.column_stack(grid.to_world(columns.ravel(), rows.ravel()))
        colours = np.tile(to_rgba(SLOW), (*rows.shape, 1))
        colours[..., 3] = 0.5 * (1 - zones.limits_at(points, top_speed) / top_speed).reshape(
            rows.shape
        )
        picture.draw_cells(colours)
        legend.append(Patch(color=SLOW + "55", label="slow"))
    if planner.traffic.one_way_zones:
        _draw_one_way_zones(picture, planner)
        legend.append(Patch(facecolor="none", edgecolor=ONE_WAY, label="one-way"))
    if graph := planner.lanes:
        ends = graph.points[np.column_stack([graph.tails, graph.heads])[~graph.is_closed]]
        picture.axes.add_collection(LineCollection(list(ends), colors=LANE, linewidths=0.8))
        legend.append(Line2D([], [], color=LANE, linewidth=0.8, label="lane"))
    return legend


def _draw_one_way_zones(picture: MapFigure, planner: Planner) -> None:
    grid = planner.costmap.grid
    spacing = max(round(picture.extent / _ARROWS_A_SIDE / grid.resolution), 1)
    for zone in planner.traffic.one_way_zones:
        style = "dashed" if zone.penalty else "solid"
        for ring in zone.rings:
            picture.axes.add_patch(Polygon(ring, fill=False, edgecolor=ONE_WAY, linestyle=style))
        box, inside = zone.cells_on(grid)
        firsts = [(size - 1) % spacing // 2 for size in inside.shape]
        rows, columns = np.nonzero(inside[firsts[0] :: spacing, firsts[1] :: spacing])
        xs, ys = grid.to_world(
            box.left + firsts[1] + 0.5 + spacing * columns,
            box.bottom + firsts[0] + 0.5 + spacing * rows,
        )
        arrow = 0.6 * spacing * grid.resolution * np.exp(1j * zone.yaw)
        if len(xs):
            picture.axes.quiver(
                xs,
                ys,
                arrow.real,
                arrow.imag,
                color=ONE_WAY,
                pivot="middle",
                angles="xy",
                scale_units="xy",
                scale=1,
                width=0.002,
                headwidth=5,
            )
