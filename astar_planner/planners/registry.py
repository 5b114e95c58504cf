"""Planners by name."""

import inspect
from typing import Any

from astar_planner.costmap.costmap import Costmap
from astar_planner.planners.grid.ara import ARAStar
from astar_planner.planners.grid.astar import AStar
from astar_planner.planners.grid.bidirectional import BidirectionalAStar
from astar_planner.planners.grid.dijkstra import Dijkstra
from astar_planner.planners.grid.dstar_lite import DStarLite
from astar_planner.planners.grid.hierarchical.hierarchical_astar import HierarchicalAStar
from astar_planner.planners.grid.jps import JumpPointSearch
from astar_planner.planners.grid.theta import ThetaStar
from astar_planner.planners.kinematic.hybrid.hybrid_astar import HybridAStar
from astar_planner.planners.planner import Planner
from astar_planner.settings import Rule, Settings

PLANNERS: dict[str, type[Planner]] = {
    "astar": AStar,
    "dijkstra": Dijkstra,
    "bidirectional": BidirectionalAStar,
    "jps": JumpPointSearch,
    "theta": ThetaStar,
    "ara": ARAStar,
    "hierarchical": HierarchicalAStar,
    "dstar_lite": DStarLite,
    "hybrid": HybridAStar,
}
_NAME = Rule("A planner's name", str, words=tuple(PLANNERS))


def settings_taken_by(name: str) -> list[str]:
    """The fields of `Settings` that the planner of that name heeds."""
    options = inspect.signature(PLANNERS[name]).parameters
    taken = [option for option in options if option in Settings.rules()]
    return [option for option in taken if option != "cost_weight" or PLANNERS[name].uses_costs]


def make_planner(name: str, costmap: Costmap, **options: Any) -> Planner:
    """The planner called `name`. `options` go to its constructor."""
    return PLANNERS[_NAME.check("planner", name)](costmap, **options)
