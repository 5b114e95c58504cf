"""Argument parsing that the subcommands share."""

import argparse
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, TypeVar

from astar_planner.assembly import build_shape, planner_name
from astar_planner.maps.loading import files_of_map
from astar_planner.settings import HYBRID_ONLY, Rule, Settings

if TYPE_CHECKING:
    Subcommands: TypeAlias = argparse._SubParsersAction["Parser"]

_Settings = TypeVar("_Settings", bound=Settings)
_PICTURE_FORMATS = (".png", ".jpg", ".jpeg", ".svg", ".pdf")


class Parser(argparse.ArgumentParser):
    """Raises ValueError in place of printing its usage, and keeps the layout of examples."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)
        # Before Python 3.14, argparse takes -1e-3 and -5. for options.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def add_pose(parser: Parser, option: str, help: str, required: bool = True) -> None:
    """An option that takes X Y [YAW]."""
    parser.add_argument(
        option, required=required, nargs="+", type=float, metavar=("X Y", "YAW"), help=help
    )


def add_settings(
    parser: Parser, kind_of_settings: type[Settings] = Settings, leave_out: Collection[str] = ()
) -> None:
    """One option for each field."""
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
            kind = {"type": _number_or_word, "metavar": "M" if rule.unit == "m" else "N"}
        else:
            kind = {"metavar": "|".join(rule.words) or "TEXT"}
        group.add_argument(option_for(name), help=rule.help + shown, **kind)


def settings_from(
    arguments: argparse.Namespace, kind: type[_Settings], defaults: Mapping[str, Any] | None = None
) -> _Settings:
    """The settings that the options chose. A bad value is refused by its option's name."""
    chosen = {
        name: rule.check(option_for(name), value)
        for name, rule in kind.rules().items()
        if (value := getattr(arguments, name, None)) is not None
    }
    settings = kind(**{**(defaults or {}), **chosen})
    unused = [name for name in HYBRID_ONLY if name in chosen]
    if unused and planner_name(build_shape(settings), settings, replans=False) != "hybrid":
        # Or a car would get a path that it cannot drive.
        raise ValueError(f"{option_for(unused[0])} needs --planner hybrid")
    return settings


def picture_file(text: str) -> Path:
    """The type of `--plot`."""
    return _output_file(text, _PICTURE_FORMATS)


def gif_file(text: str) -> Path:
    """The type of `--gif`."""
    return _output_file(text, (".gif",))


def refuse_to_overwrite_map(option: str, output: Path | None, map_path: Path) -> None:
    """Raises ValueError if `output` is one of the map's files, by any name."""
    if output and output.exists() and any(map(output.samefile, files_of_map(map_path))):
        raise ValueError(f"{option} {output} would overwrite the map's own image")


def option_for(name: str) -> str:
    """The option that sets a field of `Settings`."""
    return "--" + name.replace("_", "-")


def _output_file(text: str, suffixes: tuple[str, ...]) -> Path:
    """Checked first, so that no work is done only to be lost."""
    path = Path(text)
    if path.suffix.lower() not in suffixes:
        raise argparse.ArgumentTypeError(f"{text} must end in {', '.join(suffixes)}")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"the folder {path.parent} does not exist")
    return path


def _unit(rule: Rule, default: object) -> str:
    return f" {rule.unit}" if rule.unit and default not in rule.words else ""


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
