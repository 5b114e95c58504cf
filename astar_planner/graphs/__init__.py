"""GraphSearch on graphs of lanes and roads, and in any state space."""

from astar_planner.graphs.heuristics import check_heuristic
from astar_planner.graphs.loading import load_graph
from astar_planner.graphs.route_graph import Route, RouteGraph
from astar_planner.graphs.routers import Router, make_router
from astar_planner.graphs.sma_star import sma_star
from astar_planner.graphs.states import Solution, astar, ida_star

__all__ = [
    "Route",
    "RouteGraph",
    "Router",
    "Solution",
    "astar",
    "check_heuristic",
    "ida_star",
    "load_graph",
    "make_router",
    "sma_star",
]
