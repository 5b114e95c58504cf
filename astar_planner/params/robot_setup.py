"""Reads a whole parameter file with no ROS, by the code that the nodes and the plugin run."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from astar_planner.errors import MapError
from astar_planner.maps.files import reading
from astar_planner.maps.loading import load_map
from astar_planner.navigation.planner_choice import PlannerChoice
from astar_planner.params.costmap_section import CostmapSection, read_known_layers
from astar_planner.params.fleet_settings import FleetSetup, read_fleet_node
from astar_planner.params.node_settings import (
    FollowerNodeSettings,
    NodeSettings,
    ServerSettings,
    SimulatorSettings,
    Sources,
    read_follower_node,
    read_planner_node,
)
from astar_planner.params.parameter_file import (
    flattened,
    has_section,
    namespace_in,
    node_names,
    parameters_for,
)
from astar_planner.params.parameter_reader import ParameterReader
from astar_planner.params.planner_section import is_replaceable, plugin_of, read_planner_settings
from astar_planner.params.spelling import similar_names
from astar_planner.params.verbatim_yaml import read_sections
from astar_planner.settings import Rule

_NODES = ("planner_node", "follower_node", "simulator_node")
_NAV2_NODES = ("planner_server", "global_costmap")
_OF_ROS = {"use_sim_time"}


@dataclass
class NodeSetup:
    """A file for `planner_node` and `follower_node`.

    Attributes:
        ignored: Each name that no node reads, and the most similar one that is read, if any.
    """

    settings: NodeSettings
    sources: Sources
    follower: FollowerNodeSettings
    ignored: dict[str, str]


@dataclass
class Nav2Setup:
    """Nav2's file.

    Attributes:
        costmap: As much of `global_costmap` as can be reproduced.
        costmap_names: The parameters that `global_costmap` is given.
        local_costmap: Likewise, with their values.
        planners: The ids that we can serve.
        other_planners: The plugins of the other ids.
        ignored: As in `NodeSetup`, within the sections of `planners`.
        for_nav2_alone: The parameters of the server and its costmap that none of our code reads.
    """

    costmap: CostmapSection
    costmap_names: set[str]
    local_costmap: dict[str, Any]
    planners: dict[str, PlannerChoice] = field(default_factory=dict)
    other_planners: dict[str, str] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    for_nav2_alone: list[str] = field(default_factory=list)

    def choice(self, planner_id: str | None) -> PlannerChoice:
        """For None, the one that Nav2's stock behavior trees ask for, or else the first."""
        if planner_id is None:
            planner_id = "GridBased" if "GridBased" in self.planners else next(iter(self.planners))
        if planner_id not in self.planners:
            raise ValueError(f"--planner-id must be one of {', '.join(self.planners)}")
        return self.planners[planner_id]


def read_setup(path: Path, defaults: Mapping[str, object] | None = None) -> NodeSetup | Nav2Setup:
    """A file with a `planner_server` or a `global_costmap` is Nav2's, and any other is ours.

    `defaults` are a robot's parameters, over which a file of ours applies.

    Raises:
        MapError: With one line that names the file and the cause.
    """
    sections = read_sections(path)
    is_for_nav2 = any(has_section(sections, node) for node in _NAV2_NODES)
    if is_for_nav2:
        sections = read_sections(path, join_repeats=False)
    with reading(path):
        try:
            return _nav2_setup(sections) if is_for_nav2 else _node_setup(sections, defaults or {})
        except ValueError as error:
            raise MapError(error) from None


def read_fleet_file(path: Path) -> tuple[FleetSetup, dict[str, str]] | None:
    """Its section for `fleet_node`, and what that ignores; None if it has none."""
    sections, node = read_sections(path), "fleet_node"
    if not has_section(sections, node):
        return None
    read = _reader(flattened(parameters_for(sections, node, namespace_in(sections, (node,)))))
    with reading(path):
        try:
            (setup := read_fleet_node(read)).load_site()
        except ValueError as error:
            raise MapError(error) from None
    return setup, _ignored(read, set())


