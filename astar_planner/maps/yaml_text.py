"""Reads YAML with every value left as the text that was typed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from astar_planner.errors import MapError


class _TextLoader(yaml.BaseLoader):
    """Refuses two equal keys, of which PyYAML would keep the last, and too long a list."""

    def __init__(self, content: bytes, max_entries: int) -> None:
        super().__init__(content)
        self._max_entries = max_entries

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        if parent:
            self.check_count(len(parent.value) + 1)
        return super().compose_node(parent, index)

    def check_count(self, entries: int) -> None:
        """Called as they are read, since PyYAML takes many seconds for a megabyte."""
        if entries > self._max_entries:
            raise MapError(f"it is over the limit of {self._max_entries:,} entries")

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise MapError(
                    f"{key.value!r:.40} is given again at line {key.start_mark.line + 1}"
                )
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
        return super().construct_mapping(node, deep)


def load_yaml_documents(text: str, max_entries: int) -> list[Any]:
    """Those that are not empty, as lists, dicts and strings. So `no` and `007` stay names."""
    with yaml_errors():
        loader: Any = _TextLoader(with_plain_spaces(text.encode()), max_entries)
        documents = []
        while loader.check_data():
            if document := loader.get_data():
                documents.append(document)
                loader.check_count(len(documents))
        return documents


def with_plain_spaces(content: bytes) -> bytes:
    """PyYAML takes no tab between words, as ROS does, nor a space copied from a web page."""
    return content.replace(b"\t", b" ").replace(":\N{NO-BREAK SPACE}".encode(), b": ")


@contextmanager
def yaml_errors(hint: str = "") -> Iterator[None]:
    """Turns PyYAML's errors into a MapError of one line."""
    try:
        yield
    except MapError:
        raise
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise MapError(f"not valid YAML at line {line}: {error.problem}") from error
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # or an escape beyond Unicode
        raise MapError(f"not UTF-8 text{hint}") from error
    except RecursionError:
        raise MapError("not valid YAML: nested too deeply") from None
