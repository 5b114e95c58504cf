"""All the groups of planning settings as one object."""

from dataclasses import dataclass
from typing import TypeVar, cast

from astar_planner.settings.costmap import CostmapSettings, RobotSettings
from astar_planner.settings.motion import MotionSettings
from astar_planner.settings.planners import (
    AlgorithmSettings,
    ARAStarSettings,
    AStarSettings,
    KinematicSettings,
    LatticeSettings,
    PathSettings,
    QuerySettings,
)
from astar_planner.settings.site import DockingSettings, LaneSettings, TrafficSettings

_T = TypeVar("_T")


@dataclass(frozen=True)
class Settings(
    AlgorithmSettings,
    RobotSettings,
    CostmapSettings,
    PathSettings,
    QuerySettings,
    AStarSettings,
    ARAStarSettings,
    KinematicSettings,
    LatticeSettings,
    LaneSettings,
    TrafficSettings,
    DockingSettings,
    MotionSettings,
):
    """Everything that is needed to turn a map and two poses into a plan."""


_RULES = Settings.rules()


def checked(name: str, value: _T) -> _T:
    """Returns `value` if the setting `name` allows it, and raises a ValueError if not."""
    return cast(_T, _RULES[name].check(name, value))
