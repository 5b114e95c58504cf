"""The settings of the footprint and the costmap. Changing one of them rebuilds the costmap."""

from dataclasses import dataclass
from typing import Literal

from astar_planner.settings.rules import SettingGroup, setting


@dataclass(frozen=True)
class ShapeSettings(SettingGroup):
    """The robot's footprint, without padding."""

    robot_radius: float = setting(0.22, "Radius of a round robot", limits=(0, 100), unit="m")
    footprint: str = setting(
        "", "Corners of the robot in metres, as '[[x, y], ...]'; if given, it replaces the radius"
    )


@dataclass(frozen=True)
class RobotSettings(ShapeSettings):
    """The footprint that is planned for."""

    footprint_padding: float | Literal["auto"] = setting(
        "auto",
        "Margin all round the robot; auto is 0.29 of a cell, or a whole one for a footprint",
        kind=float,
        limits=(0, 100),
        unit="m",
        words=("auto",),
    )


@dataclass(frozen=True)
class CostmapSettings(SettingGroup):
    """The keyword arguments of `Costmap`."""

    inflation_radius: float | Literal["auto"] = setting(
        "auto",
        "Distance from an obstacle within which cells cost more; auto is 0.33 m beyond the robot's "
        "furthest point, and at least 0.55 m",
        kind=float,
        limits=(0, 100),
        unit="m",
        words=("auto",),
    )
    cost_scaling_factor: float = setting(
        3.0,
        "How fast the inflated cost decays with distance from an obstacle",
        limits=(0, 1000),
        unit="per m",
    )
    lethal_cost_threshold: int = setting(
        65, "Lowest map value that counts as an obstacle", limits=(1, 100)
    )
    allow_unknown: bool = setting(True, "Let paths cross unknown cells, at the highest cost")
    inflate_around_unknown: bool = setting(
        False, "Treat unknown cells as obstacles, inflation included, whatever allow_unknown is"
    )
