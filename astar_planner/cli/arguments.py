"""Argument parsing that the subcommands share."""

import argparse
import re
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, TypeVar

from astar_planner.assembly import build_shape, planner_name
from astar_planner.geometry import Pose, as_pose
from astar_planner.planners.registry import PLANNERS, planners_by_setting
from astar_planner.settings import (
    DockingSettings,
    LaneSettings,
    MotionSettings,
    Rule,
    Settings,
    TrafficSettings,
)

if TYPE_CHECKING:
    Subcommands: TypeAlias = argparse._SubParsersAction["Parser"]

_Settings = TypeVar("_Settings", bound=Settings)
# The robot and the costs of the Moving AI benchmarks.
POINT_ROBOT: dict[str, Any] = {
    "robot_radius": 0.0,
    "footprint_padding": 0.0,
    "inflation_radius": 0.0,
}
# Of no use to a command that only compares searches.
SITE_SETTINGS = (
    *(
        name
        for group in (LaneSettings, TrafficSettings, DockingSettings, MotionSettings)
        for name in group.rules()
    ),
    "stop_at_waypoints",
)


class Parser(argparse.ArgumentParser):
    """Raises ValueError in place of printing its usage, and keeps the layout of examples."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)
        # Before Python 3.14, argparse takes -1e-3 and -5. for options; -inf and -nan too.
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf|nan)", re.IGNORECASE)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def add_pose(parser: Parser, option: str, help: str, required: bool = True) -> None:
    """Adds an option that takes X Y [YAW]."""
    parser.add_argument(
        option, required=required, nargs="+", type=number, metavar=("X Y", "YAW"), help=help
    )


def add_via(parser: Parser) -> None:
    """Adds `--via`."""
    parser.add_argument(
        "--via",
        action="append",
        nargs="+",
        type=number,
        metavar=("X Y", "YAW"),
        help="a waypoint to pass; may be repeated, and one that is given twice is a stop",
    )


def via_in(arguments: argparse.Namespace) -> list[Pose]:
    """The poses of `--via`."""
    return [as_pose(numbers, "--via") for numbers in getattr(arguments, "via", None) or ()]


def add_settings(
    parser: Parser, kind_of_settings: type[Settings] = Settings, leave_out: Collection[str] = ()
) -> None:
    """Adds an option for each setting but those in `leave_out`."""
    group = parser.add_argument_group("settings")
    for name, rule in kind_of_settings.rules().items():
        if name in leave_out:
            continue
        default = getattr(kind_of_settings, name)
        shown = "" if default == "" else f" (default: {default}{_unit(rule, default)})"
        kind: dict[str, Any]
        if rule.kind is bool:
            kind = {"action": argparse.BooleanOptionalAction}
        elif rule.limits:
            kind = {"metavar": "M" if rule.unit == "m" else "N"}
        else:
            kind = {"metavar": "|".join(rule.words) or "TEXT"}
        group.add_argument(option_for(name), help=rule.help + shown, **kind)


def settings_from(
    arguments: argparse.Namespace, kind: type[_Settings], defaults: Mapping[str, Any] | None = None
) -> _Settings:
    """The settings that the options chose. A bad value is refused by its option's name."""
    chosen = chosen_in(arguments, kind)
    settings = kind(**{**(defaults or {}), **chosen})
    refuse_unused_by(settings, chosen)
    return settings


def chosen_in(arguments: argparse.Namespace, kind: type[Settings]) -> dict[str, Any]:
    """The settings whose options were given, checked."""
    return {
        name: rule.parse(option_for(name), value)
        for name, rule in kind.rules().items()
        if (value := getattr(arguments, name, None)) is not None
    }


def changes_in(arguments: argparse.Namespace, kind: type[Settings]) -> dict[str, Any]:
    """The same, to apply over a robot's settings, whose footprint would override a new radius."""
    chosen = chosen_in(arguments, kind)
    return ({"footprint": ""} if "robot_radius" in chosen else {}) | chosen


def refuse_unused(chosen: Mapping[str, object], planners: Collection[str]) -> None:
    """Raises a ValueError for a chosen setting that none of these planners takes.

    Ignoring it could, for example, give a car a path that it cannot drive.
    """
    taken = {name for planner in planners for name in PLANNERS[planner].settings}
    for name, owners in planners_by_setting().items():
        if name in chosen and name not in taken:
            raise ValueError(f"{option_for(name)} needs --planner {' or '.join(owners)}")
    if chosen.get("cost_weight") and "cost_weight" not in taken:
        raise ValueError(f"{next(iter(planners))} needs uniform cost, so --cost-weight must be 0")


def refuse_unused_by(settings: Settings, chosen: Mapping[str, object]) -> None:
    """The same, for the planner of those settings."""
    overridden = chosen.keys() & {"turning_radius", "turn_in_place", "allow_sideways"}
    if settings.lattice_filepath and overridden:
        raise ValueError(f"{option_for(min(overridden))} is given by the lattice file")
    refuse_unused(chosen, [planner_name(build_shape(settings), settings, replans=False)])


def printable(name: str) -> str:
    """With spaces for the characters that no font can draw, and that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in name)


def option_for(name: str) -> str:
    """The option that sets a field of `Settings`."""
    return "--" + name.replace("_", "-")


def _unit(rule: Rule, default: object) -> str:
    return f" {rule.unit}" if rule.unit and default not in rule.words else ""


def number(text: str) -> float:
    """The argparse type of a coordinate."""
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a number; write numbers as in 1.5 -2, with spaces between, "
            "and any file before the options"
        ) from None
