"""The settings of one of a Nav2 server's planner ids."""

import math
from dataclasses import dataclass, field

from astar_planner.navigation.settings import BeyondMapSettings, NavigationSettings, SavingSettings
from astar_planner.robot import Robot
from astar_planner.settings import Settings
from astar_planner.site_files import Site

# Nav2's `is_path_valid` draws a polygon's outline in cells, which lie up to half a cell outside it.
_OUTLINE_MARGIN = 0.51


@dataclass(frozen=True)
class PlannerChoice:
    """What serves one planner id.

    Attributes:
        plugin: The Nav2 planner that it replaces.
        settings: Only the planner's own are read, not the costmap's.
        route: When a route is given up.
        keeps_approach_heading: Nav2's `use_final_approach_orientation`.
        site: What the files in `settings` hold, if they have been read already.
    """

    plugin: str
    settings: Settings
    route: NavigationSettings
    keeps_approach_heading: bool
    site: Site | None = None
    beyond_map: BeyondMapSettings = field(default_factory=BeyondMapSettings)
    saving: SavingSettings = field(
        default_factory=SavingSettings, compare=False
    )  # keeps the routes

    def summary(self, planner: str) -> str:
        """For the log. `planner` is the name of the one that serves it."""
        settings = self.settings
        is_car = not settings.turn_in_place
        car = f", as a car that turns on {settings.turning_radius:g} m" if is_car else ""
        car = ", moving sideways too" if settings.allow_sideways else car
        return (
            f"{self.plugin} is served by {planner}{car}, with tolerance {settings.tolerance:g} m "
            f"and cost_travel_multiplier {settings.cost_weight:g}"
        )


def plugin_padding(robot: Robot, resolution: float) -> float:
    """What the plugin keeps where there is room, so that Nav2's own check passes its paths."""
    if robot.footprint is None:
        return robot.padding
    return math.sqrt(2) * robot.padding + _OUTLINE_MARGIN * resolution  # Nav2 pads along both axes
