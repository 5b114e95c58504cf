"""The few changes that `nav2.launch.py` makes to its own copy of Nav2's parameter file.

Not Nav2's `RewrittenYaml`: it cannot make a change depend on the value that it replaces, and on
Humble it cannot add a parameter that the file lacks.
"""

from collections.abc import Mapping
from typing import Any

from astar_planner.ros.params.parameter_file import parameters_in
from astar_planner.settings import Rule

# Nav2's 20 ms for an answer leaves a Python node on a small, busy computer nothing to spare.
SERVER_TIMEOUT_MS = 200
_TIMEOUT = Rule("How long the tree waits for a server", int, limits=(-(2**31), 2**31), unit="ms")


def allow_more_time(sections: dict[str, Any]) -> None:
    """Raises `default_server_timeout`, unless the file already allows more."""
    navigator = parameters_of(sections, "bt_navigator")
    given = _TIMEOUT.parse("default_server_timeout", navigator.get("default_server_timeout", 0))
    navigator["default_server_timeout"] = max(given, SERVER_TIMEOUT_MS)


def fill_in(sections: dict[str, Any], words: Mapping[str, bool]) -> None:
    """Replaces placeholders such as KEEPOUT_ZONE_ENABLED. Kilted does so only if composed."""
    for name, value in sections.items():
        if isinstance(value, dict):
            fill_in(value, words)
        elif isinstance(value, str):
            sections[name] = words.get(value, value)


def use_trees(sections: dict[str, Any], trees: Mapping[str, str]) -> list[str]:
    """Sets each parameter in `trees` unless it names the user's own tree. Returns those names."""
    navigator = parameters_of(sections, "bt_navigator")
    own = [name for name in trees if "nav2_bt_navigator" not in _tree_in(navigator, name)]
    navigator.update({name: path for name, path in trees.items() if name not in own})
    return own


def parameters_of(sections: dict[str, Any], node: str) -> dict[str, Any]:
    """A node's section, which is added if it is missing."""
    key = next((key for key in sections if key.split("/")[-1] == node), node)
    return parameters_in(sections.setdefault(key, {"ros__parameters": {}}), key)


def _tree_in(navigator: Mapping[str, Any], name: str) -> str:
    return str(navigator.get(name) or "nav2_bt_navigator")
