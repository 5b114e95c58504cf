"""Reads settings from named values, such as a node's parameters."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

from astar_planner.params.spelling import is_misspelling
from astar_planner.settings import Rule, SettingGroup

_Group = TypeVar("_Group", bound=SettingGroup)
LookUp: TypeAlias = Callable[[str, Rule, object], object]  # name, rule and default


class ParameterReader:
    """Each read raises a ValueError that names the value at fault.

    Args:
        look_up: Returns a name's value, or the default if it is not set.
        given: What the user has set, by full name.

    Attributes:
        names: The full names of all the values read so far.
    """

    def __init__(self, look_up: LookUp, given: Mapping[str, object]) -> None:
        self._look_up, self.given = look_up, given
        self.names: set[str] = set()
        self.prefix = ""

    def under(self, section: str) -> "ParameterReader":
        """A reader of the names `section.*`."""
        reader = ParameterReader(self._look_up, self.given)
        reader.names, reader.prefix = self.names, f"{self.prefix}{section}."
        return reader

    def is_given(self, name: str) -> bool:
        """Whether the user has set it."""
        return self.prefix + name in self.given

    def value(self, name: str, rule: Rule, default: object) -> Any:
        """Reads one value, and checks it against `rule`."""
        self._refuse_misspelling(name)
        name = self.prefix + name
        self.names.add(name)
        return rule.parse(name, self._look_up(name, rule, default))

    def fields(self, kind: type[SettingGroup], *names: str, **defaults: object) -> dict[str, Any]:
        """Reads the settings in `names` and in `defaults`, which replace the group's own."""
        rules = kind.rules()
        return {
            name: self.value(rules[name].ros_name or name, rules[name], default)
            for name, default in ({name: getattr(kind, name) for name in names} | defaults).items()
        }

    def group(self, kind: type[_Group], **defaults: object) -> _Group:
        """Reads all of a group's settings. `defaults` replace its own."""
        values = self.fields(kind, *kind.rules(), **defaults)
        try:
            return kind(**values)
        except ValueError as error:
            raise ValueError(f"{self.prefix}{error}") from None

    def _refuse_misspelling(self, name: str) -> None:
        """Also if the right name is given, since that may come from a file that this overrides."""
        for given in self.given:
            if given.startswith(self.prefix) and is_misspelling(given[len(self.prefix) :], name):
                raise ValueError(f"{given} must be spelt {self.prefix}{name}")
