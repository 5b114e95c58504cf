"""One request to a planner, with all that its answer depends on."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from astar_planner.assembly import build_costmap, build_planner, planner_name
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.deferred import Deferred
from astar_planner.costmap.layers.arrays import LayerArrays
from astar_planner.geometry import Pose
from astar_planner.maps.grid_map import GridMap
from astar_planner.navigation.multi_goal import MultiGoalPlanner, padding_views
from astar_planner.navigation.planner_choice import PlannerChoice
from astar_planner.navigation.settings import NavigationSettings
from astar_planner.planners.planner import Plan, Planner, joined_plans
from astar_planner.settings import Settings
from astar_planner.site_files import Site

_Settings = TypeVar("_Settings", bound=Settings)


class Nav2Rules(NamedTuple):
    """How the plugin or `planner_server` answers, beyond its settings.

    Attributes:
        least_padding: Kept where the settings' `footprint_padding` leaves no way.
        keeps_approach_heading: Nav2's `use_final_approach_orientation`.
        is_plugin: As for `MultiGoalPlanner`.
    """

    least_padding: float
    keeps_approach_heading: bool
    is_plugin: bool


@dataclass(frozen=True)
class PlanningSetup(Generic[_Settings]):
    """A costmap, and how it is planned on.

    Attributes:
        costmap: As `costmap_for` builds it from the settings.
        replans: As for `planner_name`.
        nav2: None if requests are answered as by `planner_node`.
        site: What the files in `settings` hold, if they have been read.
    """

    costmap: Costmap
    settings: _Settings
    replans: bool = False
    nav2: Nav2Rules | None = None
    site: Site | None = None

    @property
    def planner_name(self) -> str:
        """With "auto" resolved."""
        return planner_name(self.costmap.robot, self.settings, self.replans)

    def planner(self) -> Planner:
        """A new one. Under Nav2's rules, it is the one with the least padding."""
        costmap = self._views()[-1] if self.nav2 else self.costmap
        return build_planner(costmap, self.settings, self.replans, self.site)

    def nav2_planner(self, route: NavigationSettings) -> MultiGoalPlanner:
        """A new one, which answers by Nav2's rules."""
        assert self.nav2
        choice = PlannerChoice(
            "", self.settings, route, self.nav2.keeps_approach_heading, self.site
        )
        return MultiGoalPlanner(self._views(), choice, self.nav2.is_plugin)

    def _views(self) -> list[Costmap]:
        return padding_views(self.costmap, self.settings, self.settings.allow_unknown)


class PlanningRequest(NamedTuple):
    """A start, and one goal or several.

    Attributes:
        layers: The costmap's as they were, for a request that failed.
    """

    setup: PlanningSetup[Any]
    start: Pose
    goals: tuple[Pose, ...]
    layers: Deferred[LayerArrays] | None = None

    def with_layers_kept(self) -> "PlanningRequest":
        """For saving it later, though a recovery may clear the costmap at once."""
        costmap = self.setup.costmap
        with costmap.read_lock():
            return self._replace(layers=Deferred(costmap, costmap.field.layers.arrays))

    def answer(self) -> Plan:
        """That of a planner with no earlier route. Raises a `PlanningError` if there is no path."""
        if not self.setup.nav2:
            planner, settings = self.setup.planner(), self.setup.settings
            limits = settings.tolerance, settings.timeout
            if len(self.goals) == 1:
                return planner.plan(self.start, self.goals[0], *limits)
            poses, stops = [self.start, *self.goals], settings.stop_at_waypoints
            return planner.plan_through(poses, *limits, stop_at_waypoints=stops)
        server = self.setup.nav2_planner(NavigationSettings())
        legs = server.legs(self.start, self.goals, now=0.0)
        plans = [dataclasses.replace(leg.plan, poses=leg.poses) for leg in legs]
        return self.setup.planner().timed(joined_plans(plans, server.costmap.field))


def costmap_for(grid: GridMap, settings: Settings, nav2: Nav2Rules | None) -> Costmap:
    """The costmap that a node with those settings builds for a map."""
    if nav2:
        settings = dataclasses.replace(
            settings, footprint_padding=nav2.least_padding, allow_unknown=True
        )
    return build_costmap(grid, settings)
