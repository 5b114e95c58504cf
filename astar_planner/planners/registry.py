"""The planners by name, each with the groups of settings that it takes."""

from typing import Any, NamedTuple

from astar_planner.costmap.costmap import Costmap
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
from astar_planner.planners.planner import Planner
from astar_planner.settings import (
    ARAStarSettings,
    AStarSettings,
    KinematicSettings,
    LatticeSettings,
    PathSettings,
    Rule,
    SettingGroup,
)


class RegistryEntry(NamedTuple):
    """A planner's class, and the groups that its constructor takes besides `PathSettings`."""

    planner_class: type[Planner]
    groups: tuple[type[SettingGroup], ...] = ()

    @property
    def own_settings(self) -> list[str]:
        """The names of the settings in its groups."""
        return [name for group in self.groups for name in group.rules()]

    @property
    def settings(self) -> list[str]:
        """The names of all the settings that its constructor is given."""
        unused = () if self.planner_class.uses_costs else ("cost_weight",)
        return [name for name in PathSettings.rules() if name not in unused] + self.own_settings


PLANNERS = {
    "astar": RegistryEntry(AStar, (AStarSettings,)),
    "dijkstra": RegistryEntry(Dijkstra),
    "bidirectional": RegistryEntry(BidirectionalAStar),
    "jps": RegistryEntry(JumpPointSearch),
    "theta": RegistryEntry(ThetaStar),
    "ara": RegistryEntry(ARAStar, (ARAStarSettings,)),
    "hierarchical": RegistryEntry(HierarchicalAStar),
    "dstar_lite": RegistryEntry(DStarLite),
    "hybrid": RegistryEntry(HybridAStar, (KinematicSettings,)),
    "lattice": RegistryEntry(LatticePlanner, (KinematicSettings, LatticeSettings)),
}
_NAME = Rule("A planner's name", str, words=tuple(PLANNERS))


def planners_by_setting() -> dict[str, list[str]]:
    """For each setting that is specific to some planners, the names of those planners."""
    planners: dict[str, list[str]] = {}
    for name, entry in PLANNERS.items():
        for setting in entry.own_settings:
            planners.setdefault(setting, []).append(name)
    return planners


def make_planner(name: str, costmap: Costmap, **options: Any) -> Planner:
    """The planner called `name`. `options` go to its constructor."""
    return PLANNERS[_NAME.check("planner", name)].planner_class(costmap, **options)
