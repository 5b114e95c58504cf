from astar_planner.fleet.mapf._instance import Instance

class Pibt:
    def __init__(self, instance: Instance, seed: int) -> None: ...
