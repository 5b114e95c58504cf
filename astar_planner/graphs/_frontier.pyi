from astar_planner.geometry import Floats
from astar_planner.graphs.route_graph import Indices

class GraphFrontier:
    def costs(self) -> Floats:
        """The cost to each node; infinite for one that has not been reached."""
    def reached_in_order(self) -> Indices:
        """The nodes reached, earliest first."""
