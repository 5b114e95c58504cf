"""The few changes that `nav2.launch.py` makes to its own copy of Nav2's parameter file.

Not Nav2's `RewrittenYaml`: it cannot make a change depend on the value that it replaces, and on
Humble it cannot add a parameter that the file lacks.
"""

from collections.abc import Mapping
from typing import Any

from astar_planner.params.parameter_file import sections_of
from astar_planner.params.planner_section import NAVFN, OUR_PLUGIN, is_replaceable
from astar_planner.settings import Rule

# Nav2's 20 ms for an answer leaves a Python node on a small, busy computer nothing to spare.
SERVER_TIMEOUT_MS = 200
_TIMEOUT = Rule("How long the tree waits for a server", int, limits=(-(2**31), 2**31), unit="ms")


def use_our_plugin(sections: dict[str, Any]) -> None:
    """Puts it in place of each of Nav2's own planners, and tells it which one that was."""
    for _, values, prefix in _all_planners(sections):
        if is_replaceable(plugin := str(values[f"{prefix}plugin"])):
            values |= {f"{prefix}plugin": OUR_PLUGIN, f"{prefix}replaces": plugin}


def plan_beyond_map(sections: dict[str, Any]) -> None:
    """Turns that setting on for each planner that we serve, unless the file gives it."""
    for _, values, prefix in _all_planners(sections):
        if (plugin := str(values[f"{prefix}plugin"])) == OUR_PLUGIN or is_replaceable(plugin):
            values.setdefault(f"{prefix}plan_beyond_map", True)


def _all_planners(sections: dict[str, Any]) -> list[tuple[str, dict[str, Any], str]]:
    found = sections_of(sections, "planner_server")
    planners = [planner for section in found for planner in _planners_in(section)]
    lists = [section["planner_plugins"] for section in found if "planner_plugins" in section]
    is_default_list = not lists or lists[-1] == ["GridBased"]
    if is_default_list and "GridBased" not in [planner_id for planner_id, *_ in planners]:
        own = _own_section(sections, "planner_server")
        own["GridBased.plugin"] = NAVFN  # as Nav2 assumes
        planners.append(("GridBased", own, "GridBased."))
    return planners


def allow_more_time(sections: dict[str, Any]) -> None:
    """Raises `default_server_timeout`, unless the file already allows more."""
    name = "default_server_timeout"
    having = [section for section in sections_of(sections, "bt_navigator") if name in section]
    for section in having or [_own_section(sections, "bt_navigator")]:
        section[name] = max(_TIMEOUT.parse(name, section.get(name, 0)), SERVER_TIMEOUT_MS)


def fill_in(sections: dict[str, Any], words: Mapping[str, bool]) -> None:
    """Replaces placeholders such as KEEPOUT_ZONE_ENABLED. Kilted does so only if composed."""
    for name, value in sections.items():
        if isinstance(value, dict):
            fill_in(value, words)
        elif isinstance(value, str):
            sections[name] = words.get(value, value)


def _planners_in(section: dict[str, Any]) -> list[tuple[str, dict[str, Any], str]]:
    """Each id that names a plugin, the dict that holds its values, and their prefix there."""
    nested = [(name, v, "") for name, v in section.items() if isinstance(v, dict) and "plugin" in v]
    dotted = [name.removesuffix(".plugin") for name in section if name.endswith(".plugin")]
    return nested + [(name, section, f"{name}.") for name in dotted]


def _own_section(sections: dict[str, Any], node: str) -> dict[str, Any]:
    """The last section that names the node, which is added if there is none."""
    if not sections_of(sections, node, wildcards=False):
        sections[node] = {"ros__parameters": {}}
    return sections_of(sections, node, wildcards=False)[-1]
