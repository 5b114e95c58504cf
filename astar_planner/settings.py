"""Every planning setting, defined once.

The library's checks, the command line's options and the ROS parameters are all made from the
fields of `Settings`.
"""

import dataclasses
import math
import numbers
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import numpy as np

MAX_TEXT = 65_536  # characters
_T = TypeVar("_T")
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_PLAIN = {bool: "true or false", tuple: "a list of names"}


@dataclass(frozen=True)
class Rule:
    """What a setting means, and which values it takes."""

    help: str
    kind: type
    limits: tuple[float, float] | None = None
    unit: str = ""
    words: tuple[str, ...] = ()  # allowed besides a number, or the only strings allowed
    only: tuple[int, ...] = ()  # the only numbers allowed, within the limits
    ros_name: str | None = None  # Nav2's name, where it is not the library's

    @property
    def allowed(self) -> str:
        """The values that pass, in words."""
        choices = [repr(word) for word in self.words]
        if self.only:
            choices = [str(number) for number in self.only]
        elif self.limits:
            number = "a whole number" if self.kind is int else "a number"
            low, high = self.limits
            choices.insert(0, f"{number} from {low:g} to {high:g} {self.unit}".rstrip())
        if self.kind in _PLAIN:
            return _PLAIN[self.kind]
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
        return self.check(name, self._meant_by(value) if isinstance(value, str) else value)

    def _meant_by(self, text: str) -> object:
        if self.limits:
            # A whole number as such, since a float would round a long seed.
            for kind in (self.kind, float):
                with suppress(ValueError):
                    return kind(text)
        truths = _TRUTHS if self.kind is bool else {}
        meanings = {**truths, **{folded(word): word for word in self.words}}
        return meanings.get(folded(text), text)


def folded(word: str) -> str:
    """The same for `DStar-Lite` as for `dstar_lite`."""
    return word.strip().lower().replace("-", "_")


def setting(default: _T, help: str, kind: type | None = None, **rule: Any) -> _T:
    """A dataclass field that carries its `Rule`."""
    metadata = {"rule": Rule(help, kind or type(default), **rule)}
    return dataclasses.field(default=default, metadata=metadata)


@dataclass(frozen=True)
class SettingGroup:
    """A dataclass whose fields are all made by `setting`, and checked."""

    def __post_init__(self) -> None:
        for name, rule in self.rules().items():
            object.__setattr__(self, name, rule.check(name, getattr(self, name)))

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        """Each setting's rule, by name; a group's own come before those that it inherits."""
        rules = {field.name: field.metadata["rule"] for field in dataclasses.fields(cls)}
        return {name: rules[name] for group in cls.__mro__ for name in vars(group) if name in rules}


@dataclass(frozen=True)
class HybridSettings(SettingGroup):
    """Those that only Hybrid A* takes."""

    turning_radius: float = setting(
        0.4,
        "Hybrid: radius of its arcs; 0 for straights and turns on the spot only",
        limits=(0, 1000),
        unit="m",
        ros_name="minimum_turning_radius",
    )
    allow_reverse: bool = setting(False, "Hybrid: let the robot drive backwards")
    turn_in_place: bool = setting(True, "Hybrid: let the robot turn on the spot; false for a car")
    goal_heading_mode: str = setting(
        "DEFAULT",
        "Hybrid: end on the goal's heading, either way round, or on any",
        words=("DEFAULT", "BIDIRECTIONAL", "ALL_DIRECTION"),
    )
    reverse_penalty: float = setting(2.0, "Hybrid: factor on lengths in reverse", limits=(1, 1000))
    non_straight_penalty: float = setting(
        1.2, "Hybrid: factor on the lengths of arcs", limits=(1, 1000)
    )
    change_penalty: float = setting(
        0.2,
        "Hybrid: cost of a cusp, or of steering from one lock to the other",
        limits=(0, 1000),
        unit="m",
    )
    rotation_penalty: float = setting(
        5.0, "Hybrid: cost of 22.5 degrees on the spot, in units of 5 cm", limits=(0, 1000)
    )
    memory_limit: float = setting(
        100.0, "Hybrid: memory that one search may take", limits=(0.1, 100_000), unit="MB"
    )


