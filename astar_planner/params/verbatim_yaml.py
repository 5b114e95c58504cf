"""Reads and writes the YAML of ROS parameter files.

PyYAML and ROS disagree on what is a number, a bool or a string: `1:30`, `"5e-2"`, `"y"`, `~`. So no
value is interpreted here. Each keeps its spelling, and its quotes or its lack of them.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from astar_planner.errors import MapError
from astar_planner.maps.files import check_file, reading, temporary_file

MAX_BYTES = 1 << 20
MAX_VALUES = 200_000  # with each alias expanded
MAX_DEPTH = 50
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
                sections = merged(sections, document)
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
                own[name] = merged(own.get(name), value) if self._join_repeats else value
        return inherited | own


def merged(first: Any, second: Any) -> Any:
    """Adds to `first` if both are sections. Otherwise the second wins."""
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return second
    first.update({name: merged(first.get(name), value) for name, value in second.items()})
    return first
