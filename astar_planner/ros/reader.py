"""Reads settings from named values, such as a node's parameters."""

from collections.abc import Callable, Collection
from typing import Any, TypeAlias, TypeVar

from astar_planner.settings import Rule, SettingGroup

_Group = TypeVar("_Group", bound=SettingGroup)
LookUp: TypeAlias = Callable[[str, Rule, object], object]  # name, rule and default


class Reader:
    """Each read raises a ValueError that names the value at fault.

    Args:
        look_up: Gives a value, or else the default.
        given: The names that the user has set.

    Attributes:
        names: All that have been read.
    """

    def __init__(self, look_up: LookUp, given: Collection[str] = ()) -> None:
        self._look_up, self._given = look_up, given
        self.names: set[str] = set()
        self.prefix = ""

    def under(self, section: str) -> "Reader":
        """A reader of the names `section.*`."""
        reader = Reader(self._look_up, self._given)
        reader.names, reader.prefix = self.names, f"{self.prefix}{section}."
        return reader

    def is_given(self, name: str) -> bool:
        """Whether the user has set it."""
        return self.prefix + name in self._given

    def value(self, name: str, rule: Rule, default: object) -> Any:
        """One value, checked."""
        name = self.prefix + name
        self.names.add(name)
        return rule.check(name, self._look_up(name, rule, default))

    def group(self, kind: type[_Group], **defaults: object) -> _Group:
        """All of a group's settings. `defaults` replace its own."""
        values = {
            name: self.value(rule.ros_name or name, rule, defaults.get(name, getattr(kind, name)))
            for name, rule in kind.rules().items()
        }
        try:
            return kind(**values)
        except ValueError as error:
            raise ValueError(f"{self.prefix}{error}") from None
