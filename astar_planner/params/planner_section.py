"""Translates the `planner_server` section of Nav2's parameter file into our settings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from astar_planner.navigation.planner_choice import PlannerChoice
from astar_planner.navigation.settings import BeyondMapSettings, NavigationSettings, SavingSettings
from astar_planner.params.node_settings import ServerSettings
from astar_planner.params.parameter_reader import ParameterReader
from astar_planner.planners.registry import PLANNERS, planners_by_setting
from astar_planner.settings import (
    AlgorithmSettings,
    DockingSettings,
    LaneSettings,
    PathSettings,
    Rule,
    Settings,
    TrafficSettings,
)
from astar_planner.site_files import load_site, site_key

OUR_PLUGIN = "astar_planner::Planner"
USE_THE_PLUGIN = (
    f"Use the plugin {OUR_PLUGIN} in Nav2's own server instead, which takes any layer and any "
    "other planner: run nav2.launch.py without server:=true"
)
NAVFN = "nav2_navfn_planner::NavfnPlanner"
_SMAC_2D = "nav2_smac_planner::SmacPlanner2D"
_HYBRID = "nav2_smac_planner::SmacPlannerHybrid"
_LATTICE_PLANNER = "nav2_smac_planner::SmacPlannerLattice"
_THETA_STAR = "nav2_theta_star_planner::ThetaStarPlanner"
# Names that tell a section's planner, the surest first. Many files hold all of Smac's.
_TELLTALE_PARAMETERS = (
    (_HYBRID, ("motion_model_for_search", "minimum_turning_radius", "angle_quantization_bins")),
    (_LATTICE_PLANNER, ("lattice_filepath", "allow_reverse_expansion")),
    (_HYBRID, ("analytic_expansion_ratio", "analytic_expansion_max_length", "cost_penalty")),
    (_THETA_STAR, ("how_many_corners", "w_euc_cost", "w_traversal_cost")),
    (NAVFN, ("use_astar",)),
    (_SMAC_2D, ("cost_travel_multiplier", "downsample_costmap", "max_iterations")),
)
_GRID_MODELS = ("MOORE", "VON_NEUMANN")  # of Smac 2D before Humble, and still in many files
# The costmap's settings come from `global_costmap`, but Nav2 has `allow_unknown` for each planner.
_PLANNER_SETTINGS = (
    *AlgorithmSettings.rules(),
    *PathSettings.rules(),
    *LaneSettings.rules(),
    *TrafficSettings.rules(),
    *DockingSettings.rules(),
    *("tolerance", "timeout", "desired_linear_vel", "max_angular_vel"),
    # Many sections of other planners still name a lattice file, which they do not use.
    *(name for name in planners_by_setting() if name != "lattice_filepath"),
    "allow_unknown",
)
_RULES = Settings.rules()
_PLUGIN = Rule("The Nav2 planner whose settings this section holds", str)
_REPLACES = Rule("The Nav2 planner whose parameters and defaults this section has", str)
_MOTION_MODEL = Rule("Whether the car reverses", str, words=("DUBIN", "REEDS_SHEPP"))
_WEIGHT = Rule("A weight of Theta*", float, limits=(0, 1000))
_APPROACH = Rule("End facing along the path's last step, not on the goal's heading", bool)
_NAVFN_COST_WEIGHT = 4.0  # NavFn's step costs 50 + 0.8 x the cell's cost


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


def read_planners(read: ParameterReader) -> PlannerSection:
    """Raises a ValueError that names the parameter at fault."""
    server = read.group(ServerSettings)
    planners: dict[str, PlannerChoice] = {}
    for name in server.planner_plugins:
        if not is_replaceable(plugin := plugin_of(read, name)):
            raise ValueError(
                f"{name}.plugin is {plugin!r}, which has no counterpart in astar_planner. It knows "
                f"{', '.join(_PLUGINS)}. {USE_THE_PLUGIN}"
            )
        planners[name] = read_planner(
            read.under(name), plugin, server.route_graph, planners.values()
        )
    if not planners:
        raise ValueError("planner_plugins names no planner")
    return PlannerSection(server, planners)


def plugin_of(read: ParameterReader, planner_id: str) -> str:
    """The plugin that an id names or, if that is ours, the one that it replaces."""
    own = read.under(planner_id)
    plugin: str = own.value("plugin", _PLUGIN, NAVFN if planner_id == "GridBased" else "")
    return replaced_plugin(own) if plugin == OUR_PLUGIN else plugin


def is_replaceable(plugin: str) -> bool:
    """Whether it is one of Nav2's own planners, in any release's spelling."""
    return plugin.replace("/", "::") in _PLUGINS


def replaced_plugin(read: ParameterReader) -> str:
    """The Nav2 planner whose parameters a section of our plugin holds.

    Unless `replaces` says so, the names in the section do. Were a car's section read as NavFn's,
    its paths would turn on the spot.
    """
    given = (plugin for plugin, names in _TELLTALE_PARAMETERS if any(map(read.is_given, names)))
    guess = next(given, NAVFN)
    if read.given.get(f"{read.prefix}motion_model_for_search") in _GRID_MODELS:
        guess = _SMAC_2D
    has_both = guess == _HYBRID and read.given.get(f"{read.prefix}lattice_filepath")
    if has_both and not read.is_given("replaces"):
        raise ValueError(
            f"{read.prefix[:-1]} has Smac Hybrid's parameters and a lattice_filepath: "
            f"set {read.prefix}replaces to {_HYBRID} or {_LATTICE_PLANNER}"
        )
    plugin: str = read.value("replaces", _REPLACES, guess)
    if not is_replaceable(plugin):
        raise ValueError(f"{read.prefix}replaces must be one of {', '.join(_PLUGINS)}")
    return plugin


def read_planner(
    read: ParameterReader, plugin: str, route_graph: str, earlier: Iterable[PlannerChoice] = ()
) -> PlannerChoice:
    """As `read_planner_settings`, with its files read, so that no goal finds a bad one."""
    return with_site(read_planner_settings(read, plugin, route_graph), read.prefix, earlier)


def with_site(
    choice: PlannerChoice, prefix: str, earlier: Iterable[PlannerChoice] = ()
) -> PlannerChoice:
    """Reads the files that it names, or shares those of an earlier one that names the same."""
    settings = choice.settings
    same = (other.site for other in earlier if site_key(other.settings) == site_key(settings))
    site = next(same, None) or load_site(settings, prefix)
    if lattice := site.lattice:
        settings = replace(
            settings,
            turning_radius=lattice.turning_radius,
            turn_in_place=lattice.turns_in_place,
            allow_sideways=lattice.moves_sideways,
        )
    return replace(choice, settings=settings, site=site)


def read_planner_settings(read: ParameterReader, plugin: str, route_graph: str) -> PlannerChoice:
    """Reads one planner id's section, with the names and the defaults of Nav2's `plugin`."""
    translate = _PLUGINS[plugin.replace("/", "::")]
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
    # Only these two apply: the behavior tree decides when to plan, and when the robot has arrived.
    route = NavigationSettings(
        **read.fields(NavigationSettings, "switch_margin", "max_route_deviation")
    )
    beyond_map, saving = read.group(BeyondMapSettings), read.group(SavingSettings)
    return PlannerChoice(plugin, Settings(**values), route, keeps_heading, None, beyond_map, saving)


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
    return _smac_feasible(read) | {
        "planner": "lattice",
        **read.fields(Settings, "lattice_filepath"),
        # With no file, Nav2 falls back on its sample for a car.
        "turning_radius": 0.5,
        "turn_in_place": False,
        "allow_sideways": False,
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
    NAVFN: _navfn,
    _SMAC_2D: _smac_2d,
    _HYBRID: _smac_hybrid,
    _LATTICE_PLANNER: _smac_lattice,
    _THETA_STAR: _theta_star,
}