@dataclass(frozen=True)
class SearchSettings(SettingGroup):
    """Those of the variants of A* on the grid."""

    weight: float = setting(
        1.0, "astar: a path may cost this times the least; inf is greedy", limits=(1, math.inf)
    )
    connectivity: int = setting(8, "astar: neighbours of a cell", limits=(4, 8), only=(4, 8))
    heuristic: str = setting(
        "auto",
        "astar: its guess of the cost to go; auto is the best for the connectivity",
        words=("auto", "octile", "manhattan", "chebyshev", "euclidean", "zero"),
    )
    initial_weight: float = setting(
        3.0, "ara: its first path costs at most this times the least", limits=(1, math.inf)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.heuristic, self.connectivity, self.weight) == ("manhattan", 8, 1):
            raise ValueError(
                "the heuristic manhattan overestimates a diagonal step, so with connectivity 8 the "
                "path may not be optimal; set connectivity to 4, or allow that with a weight over 1"
            )

    @property
    def chosen_heuristic(self) -> str:
        """With "auto" settled."""
        best = "octile" if self.connectivity == 8 else "manhattan"
        return best if self.heuristic == "auto" else self.heuristic


@dataclass(frozen=True)
class ShapeSettings(SettingGroup):
    """The robot's outline."""

    robot_radius: float = setting(0.22, "Radius of a round robot", limits=(0, 100), unit="m")
    footprint: str = setting(
        "", "Outline in metres, as '[[x, y], ...]'; if given, it replaces the radius"
    )


@dataclass(frozen=True)
class Settings(ShapeSettings, SearchSettings, HybridSettings):
    """All that turns a map and two poses into a plan."""

    planner: str = setting(
        "auto",
        "Algorithm; auto is hybrid for a footprint, else dstar_lite (for one plan, astar)",
        words=(
            *("auto", "astar", "dijkstra", "bidirectional", "jps", "theta", "ara"),
            *("hierarchical", "dstar_lite", "hybrid"),
        ),
    )
    route_graph: str = setting("", "GeoJSON file of lanes to keep to; empty for none")
    footprint_padding: float | Literal["auto"] = setting(
        "auto",
        "Margin all round the robot; auto is one map cell",
        kind=float,
        limits=(0, 100),
        unit="m",
        words=("auto",),
    )
    inflation_radius: float = setting(
        0.55, "Distance from an obstacle within which cells cost more", limits=(0, 100), unit="m"
    )
    cost_scaling_factor: float = setting(
        3.0, "How fast that cost falls with distance", limits=(0, 1000), unit="per m"
    )
    lethal_cost_threshold: int = setting(
        65, "Lowest map value that counts as an obstacle", limits=(1, 100)
    )
    allow_unknown: bool = setting(True, "Let paths cross unknown cells, at the highest cost")
    cost_weight: float = setting(
        2.0,
        "How much clearance counts against length; 0 gives the shortest path",
        limits=(0, 1000),
        ros_name="cost_travel_multiplier",
    )
    smooth: bool = setting(
        True, "Straighten the route and round its corners", ros_name="smooth_path"
    )
    tolerance: float = setting(
        0.0, "How far from a blocked or unreachable goal a path may end", limits=(0, 1e6), unit="m"
    )
    timeout: float = setting(
        30.0, "Time allowed for one plan", limits=(0, 1e6), unit="s", ros_name="max_planning_time"
    )


_RULES = Settings.rules()
PLANNER_SPECIFIC = (*SearchSettings.rules(), *HybridSettings.rules())


def checked(name: str, value: _T) -> _T:
    """`value`, if the setting `name` allows it."""
    return cast(_T, _RULES[name].check(name, value))
