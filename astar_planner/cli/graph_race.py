"""`astar-planner race` on a graph."""

import argparse
import itertools
from collections.abc import Hashable
from contextlib import suppress

import numpy as np

from astar_planner.cli.arguments import chosen_in, option_for, printable
from astar_planner.cli.route import node_at, timed_route
from astar_planner.errors import NoPathError
from astar_planner.graphs.loading import load_graph
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.graphs.routers import ROUTER_NAME, make_router
from astar_planner.settings import Settings
from astar_planner.viz.graph_picture import graph_panel
from astar_planner.viz.race import SearchPanel, panel_side

_SAMPLED_NODES = 12


def race_on_graph(arguments: argparse.Namespace, names: list[str]) -> list[SearchPanel]:
    """Runs each named search on the same query, and returns their panels."""
    names = [ROUTER_NAME.parse("on a graph, --planners", name) for name in names]
    if arguments.start or arguments.goal:
        raise ValueError(
            "on a graph, the endpoints are --from and --to, or --from-point and --to-point"
        )
    if chosen := chosen_in(arguments, Settings):
        raise ValueError(f"{option_for(next(iter(chosen)))} has no meaning on a graph")
    graph = load_graph(arguments.map)
    start, goal = _default_endpoints(
        graph, *(node_at(graph, arguments, end) for end in ("from", "to"))
    )
    print(printable(f"From node {start} to node {goal}:"))
    panels = []
    for name in names:
        router = make_router(name, graph)
        router.route(start, goal)  # a warm-up, so that the time leaves out allocation
        route, seconds = timed_route(router, start, goal)
        panels.append(graph_panel(name, route, router.explored(), seconds, panel_side(len(names))))
    return panels


def _default_endpoints(
    graph: RouteGraph, start: Hashable | None, goal: Hashable | None
) -> tuple[Hashable, Hashable]:
    """Picks any missing endpoint, so that the route is longer than most."""
    picked = np.random.default_rng(0).permutation(len(graph.ids))[:_SAMPLED_NODES].tolist()
    some, router, routes = [graph.ids[index] for index in picked], make_router("astar", graph), []
    pairs = list(itertools.product(*(some if end is None else [end] for end in (start, goal))))
    for pair in pairs:
        with suppress(NoPathError):
            routes.append((router.route(*pair).cost, pair))
    # Not the longest route: on that, every search would explore the whole graph.
    first, second = (
        sorted(routes, key=lambda found: found[0])[len(routes) * 3 // 4][1] if routes else pairs[0]
    )
    return first, second
