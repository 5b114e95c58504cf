"""The files that a command reads and writes. Outputs are checked before any work is done."""

import argparse
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from astar_planner.maps.files import user_path

_PROBE_BYTES = 4096  # a whole block, since some file systems keep smaller files in their index


class CommandFiles(NamedTuple):
    """What a subcommand's `files` function returns. `main` checks it before calling `run`."""

    inputs: Sequence[Path]
    outputs: Mapping[str, Path | None]  # by option; None if that was not given

    def check(self) -> None:
        """Raises a ValueError if an output cannot be written, or is an input under any name."""
        for option, output in self.outputs.items():
            if not output:
                continue
            for file in self.inputs:
                if output.exists() and file.exists() and output.samefile(file):
                    raise ValueError(f"{option} {output} would overwrite the input {file}")
            with writing(output):
                _check_writable(output)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a failure to write `path` into a ValueError that names it."""
    try:
        yield
    except OSError as error:
        raise ValueError(f"{path} cannot be written: {error.strerror or error}") from error


def _check_writable(path: Path) -> None:
    """Raises an OSError for a read-only file or folder, or a full disk. It changes no file."""
    if path.is_file():
        path.open("ab").close()
    elif not path.exists():
        with tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))) as probe:
            probe.write(bytes(_PROBE_BYTES))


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
