"""Finds each node's parameters among the sections of a ROS parameter file."""

import copy
import itertools
from collections.abc import Collection, Iterator
from typing import Any

from astar_planner.params.verbatim_yaml import merged
from astar_planner.settings import MotionSettings

SHAPE_PARAMETERS = ("robot_radius", "footprint")
ROBOT_PARAMETERS = (*SHAPE_PARAMETERS, "robot_base_frame")


def parameters_for(
    sections: dict[str, Any], node: str, namespace: str = "", is_ours: bool = True
) -> dict[str, Any]:
    """A node's parameters: the shared ones, then those that must agree, then its own.

    Those are the robot of `planner_node`, and the speeds of `follower_node`.

    A radius without a footprint clears the footprint that was given before it, here or in a
    robot's file. Otherwise that footprint would win, and the radius be ignored. One of
    Nav2's nodes gets just the shared parameters and its own.
    """
    if not is_ours:
        return dict(merged(*(_section(sections, name, namespace) for name in ("", node))))
    planner = _section(sections, "planner_node", namespace)
    follower = _section(sections, "follower_node", namespace)
    found: dict[str, Any] = {}
    for given in (
        _section(sections, "", namespace),
        {name: planner[name] for name in ROBOT_PARAMETERS if name in planner},
        {
            name: follower[name]
            for name in MotionSettings.rules()
            if name in follower and node == "planner_node"
        },
        _section(sections, node, namespace),
    ):
        found = merged(found, ({"footprint": ""} if "robot_radius" in given else {}) | given)
    return found


def flattened(parameters: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """By their dotted names, as a node gets them.

    >>> flattened({"scan": {"topic": "front"}})
    {'scan.topic': 'front'}
    """
    flat: dict[str, Any] = {}
    for name, value in parameters.items():
        if isinstance(value, dict):
            flat |= flattened(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = str(value) if isinstance(value, str) else value
    return flat


def has_section(sections: dict[str, Any], node: str) -> bool:
    """Whether the file names that node, in any namespace."""
    return any(f"/{name}".endswith(f"/{node}") for name, _ in _by_full_name(sections))


def node_names(sections: dict[str, Any]) -> set[str]:
    """Those that it gives parameters to, without their namespaces."""
    named = (name for name, section in _by_full_name(sections) if _has_parameters(section))
    return {name.rpartition("/")[2] for name in named}


def namespace_in(sections: dict[str, Any], nodes: Collection[str]) -> str:
    """The one namespace in which the file has those nodes, or a ValueError if it has several."""
    ends = {*nodes, "*", "**"}
    namespaces = {
        "/".join(itertools.takewhile(lambda part: part not in ends, name.split("/")))
        for name, _ in _by_full_name(sections)
        if name.split("/")[-1] in ends
    } - {""}
    if len(namespaces) > 1:
        raise ValueError(f"it is for several robots, {' and '.join(sorted(namespaces))}; keep one")
    return namespaces.pop() if namespaces else ""


def without(sections: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    """A copy in which no section gives those parameters."""
    copied = copy.deepcopy(sections)
    for name, section in _by_full_name(copied):
        if _has_parameters(section):
            for unwanted in names:
                _parameters_in(section, name).pop(unwanted, None)
    return copied


def sections_of(
    sections: dict[str, Any], node: str, wildcards: bool = True
) -> list[dict[str, Any]]:
    """The `ros__parameters` given to nodes of that name in any namespace, to be edited in place."""
    return [
        _parameters_in(section, name)
        for name, section in _by_full_name(sections)
        if (last := name.split("/")[-1]) == node
        or (wildcards and last in ("*", "**") and _has_parameters(section))
    ]


def _has_parameters(section: object) -> bool:
    """A wildcard may hold only the sections of nodes."""
    return isinstance(section, dict) and "ros__parameters" in section


def _parameters_in(section: object, node: str) -> dict[str, Any]:
    """The section's `ros__parameters`. Raises a ValueError if it has none."""
    found = section.get("ros__parameters") if isinstance(section, dict) else None
    if not isinstance(found, dict):
        raise ValueError(
            f"the section {node} needs 'ros__parameters:', with two underscores, "
            "and its parameters indented below that"
        )
    return found


def _section(sections: dict[str, Any], node: str, namespace: str) -> dict[str, Any]:
    """What is given under the node's name or, for an empty name, to every node of the namespace."""
    own = f"{namespace.strip('/')}/".lstrip("/")
    names = {node, f"**/{node}", f"*/{node}", own + node} if node else {"**", f"{own}*", f"{own}**"}
    found: dict[str, Any] = {}
    for name, section in _by_full_name(sections):
        if name in names and (node or _has_parameters(section)):
            found = merged(found, copy.deepcopy(_parameters_in(section, name)))
    return found


def _by_full_name(sections: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Each section, nested ones too, with its namespace and without a leading slash."""
    for name, section in sections.items():
        if name != "ros__parameters":
            yield (full_name := prefix + name.strip("/")), section
            if isinstance(section, dict):
                yield from _by_full_name(section, f"{full_name}/".lstrip("/"))
