"""How a setting is declared, and how its value is checked."""

import array
import ast
import dataclasses
import numbers
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

MAX_TEXT = 65_536  # characters
_T = TypeVar("_T")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPE_DESCRIPTIONS = {bool: "true or false", tuple: "a list of names"}


@dataclass(frozen=True)
class Rule:
    """What a setting means, and which values it takes."""

    help: str
    kind: type
    limits: tuple[float, float] | None = None
    unit: str = ""
    words: tuple[str, ...] = ()  # allowed besides a number, or the only strings allowed
    only: tuple[int, ...] = ()  # the only numbers allowed, within the limits
    holds_numbers: bool = False  # text that YAML reads as a number or a list, if it has no quotes
    ros_name: str | None = None  # Nav2's name, where it is not the library's

    @property
    def allowed(self) -> str:
        """The allowed values in words, for messages and docs."""
        choices = [repr(word) for word in self.words]
        if self.only:
            choices = [str(number) for number in self.only]
        elif self.limits:
            number = "a whole number" if self.kind is int else "a number"
            low, high = self.limits
            choices.insert(0, f"{number} from {low:g} to {high:g} {self.unit}".rstrip())
        if self.kind in _TYPE_DESCRIPTIONS:
            return _TYPE_DESCRIPTIONS[self.kind]
        return " or ".join(choices) or "text"

    def check(self, name: str, value: object) -> Any:
        """`value` as this setting's type, or a ValueError that calls the setting `name`."""
        if isinstance(value, str):
            if len(value) > MAX_TEXT:
                raise ValueError(f"{name} is over the limit of {MAX_TEXT:,} characters")
            if value in self.words or (self.kind is str and not self.words):
                return value
        elif isinstance(value, (list, tuple)):
            if self.kind is tuple and all(isinstance(item, str) for item in value):
                return tuple(dict.fromkeys(filter(None, value)))  # ROS has no empty list but [""]
        elif isinstance(value, (bool, np.bool_)):
            if self.kind is bool:
                return bool(value)
        elif isinstance(value, (float, numbers.Real)) and self.limits:
            low, high = self.limits
            is_within = value in self.only if self.only else low <= cast(float, value) <= high
            if is_within and (self.kind is float or value % 1 == 0):
                return self.kind(value)
        raise ValueError(f"{name} must be {self.allowed}, got {value!r:.200}")

    def parse(self, name: str, value: object) -> Any:
        """As `check`, for what a person has typed: quotes and capitals do not matter.

        >>> Rule("", float, (0, 1)).parse("a", "5e-2"), Rule("", bool).parse("b", "False")
        (0.05, False)
        """
        if self.holds_numbers and isinstance(value, int | list | array.array):
            value = str(value if isinstance(value, int) else list(value))
        return self.check(name, self._from_text(value) if isinstance(value, str) else value)

    def _from_text(self, text: str) -> object:
        if self.limits:
            # An integer is parsed as one first, since a float would round a long seed.
            for kind in (self.kind, float):
                with suppress(ValueError):
                    return kind(text)
        booleans = _BOOLEANS if self.kind is bool else {}
        meanings = {**booleans, **{normalised(word): word for word in self.words}}
        return meanings.get(normalised(text), text)


SEED = Rule("The same seed gives the same result", int, limits=(0, 2**63))


def normalised(word: str) -> str:
    """Lower case with underscores, so that `DStar-Lite` matches `dstar_lite`."""
    return word.strip().lower().replace("-", "_")


def parse_list(text: str, requirement: str) -> list[Any]:
    """A list written as text, as ROS has no nested lists. The error begins with `requirement`."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        if isinstance(value := ast.literal_eval(" ".join(text.split())), list | tuple):
            return list(value)
    raise ValueError(f"{requirement}, got {text[:80]!r}")


def setting(default: _T, help: str, kind: type | None = None, **rule: Any) -> _T:
    """A dataclass field that carries its `Rule`."""
    metadata = {"rule": Rule(help, kind or type(default), **rule)}
    return dataclasses.field(default=default, metadata=metadata)


@dataclass(frozen=True)
class SettingGroup:
    """A dataclass whose fields are made by `setting`, and checked on construction."""

    def __post_init__(self) -> None:
        for name, rule in self.rules().items():
            object.__setattr__(self, name, rule.check(name, getattr(self, name)))

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        """Each setting's rule, by name; a group's own come before those that it inherits."""
        rules = {field.name: field.metadata["rule"] for field in dataclasses.fields(cls)}
        return {name: rules[name] for group in cls.__mro__ for name in vars(group) if name in rules}

    def values_of(self, *groups: type["SettingGroup"]) -> dict[str, Any]:
        """The values of the settings in `groups`, by name. It must inherit from each of them."""
        return {name: getattr(self, name) for group in groups for name in group.rules()}
