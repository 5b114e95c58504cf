"""Many robots on one floor: multi-agent search, roadmaps, and the order in which robots pass."""

from astar_planner.fleet.manager import Fleet
from astar_planner.fleet.mapf.solution import MapfSolution as Solution
from astar_planner.fleet.mapf.solver import solve
from astar_planner.fleet.members import FleetRobot, FleetSettings, FleetStatus, RobotState

__all__ = ["Fleet", "FleetRobot", "FleetSettings", "FleetStatus", "RobotState", "Solution", "solve"]
