"""Planners by name."""

from collections.abc import Callable
from typing import Any

from astar_planner.costmap.costmap import Costmap
from astar_planner.planners.astar import AStar
from astar_planner.planners.dstar_lite import DStarLite
from astar_planner.planners.hybrid.hybrid_astar import HybridAStar
from astar_planner.planners.planner import Planner
from astar_planner.settings import Rule

PLANNERS: dict[str, Callable[..., Planner]] = {
    "astar": AStar,
    "dstar_lite": DStarLite,
    "hybrid": HybridAStar,
}
_NAME = Rule("A planner's name", str, words=tuple(PLANNERS))


def make_planner(name: str, costmap: Costmap, **options: Any) -> Planner:
    """The planner called `name`. `options` go to its constructor."""
    return PLANNERS[_NAME.check("planner", name)](costmap, **options)
