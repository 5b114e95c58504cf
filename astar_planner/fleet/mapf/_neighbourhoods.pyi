from astar_planner.fleet.mapf._instance import Instance
from astar_planner.fleet.mapf._reservations import ReservationTable
from astar_planner.graphs.route_graph import Indices

class Neighbourhood:
    def __init__(
        self, instance: Instance, table: ReservationTable, shortest: Indices, seed: int
    ) -> None: ...
