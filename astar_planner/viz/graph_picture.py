"""Routes and searches on a graph, as pictures."""

import math

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from astar_planner.costmap.costs import NO_INFORMATION
from astar_planner.geometry import Floats
from astar_planner.graphs.route_graph import Indices, Route, RouteGraph
from astar_planner.viz.colours import GOAL, PATH, START
from astar_planner.viz.race import SearchPanel
from astar_planner.viz.user_text import set_user_text

_ROAD = "#aab1ba"
_MARGIN = 8  # pixels


def draw_route(route: Route, name: str) -> Figure:
    """A figure, titled with `name`, of the whole graph and the route."""
    graph, points = route.graph, route.points
    figure = Figure(figsize=(9, 7), dpi=130, constrained_layout=True)
    labels = ("longitude", "latitude") if graph.is_geographic else ("x (m)", "y (m)")
    axes = figure.add_subplot(xlabel=labels[0], ylabel=labels[1], aspect=1 / _x_scale(graph))
    edges = np.stack([graph.points[graph.tails], graph.points[graph.heads]], axis=1)
    axes.add_collection(LineCollection(list(edges), colors=_ROAD, linewidths=0.8))
    axes.plot(*points.T, color=PATH, linewidth=2.5, label="route")
    axes.plot(*points[0], "o", color=START, label="start")
    axes.plot(*points[-1], "o", color=GOAL, label="goal")
    axes.ticklabel_format(useOffset=False)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    set_user_text(axes.set_title(""), f"{name}: cost {route.cost:,.1f}, {len(route.edges):,} edges")
    return figure


def graph_panel(
    name: str, route: Route, explored: Indices, seconds: float, side: int
) -> SearchPanel:
    """Scales the graph to at most `side` pixels a side. `explored` is from `Router.explored`."""
    graph = route.graph
    flat = graph.points * (_x_scale(graph), -1)
    low, extent = flat.min(axis=0), np.ptp(flat, axis=0)
    scale = (side - 2 * _MARGIN) / (extent.max() or 1)

    def pixels(points: Floats) -> Floats:
        placed: Floats = (points * (_x_scale(graph), -1) - low) * scale + _MARGIN
        return placed

    size = round(extent[0] * scale) + 2 * _MARGIN, round(extent[1] * scale) + 2 * _MARGIN
    roads, reached = Image.new("L", size), Image.new("I", size, -1)
    road_pen, search_pen = ImageDraw.Draw(roads), ImageDraw.Draw(reached)
    # Nodes are reached at about the rate at which they are expanded.
    times = np.full(len(graph.ids), -1)
    times[explored] = np.linspace(0, route.expanded, len(explored))
    nodes = pixels(graph.points).tolist()
    for tail, head in zip(graph.tails.tolist(), graph.heads.tolist(), strict=True):
        line = *nodes[tail], *nodes[head]
        road_pen.line(line, NO_INFORMATION)
        if min(times[tail], times[head]) >= 0:
            search_pen.line(line, int(max(times[tail], times[head])), width=4)
    for node in explored.tolist():
        x, y = nodes[node]
        search_pen.ellipse((x - 2, y - 2, x + 2, y + 2), int(times[node]))
    result = f"cost {route.cost:,.1f}, in {1e3 * seconds:.3f} ms"
    return SearchPanel(
        name, np.array(roads), np.array(reached), pixels(route.points), route.expanded, result
    )


def _x_scale(graph: RouteGraph) -> float:
    """The length of a unit of x over that of a unit of y: below 1 for a geographic graph."""
    middle = float(graph.points[:, 1].mean()) if graph.is_geographic else 0.0
    return max(math.cos(math.radians(middle)), 0.01)
