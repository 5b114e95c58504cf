"""Every planning setting, defined once, in groups by what it configures.

The library's checks, the command line's options, the ROS parameters and docs/settings.md are all
made from these definitions.
"""

from astar_planner.settings.combined import Settings, checked
from astar_planner.settings.costmap import CostmapSettings, RobotSettings, ShapeSettings
from astar_planner.settings.motion import MotionSettings
from astar_planner.settings.planners import (
    HEADING_MODES,
    AlgorithmSettings,
    ARAStarSettings,
    AStarSettings,
    KinematicSettings,
    LatticeSettings,
    PathSettings,
    QuerySettings,
)
from astar_planner.settings.rules import SEED, Rule, SettingGroup, normalised, setting
from astar_planner.settings.site import DockingSettings, LaneSettings, TrafficSettings

__all__ = [
    "HEADING_MODES",
    "SEED",
    "ARAStarSettings",
    "AStarSettings",
    "AlgorithmSettings",
    "CostmapSettings",
    "DockingSettings",
    "KinematicSettings",
    "LaneSettings",
    "LatticeSettings",
    "MotionSettings",
    "PathSettings",
    "QuerySettings",
    "RobotSettings",
    "Rule",
    "SettingGroup",
    "Settings",
    "ShapeSettings",
    "TrafficSettings",
    "checked",
    "normalised",
    "setting",
]
