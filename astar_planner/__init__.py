"""Fast, collision-checked path planning on occupancy grids.

>>> grid = GridMap([[0] * 40] * 20, resolution=0.1)
>>> costmap = Costmap(grid, Robot(radius=0.22))
>>> plan = AStar(costmap).plan(Pose(0.5, 0.5, 0.0), Pose(3.5, 0.5, 1.57))
>>> round(plan.length, 3), costmap.is_path_valid(plan.poses)
(3.0, True)
"""

from astar_planner.control.follower import Follower
from astar_planner.control.settings import FollowerSettings
from astar_planner.costmap.costmap import Costmap
from astar_planner.errors import (
    Bottleneck,
    GoalOccupiedError,
    MapError,
    MapWarning,
    NoPathError,
    OutsideMapError,
    PlanningCancelledError,
    PlanningError,
    PlanningTimeoutError,
    SearchLimitError,
    StartOccupiedError,
)
from astar_planner.geometry import Pose
from astar_planner.maps.grid_map import GridMap
from astar_planner.maps.loading import load_map
from astar_planner.maps.one_way_zones import OneWayZone, load_one_way_zones
from astar_planner.maps.speed_zones import SpeedZones
from astar_planner.navigation.autopilot import Autopilot
from astar_planner.navigation.navigator import Navigator
from astar_planner.navigation.settings import NavigationSettings
from astar_planner.navigation.tours.cost_matrix import cost_matrix
from astar_planner.navigation.tours.ordering import best_order
from astar_planner.perception.lidar_scan import LidarScan
from astar_planner.perception.tracks import Track
from astar_planner.planners.docking import DockingPlanner
from astar_planner.planners.grid.ara import ARAStar
from astar_planner.planners.grid.astar import AStar
from astar_planner.planners.grid.bidirectional import BidirectionalAStar
from astar_planner.planners.grid.dijkstra import Dijkstra
from astar_planner.planners.grid.dstar_lite import DStarLite
from astar_planner.planners.grid.hierarchical.hierarchical_astar import HierarchicalAStar
from astar_planner.planners.grid.jps import JumpPointSearch
from astar_planner.planners.grid.theta import ThetaStar
from astar_planner.planners.kinematic.hybrid.hybrid_astar import HybridAStar
from astar_planner.planners.kinematic.lattice.lattice_planner import LatticePlanner
from astar_planner.planners.lanes.lane_planner import LanePlanner
from astar_planner.planners.planner import Plan, Planner
from astar_planner.planners.registry import make_planner
from astar_planner.planners.traffic.rules import TrafficRules
from astar_planner.robot import Robot
from astar_planner.settings import MotionSettings

__all__ = [
    "ARAStar",
    "AStar",
    "Autopilot",
    "BidirectionalAStar",
    "Bottleneck",
    "Costmap",
    "DStarLite",
    "Dijkstra",
    "DockingPlanner",
    "Follower",
    "FollowerSettings",
    "GoalOccupiedError",
    "GridMap",
    "HierarchicalAStar",
    "HybridAStar",
    "JumpPointSearch",
    "LanePlanner",
    "LatticePlanner",
    "LidarScan",
    "MapError",
    "MapWarning",
    "MotionSettings",
    "NavigationSettings",
    "Navigator",
    "NoPathError",
    "OneWayZone",
    "OutsideMapError",
    "Plan",
    "Planner",
    "PlanningCancelledError",
    "PlanningError",
    "PlanningTimeoutError",
    "Pose",
    "Robot",
    "SearchLimitError",
    "SpeedZones",
    "StartOccupiedError",
    "ThetaStar",
    "Track",
    "TrafficRules",
    "best_order",
    "cost_matrix",
    "load_map",
    "load_one_way_zones",
    "make_planner",
]
