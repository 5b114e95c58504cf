"""Reads ROS parameter files, and rewrites them for the launch files.

PyYAML and ROS disagree on what is a number, a bool or a string: `1:30`, `"5e-2"`, `"y"`, `~`. So no
value is interpreted here. Each keeps its spelling, and its quotes or its lack of them.
"""

import copy
import itertools
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import yaml

from astar_planner.errors import MapError
from astar_planner.maps.files import check_file, reading, temporary_file
from astar_planner.settings import MotionSettings

MAX_BYTES = 1 << 20
MAX_VALUES = 200_000  # with each alias expanded
MAX_DEPTH = 50
SHAPE_PARAMETERS = ("robot_radius", "footprint")
ROBOT_PARAMETERS = (*SHAPE_PARAMETERS, "robot_base_frame")
_TEXT = "tag:yaml.org,2002:str"


class PlainScalar(str):
    """A value without quotes, whose type is for ROS to decide."""


class _VerbatimLoader(yaml.BaseLoader):
    def resolve(self, kind: object, value: object, implicit: object) -> str:
        return "?"  # so that an explicit !!str shows


class _VerbatimDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True  # ROS refuses them

    def represent_text(self, text: str) -> yaml.ScalarNode:
        if isinstance(text, PlainScalar):
            return yaml.ScalarNode(self.resolve(yaml.ScalarNode, text, (True, False)), text)
        return yaml.ScalarNode(_TEXT, text, style="'")


_VerbatimDumper.add_representer(str, _VerbatimDumper.represent_text)
_VerbatimDumper.add_representer(PlainScalar, _VerbatimDumper.represent_text)


def read_sections(path: str | Path, join_repeats: bool = True) -> dict[str, Any]:
    """The file as dicts, lists and strings, or a MapError that names it and the cause.

    ROS joins sections of one name, and Nav2's launch files keep only the last.
    """
    with reading(path) as file:
        check_file(file, MAX_BYTES)
        # ROS takes tabs after a word; PyYAML does not.
        content = re.sub(rb"(?<=\S)[ \t]+", lambda gap: b" " * len(gap[0]), file.read_bytes())
        sections: dict[str, Any] = {}
        expander = _AliasExpander(join_repeats)
        try:
            for root in yaml.compose_all(content, _VerbatimLoader):
                if not isinstance(document := expander.value_of(root) or {}, dict):
                    raise MapError("it holds no sections of parameters")
                sections = _merged(sections, document)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise MapError(f"not valid YAML at line {line}: {error.problem}") from None
        except MapError:
            raise
        except (
            yaml.YAMLError,
            ValueError,
            OverflowError,
        ):  # or an escape beyond Unicode
            raise MapError("it is not UTF-8 text") from None
        except RecursionError:
            raise MapError(f"it is nested over the limit of {MAX_DEPTH} levels") from None
        return sections


def saved(sections: dict[str, Any]) -> Path:
    """Writes a temporary parameter file."""
    # With no escapes and no folded lines: launch's substitutions would eat the backslashes.
    options: dict[str, Any] = {"allow_unicode": True, "width": MAX_BYTES, "sort_keys": False}
    content = yaml.dump(sections, None, _VerbatimDumper, encoding="utf-8", **options)
    return temporary_file(content, "params_", ".yaml")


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
        return dict(_merged(*(_section(sections, name, namespace) for name in ("", node))))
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
        found = _merged(found, ({"footprint": ""} if "robot_radius" in given else {}) | given)
    return found


def flattened(parameters: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """By their dotted names, as a node gets them.

    >>> flattened({"scan": {"topic": PlainScalar("front")}})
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
            found = _merged(found, copy.deepcopy(_parameters_in(section, name)))
    return found


def _by_full_name(sections: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Each section, nested ones too, with its namespace and without a leading slash."""
    for name, section in sections.items():
        if name != "ros__parameters":
            yield (full_name := prefix + name.strip("/")), section
            if isinstance(section, dict):
                yield from _by_full_name(section, f"{full_name}/".lstrip("/"))


class _AliasExpander:
    """Expands aliases and merge keys, within the limits."""

    def __init__(self, join_repeats: bool) -> None:
        self._join_repeats, self._values = join_repeats, 0

    def value_of(self, node: yaml.Node, depth: int = 0) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            raise MapError(f"it is over the limit of {MAX_VALUES:,} values, counting each alias")
        if depth > MAX_DEPTH:
            raise RecursionError
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style or node.tag == _TEXT else PlainScalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self.value_of(item, depth + 1) for item in node.value]
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for pair in node.value:
            name, value = (self.value_of(part, depth + 1) for part in pair)
            bases = value if isinstance(value, list) else [value]
            if not isinstance(name, str):
                raise MapError(f"line {pair[0].start_mark.line + 1} has no name before its colon")
            if name == "<<" and all(isinstance(base, dict) for base in bases):
                inherited.update(item for base in reversed(bases) for item in base.items())
            else:
                own[name] = _merged(own.get(name), value) if self._join_repeats else value
        return inherited | own


def _merged(first: Any, second: Any) -> Any:
    """Adds to `first` if both are sections. Otherwise the second wins."""
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return second
    first.update({name: _merged(first.get(name), value) for name, value in second.items()})
    return first
