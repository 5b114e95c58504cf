"""The parameters of one instance of the plugin."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

from astar_planner.params.parameter_reader import ParameterReader
from astar_planner.params.planner_section import read_planner, replaced_plugin
from astar_planner.settings import Rule, Settings


class Declaration(NamedTuple):
    """What the node needs to declare a parameter."""

    name: str
    default: object
    description: str


class PluginParameters:
    """Reads the section `planner_id` from all the server's `values`, and its costmap's frame.

    Attributes:
        choice: The planner and its settings.
        declarations: Every parameter of the section.
        ignored: The names that are given but mean nothing here, such as NavFn's `use_astar`.

    Raises:
        ValueError: It names the parameter at fault.
    """

    def __init__(self, planner_id: str, values: Mapping[str, object]) -> None:
        self.planner_id, self.values = planner_id, values
        self.declarations: list[Declaration] = []
        rule = Settings.rules()["route_graph"]
        route_graph = rule.parse("route_graph", values.get("route_graph", ""))
        read = ParameterReader(self._look_up, values).under(planner_id)
        choice = read_planner(read, replaced_plugin(read), route_graph)
        assert choice.site
        site = choice.site.in_frame(str(values.get("global_frame", "map")))
        self.choice = dataclasses.replace(choice, site=site)
        own = {name for name in values if name.startswith(read.prefix)}
        self.ignored = sorted(own - read.names - {f"{planner_id}.plugin"})
        self.declarations += [Declaration(name, None, "Ignored") for name in self.ignored]

    def changed(self, changes: Mapping[str, object]) -> "PluginParameters":
        """The parameters after those changes, which may be meant for another part of the server."""
        own = {name: v for name, v in changes.items() if name.startswith(f"{self.planner_id}.")}
        if not own:
            return self
        defaults = {name: default for name, default, _ in self.declarations}
        changed = PluginParameters(self.planner_id, {**defaults, **self.values, **own})
        if changed.choice.plugin != self.choice.plugin:
            raise ValueError(f"{self.planner_id}.replaces can be set only at start-up")
        return changed

    def _look_up(self, name: str, rule: Rule, default: object) -> object:
        self.declarations.append(Declaration(name, default, f"{rule.help}. It is {rule.allowed}"))
        return self.values.get(name, default)
