"""Reads YAML with every value left as the text that was typed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from astar_planner.errors import MapError


class _TextLoader(yaml.BaseLoader):
    """PyYAML would keep only the last of two equal keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise MapError(
                    f"{key.value!r:.40} is given again at line {key.start_mark.line + 1}"
                )
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
        return super().construct_mapping(node, deep)


def load_yaml_text(text: str) -> Any:
    """Lists, dicts and strings. So a stop called `no` or `007` keeps its name."""
    with yaml_errors():
        return yaml.load(with_plain_spaces(text.encode()), _TextLoader)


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
