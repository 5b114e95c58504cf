from astar_planner.fleet.mapf._instance import Instance
from astar_planner.fleet.mapf._reservations import ReservationTable

class Sipp:
    def __init__(self, instance: Instance, table: ReservationTable, seed: int) -> None: ...
