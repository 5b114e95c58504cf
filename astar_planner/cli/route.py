"""`astar-planner route`: the cheapest route through a graph of lanes or roads."""

import argparse
import json
import time
from collections.abc import Hashable
from typing import TYPE_CHECKING

from astar_planner.cli.arguments import number, printable
from astar_planner.cli.files import CommandFiles, picture_file, writing
from astar_planner.graphs.loading import load_graph
from astar_planner.graphs.route_graph import Route, RouteGraph
from astar_planner.graphs.routers import ROUTER_NAME, Router, make_router
from astar_planner.maps.files import user_path

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Parser, Subcommands

_MAX_SNAP_DISTANCE = 100_000.0  # metres from the nearest road

_EXAMPLES = """\
examples:
  astar-planner route depot_graph.geojson --from 0 --to 23 --json
  astar-planner route monaco.osm.gz --from-point 7.41 43.73 --to-point 7.43 43.75 --plot a.png"""


def add_to(subcommands: "Subcommands") -> None:
    """Registers the subcommand."""
    parser = subcommands.add_parser(
        "route",
        help="find a route through a graph of lanes or roads",
        usage="%(prog)s GRAPH (--from ID | --from-point X Y) (--to ID | --to-point X Y) [options]",
        description="Find the cheapest route. A point is moved to the nearest node.",
        epilog=_EXAMPLES,
    )
    parser.add_argument(
        "graph",
        type=user_path,
        metavar="GRAPH",
        help="Nav2 GeoJSON, OSMnx GraphML or OpenStreetMap extract",
    )
    add_endpoints(parser, required=True)
    parser.add_argument(
        "--planner",
        default="astar",
        metavar="|".join(ROUTER_NAME.words),
        help="search (default: astar)",
    )
    parser.add_argument("--json", action="store_true", help="print the route as one JSON object")
    parser.add_argument(
        "--plot", type=picture_file, metavar="FILE", help="draw it as PNG, JPEG, SVG or PDF"
    )
    parser.set_defaults(run=_run, files=_files)


def add_endpoints(parser: "Parser", required: bool) -> None:
    """Adds the options that give the start and the goal, each as a node or as a point near one."""
    for end in ("from", "to"):
        either = parser.add_mutually_exclusive_group(required=required)
        either.add_argument(f"--{end}", metavar="ID", help="a node of the graph")
        either.add_argument(
            f"--{end}-point",
            nargs=2,
            type=number,
            metavar=("X", "Y"),
            help="in metres, or longitude and latitude",
        )


def node_at(graph: RouteGraph, arguments: argparse.Namespace, end: str) -> Hashable | None:
    """The node that the options give for `end`, "from" or "to"; None if they give none."""
    if (name := getattr(arguments, end)) is not None:
        node = next((node for node in graph.ids if str(node) == name.strip()), None)
        if node is None:
            raise ValueError(f"--{end}: the graph has no node {name}")
        return node
    if not (point := getattr(arguments, f"{end}_point")):
        return None
    try:
        node, distance = graph.nearest(*point)
    except ValueError as error:
        hint = "; the longitude comes first" if graph.is_geographic else ""
        raise ValueError(f"--{end}-point: {error}{hint}") from None
    if graph.is_geographic and distance > _MAX_SNAP_DISTANCE:
        raise ValueError(
            f"--{end}-point is {distance / 1000:,.0f} km from any node; the longitude comes first"
        )
    return node


def timed_route(router: Router, start: Hashable, goal: Hashable) -> tuple[Route, float]:
    """The route, and the seconds that it took."""
    began = time.perf_counter()
    return router.route(start, goal), time.perf_counter() - began


def _files(arguments: argparse.Namespace) -> CommandFiles:
    return CommandFiles([arguments.graph], {"--plot": arguments.plot})


def _run(arguments: argparse.Namespace) -> None:
    name = ROUTER_NAME.parse("--planner", arguments.planner)
    graph = load_graph(arguments.graph)
    start, goal = (node_at(graph, arguments, end) for end in ("from", "to"))
    route, seconds = timed_route(make_router(name, graph), start, goal)
    if arguments.plot:
        from astar_planner.viz.graph_picture import draw_route  # Matplotlib is slow to import

        with writing(arguments.plot):
            draw_route(route, printable(arguments.graph.name)).savefig(arguments.plot)
    if arguments.json:
        length = float(graph.lengths[route.edges].sum())
        fields = {"nodes": route.nodes, "points": route.points.tolist(), "cost": route.cost}
        print(
            json.dumps(fields | {"length": length, "expanded": route.expanded, "seconds": seconds})
        )
        return
    print(
        f"Found a route {printable(f'from {start} to {goal}')} in {1e3 * seconds:.2f} ms: "
        f"{len(route.edges):,} edges, cost {route.cost:,.2f}, {route.expanded:,} expansions."
    )
    if arguments.plot:
        print(f"Picture: {arguments.plot}")