def _node_setup(sections: dict[str, Any], defaults: Mapping[str, object]) -> NodeSetup:
    namespace = namespace_in(sections, _NODES)
    given = [flattened(parameters_for(sections, node, namespace)) for node in _NODES]
    if not any(given):
        raise ValueError(
            "it has no ros__parameters for planner_node, planner_server, global_costmap or /**"
        )
    planner, follower, simulator = readers = [_reader(values, defaults) for values in given]
    settings, sources = read_planner_node(planner)
    driving = read_follower_node(follower)
    simulator.group(SimulatorSettings)
    # A name in a shared section has a use if any of the nodes reads it.
    shared = flattened(parameters_for(sections, "", namespace))
    used = {name for read in readers for name in read.names if name in shared}
    pairs = sorted(pair for read in readers for pair in _ignored(read, used).items())
    ignored = dict(pairs)  # in which a hint replaces an empty one
    for name in _other_sections(sections, _NODES):
        ignored[f"the section {name}"] = "".join(difflib.get_close_matches(name, _NODES, 1))
    if settings.map_file:
        load_map(settings.map_file)
    return NodeSetup(settings, sources, driving, ignored)


def _other_sections(sections: dict[str, Any], nodes: tuple[str, ...]) -> list[str]:
    return sorted(node_names(sections) - {*nodes, "*", "**"})


def _nav2_setup(sections: dict[str, Any]) -> Nav2Setup:
    namespace = namespace_in(sections, _NAV2_NODES)
    server, costmap, local = (
        flattened(parameters_for(sections, node, namespace, is_ours=False))
        for node in (
            "planner_server",
            "global_costmap/global_costmap",
            "local_costmap/local_costmap",
        )
    )
    if has_section(sections, "global_costmap") and not has_section(
        sections, "global_costmap/global_costmap"
    ):
        raise ValueError("global_costmap must be named twice, one within the other, as Nav2 has it")
    setup = Nav2Setup(read_known_layers(costmap_reader := _reader(costmap)), set(costmap), local)
    read = _reader(server)
    common = vars(read.group(ServerSettings))
    for name in common["planner_plugins"]:
        if is_replaceable(plugin := plugin_of(read, name)):
            choice = read_planner_settings(read.under(name), plugin, common["route_graph"])
            setup.planners[name] = choice
        else:
            setup.other_planners[name] = plugin or "no plugin"
    if not setup.planners:
        others = ", ".join(f"{name} is {plugin}" for name, plugin in setup.other_planners.items())
        raise ValueError(
            f"astar_planner can replace none of its planners: {others or 'it has none'}"
        )
    setup.ignored = {
        name: hint
        for name, hint in _ignored(read, set()).items()
        if "." in name and name.partition(".")[0] not in setup.other_planners
    }
    for name in node_names(sections) & {*_NODES}:
        setup.ignored[f"the section {name}, as this is Nav2's file"] = ""
    setup.for_nav2_alone = sorted(
        {
            *_ignored(costmap_reader, set()),
            *(name for name in _ignored(read, set()) if "." not in name),
        }
    )
    return setup


def _reader(given: dict[str, Any], defaults: Mapping[str, object] | None = None) -> ParameterReader:
    values = {**(defaults or {}), **given}

    def look_up(name: str, rule: Rule, default: object) -> object:
        value = values.get(name, default)
        if rule.kind is str and isinstance(value, list) and not rule.holds_numbers:
            if value:
                raise ValueError(f"{name} must be in quotes, as ROS reads no such list")
            return ""
        return value

    return ParameterReader(look_up, given)


def _ignored(read: ParameterReader, used_by_others: set[str]) -> dict[str, str]:
    hints = similar_names(read.given, read.names)
    names = read.given.keys() - read.names - used_by_others - _OF_ROS
    return {name: hints.get(name, "") for name in sorted(names)}
