"""Translates the `planner_server` section of Nav2's parameter file into our settings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from astar_planner.assembly import load_lanes
from astar_planner.navigation.multi_goal import PlannerChoice
from astar_planner.navigation.settings import NavigationSettings
from astar_planner.planners.registry import PLANNERS, planners_by_setting
from astar_planner.ros.params.lattice_file import LatticeMetadata, read_lattice
from astar_planner.ros.params.node_settings import ServerSettings
from astar_planner.ros.params.parameter_reader import ParameterReader
from astar_planner.settings import AlgorithmSettings, PathSettings, QuerySettings, Rule, Settings

# The costmap's settings come from `global_costmap`, but Nav2 has `allow_unknown` for each planner.
_PLANNER_SETTINGS = (
    *AlgorithmSettings.rules(),
    *PathSettings.rules(),
    *QuerySettings.rules(),
    *planners_by_setting(),
    "allow_unknown",
)
_RULES = Settings.rules()
_PLUGIN = Rule("The Nav2 planner whose settings this section holds", str)
_MOTION_MODEL = Rule("Whether the car reverses", str, words=("DUBIN", "REEDS_SHEPP"))
_LATTICE = Rule("LatticeMetadata file, for its motion model and turning radius", str)
_WEIGHT = Rule("A weight of Theta*", float, limits=(0, 1000))
_APPROACH = Rule("End facing along the path's last step, not on the goal's heading", bool)
_NAVFN_COST_WEIGHT = 4.0  # NavFn's step costs 50 + 0.8 x the cell's cost


class UnknownPluginError(ValueError):
    """A planner that has no counterpart here."""


@dataclass(frozen=True)
class PlannerSection:
    """The server's own settings, and its planners by id."""

    server: ServerSettings
    planners: dict[str, PlannerChoice]

    def resolve(self, planner_id: str) -> str | None:
        """The configured id that serves a request, or None.

        Nav2's stock behavior trees ask for `GridBased`, and its simple commander for no id, so
        those two fall back to a configured planner.
        """
        if planner_id in self.planners:
            return planner_id
        if planner_id in ("", "GridBased") and planner_id not in self.server.planner_plugins:
            return "GridBased" if "GridBased" in self.planners else next(iter(self.planners))
        return None


def read_planners(read: ParameterReader, skip_unknown: bool = False) -> PlannerSection:
    """Raises a ValueError that names the parameter at fault."""
    server = read.group(ServerSettings)
    planners: dict[str, PlannerChoice] = {}
    for name in server.planner_plugins:
        try:
            planners[name] = _read_planner(read.under(name), server.route_graph, planners.values())
        except UnknownPluginError:
            if not skip_unknown:
                raise
    if not planners:
        raise ValueError("planner_plugins names no planner that astar_planner can stand in for")
    return PlannerSection(server, planners)


def _read_planner(
    read: ParameterReader, route_graph: str, earlier: Iterable[PlannerChoice]
) -> PlannerChoice:
    stock = "nav2_navfn_planner::NavfnPlanner" if read.prefix == "GridBased." else ""
    plugin = read.value("plugin", _PLUGIN, stock)
    translate = _PLUGINS.get(plugin.replace("/", "::"))  # Humble's spelling
    if not translate:
        raise UnknownPluginError(
            f"{read.prefix}plugin is {plugin!r}, which has no counterpart in astar_planner. "
            f"It knows {', '.join(_PLUGINS)}"
        )
    values = translate(read)
    values |= read.fields(Settings, *(name for name in _PLANNER_SETTINGS if name not in values))
    values["route_graph"] = values["route_graph"] or route_graph
    entry = PLANNERS.get(values["planner"])  # None for "auto"
    plans_heading = entry is not None and entry.planner_class.uses_heading
    keeps_heading = not plans_heading and read.value(
        "use_final_approach_orientation", _APPROACH, False
    )
    if keeps_heading:
        values["goal_heading_mode"] = "ALL_DIRECTION"
    settings = Settings(**values)
    # Read now, so that a bad graph is refused before any goal. Ids that name one file share it.
    graphs = {choice.settings.route_graph: choice.lanes for choice in earlier}
    lanes = graphs.get(settings.route_graph) or load_lanes(settings)
    # Only these two apply: the behavior tree decides when to plan, and when the robot has arrived.
    switching = read.fields(NavigationSettings, "switch_margin", "max_route_deviation")
    return PlannerChoice(plugin, settings, NavigationSettings(**switching), keeps_heading, lanes)


def _grid_planner_defaults(read: ParameterReader, **defaults: object) -> dict[str, Any]:
    """Defaults for a Nav2 planner that ignores heading.

    Most of Nav2's controllers only drive forwards by default, so `allow_reverse` stays off and a
    path reverses only to leave its start. If it is turned on, the penalty makes it a last resort.
    """
    return read.fields(Settings, reverse_penalty=5.0, **defaults)


def _navfn(read: ParameterReader) -> dict[str, Any]:
    return _grid_planner_defaults(read, tolerance=0.5, cost_weight=_NAVFN_COST_WEIGHT)


def _smac_2d(read: ParameterReader) -> dict[str, Any]:
    return _grid_planner_defaults(read, tolerance=0.125, cost_weight=1.0, timeout=2.0)


def _theta_star(read: ParameterReader) -> dict[str, Any]:
    length, cost = (
        read.value("w_euc_cost", _WEIGHT, 1.0),
        read.value("w_traversal_cost", _WEIGHT, 2.0),
    )
    return _grid_planner_defaults(read) | {"cost_weight": min(cost / max(length, 1e-3), 1000)}


def _smac_hybrid(read: ParameterReader) -> dict[str, Any]:
    reverses = read.value("motion_model_for_search", _MOTION_MODEL, "DUBIN") == "REEDS_SHEPP"
    return (
        _smac_feasible(read)
        | read.fields(Settings, turn_in_place=False)
        | {"allow_reverse": reverses}
    )


def _smac_lattice(read: ParameterReader) -> dict[str, Any]:
    path = read.value("lattice_filepath", _LATTICE, "")
    try:
        lattice = read_lattice(path) if path else LatticeMetadata()
    except ValueError as error:
        raise ValueError(f"{read.prefix}lattice_filepath: {error}") from error
    return _smac_feasible(read) | {
        "turning_radius": lattice.turning_radius,
        "turn_in_place": lattice.motion_model != "ackermann",
        "allow_reverse": read.value("allow_reverse_expansion", _RULES["allow_reverse"], False),
        **read.fields(Settings, non_straight_penalty=1.05, rotation_penalty=5.0),
    }


def _smac_feasible(read: ParameterReader) -> dict[str, Any]:
    return {
        "planner": "hybrid",
        "cost_weight": read.value("cost_penalty", _RULES["cost_weight"], 2.0),
        # These plugins have a setting that says whether the robot may reverse.
        **read.fields(Settings, tolerance=0.25, timeout=5.0, allow_reverse_escape=False),
    }


_PLUGINS: dict[str, Callable[[ParameterReader], dict[str, Any]]] = {
    "nav2_navfn_planner::NavfnPlanner": _navfn,
    "nav2_smac_planner::SmacPlanner2D": _smac_2d,
    "nav2_smac_planner::SmacPlannerHybrid": _smac_hybrid,
    "nav2_smac_planner::SmacPlannerLattice": _smac_lattice,
    "nav2_theta_star_planner::ThetaStarPlanner": _theta_star,
}
