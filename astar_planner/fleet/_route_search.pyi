import numpy as np
from numpy.typing import NDArray

from astar_planner.fleet._dependency_graph import DependencyGraph
from astar_planner.fleet._roadmap_graph import RoadmapGraph
from astar_planner.geometry import Floats

class RouteSearch:
    """For one robot. Neither `plans` nor `graph` may change while it is used."""

    def __init__(self, plans: DependencyGraph, graph: RoadmapGraph, robot: int) -> None: ...
    def spread_from(self, targets: NDArray[np.int64], penalty: float) -> None:
        """Comes first. An edge is `penalty` metres longer for each robot whose plan ends on it."""
    def route_from(self, node: int) -> tuple[Floats, list[int]] | None:
        """The points of the shortest, and those robots on it, in order; None if there is none."""
    def timed_route_from(
        self, node: int, now: float, speed: float, turn_rate: float
    ) -> Floats | None:
        """Moves for `DependencyGraph.extend`. There are some if no robot is on that route."""
