"""The runners of `astar-planner race` on a graph."""

import argparse
import itertools
from collections.abc import Hashable
from contextlib import suppress

import numpy as np

from astar_planner.cli.arguments import chosen_in, option_for
from astar_planner.cli.route import node_at, timed_route
from astar_planner.errors import NoPathError
from astar_planner.graphs.loading import load_graph
from astar_planner.graphs.route_graph import RouteGraph
from astar_planner.graphs.routers import ROUTER_NAME, make_router
from astar_planner.settings import Settings
from astar_planner.viz.graph_picture import graph_runner
from astar_planner.viz.race import Runner, panel_side

_SAMPLED_NODES = 12


def on_a_graph(arguments: argparse.Namespace, names: list[str]) -> list[Runner]:
    """Runs each search."""
    names = [ROUTER_NAME.parse("on a graph, --planners", name) for name in names]
    if arguments.start or arguments.goal:
        raise ValueError("on a graph, the ends are --from and --to, or --from-point and --to-point")
    if chosen := chosen_in(arguments, Settings):
        raise ValueError(f"{option_for(next(iter(chosen)))} has no meaning on a graph")
    graph = load_graph(arguments.map)
    start, goal = _far_apart(graph, *(node_at(graph, arguments, end) for end in ("from", "to")))
    print(f"From node {start} to node {goal}:")
    runners = []
    for name in names:
        router = make_router(name, graph)
        router.route(start, goal)  # so that the time leaves out fetching fresh memory
        route, seconds = timed_route(router, start, goal)
        runners.append(
            graph_runner(name, route, router.explored(), seconds, panel_side(len(names)))
        )
    return runners


def _far_apart(
    graph: RouteGraph, start: Hashable | None, goal: Hashable | None
) -> tuple[Hashable, Hashable]:
    """Fills in the missing ends, with a route between them that is longer than most."""
    picked = np.random.default_rng(0).permutation(len(graph.ids))[:_SAMPLED_NODES].tolist()
    some, router, routes = [graph.ids[index] for index in picked], make_router("astar", graph), []
    pairs = list(itertools.product(*(some if end is None else [end] for end in (start, goal))))
    for pair in pairs:
        with suppress(NoPathError):
            routes.append((router.route(*pair).cost, pair))
    # Not the very longest: from rim to rim, any search covers all there is.
    first, second = (
        sorted(routes, key=lambda found: found[0])[len(routes) * 3 // 4][1] if routes else pairs[0]
    )
    return first, second
