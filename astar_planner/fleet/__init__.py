"""Many robots on one floor."""

from astar_planner.fleet.mapf.solution import MapfSolution as Solution
from astar_planner.fleet.mapf.solver import solve

__all__ = ["Solution", "solve"]
