from astar_planner.geometry import Floats
from astar_planner.graphs.route_graph import Indices

class Front:
    def costs(self) -> Floats:
        """To each node; infinite for one that has not been reached."""
    def in_order(self) -> Indices:
        """The nodes reached, the first first."""
