"""The files that a command reads and writes. Outputs are checked before any work is done."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from astar_planner.maps.files import user_path
from astar_planner.maps.loading import files_of_map


class CommandFiles(NamedTuple):
    """What a subcommand's `files` function returns. `main` checks it before calling `run`."""

    inputs: Sequence[Path]
    outputs: Mapping[str, Path | None]  # by option; None if that was not given

    def check(self) -> None:
        """Raises a ValueError if an output is one of the inputs, by any name or link."""
        for option, output in self.outputs.items():
            for file in self.inputs:
                if output and output.exists() and file.exists() and output.samefile(file):
                    raise ValueError(f"{option} {output} would overwrite the input {file}")


def planning_inputs(map_path: Path, arguments: argparse.Namespace) -> list[Path]:
    """The map's files, and the file of `--route-graph` if that was given."""
    lanes = getattr(arguments, "route_graph", None)
    return [*files_of_map(map_path), *([user_path(lanes)] if lanes else [])]


def picture_file(text: str) -> Path:
    """The argparse type of `--plot`."""
    return _output_file(text, (".png", ".jpg", ".jpeg", ".svg", ".pdf"))


def raster_file(text: str) -> Path:
    """The argparse type of a `--plot` that cannot be a vector image."""
    return _output_file(text, (".png", ".jpg", ".jpeg"))


def gif_file(text: str) -> Path:
    """The argparse type of `--gif`."""
    return _output_file(text, (".gif",))


def csv_file(text: str) -> Path:
    """The argparse type of `--csv`."""
    return _output_file(text, (".csv",))


def _output_file(text: str, suffixes: tuple[str, ...]) -> Path:
    path = user_path(text)
    if path.suffix.lower() not in suffixes:
        raise argparse.ArgumentTypeError(f"{text} must end in {', '.join(suffixes)}")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"the folder {path.parent} does not exist")
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a folder")
    return path
