from astar_planner.planners.grid.traffic_search import TrafficSearch
from astar_planner.planners.kinematic._obstacle_heuristic import ResumableHeuristic

class TrafficHeuristicSearch(ResumableHeuristic):
    """Runs that search as far as it is asked."""

    search: TrafficSearch

    def __init__(self, search: TrafficSearch) -> None: ...
